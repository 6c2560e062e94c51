"""`Learners` at one table, whose games are those of a run of `Episodes`."""

from collections.abc import Callable
from typing import Any

import numpy as np

from uno_env._batch.kernels import LOGGED, MOVES
from uno_env._engine.table import NOBODY
from uno_env._envs.episodes import FINISHED, Episodes
from uno_env._jit.decorators import Integers
from uno_env._seats.driver import Driver
from uno_env._seats.learners import Learners


class OneLearner(Learners):
    """The driver plays on a copy of the episode's `Game`, in a batch of one, and the game then follows its moves.

    Args:
        driver: It has that batch and the opponents.
        seat: The learner's seat, or None for a random one in each game.
        episodes: It deals the games.
        show: If given, it is called at each position that the game goes through.

    Attributes:
        seat: The learner's seat in this game.
    """

    def __init__(self, driver: Driver, seat: int | None, episodes: Episodes, show: Callable[[], None] | None) -> None:
        super().__init__(driver, seat)
        self.seat = seat or 0
        self._episodes = episodes
        self._show = show
        self._options: Any = None
        self._opponents_random = np.random.default_rng(0)
        # How things stood when the game last caught up with the batch.
        self._batch_moves = 0
        self._batch_answers = 0
        self._game_moves = 0

    def begin(self, random: np.random.Generator, options: Any) -> None:
        """Play the game that the episodes have just dealt, up to the learner's first decision."""
        self.is_seeded = True
        self._random = random
        self._options = options
        self._deal(self.batch.rows)

    def play(self, action: Any) -> float:
        """Play the learner's action, and the opponents' up to its next decision. Returns the learner's reward."""
        self.check_ready()
        game = self._episodes.game
        rows = self.batch.rows
        seat = self.seat
        if game._asked != seat:
            raise RuntimeError(FINISHED)
        action = self._episodes.check(seat, action)
        if len(game._actions) != self._game_moves:  # The caller has moved the game itself.
            self._copy_game()
        actions = np.array([action])
        if self.batch.first_refused(rows, actions) >= 0:
            self._episodes.offend(seat, action)
        self._play(rows, actions)
        self._is_midway = False
        reward = float(self.driver.rewards[0, seat])
        self.driver.rewards[:] = 0
        return reward

    def _start_games(self, rows: Integers) -> None:
        if self._episodes.game._asked == NOBODY:
            self._episodes.reset(None, self._options)
        self._take_seats(rows, self._random)
        self.seat = int(self.seats[0])
        self._opponents_random = np.random.default_rng(self._random.integers(2**63))
        self.batch.potential[:] = 0
        self._copy_game()

    def _move_opponents(self, rows: Integers) -> None:
        # At every step, because environments in one process share their opponents, and those in several do not.
        self.driver.reseed(self._opponents_random)
        super()._move_opponents(rows)
        self._catch_up()

    def _copy_game(self) -> None:
        game = self._episodes.game
        self.batch.adopt(game)
        self._batch_moves = 0
        self._batch_answers = int(self.batch.pending[0, LOGGED])
        self._game_moves = len(game._actions)

    def _catch_up(self) -> None:
        """Make the moves in the game that have been made in the batch since the last call."""
        game = self._episodes.game
        moves, _, answers = self.batch.pending[0, MOVES : LOGGED + 1].tolist()
        new_moves = moves - self._batch_moves
        if self._show is None:
            game._follow(self.batch.answers, 0, new_moves, self._batch_answers, answers)
        else:
            ahead = game.copy()
            ahead._follow(self.batch.answers, 0, new_moves, self._batch_answers, answers)
            for action in ahead._actions[len(game._actions) :]:
                self._show()
                game._act(action)
            self._show()
        self._batch_moves = moves
        self._batch_answers = answers
        self._game_moves += new_moves
