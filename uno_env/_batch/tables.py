"""`TableBatch`: many tables, of which any subset can be dealt, played or observed in one compiled call."""

import contextlib
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from uno_env._batch import cpu as kernels
from uno_env._checks import IllegalMoveError, InputError, brief, check_integer
from uno_env._encoding.layout import OBSERVATION_SIZE
from uno_env._encoding.rewards import WIN
from uno_env._engine.actions import NUM_ACTIONS
from uno_env._engine.table import NOBODY, Table, aligned_tables
from uno_env._game.notation import check_action, listed, refusal
from uno_env._game.pickling import pack_tables, unpack_tables
from uno_env._game.rules import Rules, empty_table
from uno_env._jit.decorators import ByteRows, DoubleRows, Integers, Masks
from uno_env._jit.intrinsics import signed

MAX_TABLES = 100_000_000
# A table, and the outputs of the step being made and of the one that the caller still holds.
_BYTES_PER_TABLE = Table.dtype.itemsize + 2 * 1024


def _memory() -> float:
    """The bytes that this process may use, as far as the system tells."""
    limits = [float("inf")]
    with contextlib.suppress(AttributeError, OSError, ValueError):
        limits.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    for name in ("memory.max", "memory/memory.limit_in_bytes"):
        with contextlib.suppress(OSError, ValueError):
            limits.append(int(Path("/sys/fs/cgroup", name).read_text()))
    return min(limits)


def check_num_envs(num_envs: Any) -> int:
    size, memory = check_integer("num_envs", num_envs, 1, MAX_TABLES), _memory()
    if size * _BYTES_PER_TABLE > memory:
        raise InputError(
            f"{size:,} tables need {size * _BYTES_PER_TABLE / 1e9:.1f} GB, and there are {memory / 1e9:.1f} GB of "
            f"memory. Lower num_envs to well under {int(memory // _BYTES_PER_TABLE):,}."
        )
    return size


def as_actions(actions: Any, size: int) -> Integers:
    """One integer per table, as compiled code takes them."""
    try:
        array = np.asarray(actions)
    except (ValueError, TypeError, RuntimeError):
        raise InputError(f"actions must be an array of {size} integers, not {brief(actions)}.") from None
    if array.shape != (size,):
        raise InputError(f"actions must have shape ({size},), one per table, not {array.shape}.")
    if array.dtype.kind not in "iu":
        raise IllegalMoveError(f"actions must be integers from 0 to {NUM_ACTIONS - 1}, not {array.dtype}.")
    if array.dtype == np.int64 and array.flags.carray:
        return array
    return array.astype(np.int64, order="C")


class TableBatch:
    """Table `i` plays by `rules[i % len(rules)]`. Rows and seats are the caller's to get right."""

    def __init__(self, rules: Sequence[Rules], size: int, seed: int, scheme: int = WIN) -> None:
        self.size, self.scheme = check_num_envs(size), scheme
        self.tables = aligned_tables(size)
        for offset, own in enumerate(rules):
            self.tables.view(np.uint8).reshape(size, -1)[offset :: len(rules)] = np.frombuffer(
                empty_table(own), np.uint8
            )
        self.rows = np.arange(size, dtype=np.int64)
        self.num_players = self.tables["num_players"].astype(np.int64)
        self.pending = np.zeros((size, kernels.PENDING_COLUMNS), np.int64)
        self.potential = np.zeros((size, max(own.num_players for own in rules)))
        self.restart(seed)

    def restart(self, seed: int) -> None:
        """Begin the run of games that this seed names."""
        self.seed = signed(seed)
        self.pending[:, kernels.GAMES_DEALT] = 0

    @property
    def asked(self) -> Integers:
        return self.pending[:, kernels.ASKED]

    @property
    def seeds(self) -> NDArray[np.uint64]:
        return self.pending[:, kernels.SEED].astype(np.uint64)

    def cut_off(self, rows: Integers) -> NDArray[np.bool_]:
        """Which of these finished games ended with neither a winner nor an offender."""
        return np.asarray((self.tables["winner"][rows] == NOBODY) & (self.tables["offender"][rows] == NOBODY))

    def no_rewards(self) -> DoubleRows:
        return np.zeros(self.potential.shape)

    def deal(self, rows: Integers, seeds: Integers | None = None) -> None:
        """Deal from these seeds, or else each table's next game."""
        if seeds is None:
            seeds = np.empty(len(rows), np.int64)
            kernels.next_seeds(self.pending, rows, self.seed, seeds)
        kernels.deal_rows(self.tables, self.pending, self.potential, rows, seeds)

    def check(self, rows: Integers, actions: Any, lenient: bool = False) -> Integers:
        """The actions, if all are legal. The lenient mode needs them only to be in the action space."""
        checked = as_actions(actions, len(rows))
        index = kernels.first_refused(self.pending, rows, checked)
        if index >= 0 and lenient:
            outside = np.flatnonzero((checked < 0) | (checked >= NUM_ACTIONS))
            index = outside[0] if len(outside) else -1
        if index >= 0:
            error = self.refusal(rows[index], np.asarray(actions)[index].item())
            raise IllegalMoveError(f"At table {rows[index]}: {error} No table has moved.")
        return checked

    def refusal(self, row: int, action: int) -> IllegalMoveError:
        cause: InputError | int
        try:
            cause = check_action(action)
        except IllegalMoveError as error:
            cause = error
        cards, others, seat = self.pending[row, [kernels.LEGAL_CARDS, kernels.LEGAL_OTHERS, kernels.ASKED]]
        return refusal(self.tables[row], seat, cause, listed(cards, others))

    def play(self, rows: Integers, checked: Integers, skip_forced: bool, rewards: DoubleRows) -> None:
        """Play checked actions, and add what they pay to `rewards`, which has a row for every table."""
        kernels.play_rows(self.tables, self.pending, self.potential, rows, checked, self.scheme, skip_forced, rewards)

    def skip_forced(self, rows: Integers, rewards: DoubleRows) -> None:
        self.play(rows, np.full(len(rows), kernels.NO_ACTION, np.int64), True, rewards)

    def observe(self, rows: Integers, seats: Integers | None = None) -> tuple[ByteRows, Masks]:
        """New arrays, for these seats or else the seats asked."""
        observations = np.empty((len(rows), OBSERVATION_SIZE), np.uint8)
        masks = np.empty((len(rows), NUM_ACTIONS), np.int8)
        seats = self.asked[rows] if seats is None else seats
        kernels.observe_rows(self.tables, self.pending, rows, seats, observations, masks)
        return observations, masks

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"tables": pack_tables(self.tables)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Copied, because some unpicklers hand out arrays that cannot be written to.
        arrays = {name: value.copy() for name, value in state.items() if isinstance(value, np.ndarray)}
        vars(self).update(state | arrays, tables=aligned_tables(state["size"]))
        self.tables.view(np.uint8)[:] = unpack_tables(state["tables"]).view(np.uint8)
