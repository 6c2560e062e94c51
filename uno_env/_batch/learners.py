"""One learning seat at each of many tables. A step runs from that seat's decision to its own next one."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from uno_env._batch.driver import check_opponents, draw_lineups, empty_lineups, move_agents, reseed
from uno_env._batch.tables import TableBatch
from uno_env._checks import check_flag, check_integer, check_seed
from uno_env._encoding.rewards import check_lenient, check_reward
from uno_env._engine.table import NOBODY
from uno_env._envs.episodes import NOT_RESET
from uno_env._game.rules import Rules
from uno_env._jit.decorators import ByteRows, DoubleRows, Doubles, Flags, IntegerRows, Integers, Masks

MAX_DEALS = 2000
NEVER_ASKED = f"The learner had no decision to make in {MAX_DEALS} deals. Raise max_turns, or pick another seat."


def check_learner_seat(seat: Any, rules: Sequence[Rules]) -> int | None:
    return None if seat is None else check_integer("seat", seat, 0, min(own.num_players for own in rules) - 1)


class Outcome(NamedTuple):
    """What a step did for the learners. The games in `ended` have been dealt again."""

    rewards: Doubles
    terminated: Flags
    truncated: Flags
    ended: Integers
    won: Flags
    """One entry per game that ended, as in `final_observations`."""
    final_observations: ByteRows


class SeatBatch:
    def __init__(
        self,
        rules: Sequence[Rules],
        size: int,
        opponents: Any = None,
        seat: int | None = None,
        skip_forced: bool = True,
        reward: str = "win",
        illegal_action: str = "raise",
    ) -> None:
        self.agents = check_opponents(opponents)
        self._seat = check_learner_seat(seat, rules)
        self._skip_forced = check_flag("skip_forced", skip_forced)
        self._lenient = check_lenient(illegal_action)
        self.batch = TableBatch(rules, size, 0, check_reward(reward))
        self.learners = np.zeros(size, np.int64)
        self.lineups = empty_lineups(size)
        self._owed = self.batch.no_rewards()  # Rewards since each learner's last step.
        self._random: np.random.Generator | None = None

    @property
    def random(self) -> np.random.Generator:
        if self._random is None:
            raise RuntimeError(NOT_RESET)
        return self._random

    def reset(self, seed: int | None) -> None:
        if seed is not None or self._random is None:
            seed = check_seed(seed)
            self._random = np.random.default_rng(seed)
            self.batch.restart(seed)
            reseed(self.agents, self._random)
        self._deal(self.batch.rows)

    def observe(self) -> tuple[ByteRows, Masks]:
        return self.batch.observe(self._dealt_rows(), self.learners)

    def step(self, actions: Any, rows: NDArray[np.int64] | None = None) -> Outcome:
        """Play one action for each of these tables, by default all."""
        batch, everyone = self.batch, self._dealt_rows()
        rows = everyone if rows is None else rows
        batch.play(rows, batch.check(rows, actions, self._lenient), self._skip_forced, self._owed)
        self._move_opponents(rows, self._owed)
        rewards = np.zeros(batch.size)
        rewards[rows] = self._owed[rows, self.learners[rows]]
        self._owed[rows] = 0
        ended = np.flatnonzero(batch.asked == NOBODY)
        terminated, truncated = np.zeros((2, batch.size), np.bool_)
        truncated[ended] = batch.cut_off(ended)
        terminated[ended] = ~truncated[ended]
        won = batch.tables["winner"][ended] == self.learners[ended]
        outcome = Outcome(rewards, terminated, truncated, ended, won, batch.observe(ended, self.learners[ended])[0])
        self._deal(ended)
        return outcome

    def _dealt_rows(self) -> Integers:
        if self._random is None:
            raise RuntimeError(NOT_RESET)
        return self.batch.rows

    def _draw_lineups(self, rows: Integers) -> IntegerRows:
        return draw_lineups(self.random, len(self.agents), self.learners[rows], self.batch.num_players[rows])

    def _move_opponents(self, rows: Integers, rewards: DoubleRows) -> None:
        move_agents(self.batch, rows, self.lineups, self.agents, self._skip_forced, rewards)

    def _deal(self, rows: Integers) -> None:
        """A game that ends before its learner is asked is dealt again."""
        for _ in range(MAX_DEALS):
            if not len(rows):
                return
            self.learners[rows] = (
                self.random.integers(self.batch.num_players[rows]) if self._seat is None else self._seat
            )
            self.lineups[rows] = self._draw_lineups(rows)
            self._owed[rows] = 0
            self.batch.deal(rows)
            if self._skip_forced:
                self.batch.skip_forced(rows, self._owed)
            self._move_opponents(rows, self._owed)
            rows = rows[self.batch.asked[rows] == NOBODY]
        raise RuntimeError(NEVER_ASKED)
