"""The events of many tables, kept as they happen so that they can be read at batch speed.

An event passes through three forms, which `_encoding/events.py` defines:

1. The engine appends it to `table.log`, which is small and must be emptied often.
2. `catch_up` moves it from there to the table's ring, as an *entry*, which says which seats saw it.
3. A reader turns the entries that one seat saw into that seat's *rows* of events.

Each table has one ring, which holds its game's latest entries: entry `n` is at `ring[n % len(ring)]`. All the rings
have one length, a power of two. A table's two `marks` say which entries its ring holds.

The ring is only a cache. Where a reader needs more than it holds, or a log overflowed, the table's game is played again
to refill it, and the rings may grow. That is slow, but gives the same result.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from uno_env._encoding.events import add_entries, as_bytes, keep_seen, write_rows
from uno_env._engine.events import NEW_GAME, logged_event
from uno_env._engine.table import LOG_SIZE, Table, Tables
from uno_env._game.game import Game
from uno_env._jit.decorators import ByteRows, Flags, IntegerRows, Integers, entry, inline, jit
from uno_env._jit.devices import CPU, Device
from uno_env._jit.intrinsics import bit, prefetch, widen

# The columns of `marks`. A ring holds the entries from `max(oldest, written - len(ring))` up to `written`.
_WRITTEN = 0  # The number of entries in the table's game so far.
_OLDEST = 1  # The ring has no entry before this one, however much room it has.
_LOST = 2**62  # As the oldest: some events were missed, so the ring is useless and even _WRITTEN is wrong.

_SMALLEST_RING = 128
_LARGEST_SHARED = 512  # `Histories.begin` grows the rings no further than this.

# For prefetching.
_TABLES_AHEAD = 2
_ENTRIES_PER_LINE = 8
_LINES_FETCHED = 12


@jit
def catch_up(table: Table, ring: Integers, marks: Integers) -> None:
    """Empty a table's log into its ring."""
    if table.log_next > LOG_SIZE:  # The log overflowed.
        marks[_OLDEST] = _LOST
    elif table.log_next > 0:
        first_kind = logged_event(table.log[0])[0]
        if first_kind == NEW_GAME:  # `add_entries` counts from 0 again, so nothing is missing.
            marks[_OLDEST] = 0
        log = table.log[: table.log_next]
        marks[_WRITTEN] = add_entries(log, table.num_players, ring, len(ring) - 1, marks[_WRITTEN])
    table.log_next = 0


@entry
def _catch_up_rows(
    start: int, stop: int, tables: Tables, rings: IntegerRows, marks: IntegerRows, rows: Integers
) -> None:
    for row in rows[start:stop]:
        catch_up(tables[row], rings[row], marks[row])


@jit
def _fetch(table: Table, ring: Integers, written: int) -> None:
    """Prefetch a table's log and the newest part of its ring."""
    prefetch(table.last_signals, 0, True)  # `log_next` is beside it.
    prefetch(table.log, 0, True)
    for line in range(_LINES_FETCHED):
        prefetch(ring, (written + 2 - line * _ENTRIES_PER_LINE) & (len(ring) - 1), True)


@inline
def write_latest(table: Table, ring: Integers, marks: Integers, seat: int, out: Integers) -> bool:
    """Fill `out` with the last rows that a seat has seen. Return True if the ring must be refilled to do so."""
    catch_up(table, ring, marks)
    first_held = max(marks[_OLDEST], marks[_WRITTEN] - len(ring))
    unfilled = write_rows(ring, len(ring) - 1, first_held, marks[_WRITTEN], table.num_players, seat, bit(seat), out)
    return bool(unfilled > 0 and first_held > 0)


@entry
def _write_all_latest(
    start: int,
    stop: int,
    tables: Tables,
    rings: IntegerRows,
    marks: IntegerRows,
    rows: Integers,
    seats: Integers,
    out: IntegerRows,
    needs_refill: Flags,
) -> None:
    """Call `write_latest` for each of `rows`. If `seats` is empty, it writes for the seats asked."""
    for index in range(start, stop):
        row = rows[index]
        ahead = rows[min(index + _TABLES_AHEAD, stop - 1)]
        prefetch(tables, ahead, True)
        _fetch(tables[ahead], rings[ahead], marks[ahead, _WRITTEN])
        seat = seats[index] if len(seats) else widen(tables[row].asked)
        needs_refill[index] = write_latest(tables[row], rings[row], marks[row], seat, out[index])


@entry
def _write_seen(
    rings: IntegerRows, marks: IntegerRows, rows: Integers, seats: Integers, kept: Integers, ends: Integers
) -> None:
    """Write to `kept` all the entries that each seat has seen, and to `ends` where each seat's end."""
    wrap = rings.shape[1] - 1
    size = 0
    for index in range(len(rows)):
        row = rows[index]
        size += keep_seen(rings[row], wrap, marks[row, _WRITTEN], seats[index], kept[size:])
        ends[index] = size


