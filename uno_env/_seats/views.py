"""What an agent with `decide` is given.

Views hold only what their seats know: a table resampled for each seat, and the events that the seat saw. That is a
`Known`. They keep no reference to a true game, so they can be stored, copied and pickled without a leak.

Making a `Known` is slow, and most agents read only arrays. So the driver *lends* views, with `lend_views`:

1. The views start with only their arrays. `_LENT` records which rows of the true batch they stand for.
2. While the agent runs, those tables do not move. The context, the rules and recent events are read straight from them,
   and the `Known` is made only if the agent asks for something that needs it.
3. When the agent returns, the record is removed. If the agent has kept the views, their `Known` is made first, so
   they go on showing the same decision after the game has moved on.

Views that are made by `Known.views` are complete from the start, and are never lent.
"""

import functools
import weakref
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from uno_env._batch.games import GameBatch, batch_of, games_in, resampling_of
from uno_env._batch.provenance import Origin, RulesArray, game_from
from uno_env._batch.tables import TableBatch, as_actions, check_tables
from uno_env._checks import InputError, brief, check_flag, check_indices, check_integer, check_position_in
from uno_env._encoding.events import NO_WRAP, as_bytes, extend_key, write_rows
from uno_env._engine.actions import MAX_PLAYERS
from uno_env._engine.cards import NUM_KINDS
from uno_env._engine.resampling import reopen_questions
from uno_env._engine.table import Tables, byte_rows, empty_tables, taken
from uno_env._game import notation
from uno_env._game.game import Game
from uno_env._game.history import Event, check_history, resampled_entries
from uno_env._game.rules import Rules
from uno_env._jit.decorators import ByteRows, DoubleRows, Flags, IntegerRows, Integers, entry
from uno_env._jit.intrinsics import bit

MAX_COPIES = 100_000_000
_MOST_LOG_ODDS = 30
_MOST_EVENTS_LENT = 512  # To read more from a batch would grow the rings of all its tables.
# The true batch and rows of the views that are now lent. It is kept here so that no attribute of theirs leads to it.
_LENT: "weakref.WeakKeyDictionary[Views, tuple[TableBatch, Integers]]" = weakref.WeakKeyDictionary()
Result = TypeVar("Result")


class NoAnswerError(InputError):
    """An agent has no usable answer to one row of a call."""

    def __init__(self, reason: str, index: int = 0) -> None:
        super().__init__(reason)
        self.index = index


@entry
def _write_events(tables: Tables, entries: Integers, spans: IntegerRows, out: IntegerRows) -> None:
    """Write the last rows of events of the seat asked at each table."""
    for row in range(len(tables)):
        players = tables[row].num_players
        seat = tables[row].asked
        write_rows(entries, NO_WRAP, spans[row, 0], spans[row, 1], players, seat, bit(seat), out[row])


@entry
def _write_keys(tables: Tables, entries: Integers, spans: IntegerRows, keys: Integers) -> None:
    """Write the key of the information state of the seat asked at each table."""
    for row in range(len(tables)):
        seat = tables[row].asked
        keys[row] = extend_key(seat, entries[spans[row, 0] : spans[row, 1]], seat, False)


def spans_from(ends: Integers) -> IntegerRows:
    """Return the start and stop of each of some runs that lie end to end, given their stops."""
    starts = np.append(0, ends[:-1])
    return np.stack([starts, ends], axis=1)


