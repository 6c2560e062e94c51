"""One seat's observation and action mask.

Of the table's secret fields, this reads only the seat's own: its hand, its drawn card and its row of the
tallies. It learns of the current question through `visibility` alone.
"""

import numpy as np

from uno_env._encoding import layout as at
from uno_env._engine.actions import DRAWN, MAX_PLAYERS, NUM_ACTIONS
from uno_env._engine.cards import DRAW_FOUR, NO_COLOR, NUM_COLORS, NUM_FACES, NUM_KINDS, WILD, face_of
from uno_env._engine.table import (
    KNOWN_COLUMNS,
    NO_BLANKS,
    NO_STACKING,
    NOBODY,
    OWN_BLANK,
    PUBLIC,
    SEAT_COLUMNS,
    Table,
    place_of,
    seat_after,
)
from uno_env._engine.visibility import own_question, public_phase
from uno_env._jit.decorators import ByteRows, Bytes, Flags, Mask, entry, inline, jit
from uno_env._jit.intrinsics import add_bytes, copy_bytes, widen

_EMPTY_SEATS = np.zeros(at.OBSERVATION_SIZE - at.SEATS, np.uint8)
# Each byte's eight bits as eight bytes, so that a mask is written eight actions at a time with no branch.
_BITS = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1, bitorder="little")


def _seating() -> tuple[ByteRows, ByteRows]:
    """By players, clockwise or not, and observer: the seat at each place; and from seat plus one to place plus one."""
    players, clockwise, observer, index = np.ogrid[: MAX_PLAYERS + 1, :2, :MAX_PLAYERS, : MAX_PLAYERS + 1]
    players, direction = np.maximum(players, 1), 2 * clockwise - 1
    places = np.where(index > 0, 1 + (index - 1 - observer) * direction % players, 0)
    return ((observer + index * direction) % players).astype(np.uint8), places.astype(np.uint8)


# Looked up, which leaves the loop over seats with no arithmetic and no branch.
_SEAT_AT, _PLACE_OF = _seating()


@jit
def _place_or_none(table: Table, observer: int, seat: int) -> int:
    return 0 if seat == NOBODY else 1 + place_of(table, observer, seat)


@jit
def _color_or_none(color: int) -> int:
    return 0 if color == NO_COLOR else 1 + color


