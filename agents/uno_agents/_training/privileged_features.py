"""What a critic is told of the hidden cards in training. No agent reads these, and no model file has their weights."""

from uno_agents._policies.features import leaders
from uno_env._batch import kernels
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
from uno_env._jit.decorators import ByteRows, Bytes, IntegerRows, entry, jit
from uno_env._jit.intrinsics import bit, count, widen

_HANDS = 6  # The next three players', the one before's, and the two leaders'.
_NEARLY_OUT = 4  # The most cards in a hand that counts as nearly out.
_NEXT_CARDS = 3  # Of the draw pile.
# The inputs for one hand. The last three are for a wild in a hand of one, two or three cards.
_WILDS, _CAN_PLAY, _COLORS, _DRAW_CARDS, _POINTERS, _BLOCKERS, _MAY_GO_OUT, _WILD_BY_SIZE = range(8)
_HAND_INPUTS = _WILD_BY_SIZE + 3
# Sums over all opponents. Three for each size of a hand that is nearly out come last.
_POINTING, _POINTING_NOW, _PILING, _LINKING, _TWINS, _LEADERS_POINTING, _LEADERS_PILING, _BY_SIZE = range(8)
_FIELD = _HAND_INPUTS * _HANDS
_PILE = _FIELD + _BY_SIZE + 3 * _NEARLY_OUT
_BLUFF = _PILE + 2 * _NEXT_CARDS
_TOLD = _BLUFF + 1
PRIVILEGED_INPUTS = _TOLD + 1
_BLIND_ONE_IN = 4  # In one game of these the critic is told nothing, so it also learns to do without.


@jit
def _write_hand(table: Table, seat: int, out: Bytes) -> None:
    held = widen(table.held[seat])
    size = hand_size(table, seat)
    out[_WILDS] = min(count(held & WILDS), 3)
    out[_CAN_PLAY] = playable_cards(table, seat) & ~WILDS != 0
    for color in range(NUM_COLORS):
        out[_COLORS] += holds_color(table, seat, color)
    out[_DRAW_CARDS] = min(count(held & (cards_of_face(DRAW_TWO) | bit(DRAW_FOUR))), 2)
    out[_POINTERS] = min(count(held & cards_of_face(POINT_TAKEN)), 2)
    out[_BLOCKERS] = min(count(held & (cards_of_face(SKIP) | cards_of_face(REVERSE))), 2)
    out[_MAY_GO_OUT] = size <= 2 and out[_CAN_PLAY] > 0
    if 0 < size <= 3:
        out[_WILD_BY_SIZE + size - 1] = out[_WILDS] > 0


@jit
def _add_to_field(table: Table, seat: int, out: Bytes) -> None:
    held = widen(table.held[seat])
    size = hand_size(table, seat)
    pointing = held & cards_of_face(POINT_TAKEN)
    out[_POINTING] += pointing != 0
    out[_POINTING_NOW] += pointing & cards_of_color(table.color) != 0
    out[_PILING] += has(held, PILE_UP)
    out[_LINKING] += has(held, DRAWN_TOGETHER)
    out[_TWINS] += is_number(table.top) and has(held, table.top)
    if 0 < size <= _NEARLY_OUT:
        out[_LEADERS_POINTING] += count(pointing)
        out[_LEADERS_PILING] += has(held, PILE_UP)
        start = _BY_SIZE + 3 * (size - 1)
        out[start] += count(held & WILDS) > 0
        out[start + 1] += count(held & WILDS) > 1
        out[start + 2] += holds_color(table, seat, table.color)


@jit
def _write_hidden_cards(table: Table, seat: int, observation: Bytes, out: Bytes) -> None:
    """Write one seat's privileged inputs to `out`, which starts as zeros."""
    players = widen(table.num_players)
    leader, runner_up = leaders(observation, 0)
    places = (1, 2 % players, 3 % players, players - 1, leader, runner_up)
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
def write_privileged(tables: Tables, pending: IntegerRows, observations: ByteRows, rows: ByteRows) -> None:
    """Write the privileged inputs of the seats asked to `rows`, which start as zeros."""
    for row in range(len(rows)):
        if pending[row, kernels.SEED] % _BLIND_ONE_IN:
            _write_hidden_cards(tables[row], pending[row, kernels.ASKED], observations[row], rows[row])
