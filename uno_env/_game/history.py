"""A seat's record of events: the public ones, and its own private ones.

Games keep only their moves. The events are found when someone asks, by playing the moves again with the
engine's log switched on, so they cost nothing until then.
"""

import functools
import itertools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from uno_env._checks import InputError, check_integer, check_memory
from uno_env._encoding import events as encoded
from uno_env._encoding.events import EVENT_COLUMNS, EVENT_SIZE, NO_WRAP
from uno_env._engine.actions import ACTION_NAMES, FIRST_SEAT, FIRST_WORD, MAX_PLAYERS
from uno_env._engine.events import ANSWER, EVENT_NAMES, OUT
from uno_env._engine.table import LOG_SIZE, Table, Tables, bytes_of, tables_from
from uno_env._game import kernels
from uno_env._game.sentences import SENTENCES, card_ids, in_third_person
from uno_env._jit.decorators import Integers

MAX_HISTORY = 1_000_000
_ACTION = EVENT_COLUMNS.index("action")
_CONTINUES = EVENT_COLUMNS.index("continues")


class Event(NamedTuple):
    """Something that happened, as one seat saw it. `str(event)` tells it in words.

    Attributes:
        kind: Such as "play" or "draw". docs/game.md lists them.
        seat: The absolute seat that it happened to, if any.
        other: A second seat, if any.
        cards: One entry per card: its name, or None if this seat did not see it.
        value: A colour, a simultaneous move, a signal, or points.
    """

    kind: str
    seat: int | None = None
    other: int | None = None
    cards: tuple[str | None, ...] = ()
    value: str | int | None = None

    def __str__(self) -> str:
        template = SENTENCES[self.kind].text
        return in_third_person(template, self.seat, self.other, cards=card_ids(self.cards), value=self.value)


def check_history(name: str, length: Any, tables: int = 1) -> int:
    """Check a number of rows of events for each table, and that there is memory for them."""
    length = check_integer(name, length, 0, MAX_HISTORY)
    size = 6 * EVENT_SIZE * length * tables  # A row is kept about four times over, and handed out twice.
    check_memory(size, f"Events for {name}={length:,} at {tables:,} tables", f"Lower {name}")
    return int(length)


def run_logged(before: bytes, change: Callable[[Tables], object]) -> tuple[bytes, Integers]:
    """Make a change to a table, and return the new table with the entries of its events.

    The engine's log is small, to keep tables small. A change with more events than fit is simply run again
    for each further page of them.
    """
    pages: list[Any] = []
    while True:
        tables = tables_from(before)
        table: Table = tables[0]
        table.logging = True
        table.log_next = -LOG_SIZE * len(pages)
        change(tables)
        pages.append(table.log[: table.log_next])
        if table.log_next <= LOG_SIZE:
            break
    entries = np.empty(LOG_SIZE * len(pages), np.int64)
    size = encoded.add_entries(np.concatenate(pages), table.num_players, entries, NO_WRAP, 0)
    return bytes_of(tables), entries[:size]


def rows_of(entries: Integers, players: int, viewer: int | None, length: int) -> Integers:
    """The last rows that a seat saw, or for None those of every event in full, counted from seat 0."""
    rows = np.empty(length, np.int64)
    eyes = encoded.EVERYONE if viewer is None else 1 << viewer
    encoded.write_rows(entries, NO_WRAP, 0, len(entries), players, viewer or 0, eyes, rows)
    return rows


def seen_by(entries: Integers, players: int, viewer: int | None, last: int | None = None) -> list[Event]:
    """The events that a seat saw, or for None every event in full. `last` limits their number."""
    length = len(entries) if last is None else 2 * last
    while True:  # An event can take many rows, so read further back until there are enough.
        rows = encoded.as_bytes(rows_of(entries, players, viewer, length))
        seen = _decoded(rows, viewer or 0, players)
        if last is None:
            return seen
        if len(seen) > last or length >= len(entries):
            return seen[-last:]
        length *= 2


def resampled_entries(entries: Integers, seat: int, world: Tables) -> Integers:
    """The past of a game resampled for a seat. The others keep the public events, and learn their new secrets."""
    kept = np.empty_like(entries)
    size = encoded.keep_seen(entries, NO_WRAP, len(entries), seat, kept)
    news = run_logged(bytes_of(world), lambda tables: kernels.report_secrets(tables, seat))[1]
    return np.append(kept[:size], news | encoded.SECRET)


@functools.lru_cache(maxsize=2**14)
def _event(rows: bytes, observer: int, players: int) -> Event:
    """The event in some rows. It is cached, because searches and replays tell the same events again and again."""
    kind, seat, other, action, hundreds, units, _, unseen = rows[:EVENT_SIZE]
    # These columns hold one more than their value, so that 0 is none.
    kind -= 1
    action -= 1

    def absolute(column: int) -> int | None:
        return (observer + column - 1) % players if column else None

    event = Event(EVENT_NAMES[kind], absolute(seat), absolute(other))
    if encoded.WITH_CARDS >> kind & 1:
        if unseen:
            return event._replace(cards=(None,) * unseen)
        return event._replace(cards=tuple(ACTION_NAMES[card - 1] for card in rows[_ACTION::EVENT_SIZE]))
    if kind == ANSWER and FIRST_SEAT <= action < FIRST_WORD:
        return event._replace(value=f"seat:{(observer + seat - 1 + action - FIRST_SEAT) % players}")
    if action >= 0:
        return event._replace(value=ACTION_NAMES[action].removeprefix("color:"))
    if kind == OUT:
        return event._replace(value=100 * hundreds + units)
    return event


def _decoded(rows: Any, observer: int, players: int) -> list[Event]:
    rows = rows[rows[:, 0] > 0]
    if len(rows) == 0:
        return []
    data = rows.tobytes()
    later_starts = (np.flatnonzero(rows[1:, _CONTINUES] == 0) + 1) * EVENT_SIZE
    spans = itertools.pairwise([0, *later_starts.tolist(), len(data)])
    return [_event(data[start:stop], observer, players) for start, stop in spans]


def decode_events(rows: Any, seat: int, num_players: int) -> list[Event]:
    """Turn one seat's rows of events back into the end of its `Game.history`.

    Args:
        rows: `uint8` of shape `(length, EVENT_SIZE)`. Rows of zeros are left out. If the first row continues an
            event, that event has only the cards that are here.
        seat: The seat that saw them. With 0, the events keep the rows' seats, counted clockwise from the observer.
        num_players: The number of players.

    Raises:
        InputError: If the rows are not events, or the seat is not at the table.
    """
    array = np.asarray(rows)
    players = check_integer("num_players", num_players, 2, MAX_PLAYERS)
    shaped = array.ndim == 2 and array.shape[1] == EVENT_SIZE and array.dtype.kind in "iu"
    if not shaped or (array < 0).any() or (array > encoded.events_space(1).high).any():
        raise InputError(
            f"rows must be one seat's events, of shape (length, {EVENT_SIZE}), not {array.dtype} {array.shape}."
        )
    return _decoded(array.astype(np.uint8), check_integer("seat", seat, 0, players - 1), players)