@jit
def _write_score(out: Bytes, start: int, score: int) -> None:
    out[start] = min(score // 100, at.MOST)
    out[start + 1] = score % 100


@inline
def _write_play(table: Table, seat: int, out: Bytes) -> None:
    question = own_question(table, seat)
    out[at.QUESTION] = question
    out[at.PHASE] = public_phase(table)
    out[at.TURN] = place_of(table, seat, table.turn)
    out[at.TOP] = table.top
    out[at.TOP_FACE] = face_of(table.top)
    out[at.COLOR] = _color_or_none(table.color)
    out[at.DRAWN] = 1 + table.drawn if question == DRAWN else 0
    out[at.PENALTY] = min(table.penalty, at.MOST)
    out[at.BLUFF_COLOR] = 1 + table.bluff_color if table.top == DRAW_FOUR and table.penalty > 0 else 0
    out[at.TARGET] = _place_or_none(table, seat, table.target)
    out[at.DRAW_SIZE] = table.draw_size
    out[at.DISCARD_SIZE] = table.discard_size
    out[at.MINI_SIZE] = table.mini_size
    out[at.TURNS_LEFT] = min(table.max_turns - table.turns, at.MOST)
    out[at.CLOCKWISE] = table.direction == 1
    out[at.DEALER] = place_of(table, seat, table.dealer)
    out[at.WINNER] = _place_or_none(table, seat, table.winner)


def show_rules(table: Table) -> None:
    """Fill in `shown_rules`, once the rules are set. Only a context shows mixed stacking and the user's own blank."""
    out = np.zeros(at.OBSERVATION_SIZE, np.uint8)
    for name, section in at.SECTIONS.items():
        if at.NUM_PLAYERS <= section.start < at.HAND and hasattr(table, name):
            out[section] = getattr(table, name)
    out[at.CLAIM_PERCENT] = int(100 / (1 + table.turn_player_speed))
    out[at.STACKING] = table.stacking != NO_STACKING
    out[at.BLANK_RULE] = NO_BLANKS if table.blank_rule == OWN_BLANK else table.blank_rule
    _write_score(out, at.TARGET_HUNDREDS, table.target_score)
    table.shown_rules[: at.HAND - at.NUM_PLAYERS] = out[at.NUM_PLAYERS : at.HAND]


@inline
def _write_cards(table: Table, seat: int, out: Bytes) -> None:
    copy_bytes(out, at.HAND, table.hands[seat], NUM_KINDS)
    copy_bytes(out, at.DISCARDS, table.discards, NUM_KINDS)
    add_bytes(out, at.KNOWN_CARDS, table.known_cards[PUBLIC], table.known_cards[seat], NUM_KINDS)
    # A mini-pile has wilds and the colour in force, and nothing else.
    first_face = min(widen(table.color), NUM_COLORS - 1) * NUM_FACES
    copy_bytes(out, at.MINI_FACES, table.mini_pile[first_face:], NUM_FACES)
    copy_bytes(out, at.MINI_WILDS, table.mini_pile[WILD:], NUM_KINDS - WILD)


@inline
def _write_seats(table: Table, observer: int, out: Bytes) -> None:
    players, way = widen(table.num_players), int(table.direction == 1)
    copy_bytes(out, at.SEATS + players * at.SEAT_WIDTH, _EMPTY_SEATS, (MAX_PLAYERS - players) * at.SEAT_WIDTH)
    seats, places = _SEAT_AT[players, way, observer], _PLACE_OF[players, way, observer]
    public, known_to_all, known = table.seats, table.known_colors[PUBLIC], table.known_colors[observer]
    for place in range(players):
        seat, row = seats[place], out[at.SEATS + place * at.SEAT_WIDTH :]
        copy_bytes(row, 0, public[seat], SEAT_COLUMNS)
        add_bytes(row, at.KNOWN, known_to_all[seat], known[seat], KNOWN_COLUMNS)
        row[at.POINTED_AT] = places[public[seat, at.POINTED_AT]]
    if table.first_linked != NOBODY:
        out[at.SEATS + place_of(table, observer, table.first_linked) * at.SEAT_WIDTH + at.LINKED] = 1
        out[at.SEATS + place_of(table, observer, table.second_linked) * at.SEAT_WIDTH + at.LINKED] = 1


@jit
def _write_scores(table: Table, observer: int, out: Bytes) -> None:
    for place in range(table.num_players):
        score = table.scores[seat_after(table, observer, place)]
        _write_score(out, at.SEATS + place * at.SEAT_WIDTH + at.SCORE_HUNDREDS, score)


@inline
def write_observation(table: Table, seat: int, out: Bytes) -> None:
    _write_play(table, seat, out)
    copy_bytes(out, at.NUM_PLAYERS, table.shown_rules, at.HAND - at.NUM_PLAYERS)
    _write_cards(table, seat, out)
    _write_seats(table, seat, out)
    if table.target_score or table.rounds_won:  # Otherwise all scores are still zero.
        _write_scores(table, seat, out)


@inline
def write_mask(cards: int, others: int, out: Mask) -> None:
    for start in range(0, NUM_KINDS, 8):
        copy_bytes(out, start, _BITS[(cards >> start) & 255], 8)
    for start in range(NUM_KINDS, NUM_ACTIONS, 8):
        copy_bytes(out, start, _BITS[(others >> (start - NUM_KINDS)) & 255], min(8, NUM_ACTIONS - start))


@entry
def find_excess(start: int, stop: int, observations: ByteRows, found: Flags) -> None:
    """Raise the flag if any of these observations has an entry above its highest value."""
    excess = False
    for row in range(start, stop):
        for column in range(at.OBSERVATION_SIZE):
            excess |= observations[row, column] > at.HIGHEST[column]
    if excess:
        found[0] = True
