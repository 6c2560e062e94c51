"""The end of a round: the winner's team scores the other teams' hands."""

from uno_env._engine import events
from uno_env._engine.actions import BETWEEN_ROUNDS
from uno_env._engine.cards import NUM_KINDS, POINTS
from uno_env._engine.events import report, report_value
from uno_env._engine.penalties import pay_penalty
from uno_env._engine.questions import end_game
from uno_env._engine.table import Table, next_seat, same_team
from uno_env._jit.decorators import jit
from uno_env._jit.intrinsics import widen


@jit
def hand_points(table: Table, seat: int) -> int:
    points = 0
    for card in range(NUM_KINDS):
        points += widen(table.hands[seat, card]) * widen(POINTS[card])
    return points


@jit
def _is_last_round(table: Table) -> bool:
    """Whether the round that has just been won ends the game."""
    if table.rounds:
        return table.rounds_won == table.rounds
    return bool(table.scores[table.turn] >= table.target_score)


@jit
def go_out(table: Table) -> None:
    """A pending penalty is still drawn, unasked, and scores. Every other effect of the last card lapses."""
    pay_penalty(table, next_seat(table))
    points = 0
    for seat in range(table.num_players):
        table.points_lost[seat] = 0 if same_team(table, seat, table.turn) else hand_points(table, seat)
        points += widen(table.points_lost[seat])
    for seat in range(table.num_players):
        table.scores[seat] += points if same_team(table, seat, table.turn) else 0
    table.round_winner = table.turn
    if table.rounds:
        table.round_winners[table.rounds_won] = table.turn
    table.rounds_won += 1
    report_value(table, events.OUT, table.turn, points)
    if _is_last_round(table):
        table.winner = table.turn
        end_game(table)
    else:
        table.phase = BETWEEN_ROUNDS


@jit
def forfeit(table: Table, seat: int) -> None:
    table.offender = seat
    report(table, events.FORFEIT, seat)
    end_game(table)
