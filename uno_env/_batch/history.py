"""The events of many tables, kept as they happen so that they can be read at batch speed.

Each table has a ring of its latest entries, filled from the engine's log. That is only a cache. Where a reader needs
more than the ring holds, or a log overflowed, the table's game is played again to refill it, and the rings may grow.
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

# For each table: the number of entries in its game, and the first that was ever put in its ring.
_WRITTEN, _OLDEST = range(2)
_LOST = 2**62  # As the oldest: the ring has a gap, and even the number is wrong.
_SMALLEST_RING, _LARGEST_SHARED = 128, 512
_AHEAD, _ENTRIES_PER_LINE, _LINES_AHEAD = 2, 8, 12


@jit
def catch_up(table: Table, ring: Integers, marks: Integers) -> None:
    if table.log_next > LOG_SIZE:
        marks[_OLDEST] = _LOST
    elif table.log_next > 0:
        if logged_event(table.log[0])[0] == NEW_GAME:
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
    prefetch(table.last_signals, 0, True)  # `log_next` is beside it.
    prefetch(table.log, 0, True)
    for line in range(_LINES_AHEAD):
        prefetch(ring, (written + 2 - line * _ENTRIES_PER_LINE) & (len(ring) - 1), True)


@inline
def write_latest(table: Table, ring: Integers, marks: Integers, seat: int, out: Integers) -> bool:
    """Write the last rows that a seat has seen. Returns whether the ring does not reach back far enough."""
    catch_up(table, ring, marks)
    first = max(marks[_OLDEST], marks[_WRITTEN] - len(ring))
    left = write_rows(ring, len(ring) - 1, first, marks[_WRITTEN], table.num_players, seat, bit(seat), out)
    return bool(left > 0 and first > 0)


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
    short: Flags,
) -> None:
    """With no seats, it writes for the seats asked. `short` marks where a ring does not reach back far enough."""
    for index in range(start, stop):
        row, ahead = rows[index], rows[min(index + _AHEAD, stop - 1)]
        prefetch(tables, ahead, True)
        _fetch(tables[ahead], rings[ahead], marks[ahead, _WRITTEN])
        seat = seats[index] if len(seats) else widen(tables[row].asked)
        short[index] = write_latest(tables[row], rings[row], marks[row], seat, out[index])


@entry
def _write_seen(
    rings: IntegerRows, marks: IntegerRows, rows: Integers, seats: Integers, kept: Integers, ends: Integers
) -> None:
    size = 0
    for index in range(len(rows)):
        size += keep_seen(
            rings[rows[index]], rings.shape[1] - 1, marks[rows[index], _WRITTEN], seats[index], kept[size:]
        )
        ends[index] = size


class Histories:
    """Each method is given the batch's tables, and those that read are given the way from a row to its game."""

    def __init__(self, size: int, device: Device) -> None:
        self._device = device
        self.rings = device.shared(np.zeros((size, _SMALLEST_RING), np.int64))
        self.marks = device.shared(np.zeros((size, 2), np.int64))

    def restart(self, tables: Tables) -> None:
        """Switch the log on in tables whose past is not in the rings."""
        tables["logging"], tables["log_next"], self.marks[:, _OLDEST] = True, 0, _LOST

    def begin(self, tables: Tables, entries: Integers) -> None:
        """Give tables that have not moved one past, which saves finding it for each."""
        self._grow(min(len(entries), _LARGEST_SHARED))
        self._refill(0, entries)
        self.rings[:], self.marks[:], tables["log_next"] = self.rings[0], self.marks[0], 0

    def catch_up(self, tables: Tables, rows: Integers) -> None:
        """Empty the tables' logs into their rings. Reading does so too."""
        self._device.run(_catch_up_rows, len(rows), tables, self.rings, self.marks, rows)

    def taken(self, tables: Tables, rows: Integers) -> "Histories":
        """For copies of these rows, which must be made afterwards."""
        self.catch_up(tables, self._device.shared(np.unique(rows)))
        copies = Histories(0, CPU)
        copies.rings, copies.marks = self.rings[rows], self.marks[rows]
        return copies

    def latest(
        self, tables: Tables, game_at: Callable[[int], Game], rows: Integers, seats: Integers | None, length: int
    ) -> ByteRows:
        """The last rows of events that each seat has seen."""
        arrays = self._device.arrays
        out, short = arrays.empty((len(rows), length), np.int64), arrays.empty(len(rows), np.bool_)
        seats = arrays.empty(0, np.int64) if seats is None else seats
        self.make_room(length)
        while True:
            self._device.run(_write_all_latest, len(rows), tables, self.rings, self.marks, rows, seats, out, short)
            if not (unfinished := short.nonzero()[0].tolist()):
                return as_bytes(out)
            for row in rows[unfinished].tolist():
                if self.marks[row, _OLDEST] <= self.marks[row, _WRITTEN] - self.rings.shape[1]:
                    self._grow(2 * self.rings.shape[1])
                self._refill(row, game_at(row)._entries())

    def seen(
        self, tables: Tables, game_at: Callable[[int], Game], rows: Integers, seats: Integers
    ) -> tuple[Integers, Integers]:
        """All the entries that each seat has seen, one seat's after another's, and where each seat's end."""
        self.catch_up(tables, rows)
        marks = self.marks[rows]
        for row in rows[(marks[:, _OLDEST] > 0) | (marks[:, _WRITTEN] > self.rings.shape[1])].tolist():
            entries = game_at(row)._entries()
            self._grow(len(entries))
            self._refill(row, entries)
        written = self.marks[rows, _WRITTEN]
        self._grow(written.max() + LOG_SIZE)  # Now, before the next moves can overwrite anything.
        kept, ends = np.zeros(written.sum(), np.int64), np.empty(len(rows), np.int64)
        _write_seen(self.rings, self.marks, rows, seats, kept, ends)
        return kept[: ends[-1]].copy(), ends

    def make_room(self, length: int) -> None:
        """For as many entries as so many rows are usually made from."""
        self._grow(length + length // 2)

    def _grow(self, least: int) -> None:
        while (size := self.rings.shape[1]) < least:
            self.marks[:, _OLDEST] = np.maximum(self.marks[:, _OLDEST], self.marks[:, _WRITTEN] - size)
            # Each entry is then also where the larger ring has it.
            self.rings = self._device.shared(np.tile(self.rings, 2))

    def _refill(self, row: int, entries: Integers) -> None:
        numbers = np.arange(len(entries))[-self.rings.shape[1] :]
        self.rings[row, numbers % self.rings.shape[1]] = entries[numbers]
        self.marks[row] = len(entries), numbers[0]

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Copied, because some unpicklers hand out arrays that cannot be written to.
        self._device = state["_device"]
        self.rings, self.marks = (self._device.shared(state[name].copy()) for name in ("rings", "marks"))
