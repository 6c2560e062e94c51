"""Turning a row of a batch back into a `Game`, with its whole past.

Copying a row must be quick, so a batch keeps only where each row came from and the moves made since. The game is
rebuilt from those when someone asks for it.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from uno_env._game.game import Game
from uno_env._jit.decorators import ByteRows, IntegerRows, Integers
from uno_env._jit.intrinsics import unsigned

RulesArray = NDArray[np.object_]


class Moves(NamedTuple):
    """What was played in each row since it began."""

    answers: ByteRows
    spans: IntegerRows
    """For each row: its number of moves, and where its answers start and stop."""

    def packed(self) -> "Moves":
        """The same in less memory, with every row's answers in one column."""
        moves, first, stop = self.spans.T
        ends = (stop - first).cumsum()
        rows = np.arange(len(moves)).repeat(stop - first)
        answers = self.answers[(np.arange(len(rows)) + (stop - ends)[rows]) % len(self.answers), rows]
        return Moves(np.append(answers, np.uint8(0))[:, None], np.stack([moves, ends - stop + first, ends], axis=1))

    def replay(self, row: int, game: Game) -> Game:
        """Play a row's moves on a game that stands where the row began."""
        game._follow(self.answers, row % self.answers.shape[1], *self.spans[row].tolist())
        return game


class Copied(NamedTuple):
    """The origin of rows that were copied from another batch, and perhaps resampled."""

    source: "Origin"
    rows: Integers
    moves: Moves
    resampling: tuple[Integers, Integers] | None = None
    """Each row's seat and seed."""


Origin = Copied | Callable[[int], Game]
"""A function gives a new `Game` that stands where a row began."""


def dealt(rules: RulesArray, seeds: Integers, row: int) -> Game:
    return Game(rules[row], unsigned(seeds[row]))


def copied(games: Sequence[Game], row: int) -> Game:
    games[row]._entries()  # Worked out once, and then shared by its copies.
    return games[row].copy()


def game_from(origin: Origin, row: int) -> Game:
    links = []
    while isinstance(origin, Copied):
        links.append((origin, row))
        row, origin = int(origin.rows[row]), origin.source
    game = origin(row)
    for link, row in reversed(links):
        link.moves.replay(row, game)
        if link.resampling is not None:
            game = game.resample(int(link.resampling[0][row]), unsigned(link.resampling[1][row]))
    return game
