"""Turning a row of a batch back into a `Game`, with its whole past.

Copying a row must be quick, so a batch keeps only where each row came from and the moves made since. The game is
rebuilt from those when someone asks for it.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from uno_env._engine.resampling import NO_BELIEF
from uno_env._game.game import Game
from uno_env._jit.decorators import ByteRows, DoubleRows, IntegerRows, Integers
from uno_env._jit.intrinsics import unsigned

RulesArray = NDArray[np.object_]


class Moves(NamedTuple):
    """What was played in each row since it began."""

    answers: ByteRows
    """A ring of logged actions, as `kernels.py` describes. It has a column for each row, or one that all share."""
    spans: IntegerRows
    """For each row: its number of moves, and where its answers start and stop."""

    def packed(self) -> "Moves":
        """Return the same moves in less memory, with every row's answers in one column."""
        num_moves, starts, stops = self.spans.T
        lengths = stops - starts
        new_stops = lengths.cumsum()
        new_starts = new_stops - lengths
        # For each answer in the new column: whose it is, and its number in that row's old column.
        rows = np.arange(len(lengths)).repeat(lengths)
        numbers = np.arange(len(rows)) + (starts - new_starts)[rows]
        answers = self.answers[numbers % len(self.answers), rows]
        column = np.append(answers, np.uint8(0))[:, None]  # The extra entry keeps the ring from being empty.
        return Moves(column, np.stack([num_moves, new_starts, new_stops], axis=1))

    def replay(self, row: int, game: Game) -> Game:
        """Play a row's moves on a game that stands where the row began, and return that game."""
        column = row % self.answers.shape[1]  # 0 if the moves are packed.
        num_moves, start, stop = self.spans[row].tolist()
        game._follow(self.answers, column, num_moves, start, stop)
        return game


class Resampling(NamedTuple):
    """How to resample some copies: a seat and a seed for each, and any belief for each row of their source."""

    seats: Integers
    seeds: Integers
    odds: DoubleRows = NO_BELIEF


class Copied(NamedTuple):
    """The origin of rows that were copied from another batch, and perhaps resampled."""

    source: "Origin"
    """The origin of the other batch."""
    rows: Integers
    """For each copy, its row in the other batch."""
    moves: Moves
    """For each copy, what that row had played when it was copied."""
    resampling: Resampling | None = None


Origin = Copied | Callable[[int], Game]
"""Where a batch's rows began: in another batch, or at the new `Game` that a function returns for each row."""


def dealt(rules: RulesArray, seeds: Integers, row: int) -> Game:
    """Return the start of a row that was dealt from a seed."""
    return Game(rules[row], unsigned(seeds[row]))


def copied(games: Sequence[Game], row: int) -> Game:
    """Return the start of a row that was copied from a `Game`."""
    games[row]._entries()  # Worked out once, and then shared by its copies.
    return games[row].copy()


def game_from(origin: Origin, row: int) -> Game:
    """Return a new `Game` that stands where a row began.

    This follows the chain of copies back to the first game, and then repeats each batch's moves and resampling.
    """
    chain = []
    while isinstance(origin, Copied):
        chain.append((origin, row))
        row = int(origin.rows[row])
        origin = origin.source
    game = origin(row)
    for link, link_row in reversed(chain):
        link.moves.replay(link_row, game)
        if link.resampling is not None:
            seats, seeds, odds = link.resampling
            own_odds = odds[link.rows[link_row] % len(odds)]
            game = game._resampled(int(seats[link_row]), int(seeds[link_row]), own_odds[None])
    return game
