"""`TableBatch`: many tables, of which any subset can be dealt, played or observed in one compiled call."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from uno_env._batch import kernels
from uno_env._batch.history import Histories
from uno_env._batch.provenance import Copied, Moves, Origin, RulesArray, copied, dealt, game_from
from uno_env._batch.recycling import Recycler
from uno_env._checks import IllegalMoveError, InputError, brief, check_integer, check_memory
from uno_env._encoding.context import CONTEXT_SIZE, contexts_of, write_contexts
from uno_env._encoding.layout import OBSERVATION_SIZE
from uno_env._encoding.rewards import WIN
from uno_env._engine import deductions
from uno_env._engine.actions import NUM_ACTIONS
from uno_env._engine.resampling import resampled
from uno_env._engine.table import NOBODY, Table, Tables, byte_rows, empty_tables, taken
from uno_env._game.game import Game
from uno_env._game.notation import listed, refusal
from uno_env._game.pickling import pack_tables, unpack_tables
from uno_env._game.rules import Rules, empty_table, needs_context
from uno_env._jit.decorators import ByteRows, DoubleRows, IntegerRows, Integers, Masks
from uno_env._jit.devices import CPU, Device
from uno_env._jit.intrinsics import signed

MAX_TABLES = 100_000_000
_SPARE_ANSWERS = 64
_ODD_LINES = 64  # Keeps a table's answers out of one set of the processor's cache.
# A table, its answers in a long game, and the outputs of this step and of the one that the caller still holds.
_BYTES_PER_TABLE = Table.dtype.itemsize + 10 * 1024


def check_tables(size: int, fix: str) -> int:
    check_memory(size * _BYTES_PER_TABLE, f"{size:,} tables", fix)
    return size


def as_actions(actions: Any, size: int, device: Device = CPU) -> Integers:
    """One integer per table, as compiled code takes them."""
    try:
        array = device.view(actions)
    except (ValueError, TypeError, RuntimeError, BufferError):
        raise InputError(f"actions must be an array of {size} integers, not {brief(actions)}.") from None
    if array.shape != (size,):
        raise InputError(f"actions must have shape ({size},), one per table, not {array.shape}.")
    if array.dtype.kind not in "iu":
        raise IllegalMoveError(f"actions must be integers from 0 to {NUM_ACTIONS - 1}, not {array.dtype}.")
    return device.plain(array, np.int64)  # type: ignore[no-any-return]


class TableBatch:
    """Rows and seats are the caller's to get right."""

    def __init__(self, tables: Tables, rules: RulesArray, origin: Origin | None = None, scheme: int = WIN) -> None:
        """Go on from these tables, which have one of `rules` each. With no origin, they wait for a deal."""
        self.tables, self.size, self.scheme, self._origin = tables, len(tables), scheme, origin
        self.rows = np.arange(self.size, dtype=np.int64)
        self.num_players = self.tables["num_players"].astype(np.int64)
        self.pending = np.zeros((self.size, kernels.PENDING_COLUMNS), np.int64)
        self.potential = np.zeros((self.size, self.num_players.max(initial=0)))
        self.answers, self._room = np.zeros((1, self.size | _ODD_LINES), np.uint8), 0
        self.rules, self.device = rules, CPU
        self.histories: Histories | None = None
        self._observations, self._masks, self.seed = Recycler(), Recycler(), 0
        if origin is not None:
            kernels.begin_rows(self.tables, self.pending)

    @classmethod
    def undealt(cls, rules: Sequence[Rules], size: Any, scheme: int = WIN) -> "TableBatch":
        """Table `i` plays by `rules[i % len(rules)]`."""
        tables = empty_tables(check_tables(check_integer("num_envs", size, 1, MAX_TABLES), "Lower num_envs"))
        for offset, own in enumerate(rules):
            byte_rows(tables)[offset :: len(rules)] = memoryview(empty_table(own))
        tables["deducing"] = False
        return cls(tables, np.array(rules, object)[np.arange(size) % len(rules)], None, scheme)

    @classmethod
    def of_games(cls, games: Sequence[Game]) -> "TableBatch":
        """Go on from games, which must not move afterwards."""
        tables = empty_tables(len(games))
        for row, game in zip(byte_rows(tables), games, strict=True):
            row[:] = byte_rows(game._tables)
        return cls(tables, np.array([game.rules for game in games], object), functools.partial(copied, games))

    def copy(self, rows: Integers, resampling: tuple[Integers, Integers] | None = None) -> "TableBatch":
        """A new batch with copies of these rows, or with each resampled for a seat from a seed."""
        check_tables(len(rows), "Ask for fewer at a time")
        histories = self.histories.taken(self.tables, rows) if self.histories and resampling is None else None
        tables = taken(self.tables, rows) if resampling is None else self.resampled(rows, *resampling)
        tables["logging"] = histories is not None
        moves = Moves(self.answers.take(rows, 1), self.moves().spans[rows])
        copies = TableBatch(tables, self.rules[rows], Copied(self._origins(), rows, moves, resampling))
        copies.histories = histories
        return copies

    def keep_deductions(self, rows: Integers) -> None:
        """Record them in these rows from now on. Where they were left out, the game is played again to find them."""
        for row in np.unique(rows[~self.tables["deducing"][rows]]).tolist():
            replayed = self.game(row)._tables
            for name in deductions.FIELDS:
                self.tables[name][row] = replayed[name][0]

    def resampled(self, rows: Integers, seats: Integers, seeds: Integers) -> Tables:
        self.keep_deductions(rows)
        return resampled(self.tables, rows, seats, seeds)

    def move_to(self, device: Device) -> None:
        """Let that device's kernels use these tables. Methods still run on the CPU, but for `events` and `context`."""
        self.device = device
        for name in ("tables", "rows", "pending", "potential", "answers"):
            setattr(self, name, device.shared(getattr(self, name)))

    def restart(self, seed: int) -> None:
        """Begin the run of games that this seed names."""
        self.seed = signed(seed)
        self.pending[:, kernels.GAMES_DEALT] = 0

    @functools.cached_property
    def needs_context(self) -> bool:
        """Whether any table has rules that an observation cannot show."""
        setups = {id(rules): rules for rules in self.rules}
        return any(needs_context(rules) for rules in setups.values())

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

    def num_teams(self, rows: Integers) -> Integers:
        """As `Rules.num_teams`."""
        teams = self.tables["teams"][rows]
        return np.where(teams > 0, teams, self.num_players[rows])

    def won(self, rows: Integers, seats: Integers | int) -> NDArray[np.bool_]:
        """In which of these rows the team of a seat has won."""
        winners = self.tables["winner"][rows]
        return np.asarray((winners != NOBODY) & ((winners - seats) % self.num_teams(rows) == 0))

    def cut_off(self, rows: Integers) -> NDArray[np.bool_]:
        """Which of these finished games ended with neither a winner nor an offender."""
        return np.asarray((self.tables["winner"][rows] == NOBODY) & (self.tables["offender"][rows] == NOBODY))

    def no_rewards(self) -> DoubleRows:
        return np.zeros(self.potential.shape)

    def deal(self, rows: Integers, seeds: Integers) -> None:
        kernels.deal_rows(self.tables, self.pending, self.potential, rows, seeds)

    def adopt(self, game: Game) -> None:
        """Have the only table go on from a game."""
        byte_rows(self.tables)[:], self._origin = byte_rows(game._tables), functools.partial(copied, [game.copy()])
        kernels.begin_rows(self.tables, self.pending)
        if self.histories is not None:
            self.histories.restart(self.tables)

    def for_play(self, answers: int = 1) -> tuple[Tables, IntegerRows, DoubleRows, ByteRows, int]:
        """The first arguments of a compiled call that plays, with room for this many more answers at each table."""
        if self._room < answers:
            used = kernels.most_answers(self.pending)
            if (times := 1 << ((used + answers + _SPARE_ANSWERS) // len(self.answers)).bit_length()) > 1:
                # Each entry is also where the larger ring has it.
                self.answers = self.device.shared(np.tile(self.answers, (times, 1)))
            self._room = len(self.answers) - used
        self._room -= answers
        return self.tables, self.pending, self.potential, self.answers, self.scheme

    def moves(self) -> Moves:
        return Moves(self.answers, self.pending[:, kernels.MOVES : kernels.LOGGED + 1])

    def _origins(self) -> Origin:
        return self._origin or functools.partial(dealt, self.rules, self.pending[:, kernels.SEED].copy())

    def game(self, row: int) -> Game:
        """A copy of a table's game, with its whole past."""
        start = game_from(self._origin, row) if self._origin else dealt(self.rules, self.pending[:, kernels.SEED], row)
        game = self.moves().replay(row, start)
        if (offender := int(self.tables["offender"][row])) != NOBODY:
            game._forfeit(offender)
        return game

    def keep_events(self) -> Histories:
        """Log events from now on. Earlier ones can still be read, at the cost of playing their games again."""
        if self.histories is None:
            self.histories = Histories(self.size, self.device)
            self.histories.restart(self.tables)
        return self.histories

    def events(self, rows: Integers, seats: Integers | None, length: int) -> ByteRows:
        """For these seats, or else the seats asked."""
        return self.keep_events().latest(self.tables, self.game, rows, seats, length)

    def context(self, rows: Integers, seats: Integers | None = None) -> ByteRows:
        """For these seats, or else the seats asked."""
        return contexts_of(self.tables, rows, seats, self.device)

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

    def empty_outputs(self, size: int, width: int = OBSERVATION_SIZE) -> tuple[ByteRows, Masks]:
        """Arrays for so many observations of this width, and their masks."""
        arrays = self.device.arrays
        if arrays is not np:
            return arrays.empty((size, width), np.uint8), arrays.empty((size, NUM_ACTIONS), np.int8)
        return self._observations.empty(size, width, np.uint8), self._masks.empty(size, NUM_ACTIONS, np.int8)

    def observe(
        self, rows: Integers, seats: Integers | None = None, append_context: bool = False
    ) -> tuple[ByteRows, Masks]:
        """Return new observations and masks for these seats, or else for the seats asked."""
        width = OBSERVATION_SIZE + CONTEXT_SIZE if append_context else OBSERVATION_SIZE
        observations, masks = self.empty_outputs(len(rows), width)
        seats = self.asked[rows] if seats is None else seats
        kernels.observe_rows(self.tables, self.pending, rows, seats, observations, masks)
        if append_context:
            write_contexts(self.tables, rows, seats, observations, self.device)
        return observations, masks

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"tables": pack_tables(self.tables)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Copied, because some unpicklers hand out arrays that cannot be written to.
        arrays = {name: value.copy() for name, value in state.items() if isinstance(value, np.ndarray)}
        vars(self).update(state | arrays, tables=empty_tables(state["size"]))
        self.tables.view(np.uint8)[:] = unpack_tables(state["tables"]).view(np.uint8)
        self.move_to(self.device)
