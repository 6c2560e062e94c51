"""`GameBatch`: many games as a value that can be copied, resampled and stepped, for search."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from uno_env._batch.provenance import Resampling
from uno_env._batch.tables import TableBatch, as_actions, check_tables
from uno_env._checks import InputError, brief, check_indices, check_position_in, check_seed
from uno_env._encoding.state import hands_of
from uno_env._engine.rng import game_seeds
from uno_env._engine.table import NOBODY
from uno_env._game.game import Game

_RESAMPLING_STREAM = -11  # In place of a table's number, so that no deal from the same seed has these seeds.


def resampling_of(seats: NDArray[np.int64], seed: int | None) -> Resampling:
    """Return a resampling from these seats, with an independent seed for each."""
    streams = np.full_like(seats, _RESAMPLING_STREAM)
    seeds = game_seeds(check_seed(seed), streams, np.arange(len(seats)))
    return Resampling(seats, seeds)


class GameBatch:
    """Copies of any games, which are stepped, observed and resampled together in compiled code. It never deals again.

    `len(games)` is their number, and `games[i]` a new `Game` with that row's whole history.

    Args:
        games: `Game` objects, which may have different rules and may be over.

    Raises:
        InputError: If any is not a `Game`, or they would not fit in memory.
    """

    def __init__(self, games: Iterable[Game]) -> None:
        given = list(games) if isinstance(games, Iterable) else None
        if given is None or not all(isinstance(game, Game) for game in given):
            raise InputError(f"A GameBatch is made from a list of Game objects, not {brief(games)}.")
        check_tables(len(given), "Give fewer games")
        self._batch = TableBatch.of_games([game.copy() for game in given])

    def __len__(self) -> int:
        return self._batch.size

    def __getitem__(self, index: int) -> Game:
        return self._batch.game(check_position_in(self, index))

    def __iter__(self) -> Iterator[Game]:
        return (self._batch.game(row) for row in range(len(self)))

    @property
    def seat(self) -> NDArray[np.int64]:
        """Of shape `(games,)`: the player to move, or -1 where the game is over."""
        return self._batch.asked.copy()

    @property
    def winner(self) -> NDArray[np.int64]:
        """Of shape `(games,)`: the seat that has won by going out, or -1. Its partners win with it."""
        return self._batch.winners

    def take(self, indices: Any) -> "GameBatch":
        """A new batch with copies of some games. Copies of one game have the same future.

        Args:
            indices: Whole numbers from 0 to `len(games) - 1`, in any order and with any repeats.

        Raises:
            InputError: If one is out of range, or the copies would not fit in memory.
        """
        rows = check_indices("indices", indices, len(self))
        return games_in(self._batch.copy(rows))

    def observe(self, seats: Any = None) -> tuple[NDArray[np.uint8], NDArray[np.int8]]:
        """What one seat of each game knows.

        Args:
            seats: A seat for each game, or one for all. None is the player to move, with zeros where the game is over.

        Returns:
            Observations, `uint8` of shape `(games, 500)`, and masks, `int8` of shape `(games, 89)`. A mask is empty
            unless its seat is asked. Teams, signals and some house rules show only in `context`.

        Raises:
            InputError: If a seat is out of range.
        """
        batch = self._batch
        if seats is not None:
            return batch.observe(batch.rows, check_indices("seats", seats, batch.num_players))
        observations, masks = batch.observe(batch.rows, np.maximum(batch.asked, 0))
        observations[batch.asked == NOBODY] = 0
        return observations, masks

    def context(self, seats: Any = None) -> NDArray[np.uint8]:
        """The context of one seat of each game, as `uint8` of shape `(games, encoding.CONTEXT_SIZE)`.

        Args:
            seats: As for `observe`.
        """
        batch = self._batch
        if seats is not None:
            return batch.context(batch.rows, check_indices("seats", seats, batch.num_players))
        contexts = batch.context(batch.rows, np.maximum(batch.asked, 0))
        contexts[batch.asked == NOBODY] = 0
        return contexts

    def hands(self, seats: Any = None) -> NDArray[np.uint8]:
        """Every hand, as `uint8` of shape `(games, 16, 64)`: the copies of each card, by seat, counted from one seat.

        In a true game this is privileged. In resampled games it is a guess.

        Args:
            seats: As for `observe`.
        """
        batch = self._batch
        if seats is not None:
            return hands_of(batch.tables, batch.rows, check_indices("seats", seats, batch.num_players))
        hands = hands_of(batch.tables, batch.rows, np.maximum(batch.asked, 0))
        hands[batch.asked == NOBODY] = 0
        return hands

    def step(self, actions: Any) -> None:
        """Play one action in each game.

        Args:
            actions: Integers of shape `(games,)`. A game that is over ignores its action.

        Raises:
            InputError: If any action is refused. No game has moved.
        """
        batch = self._batch
        rows = np.flatnonzero(batch.asked != NOBODY)
        given = as_actions(actions, len(self))
        checked = batch.check(rows, given[rows])
        batch.play(rows, checked, skip_forced=False, rewards=batch.no_rewards())

    def resample(self, seats: Any, seed: int | None = 0) -> "GameBatch":
        """A new batch, in which row i is a random game that `seats[i]` cannot tell from game i.

        Args:
            seats: A seat for each game, or one for all.
            seed: From 0 to 2**64 - 1, or None for a new one. Every row is drawn independently.

        Raises:
            InputError: If a seat or the seed is out of range.
        """
        batch = self._batch
        seats = check_indices("seats", seats, batch.num_players)
        return games_in(batch.copy(batch.rows, resampling_of(seats, seed)))

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle it as its games, so that a resampled batch takes nothing of its source along."""
        return GameBatch, (list(self),)

    def __repr__(self) -> str:
        return f"<GameBatch of {len(self):,} games>"


def batch_of(games: GameBatch) -> TableBatch:
    """Return the tables inside a `GameBatch`."""
    return games._batch


def games_in(batch: TableBatch) -> GameBatch:
    """Return a `GameBatch` that wraps these tables, without copying them."""
    games = GameBatch.__new__(GameBatch)
    games._batch = batch
    return games