class Histories:
    """The rings of events of one batch.

    It keeps no reference to the batch. Methods are given the batch's `tables`, and those that read are also given
    `game_at`, which rebuilds a row's `Game` when its ring must be refilled.

    Attributes:
        rings: By table, its ring of entries.
        marks: By table, the columns _WRITTEN and _OLDEST.
    """

    def __init__(self, size: int, device: Device) -> None:
        self._device = device
        self.rings = device.shared(np.zeros((size, _SMALLEST_RING), np.int64))
        self.marks = device.shared(np.zeros((size, 2), np.int64))

    def restart(self, tables: Tables) -> None:
        """Switch the log on in tables whose past is not in the rings."""
        tables["logging"] = True
        tables["log_next"] = 0
        self.marks[:, _OLDEST] = _LOST

    def begin(self, tables: Tables, entries: Integers, rows: slice = slice(0, None)) -> None:
        """Fill some rings with these entries, for tables that share a past and have not moved. It saves replays."""
        self._grow(min(len(entries), _LARGEST_SHARED))
        self._refill(rows.start, entries)
        self.rings[rows] = self.rings[rows.start]
        self.marks[rows] = self.marks[rows.start]
        tables["log_next"][rows] = 0

    def catch_up(self, tables: Tables, rows: Integers) -> None:
        """Empty the tables' logs into their rings. Reading does so too."""
        self._device.run(_catch_up_rows, len(rows), tables, self.rings, self.marks, rows)

    def taken(self, tables: Tables, rows: Integers) -> "Histories":
        """Return the histories for copies of these rows. Copy the tables afterwards, as this empties their logs."""
        self.catch_up(tables, self._device.shared(np.unique(rows)))
        copies = Histories(0, CPU)
        copies.rings = self.rings[rows]
        copies.marks = self.marks[rows]
        return copies

    def latest(
        self, tables: Tables, game_at: Callable[[int], Game], rows: Integers, seats: Integers | None, length: int
    ) -> ByteRows:
        """Return the last `length` rows of events that each seat has seen. None stands for the seats asked."""
        arrays = self._device.arrays
        out = arrays.empty((len(rows), length), np.int64)
        needs_refill = arrays.empty(len(rows), np.bool_)
        if seats is None:
            seats = arrays.empty(0, np.int64)
        self.make_room(length)
        while True:
            self._device.run(
                _write_all_latest, len(rows), tables, self.rings, self.marks, rows, seats, out, needs_refill
            )
            unfinished = needs_refill.nonzero()[0].tolist()
            if not unfinished:
                return as_bytes(out)
            for row in rows[unfinished].tolist():
                ring_size = self.rings.shape[1]
                was_full = self.marks[row, _OLDEST] <= self.marks[row, _WRITTEN] - ring_size
                if was_full:  # Then refilling a ring of this size would bring nothing new.
                    self._grow(2 * ring_size)
                self._refill(row, game_at(row)._entries())

    def seen(
        self, tables: Tables, game_at: Callable[[int], Game], rows: Integers, seats: Integers
    ) -> tuple[Integers, Integers]:
        """Return all the entries that each seat has seen, one seat's after another's, and where each seat's end."""
        self.catch_up(tables, rows)
        marks = self.marks[rows]
        lacks_the_start = (marks[:, _OLDEST] > 0) | (marks[:, _WRITTEN] > self.rings.shape[1])
        for row in rows[lacks_the_start].tolist():
            entries = game_at(row)._entries()
            self._grow(len(entries))
            self._refill(row, entries)
        written = self.marks[rows, _WRITTEN]
        self._grow(written.max() + LOG_SIZE)  # Now, before the next moves can overwrite anything.
        kept = np.zeros(written.sum(), np.int64)
        ends = np.empty(len(rows), np.int64)
        _write_seen(self.rings, self.marks, rows, seats, kept, ends)
        return kept[: ends[-1]].copy(), ends

    def make_room(self, length: int) -> None:
        """Grow the rings to hold as many entries as `length` rows of events are usually made from."""
        self._grow(length + length // 2)

    def _grow(self, least: int) -> None:
        """Double the rings until each has room for `least` entries."""
        while self.rings.shape[1] < least:
            size = self.rings.shape[1]
            # A larger ring does not bring back the entries that were written over.
            self.marks[:, _OLDEST] = np.maximum(self.marks[:, _OLDEST], self.marks[:, _WRITTEN] - size)
            # Repeating a ring leaves entry `n` at `n % len(ring)` for the new length too.
            self.rings = self._device.shared(np.tile(self.rings, 2))

    def _refill(self, row: int, entries: Integers) -> None:
        """Fill a table's ring with as many of its game's last entries as fit."""
        size = self.rings.shape[1]
        numbers = np.arange(len(entries))[-size:]
        self.rings[row, numbers % size] = entries[numbers]
        self.marks[row, _WRITTEN] = len(entries)
        self.marks[row, _OLDEST] = numbers[0]

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Copied, because some unpicklers hand out arrays that cannot be written to.
        self._device = state["_device"]
        self.rings = self._device.shared(state["rings"].copy())
        self.marks = self._device.shared(state["marks"].copy())
