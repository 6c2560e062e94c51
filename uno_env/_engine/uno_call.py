"""Calling UNO, and catching a player who did not."""

from uno_env._engine import events
from uno_env._engine.actions import CALL_UNO, CATCH, CATCH_PLAYER
from uno_env._engine.events import report, report_between
from uno_env._engine.piles import draw_penalty
from uno_env._engine.questions import ask_sealed, opponents
from uno_env._engine.table import Table, seat_after
from uno_env._jit.decorators import jit


@jit
def answer_uno(table: Table, action: int) -> bool:
    """Returns whether UNO was called. After silence, everyone else may catch."""
    if action == CALL_UNO:
        report(table, events.UNO, table.turn)
        return True
    report(table, events.SILENCE, table.turn)
    ask_sealed(table, CATCH, opponents(table))
    return False


@jit
def resolve_catch(table: Table) -> None:
    """However many catch, the player draws once."""
    caught = False
    for steps in range(1, table.num_players):
        seat = seat_after(table, table.turn, steps)
        if table.answers[seat] == CATCH_PLAYER:
            report_between(table, events.CATCH, seat, table.turn, 0)
            caught = True
    if caught:
        draw_penalty(table, table.turn, table.uno_penalty)
