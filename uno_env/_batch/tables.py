"""`TableBatch`: many tables, of which any subset can be dealt, played or observed in one compiled call."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from uno_env._batch import kernels
from uno_env._batch.history import Histories
from uno_env._batch.provenance import Copied, Moves, Origin, Resampling, RulesArray, copied, dealt, game_from
from uno_env._batch.recycling import Recycler
from uno_env._checks import IllegalMoveError, InputError, brief, check_integer, check_memory
from uno_env._encoding.context import CONTEXT_SIZE, contexts_of, write_contexts
from uno_env._encoding.layout import NUM_PLAYERS, OBSERVATION_SIZE, TARGET_HUNDREDS, TARGET_UNITS
from uno_env._encoding.rewards import WIN
from uno_env._engine import deductions
from uno_env._engine.actions import NUM_ACTIONS
from uno_env._engine.resampling import NO_BELIEF, resampled
from uno_env._engine.table import NOBODY, Table, Tables, byte_rows, empty_tables, taken
from uno_env._game.game import Game
from uno_env._game.notation import listed, refusal
from uno_env._game.pickling import pack_tables, unpack_tables
from uno_env._game.rules import Rules, empty_table, needs_context
from uno_env._jit.decorators import ByteRows, DoubleRows, Doubles, IntegerRows, Integers, Masks
from uno_env._jit.devices import CPU, Device
from uno_env._jit.intrinsics import signed

MAX_TABLES = 100_000_000
_SPARE_ANSWERS = 64  # Extra room in the ring of answers, so that most calls need not measure it.
# This bit is set in the ring's width. Then a table's answers do not all fall in one set of the processor's cache.
_ODD_CACHE_LINES = 64
# A table, its answers in a long game, and the outputs of this step and of the one that the caller still holds.
_BYTES_PER_TABLE = Table.dtype.itemsize + 10 * 1024


def check_tables(size: int, fix: str) -> int:
    """Return `size`, if that many tables fit in memory."""
    check_memory(size * _BYTES_PER_TABLE, f"{size:,} tables", fix)
    return size


def as_actions(actions: Any, size: int, device: Device = CPU) -> Integers:
    """Return the actions as compiled code takes them, one `int64` per table. They may still be illegal."""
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
    """The state of many games, one table each, with methods that deal, play and observe any of them.

    A *row* is a table's index. Most methods take an array of `rows`, and their other arrays and their results have one
    entry for each of those. Rows and seats are not checked. The batch knows nothing of agents: a `Driver` asks them.

    A row is not a `Game` and holds no list of moves. `game(row)` rebuilds one from where the row began and `answers`.

    Args:
        tables: The engine's tables, which are used in place.
        rules: The `Rules` of each table.
        origin: How to rebuild the games that the tables hold now. None if they have yet to be dealt.
        scheme: The reward scheme, from `_encoding/rewards.py`.

    Attributes:
        size: The number of tables.
        rows: Every row, in order.
        num_players: By table.
        pending: By table, the question that it is waiting at and its counters. `kernels.py` lists the columns.
        answers: The ring that logs each current game's actions, which `kernels.py` describes.
        potential: By table and seat, the memory of the dense reward scheme.
        histories: The tables' latest events, or None until `keep_events` is called.
        seed: Names the run of games that the kernels of `BatchEnv` deal.
        device: Where the kernels run.
    """

    def __init__(self, tables: Tables, rules: RulesArray, origin: Origin | None = None, scheme: int = WIN) -> None:
        self.tables = tables
        self.rules = rules
        self.scheme = scheme
        self.size = len(tables)
        self.rows = np.arange(self.size, dtype=np.int64)
        self.num_players = self.tables["num_players"].astype(np.int64)
        self.pending = np.zeros((self.size, kernels.PENDING_COLUMNS), np.int64)
        self.answers = np.zeros((1, self.size | _ODD_CACHE_LINES), np.uint8)
        self.potential = np.zeros((self.size, self.num_players.max(initial=0)))
        self.histories: Histories | None = None
        self.seed = 0
        self.device = CPU
        self._origin = origin
        self._room = 0  # Every table can log at least this many more answers before the ring must grow.
        self._observations = Recycler()
        self._masks = Recycler()
        if origin is not None:
            kernels.begin_rows(self.tables, self.pending)

    @classmethod
    def undealt(cls, rules: Sequence[Rules], size: Any, scheme: int = WIN) -> "TableBatch":
        """Return a batch that waits for a deal, in which table `i` plays by `rules[i % len(rules)]`."""
        num_tables = check_integer("num_envs", size, 1, MAX_TABLES)
        check_tables(num_tables, "Lower num_envs")
        tables = empty_tables(num_tables)
        for offset, table_rules in enumerate(rules):
            byte_rows(tables)[offset :: len(rules)] = memoryview(empty_table(table_rules))
        tables["deducing"] = False
        rules_by_table = np.array(rules, object)[np.arange(num_tables) % len(rules)]
        return cls(tables, rules_by_table, None, scheme)

    @classmethod
    def of_games(cls, games: Sequence[Game]) -> "TableBatch":
        """Return a batch that goes on from these games, which must not move afterwards."""
        tables = empty_tables(len(games))
        for row, game in zip(byte_rows(tables), games, strict=True):
            row[:] = byte_rows(game._tables)
        rules = np.array([game.rules for game in games], object)
        return cls(tables, rules, origin=functools.partial(copied, games))

    def copy(self, rows: Integers, resampling: Resampling | None = None) -> "TableBatch":
        """Return a new batch with copies of these rows, each resampled if that is asked for."""
        check_tables(len(rows), "Ask for fewer at a time")
        histories = None
        if resampling is None:
            if self.histories is not None:
                histories = self.histories.taken(self.tables, rows)
            tables = taken(self.tables, rows)
        else:
            tables = self.resampled(rows, *resampling)
        tables["logging"] = histories is not None
        moves = Moves(self.answers.take(rows, axis=1), self.moves().spans[rows])
        origin = Copied(self._origins(), rows, moves, resampling)
        copies = TableBatch(tables, self.rules[rows], origin)
        copies.histories = histories
        return copies

    def keep_deductions(self, rows: Integers) -> None:
        """Have these rows record what can be deduced about the hands, which resampling needs.

        A dealt batch leaves that out for speed, so a row's game is played again the first time, to catch up.
        """
        rows_without = rows[~self.tables["deducing"][rows]]
        for row in np.unique(rows_without).tolist():
            replayed = self.game(row)._tables
            for name in deductions.FIELDS:
                self.tables[name][row] = replayed[name][0]

    def resampled(self, rows: Integers, seats: Integers, seeds: Integers, odds: DoubleRows = NO_BELIEF) -> Tables:
        """Return for each row a random table that its seat cannot tell from the true one."""
        self.keep_deductions(rows)
        return resampled(self.tables, rows, seats, seeds, odds)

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
        """The seat that each table is waiting for, or NOBODY if its game is over. It changes as the tables move."""
        return self.pending[:, kernels.ASKED]

    @property
    def seeds(self) -> NDArray[np.uint64]:
        """The seed that each table's current game was dealt from."""
        return self.pending[:, kernels.SEED].astype(np.uint64)

    @property
    def winners(self) -> Integers:
        """The winning seat of each game, or NOBODY."""
        return self.tables["winner"].astype(np.int64)

    def num_teams(self, rows: Integers) -> Integers:
        """Return the number of teams at these tables. Without partners, each seat is a team."""
        teams = self.tables["teams"][rows]
        return np.where(teams > 0, teams, self.num_players[rows])

    def round_winners(self, rows: Integers) -> IntegerRows:
        """Return the winning seats at these tables, with a column for each round that pays, and NOBODY for none.

        Without the rule `rounds`, the whole game is the first column.
        """
        rounds = self.tables["rounds"][rows]
        winners = self.tables["round_winners"][rows, : rounds.max(initial=1)].astype(np.int64)
        winners[np.arange(winners.shape[1]) >= rounds[:, None]] = NOBODY
        winners[:, 0] = np.where(rounds, winners[:, 0], self.tables["winner"][rows])
        return winners

    def won(self, rows: Integers, seats: Integers | int) -> Doubles:
        """Return the share of the game that each seat's team has won: 1 or 0, unless it has several `rounds`."""
        winners = self.round_winners(rows)
        is_same_team = (winners - np.reshape(seats, (-1, 1))) % self.num_teams(rows)[:, None] == 0
        rounds_won = ((winners != NOBODY) & is_same_team).sum(axis=1)
        return np.asarray(rounds_won / np.maximum(self.tables["rounds"][rows], 1))

    def cut_off(self, rows: Integers) -> NDArray[np.bool_]:
        """Return whether each of these finished games ended with neither a winner nor an offender."""
        return np.asarray((self.tables["winner"][rows] == NOBODY) & (self.tables["offender"][rows] == NOBODY))

    def no_rewards(self) -> DoubleRows:
        """Return zeros by table and seat, for `play` to add to."""
        return np.zeros(self.potential.shape)

    def deal(self, rows: Integers, seeds: Integers) -> None:
        """Start a new game at each of these tables, from its seed."""
        kernels.deal_rows(self.tables, self.pending, self.potential, rows, seeds)

    def end_with_this_round(self) -> None:
        """Turn every game into a single round, for playouts. What the seats are shown of the rules changes too."""
        self.tables["target_score"] = self.tables["rounds"] = 0
        self.tables["shown_rules"][:, [TARGET_HUNDREDS - NUM_PLAYERS, TARGET_UNITS - NUM_PLAYERS]] = 0

    def adopt(self, game: Game) -> None:
        """Have the only table go on from a game."""
        byte_rows(self.tables)[:] = byte_rows(game._tables)
        self._origin = functools.partial(copied, [game.copy()])
        kernels.begin_rows(self.tables, self.pending)
        if self.histories is not None:
            self.histories.restart(self.tables)

    def for_play(self, answers: int = 1) -> tuple[Tables, IntegerRows, DoubleRows, ByteRows, int]:
        """Reserve room to log this many answers at each table, and return the first arguments of a kernel that plays.

        Call it before every such kernel, since the ring of answers may be replaced by a larger one.
        """
        if self._room < answers:
            self._make_room(answers)
        self._room -= answers
        return self.tables, self.pending, self.potential, self.answers, self.scheme

    def _make_room(self, answers: int) -> None:
        """Measure the room in the ring of answers, and grow the ring if the longest current game is near its end."""
        used = kernels.most_answers(self.pending)
        wanted = used + answers + _SPARE_ANSWERS
        factor = 1 << (wanted // len(self.answers)).bit_length()  # The least power of two that gives more than that.
        if factor > 1:
            # Repeating the ring leaves answer `n` at `n % len(ring)` for the new length too.
            self.answers = self.device.shared(np.tile(self.answers, (factor, 1)))
        self._room = len(self.answers) - used

    def moves(self) -> Moves:
        """Return what each row has played since it began. The arrays are the batch's, not copies."""
        spans = self.pending[:, kernels.MOVES : kernels.LOGGED + 1]  # MOVES, FIRST_LOGGED and LOGGED.
        return Moves(self.answers, spans)

    def _origins(self) -> Origin:
        """Return where the rows' current games began, in a form that later deals do not change."""
        if self._origin is not None:
            return self._origin
        return functools.partial(dealt, self.rules, self.pending[:, kernels.SEED].copy())

    def game(self, row: int) -> Game:
        """Return a table's game as a new `Game` with its whole past, by playing it again from where the row began."""
        if self._origin is None:
            start = dealt(self.rules, self.pending[:, kernels.SEED], row)
        else:
            start = game_from(self._origin, row)
        game = self.moves().replay(row, start)
        offender = int(self.tables["offender"][row])
        if offender != NOBODY:
            game._forfeit(offender)
        return game

    def keep_events(self) -> Histories:
        """Log events from now on. Earlier ones can still be read, at the cost of playing their games again."""
        if self.histories is None:
            self.histories = Histories(self.size, self.device)
            self.histories.restart(self.tables)
        return self.histories

    def events(self, rows: Integers, seats: Integers | None, length: int) -> ByteRows:
        """Return the last `length` rows of events that these seats have seen, or else the seats asked."""
        return self.keep_events().latest(self.tables, self.game, rows, seats, length)

    def context(self, rows: Integers, seats: Integers | None = None) -> ByteRows:
        """Return the contexts of these seats, or else of the seats asked."""
        return contexts_of(self.tables, rows, seats, self.device)

    def first_refused(self, rows: Integers, actions: Integers) -> int:
        """Return the index of the first illegal action, or -1."""
        return kernels.first_refused(self.pending, rows, actions)

    def check(self, rows: Integers, actions: Any, lenient: bool = False) -> Integers:
        """Return the actions, or raise if one is illegal. In the lenient mode they need only be in the action space."""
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
        """Return the error that says why an action is illegal at a table."""
        cards, others, seat = self.pending[row, [kernels.LEGAL_CARDS, kernels.LEGAL_OTHERS, kernels.ASKED]]
        return refusal(self.tables[row], seat, action, listed(cards, others))

    def play(self, rows: Integers, checked: Integers, skip_forced: bool, rewards: DoubleRows) -> None:
        """Play checked actions, and with `skip_forced` the forced moves after them.

        What they pay is added to `rewards`, which has a row for every table of the batch. No game is dealt again.
        """
        kernels.play_rows(*self.for_play(), rows, checked, skip_forced, rewards)

    def skip_forced(self, rows: Integers, rewards: DoubleRows) -> None:
        """Play these tables until each has a choice or is over, and add what that pays to `rewards`."""
        no_actions = rows[:0]
        self.play(rows, no_actions, True, rewards)

    def empty_outputs(self, size: int, width: int = OBSERVATION_SIZE) -> tuple[ByteRows, Masks]:
        """Return uninitialised arrays for so many observations of this width, and their masks."""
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
        vars(self).update(state | arrays)
        self.tables = empty_tables(self.size)
        self.tables.view(np.uint8)[:] = unpack_tables(state["tables"]).view(np.uint8)
        self.move_to(self.device)
