"""Drawn Together: two seats are linked. The draws that they share are in piles.py."""

from uno_env._engine import events
from uno_env._engine.actions import COLOR
from uno_env._engine.events import report, report_between
from uno_env._engine.questions import ask
from uno_env._engine.table import NOBODY, Table, all_seats
from uno_env._jit.decorators import jit
from uno_env._jit.intrinsics import bit


@jit
def linkable_seats(table: Table) -> int:
    """Any seat, one's own too, but not the same one twice."""
    return all_seats(table) & ~(0 if table.target == NOBODY else bit(table.target))


@jit
def name_linked_seat(table: Table, seat: int) -> None:
    if table.target == NOBODY:
        table.target = seat
        return
    table.first_linked, table.second_linked = table.target, seat
    report_between(table, events.LINK, table.target, seat, 0)
    ask(table, COLOR, table.turn)


@jit
def end_link(table: Table) -> None:
    if table.first_linked != NOBODY:
        table.first_linked = table.second_linked = NOBODY
        report(table, events.UNLINK, NOBODY)
