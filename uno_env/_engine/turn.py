"""A plain turn: play a card, or draw one and then play or keep it."""

from uno_env._engine import events
from uno_env._engine.actions import DRAW, DRAWN, PASS, Actions, only
from uno_env._engine.events import report
from uno_env._engine.hands import playable_cards, remember_drawing
from uno_env._engine.piles import NO_CARD, draw_alone, mirror_draw
from uno_env._engine.questions import ask, end_turn
from uno_env._engine.table import MAY_HOLD, MIRROR_ALL, MIRROR_FORCED, Table
from uno_env._jit.decorators import inline, jit
from uno_env._jit.intrinsics import bit


@jit
def legal_in_turn(table: Table, seat: int) -> Actions:
    cards = playable_cards(table, seat)
    return cards, 0 if table.must_play and cards else only(DRAW)


@inline
def draw_on_turn(table: Table) -> None:
    """A draw that finds no card ends the turn."""
    forced = playable_cards(table, table.turn) == 0
    remember_drawing(table, table.turn)
    card = draw_alone(table, table.turn, 1, events.DRAW)
    if card == NO_CARD:
        end_turn(table)
        return
    if table.link_mirrors == MIRROR_ALL or (forced and table.link_mirrors == MIRROR_FORCED):
        mirror_draw(table, table.turn, 1)
    table.drawn = card
    ask(table, DRAWN, table.turn)


@jit
def legal_in_drawn(table: Table, seat: int) -> Actions:
    cards = playable_cards(table, seat) & bit(table.drawn)
    return cards, 0 if table.must_play and cards else only(PASS)


@inline
def keep_drawn_card(table: Table) -> None:
    table.seats[table.turn, MAY_HOLD + table.color] = 0
    report(table, events.KEEP, table.turn)
    end_turn(table)
