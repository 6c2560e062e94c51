"""What a critic is told of the hidden cards in training. No policy reads these, and no model file has their weights."""

from uno_env._batch.cpu import SEED
from uno_env._encoding.layout import OBSERVATION_SIZE
from uno_env._engine.cards import (
    DRAW_FOUR,
    DRAW_TWO,
    DRAWN_TOGETHER,
    NUM_COLORS,
    PILE_UP,
    POINT_TAKEN,
    REVERSE,
    SKIP,
    WILD,
    WILDS,
    cards_of_color,
    cards_of_face,
    has,
    is_number,
    playable_on,
)
from uno_env._engine.hands import holds_color, playable_cards
from uno_env._engine.table import Table, Tables, hand_size, seat_after
from uno_env._jit.decorators import ByteRows, Bytes, IntegerRows, Integers, entry, jit
from uno_env._jit.intrinsics import bit, count, widen

_HAND_INPUTS, _HANDS, _NEARLY_OUT, _NEXT_CARDS = 10, 6, 4, 3
_FIELD = _HAND_INPUTS * _HANDS
_PILE = _FIELD + 3 * _NEARLY_OUT + 7
_BLUFF = _PILE + 2 * _NEXT_CARDS
_TOLD = _BLUFF + 1
PRIVILEGED_INPUTS = _TOLD + 1
_BLIND_ONE_IN = 4  # In one game of these the critic is told nothing, so it also learns to do without.


@jit
def _write_hand(table: Table, seat: int, out: Bytes) -> None:
    held, size = widen(table.held[seat]), hand_size(table, seat)
    out[0] = min(count(held & WILDS), 3)
    out[1] = playable_cards(table, seat) & ~WILDS != 0
    for color in range(NUM_COLORS):
        out[2] += holds_color(table, seat, color)
    out[3] = min(count(held & (cards_of_face(DRAW_TWO) | bit(DRAW_FOUR))), 2)
    out[4] = min(count(held & cards_of_face(POINT_TAKEN)), 2)
    out[5] = min(count(held & (cards_of_face(SKIP) | cards_of_face(REVERSE))), 2)
    out[6] = size <= 2 and out[1] > 0
    if 0 < size <= 3:
        out[6 + size] = out[0] > 0


@jit
def _add_to_field(table: Table, seat: int, out: Bytes) -> None:
    """Sums over all opponents."""
    held, size = widen(table.held[seat]), hand_size(table, seat)
    pointing = held & cards_of_face(POINT_TAKEN)
    out[0] += pointing != 0
    out[1] += pointing & cards_of_color(table.color) != 0
    out[2] += has(held, PILE_UP)
    out[3] += has(held, DRAWN_TOGETHER)
    out[4] += is_number(table.top) and has(held, table.top)
    if 0 < size <= _NEARLY_OUT:
        out[5] += count(pointing)
        out[6] += has(held, PILE_UP)
        out[4 + 3 * size] += count(held & WILDS) > 0
        out[5 + 3 * size] += count(held & WILDS) > 1
        out[6 + 3 * size] += holds_color(table, seat, table.color)


@jit
def _smallest_hand(table: Table, seat: int, but_for: int) -> int:
    """The place of the first opponent with the fewest cards, leaving out one place if there is another."""
    best, fewest = 1, 256
    for place in range(1, table.num_players):
        size = hand_size(table, seat_after(table, seat, place))
        if size < fewest and place != but_for:
            best, fewest = place, size
    return best


@jit
def _write_privileged(table: Table, seat: int, out: Bytes) -> None:
    players, leader = widen(table.num_players), _smallest_hand(table, seat, 0)
    places = (1, 2 % players, 3 % players, players - 1, leader, _smallest_hand(table, seat, leader))
    for index in range(_HANDS):
        _write_hand(table, seat_after(table, seat, places[index]), out[index * _HAND_INPUTS :])
    for place in range(1, players):
        _add_to_field(table, seat_after(table, seat, place), out[_FIELD:])
    for depth in range(min(_NEXT_CARDS, table.draw_size)):
        card = widen(table.draw_pile[table.draw_size - 1 - depth])
        out[_PILE + 2 * depth] = card >= WILD
        out[_PILE + 2 * depth + 1] = has(playable_on(table.top, table.color), card)
    out[_BLUFF] = table.bluffed and table.top == DRAW_FOUR and table.penalty > 0
    out[_TOLD] = 1


@entry
def write_privileged(tables: Tables, pending: IntegerRows, seats: Integers, rows: ByteRows) -> None:
    """Fill in the zeros that follow each row's observation."""
    for row in range(len(rows)):
        if pending[row, SEED] % _BLIND_ONE_IN:
            _write_privileged(tables[row], seats[row], rows[row][OBSERVATION_SIZE:])
