"""Starting a game from a given position instead of a deal."""

from uno_env._engine import events
from uno_env._engine.cards import NUM_KINDS
from uno_env._engine.dealing import clear_game, clear_round
from uno_env._engine.events import report_hand, report_value
from uno_env._engine.hands import gain_face_down
from uno_env._engine.piles import FACE_UP, discard, put_on_draw_pile, shuffle_draw_pile
from uno_env._engine.questions import begin_turn
from uno_env._engine.table import NOBODY, Table, Tables
from uno_env._jit.decorators import ByteRows, Bytes, entry, jit


@jit
def _count_as_drawn(table: Table, card: int, seen_by: int) -> None:
    """Enter a card as if it had been dealt from the draw pile, which `resample` relies on."""
    table.draw_pile[table.shuffled_size] = card
    table.drawn_by[table.shuffled_size] = seen_by
    table.shuffled_size += 1


@jit
def _index_copies(table: Table) -> None:
    for card in range(NUM_KINDS):
        table.first_copy[card + 1] = table.first_copy[card]
        for place in range(table.shuffled_size):
            table.first_copy[card + 1] += table.draw_pile[place] == card


@entry
def lay_out_cards(
    tables: Tables, seed: int, hands: ByteRows, top: int, discards: Bytes, draw_pile: Bytes, shuffled: bool
) -> None:
    """`hands` has the copies of each kind, one row per seat. The other piles are lists of cards."""
    table = tables[0]
    clear_game(table, seed)
    clear_round(table)
    for place in range(len(draw_pile) - 1, -1, -1):
        put_on_draw_pile(table, draw_pile[place], 1)
    if shuffled:
        shuffle_draw_pile(table)
    table.shuffled_size = table.draw_size
    for seat in range(table.num_players):
        for card in range(NUM_KINDS):
            for _ in range(hands[seat, card]):
                gain_face_down(table, seat, card)
                _count_as_drawn(table, card, seat)
    for card in discards:
        discard(table, card)
        _count_as_drawn(table, card, FACE_UP)
    table.top = top
    _count_as_drawn(table, top, FACE_UP)
    _index_copies(table)


@entry
def begin_position(tables: Tables) -> None:
    """Start the turn of `table.turn`, once the cards are laid out."""
    table = tables[0]
    for seat in range(table.num_players):
        report_hand(table, events.HAND, seat, NOBODY)
    report_value(table, events.TURN_UP, NOBODY, table.top)
    begin_turn(table, table.turn)
