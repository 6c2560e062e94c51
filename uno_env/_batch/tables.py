"""`TableBatch`: many tables, of which any subset can be dealt, played or observed in one compiled call."""

import contextlib
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from uno_env._batch import cpu as kernels
from uno_env._batch.recycling import Recycler
from uno_env._checks import IllegalMoveError, InputError, brief, check_integer
from uno_env._encoding.layout import OBSERVATION_SIZE
from uno_env._encoding.rewards import WIN
from uno_env._engine.actions import NUM_ACTIONS
from uno_env._engine.rng import game_seeds
from uno_env._engine.table import NOBODY, Table, Tables, aligned_tables
from uno_env._game.game import Game
from uno_env._game.notation import listed, refusal
from uno_env._game.pickling import pack_tables, unpack_tables
from uno_env._game.rules import Rules, empty_table
from uno_env._jit.decorators import ByteRows, DoubleRows, IntegerRows, Integers, Masks
from uno_env._jit.intrinsics import signed

MAX_TABLES = 100_000_000
_SPARE_ANSWERS = 64
_ODD_LINES = 64  # Keeps a table's answers out of one set of the processor's cache.
# A table, its answers in a long game, and the outputs of this step and of the one that the caller still holds.
_BYTES_PER_TABLE = Table.dtype.itemsize + 10 * 1024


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
        self._rules, self.size, self.scheme = rules, check_num_envs(size), scheme
        self.tables = aligned_tables(size)
        for offset, own in enumerate(rules):
            self.tables.view(np.uint8).reshape(size, -1)[offset :: len(rules)] = memoryview(empty_table(own))
        self.rows = np.arange(size, dtype=np.int64)
        self.num_players = self.tables["num_players"].astype(np.int64)
        self.pending = np.zeros((size, kernels.PENDING_COLUMNS), np.int64)
        self.potential = np.zeros((size, max(own.num_players for own in rules)))
        self.answers, self._room = np.zeros((_SPARE_ANSWERS, size | _ODD_LINES), np.uint8), 0
        self._observations, self._masks = Recycler(), Recycler()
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

    @property
    def winners(self) -> Integers:
        """The winning seat of each game, or NOBODY."""
        return self.tables["winner"].astype(np.int64)

    def cut_off(self, rows: Integers) -> NDArray[np.bool_]:
        """Which of these finished games ended with neither a winner nor an offender."""
        return np.asarray((self.tables["winner"][rows] == NOBODY) & (self.tables["offender"][rows] == NOBODY))

    def no_rewards(self) -> DoubleRows:
        return np.zeros(self.potential.shape)

    def deal(self, rows: Integers, seeds: Integers | None = None) -> None:
        """Deal from these seeds, or else each table's next game."""
        if seeds is None:
            seeds = game_seeds(self.seed, rows, self.pending[rows, kernels.GAMES_DEALT])
        kernels.deal_rows(self.tables, self.pending, self.potential, rows, seeds)

    def adopt(self, tables: Tables) -> None:
        """Go on from copies of these tables, one per row."""
        self.tables.view(np.uint8)[:] = tables.view(np.uint8)
        kernels.begin_rows(self.tables, self.pending)

    def for_play(self, answers: int = 1) -> tuple[Tables, IntegerRows, DoubleRows, ByteRows, int]:
        """The first arguments of a compiled call that plays, with room for this many more answers at each table."""
        if self._room < answers:
            used = int((self.pending[:, kernels.LOGGED] - self.pending[:, kernels.FIRST_LOGGED]).max())
            while len(self.answers) < used + answers + _SPARE_ANSWERS:
                self.answers = np.tile(self.answers, (2, 1))  # Each entry is then also where the larger ring has it.
            self._room = len(self.answers) - used
        self._room -= answers
        return self.tables, self.pending, self.potential, self.answers, self.scheme

    def replay(self, row: int, game: Game) -> Game:
        """Play a table's moves on a game that stands where the table was dealt or adopted."""
        moves, first, stop = self.pending[row, kernels.MOVES : kernels.LOGGED + 1].tolist()
        logged = self.answers[np.arange(first, stop) % len(self.answers), row]
        game._follow(logged[logged < kernels.FORCED], moves)
        return game

    def game(self, row: int) -> Game:
        """The game that was dealt at a table, with all its moves."""
        return self.replay(row, Game(self._rules[row % len(self._rules)], int(self.seeds[row])))

    def first_refused(self, rows: Integers, actions: Integers) -> int:
        """The index of the first illegal action, or -1."""
        return kernels.first_refused(self.pending, rows, actions)

    def check(self, rows: Integers, actions: Any, lenient: bool = False) -> Integers:
        """The actions, if all are legal. The lenient mode needs them only to be in the action space."""
        checked = as_actions(actions, len(rows))
        index = self.first_refused(rows, checked)
        if index >= 0 and lenient:
            outside = np.flatnonzero((checked < 0) | (checked >= NUM_ACTIONS))
            index = outside[0] if len(outside) else -1
        if index >= 0:
            error = self.refusal(rows[index], np.asarray(actions)[index].item())
            raise IllegalMoveError(f"At table {rows[index]}: {error} No table has moved.")
        return checked

    def refusal(self, row: int, action: int) -> IllegalMoveError:
        cards, others, seat = self.pending[row, [kernels.LEGAL_CARDS, kernels.LEGAL_OTHERS, kernels.ASKED]]
        return refusal(self.tables[row], seat, action, listed(cards, others))

    def play(self, rows: Integers, checked: Integers, skip_forced: bool, rewards: DoubleRows) -> None:
        """Play checked actions, and add what they pay to `rewards`, which has a row for every table."""
        kernels.play_rows(*self.for_play(), rows, checked, skip_forced, rewards)

    def skip_forced(self, rows: Integers, rewards: DoubleRows) -> None:
        self.play(rows, rows[:0], True, rewards)

    def empty_outputs(self, size: int) -> tuple[ByteRows, Masks]:
        return self._observations.empty(size, OBSERVATION_SIZE, np.uint8), self._masks.empty(size, NUM_ACTIONS, np.int8)

    def observe(self, rows: Integers, seats: Integers | None = None) -> tuple[ByteRows, Masks]:
        """New arrays, for these seats or else the seats asked."""
        observations, masks = self.empty_outputs(len(rows))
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
