"""Speed Play: between turns, whoever holds the top card's twin may race the turn player to lay it."""

from uno_env._engine import events
from uno_env._engine.actions import PASS, TURN, Actions, only
from uno_env._engine.chance import fastest_of
from uno_env._engine.events import report_value
from uno_env._engine.knowledge import show_card
from uno_env._engine.piles import draw_penalty
from uno_env._engine.questions import ask
from uno_env._engine.table import NOBODY, SPEED_EVERYONE, Table, seat_after
from uno_env._jit.decorators import inline, jit
from uno_env._jit.intrinsics import bit, widen

WRONG_CLAIM_DRAW = 1


@jit
def legal_in_speed(table: Table, seat: int) -> Actions:
    return widen(table.held[seat]) if table.speed_play == SPEED_EVERYONE else bit(table.top), only(PASS)


@jit
def _punish_wrong_claims(table: Table) -> None:
    for steps in range(1, table.num_players):
        seat = seat_after(table, table.turn, steps)
        claim = widen(table.answers[seat])
        if claim != PASS and claim != table.top:
            report_value(table, events.WRONG_CLAIM, seat, claim)
            show_card(table, seat, claim)
            draw_penalty(table, seat, WRONG_CLAIM_DRAW)


@inline
def _race(table: Table) -> int:
    """The right claims race the turn player, whatever that player holds."""
    claimants = 0
    for seat in range(len(table.answers)):
        claimants |= bit(seat) if table.answers[seat] == table.top else 0
    return fastest_of(table, claimants) if claimants else NOBODY


@inline
def resolve_speed(table: Table) -> int:
    """Returns the claimant who is to play, or NOBODY when the turn player takes the turn as usual."""
    if table.speed_play == SPEED_EVERYONE:
        _punish_wrong_claims(table)
    winner = _race(table)
    if winner == NOBODY:
        ask(table, TURN, table.turn)
    return winner