class Known(NamedTuple):
    """All that the seats of some views know, and nothing more.

    Attributes:
        tables: For each view, a world: a resampled table that its seat cannot tell from the true one.
        rules: For each view, its rules.
        entries: The events that the seats have seen, one view's after another's.
        spans: For each view, where its entries start and stop.
    """

    tables: Tables
    rules: RulesArray
    entries: Integers
    spans: IntegerRows

    @classmethod
    def at(cls, batch: TableBatch, rows: Integers) -> "Known":
        """Return what the seats asked know in these rows of a true batch."""
        seats = batch.asked[rows]
        entries, ends = batch.keep_events().seen(batch.tables, batch.game, rows, seats)
        worlds = batch.resampled(rows, seats, seeds=np.zeros_like(rows))
        return cls(worlds, batch.rules[rows], entries, spans_from(ends))

    def game(self, row: int) -> Game:
        """Return one view's world as a `Game`. Only that seat's side of it means anything."""
        start, stop = self.spans[row]
        return Game._world(self.rules[row], self.tables[row : row + 1], self.entries[start:stop].copy())

    def batch(self) -> TableBatch:
        """Return the worlds as a batch."""
        return TableBatch(self.tables, self.rules, origin=self.game)

    def views(self, slot: Integers, first: Flags) -> "Views":
        """Return complete views, which need no true batch."""
        batch = self.batch()
        views = Views(batch, batch.rows, slot, first)
        views._known = self
        views._batch = batch
        return views


class View:
    """What the player to move knows at one decision."""

    def __init__(self, _game: Game) -> None:
        self._game = _game

    @property
    def seat(self) -> int:
        """Its absolute seat."""
        return self._game._asked

    @property
    def rules(self) -> Rules:
        """The rules in force."""
        return self._game.rules

    def legal_moves(self) -> list[str]:
        """Its legal moves by name, as `Game.legal_moves` gives them."""
        return self._game.legal_moves()

    def text(self) -> str:
        """The table in words, as `Game.text` gives it."""
        return self._game.text(self.seat)

    def history(self) -> list[Event]:
        """All that it has seen happen, as `Game.history` gives it."""
        return self._game.history(self.seat)

    def resample(self, seed: int | None = None) -> Game:
        """A random game that it cannot tell from the true one.

        Args:
            seed: From 0 to 2**64 - 1, or None for a new one. Any other raises `InputError`.
        """
        return self._game.resample(self.seat, seed)


