"""Events as arrays, and who sees which. docs/memory.md describes a row.

The engine's log has one word per card. Each becomes an *entry*, which adds who witnessed it. A seat's *rows* are made
from the entries that it saw. Entries and rows are single integers, whose bytes from the lowest are these:

    entry  kind+1 and flags, seat+1, other+1, action+1, hundreds, units, and two for the set of witnesses
    row    the columns of EVENT_COLUMNS

Only `out` has points. The first entry of some cards that are face down has their number in place of the hundreds.

Entries are read from and written to rings: entry n of a game is at `n & wrap`, where `wrap` is -1 for a plain array.
"""

import gymnasium
import numpy as np

from uno_env._encoding.layout import MOST, byte_space
from uno_env._engine import events
from uno_env._engine.actions import FIRST_COLOR, FIRST_SEAT, FIRST_WORD, MAX_PLAYERS, NUM_ACTIONS
from uno_env._engine.cards import has
from uno_env._engine.events import logged_event
from uno_env._engine.rng import advance, scramble
from uno_env._engine.table import NOBODY
from uno_env._jit.decorators import ByteRows, Integers, LogWords, entry, inline
from uno_env._jit.intrinsics import bit, shift_right, widen, wrapping_multiply

_COLUMNS = {
    "kind": len(events.EVENT_NAMES),
    "seat": MAX_PLAYERS,
    "other": MAX_PLAYERS,
    "action": NUM_ACTIONS,
    "points_hundreds": MOST,
    "points_units": 99,
    "continues": 1,
    "unseen": MOST,
}
EVENT_COLUMNS = tuple(_COLUMNS)
EVENT_SIZE = len(_COLUMNS)
_SEAT, _OTHER, _ACTION, _HUNDREDS, _UNITS, _CONTINUES, _UNSEEN = range(8, 64, 8)  # Where each starts, in bits.
_WITNESSES = _CONTINUES
_KIND, _ACTION_BYTE, _POINTS = 63, 255 << _ACTION, 0xFFFF << _HUNDREDS
# An entry's flags. Others know nothing of a secret; of the rest they miss only the cards.
_MORE_CARDS, SECRET = 64, 128
EVERYONE = 0xFFFF
NO_WRAP = -1

FACE_DOWN = sum(1 << kind for kind in (events.HAND, events.DRAW, events.FORCED_DRAW, events.SHOW, events.GIVE))
_FACE_UP = sum(
    1 << kind for kind in (events.TURN_UP, events.RETURN, events.PLAY, events.SPEED_PLAY, events.WRONG_CLAIM)
)
_FACE_UP += sum(1 << kind for kind in (events.PILE_START, events.PILE_ADD, events.PILE_TAKE))
WITH_CARDS = FACE_DOWN | _FACE_UP


def events_space(length: int) -> gymnasium.spaces.Box:
    return byte_space(np.tile(np.array([*_COLUMNS.values()], np.uint8), (length, 1)))


@inline
def _on_top(value: int, start: int) -> int:
    """A shift that may reach the sign, in plain Python too."""
    return wrapping_multiply(value, bit(start))


@inline
def _entry(word: int, players: int, clockwise: bool) -> int:
    kind, seat, other, value = logged_event(word)
    detail, witnesses = 0, EVERYONE
    if has(WITH_CARDS, kind):
        detail = (value + 1) << _ACTION
        if has(FACE_DOWN, kind):
            witnesses = bit(seat) | (0 if other == NOBODY else bit(other))
    elif kind == events.ANSWER:
        if FIRST_SEAT < value < FIRST_WORD and not clockwise:
            value = FIRST_SEAT + players - (value - FIRST_SEAT)
        detail, witnesses = (value + 1) << _ACTION | SECRET, bit(seat)
    elif kind == events.COLOR or kind == events.GUESS:
        detail = (FIRST_COLOR + value + 1) << _ACTION
    elif kind == events.SIGNAL:
        detail = (value + 1) << _ACTION
    elif kind == events.OUT:
        detail = value // 100 << _HUNDREDS | value % 100 << _UNITS
    return kind + 1 | (seat + 1) << _SEAT | (other + 1) << _OTHER | detail | _on_top(witnesses, _WITNESSES)


