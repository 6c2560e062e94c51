"""Point Taken: everyone points at once, and draws a card for each finger aimed at them."""

from uno_env._engine import events
from uno_env._engine.actions import FIRST_SEAT, POINT
from uno_env._engine.events import report_between
from uno_env._engine.piles import draw_penalty
from uno_env._engine.questions import ask_sealed, end_turn
from uno_env._engine.table import POINTED_AT, Table, all_seats, seat_after
from uno_env._jit.decorators import jit
from uno_env._jit.intrinsics import widen

MAX_POINTED_DRAW = 5


@jit
def start_pointing(table: Table) -> None:
    ask_sealed(table, POINT, all_seats(table))


@jit
def _fingers_at(table: Table, seat: int) -> int:
    fingers = 0
    for pointer in range(table.num_players):
        if table.seats[pointer, POINTED_AT] == seat + 1:
            fingers += 1
    return fingers


@jit
def resolve_pointing(table: Table) -> None:
    """The answers become public, and the players draw in turn order from the one after the card's."""
    for steps in range(table.num_players):
        pointer = seat_after(table, table.turn, steps)
        pointed_at = seat_after(table, pointer, widen(table.answers[pointer]) - FIRST_SEAT)
        table.seats[pointer, POINTED_AT] = pointed_at + 1
        report_between(table, events.POINT, pointer, pointed_at, 0)
    for steps in range(1, table.num_players + 1):
        seat = seat_after(table, table.turn, steps)
        draw_penalty(table, seat, min(_fingers_at(table, seat), MAX_POINTED_DRAW))
    end_turn(table)