class Views:
    """What the players to move know, with one view per decision. `views[i]` is a `View`, and `len(views)` their number.

    Attributes:
        observation: `uint8` of shape `(views, 500)`.
        action_mask: `int8` of shape `(views, 89)`.
        seat: `int64` of shape `(views,)`: each one's absolute seat.
        slot: `int64` of shape `(views,)`: a small number that stays with one seat of one game, to index a memory by.
        first: `bool` of shape `(views,)`: this is that seat's first decision of the game, so clear its slot.
    """

    def __init__(self, _batch: TableBatch, _rows: Integers, _slot: Integers, _first: Flags) -> None:
        self.observation, self.action_mask = _batch.observe(_rows)
        self.seat = _batch.asked[_rows]
        self.slot = _slot
        self.first = _first

    @functools.cached_property
    def _known(self) -> Known:
        """What the seats know. Lent views make it on first use, from the true batch."""
        batch, rows = _LENT[self]
        return Known.at(batch, rows)

    @functools.cached_property
    def _batch(self) -> TableBatch:
        """The views' worlds, one row each. This is never the true batch."""
        return self._known.batch()

    def _source(self) -> tuple[TableBatch, Integers]:
        """Return rows from which to read what the seats know: the true ones while lent, and otherwise the worlds.

        Read only what the seats asked can see, which is the same in both.
        """
        return _LENT.get(self) or (self._batch, self._batch.rows)

    @property
    def _needs_context(self) -> bool:
        batch, _ = self._source()
        return batch.needs_context

    def __len__(self) -> int:
        return len(self.seat)

    def __getitem__(self, index: int) -> View:
        return View(self._batch.game(check_position_in(self, index)))

    def __iter__(self) -> Iterator[View]:
        return (self[index] for index in range(len(self)))

    @property
    def context(self) -> NDArray[np.uint8]:
        """Of shape `(views, encoding.CONTEXT_SIZE)`: each seat's, as `Game.context` gives it."""
        batch, rows = self._source()
        return batch.context(rows)

    @property
    def information_state(self) -> NDArray[np.int64]:
        """Of shape `(views,)`: a 64-bit key, which is equal exactly where a seat has seen and done the same."""
        keys = np.empty(len(self), np.int64)
        _write_keys(self._known.tables, self._known.entries, self._known.spans, keys)
        return keys

    @property
    def rules(self) -> list[Rules]:
        """Each one's rules."""
        batch, rows = self._source()
        return list(batch.rules[rows])

    def events(self, length: int) -> NDArray[np.uint8]:
        """The end of each seat's history, as `Game.events` gives it.

        Args:
            length: The number of rows for each view.

        Returns:
            `uint8` of shape `(views, length, encoding.EVENT_SIZE)`.

        Raises:
            InputError: If that would not fit in memory.
        """
        length = check_history("length", length, len(self))
        if length <= _MOST_EVENTS_LENT and self in _LENT:
            batch, rows = _LENT[self]
            return batch.events(rows, None, length)
        out = np.empty((len(self), length), np.int64)
        _write_events(self._known.tables, self._known.entries, self._known.spans, out)
        return as_bytes(out)

    def resample(self, copies: int, seed: int | None = 0, *, reopen: bool = False, belief: Any = None) -> GameBatch:
        """Random games that the seats cannot tell from the true ones: `copies` for view 0, then for view 1, and so on.

        Args:
            copies: The number for each view. A game takes 8 KB, so `take` a few views at a time for many.
            seed: From 0 to 2**64 - 1, or None for a new one.
            reopen: Take a simultaneous decision back to its start, so that a model of the other seats can make the
                moves that are otherwise random. `play_out` with `until` then returns to the view's own decision.
            belief: Log odds of shape `(views, 16, 64)`, by relative seat and card as in `GameBatch.hands`. A sample's
                chance is multiplied by the exponential of their sum over the cards in the other hands. Each is
                clipped to ±30.

        Raises:
            InputError: If an argument is out of range, or the games would not fit in memory.
        """
        copies = check_integer("copies", copies, 1, MAX_COPIES)
        check_tables(len(self) * copies, "Lower copies, or take fewer views")
        rows = self._batch.rows.repeat(copies)
        resampling = resampling_of(self._batch.asked[rows], seed)
        if belief is not None:
            resampling = resampling._replace(odds=_odds_from(belief, len(self)))
        worlds = self._batch.copy(rows, resampling)
        if check_flag("reopen", reopen):
            reopen_questions(worlds.tables)
            origin = functools.partial(_reopened_game, worlds._origins())
            worlds = TableBatch(worlds.tables, worlds.rules, origin)
        return games_in(worlds)

    def take(self, indices: Any) -> "Views":
        """Some of these views.

        Args:
            indices: Whole numbers from 0 to `len(views) - 1`. Any other raises `InputError`.
        """
        rows = check_indices("indices", indices, len(self))
        known = self._known
        chosen = Known(taken(known.tables, rows), known.rules[rows], known.entries, known.spans[rows])
        return chosen.views(self.slot[rows], self.first[rows])

    def __reduce__(self) -> tuple[Any, ...]:
        known = self._known
        return _unpickled, (byte_rows(known.tables), known.rules, known.entries, known.spans, self.slot, self.first)


def _odds_from(belief: Any, size: int) -> DoubleRows:
    """Return a user's log odds as the weights that resampling takes, with a row for each view."""
    shape = (size, MAX_PLAYERS, NUM_KINDS)
    log_odds = np.asarray(belief)
    if log_odds.shape != shape or log_odds.dtype.kind not in "iuf":
        raise InputError(f"belief must be log odds of shape {shape}, not {log_odds.dtype} of shape {log_odds.shape}.")
    if np.isnan(log_odds).any():
        raise InputError("belief has NaN among its log odds. Give 0 where it has no opinion.")
    bounded = log_odds.astype(np.float64, order="C").clip(-_MOST_LOG_ODDS, _MOST_LOG_ODDS)
    odds: DoubleRows = np.exp(bounded).reshape(size, MAX_PLAYERS * NUM_KINDS)
    return odds