@entry
def add_entries(log: LogWords, players: int, ring: Integers, wrap: int, written: int) -> int:
    """Add the log of whole moves to a game's `written` entries. Returns their new number."""
    clockwise, before, run = True, -1, 0
    for word in log:
        kind, _, _, value = logged_event(word)
        repeats, before = widen(word) & 0xFFFF == before, widen(word) & 0xFFFF  # The same kind and seats.
        if kind == events.NEW_MOVE:
            clockwise = value == 1
        elif kind == events.NEW_GAME:
            written = 0
        elif has(WITH_CARDS, kind) or not repeats:
            ring[written & wrap] = _entry(word, players, clockwise) | (_MORE_CARDS if repeats else 0)
            run = run + 1 if repeats else 0
            if has(FACE_DOWN, kind) and run & wrap == run:  # Or the ring has lost the first.
                ring[(written - run) & wrap] += 1 << _HUNDREDS
            written += 1
    return written


@inline
def _points_in(word: int) -> int:
    return word & _POINTS if word & _KIND == events.OUT + 1 else 0


@inline
def _clockwise_from(observer: int, players: int, word: int, start: int) -> int:
    """The seat in one byte of an entry, counted from the observer, in the same byte."""
    seat = word & 255 << start
    steps = seat - (observer << start)
    return 0 if seat == 0 else steps + (players << start if steps <= 0 else 0)


@entry
def write_rows(
    ring: Integers, wrap: int, first: int, stop: int, players: int, observer: int, eyes: int, rows: Integers
) -> int:
    """Fill `rows` from the end with what the seats in `eyes` saw of some entries. Returns how many are left as zeros.

    The first loop picks the entries, and masks where it could branch, since whether one was seen is as good as random.
    The second makes rows of them, and compiles to vector instructions.
    """
    left, eyes = len(rows), _on_top(eyes, _WITNESSES)
    while left > 0 and stop > first:
        for _ in range(min(left, stop - first)):
            stop -= 1
            word = widen(ring[stop & wrap])
            rows[left - 1] = word
            left -= (word & eyes != 0) | (word & (SECRET | _MORE_CARDS) == 0)
    for index in range(left):
        rows[index] = 0
    for index in range(len(rows)):
        word = widen(rows[index])
        who = _clockwise_from(observer, players, word, _SEAT) | _clockwise_from(observer, players, word, _OTHER)
        cards = word & _ACTION_BYTE | (word >> 6 & 1) << _CONTINUES
        rows[index] = (
            word & _KIND | _points_in(word) | who | (cards if word & eyes else _on_top(word >> _HUNDREDS, _UNSEEN))
        )
    return left


@entry
def keep_seen(ring: Integers, wrap: int, stop: int, seat: int, kept: Integers) -> int:
    """Copy a game's entries without anything that a seat did not see. Returns how many there are."""
    size = 0
    for number in range(stop):
        word = widen(ring[number & wrap])
        witnesses = shift_right(word, _WITNESSES)
        if witnesses != EVERYONE:
            word = word & (bit(_WITNESSES) - 1) | _on_top(witnesses & bit(seat), _WITNESSES)
        kept[size] = word if has(witnesses, seat) else word & ~_ACTION_BYTE
        size += has(witnesses, seat) or word & SECRET == 0
    return size


@entry
def extend_key(key: int, entries: Integers, seat: int, sees_cards: bool) -> int:
    """A hash of all that a seat has seen, after some more entries. Saved policies rely on it, so it must not change."""
    for word in entries:
        witnessed = has(shift_right(word, _WITNESSES), seat)
        if witnessed or word & SECRET == 0:
            known = _points_in(word) | word & (bit(_HUNDREDS) - 1) & ~(0 if witnessed or sees_cards else _ACTION_BYTE)
            key = scramble(advance(key) ^ known)
    return key


def as_bytes(rows: Integers) -> ByteRows:
    """Rows with their columns as a last axis."""
    return rows.astype("<i8", copy=False).view(np.uint8).reshape(*rows.shape, EVENT_SIZE)
