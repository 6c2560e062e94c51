"""A seat's context: what the observation has no room for. All of it is public. See docs/observations.md."""

import numpy as np

from uno_env._encoding.layout import MOST
from uno_env._engine.actions import MAX_PLAYERS
from uno_env._engine.cards import NUM_KINDS
from uno_env._engine.table import MAX_SHOWN_OPTIONS, Table, Tables, num_teams, seat_after
from uno_env._jit.decorators import ByteRows, Bytes, Integers, entry, inline
from uno_env._jit.devices import CPU, Device
from uno_env._jit.intrinsics import copy_bytes, widen

DECK = 0
TEAM = DECK + NUM_KINDS
SIGNAL = TEAM + MAX_PLAYERS
OPTIONS = SIGNAL + MAX_PLAYERS
CONTEXT_SIZE = OPTIONS + MAX_SHOWN_OPTIONS
ROUNDS_PLAYED = CONTEXT_SIZE - 1  # It takes the last place that an option could have.


def _teams_by_place() -> ByteRows:
    """By players, teams and place: the team there, counted from the observer's, which is 1."""
    players, teams, place = np.ogrid[: MAX_PLAYERS + 1, : MAX_PLAYERS + 1, :MAX_PLAYERS]
    return np.where(place < players, 1 + place % np.maximum(teams, 1), 0).astype(np.uint8)


_TEAM_AT = _teams_by_place()


@inline
def write_context(table: Table, seat: int, out: Bytes) -> None:
    for card in range(NUM_KINDS):
        out[DECK + card] = min(widen(table.deck[card]), MOST)
    copy_bytes(out, TEAM, _TEAM_AT[table.num_players, num_teams(table)], MAX_PLAYERS)
    for place in range(MAX_PLAYERS):
        out[SIGNAL + place] = 0
    for place in range(table.num_players if table.signals else 0):
        out[SIGNAL + place] = table.last_signals[seat_after(table, seat, place)]
    copy_bytes(out, OPTIONS, table.shown_options, MAX_SHOWN_OPTIONS)
    out[ROUNDS_PLAYED] = table.rounds_won if table.rounds else 0


@entry
def _write_contexts(start: int, stop: int, tables: Tables, rows: Integers, seats: Integers, out: ByteRows) -> None:
    for index in range(start, stop):
        table = tables[rows[index]]
        seat = seats[index] if len(seats) else widen(table.asked)
        write_context(table, seat, out[index][out.shape[1] - CONTEXT_SIZE :])


def write_contexts(tables: Tables, rows: Integers, seats: Integers | None, out: ByteRows, device: Device = CPU) -> None:
    """Write the contexts of these seats, or else of the seats asked, at the ends of the rows of `out`."""
    seats = device.arrays.empty(0, np.int64) if seats is None else seats
    device.run(_write_contexts, len(rows), tables, rows, seats, out)


def contexts_of(tables: Tables, rows: Integers, seats: Integers | None = None, device: Device = CPU) -> ByteRows:
    """Return the contexts of these seats, or else of the seats asked."""
    out: ByteRows = device.arrays.empty((len(rows), CONTEXT_SIZE), np.uint8)
    write_contexts(tables, rows, seats, out, device)
    return out