def share_events(views: Views, worlds: GameBatch) -> None:
    """Give the new worlds of `views.resample` their views' events, which is far quicker than replaying each world.

    They then lack the events that would show the other seats their new hands, which no built-in agent reads.
    """
    batch = batch_of(worlds)
    known = views._known
    copies = len(worlds) // len(views)
    for number, (start, stop) in enumerate(known.spans):
        rows = slice(number * copies, (number + 1) * copies)
        batch.keep_events().begin(batch.tables, known.entries[start:stop], rows)


def views_at(game: Game) -> Views:
    """Return the one view of the seat asked in a game that is not over."""
    batch = TableBatch.of_games([game])
    return Known.at(batch, batch.rows).views(slot=batch.rows, first=np.ones(1, np.bool_))


def actions_from(moves: Any, views: Views) -> Integers:
    """Turn what an agent's `decide` returned into action numbers, legal or not."""
    is_list = isinstance(moves, list | tuple)
    if not (is_list or getattr(moves, "ndim", 0) == 1) or len(moves) != len(views):
        found = f"shape {tuple(moves.shape)}" if hasattr(moves, "shape") else brief(moves)
        raise NoAnswerError(f"decide must return a list of one move for each of the {len(views)} views, not {found}.")
    to_inspect = moves if is_list else moves[:1]  # All of an array's entries have one type.
    if not any(isinstance(move, str) for move in to_inspect):
        return as_actions(moves, len(views))

    batch, rows = views._source()
    actions = np.empty(len(views), np.int64)
    for index, (row, move) in enumerate(zip(rows, moves, strict=True)):
        try:
            if isinstance(move, str):
                actions[index] = notation.action_of(batch.tables[row], batch.asked[row], move)
            else:
                actions[index] = notation.check_action(move)
        except InputError as error:
            raise NoAnswerError(str(error), index) from None
    return actions


def _unpickled(rows: ByteRows, *arrays: Any) -> Views:
    """Rebuild views from copies of their arrays, since some unpicklers hand out arrays that cannot be written to."""
    tables = empty_tables(len(rows))
    byte_rows(tables)[:] = rows
    rules, entries, spans, slot, first = (array.copy() for array in arrays)
    return Known(tables, rules, entries, spans).views(slot, first)


def _reopened_game(origin: Origin, row: int) -> Game:
    """Return a row's resampled game, with its sealed question taken back to the start."""
    world = game_from(origin, row)
    reopen_questions(world._tables)
    entries = resampled_entries(world._entries(), world._asked, world._tables)
    return Game._world(world.rules, world._tables, entries)


def lend_views(
    batch: TableBatch, rows: Integers, slot: Integers, first: Flags, use: Callable[[Views], Result]
) -> Result:
    """Call `use` with the views of the seats asked in some rows, and return its result.

    Those tables must not move during the call. Afterwards they may, even if `use` has kept the views.
    """
    views = Views(batch, rows, slot, first)
    _LENT[views] = (batch, rows)
    weak_views = weakref.ref(views)
    try:
        return use(views)
    finally:
        # If this was the last reference, the views are freed here, and their record in `_LENT` goes with them.
        del views
        kept = weak_views()
        if kept is not None:
            _end_loan(kept)


def lend_part(views: Views, indices: Integers, use: Callable[[Views], Result]) -> Result:
    """Call `use` with some of these views. Unlike `Views.take`, this leaves lent views as cheap as they are."""
    if views not in _LENT:
        return use(views.take(indices))
    batch, rows = _LENT[views]
    return lend_views(batch, rows[indices], views.slot[indices], views.first[indices], use)


def _end_loan(views: Views) -> None:
    """Complete views that outlive their loan, and cut them off from the true batch."""
    try:
        views._known  # noqa: B018  Reading it makes and caches it.
    finally:
        del _LENT[views]


def world_of(view: View) -> Game:
    """Return the resampled game inside a view. Only that seat's side of it means anything."""
    return view._game
