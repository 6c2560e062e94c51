"""The whole truth as one flat array, for centralised critics. It is privileged: no player may be given it."""

import numpy as np

from uno_env._encoding import layout as at
from uno_env._encoding.observation import write_observation
from uno_env._engine.actions import MAX_PLAYERS, NUM_ACTIONS
from uno_env._engine.cards import NUM_KINDS, has
from uno_env._engine.questions import sealed_seats
from uno_env._engine.table import MAX_CARDS, Tables, seat_after
from uno_env._jit.decorators import ByteRows, Bytes, Integers, entry
from uno_env._jit.devices import CPU, Device
from uno_env._jit.intrinsics import copy_bytes, widen

_SIZES = (at.OBSERVATION_SIZE, 1, 1, 1, MAX_PLAYERS, MAX_PLAYERS, MAX_PLAYERS * NUM_KINDS, MAX_CARDS)
_TURN, _PHASE, _BLUFF, _WAITING, _ANSWERS, _HANDS, _PILE, _STATE_SIZE = np.cumsum(_SIZES).tolist()


def state_highest(observation: Bytes) -> Bytes:
    """The most that each value can be, given the same for the observation."""
    most = (MAX_PLAYERS - 1, observation[at.PHASE], 1, 1, NUM_ACTIONS, at.MOST, NUM_KINDS)
    return np.append(observation, np.repeat(most, _SIZES[1:])).astype(np.uint8)


@entry
def _write_states(start: int, stop: int, tables: Tables, states: ByteRows) -> None:
    for row in range(start, stop):
        table, out = tables[row], states[row]
        write_observation(table, table.turn, out)
        out[_TURN], out[_PHASE], out[_BLUFF] = table.turn, table.phase, table.bluffed and out[at.BLUFF_COLOR] > 0
        sealed = sealed_seats(table)
        for place in range(table.num_players):
            seat = seat_after(table, table.turn, place)
            out[_WAITING + place] = has(table.waiting, seat)
            out[_ANSWERS + place] = table.answers[seat] + 1 if has(sealed, seat) else 0
            copy_bytes(out, _HANDS + place * NUM_KINDS, table.hands[seat], NUM_KINDS)
        for depth in range(table.draw_size):
            out[_PILE + depth] = table.draw_pile[table.draw_size - 1 - depth] + 1


@entry
def _write_hands(start: int, stop: int, tables: Tables, rows: Integers, seats: Integers, hands: ByteRows) -> None:
    for index in range(start, stop):
        table = tables[rows[index]]
        seat = seats[index] if len(seats) else widen(table.asked)
        for place in range(table.num_players):
            copy_bytes(hands[index], place * NUM_KINDS, table.hands[seat_after(table, seat, place)], NUM_KINDS)


def hands_of(tables: Tables, rows: Integers, seats: Integers | None = None, device: Device = CPU) -> ByteRows:
    """For these games, the copies of each card in every hand, by place from these seats or else the seats asked."""
    seats = device.arrays.empty(0, np.int64) if seats is None else seats
    hands: ByteRows = device.arrays.zeros((len(rows), MAX_PLAYERS * NUM_KINDS), np.uint8)
    device.run(_write_hands, len(rows), tables, rows, seats, hands)
    return hands.reshape(len(rows), MAX_PLAYERS, NUM_KINDS)


def states_of(tables: Tables, device: Device = CPU) -> ByteRows:
    """For each table, the turn player's observation and then all that is hidden, with seats counted from them."""
    states: ByteRows = device.arrays.zeros((len(tables), _STATE_SIZE), np.uint8)
    device.run(_write_states, len(tables), tables, states)
    return states
