"""One learning seat at each of many tables. A step runs from that seat's decision to its own next one."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from uno_env._batch.driver import Driver
from uno_env._batch.opponents import draw_lineups, move_opponents, reseed
from uno_env._checks import NOT_RESET, check_integer, check_seed
from uno_env._engine.table import NOBODY
from uno_env._game.rules import Rules
from uno_env._jit.decorators import Doubles, Flags, IntegerRows, Integers, Masks

MAX_DEALS = 2000
NEVER_ASKED = f"The learner had no decision to make in {MAX_DEALS} deals. Raise max_turns, or pick another seat."
BROKEN = "An error or an interrupt stopped the last step or reset halfway. Call reset() to start new games."


def check_learner_seat(seat: Any, rules: Rules) -> int | None:
    return None if seat is None else check_integer("seat", seat, 0, rules.num_players - 1)


def row_of(observations: Any, index: int) -> Any:
    if isinstance(observations, dict):
        return {name: part[index] for name, part in observations.items()}
    return observations[index]


class Outcome(NamedTuple):
    """What a step did for the learners. The games in `ended` have been dealt again."""

    rewards: Doubles
    terminated: Flags
    truncated: Flags
    ended: Integers
    won: Flags
    """One entry per game that ended, as in `final_observations`."""
    final_observations: Any


class Learners:
    def __init__(self, driver: Driver, seat: int | None = None, lenient: bool = False, history: int = 0) -> None:
        self.driver, self.batch, self._seat, self._lenient = driver, driver.batch, seat, lenient
        self._history, self._broken = history, False
        if history:
            self.batch.keep_events()
        self.learners = np.zeros(self.batch.size, np.int64)
        self.random, self.seeded = np.random.default_rng(0), False

    def reset(self, seed: int | None) -> None:
        if seed is not None or not self.seeded:
            seed = check_seed(seed)
            self.random, self.seeded = np.random.default_rng(seed), True
            self.batch.restart(seed)
            reseed(self.driver.agents, self.random)
        self._broken = True
        self._deal(self.batch.rows)
        self._broken = False

    def _dealt_rows(self) -> Integers:
        if not self.seeded:
            raise RuntimeError(NOT_RESET)
        if self._broken:
            raise RuntimeError(BROKEN)
        return self.batch.rows

    def observe(self, rows: Integers | None = None) -> tuple[Any, Masks]:
        """The learners' observations, which with a history are a dict of two arrays, and their masks."""
        rows = self._dealt_rows() if rows is None else rows
        observations, masks = self.batch.observe(rows, seats := self.learners[rows])
        if not self._history:
            return observations, masks
        return {"observation": observations, "events": self.batch.events(rows, seats, self._history)}, masks

    def step(self, actions: Any, rows: NDArray[np.int64] | None = None) -> Outcome:
        """Play one action for each of these tables, by default all."""
        batch, everyone = self.batch, self._dealt_rows()
        rows = everyone if rows is None else rows
        checked, self._broken = batch.check(rows, actions, self._lenient), True
        batch.play(rows, checked, False, self.driver.rewards)
        move_opponents(self.driver, rows)
        rewards = np.zeros(batch.size)
        rewards[rows] = self.driver.rewards[rows, self.learners[rows]]
        self.driver.rewards[rows] = 0
        ended = np.flatnonzero(batch.asked == NOBODY)
        terminated, truncated = np.zeros((2, batch.size), np.bool_)
        truncated[ended] = batch.cut_off(ended)
        terminated[ended] = ~truncated[ended]
        won = batch.tables["winner"][ended] == self.learners[ended]
        outcome = Outcome(rewards, terminated, truncated, ended, won, self.observe(ended)[0])
        self._deal(ended)
        self._broken = False
        return outcome

    def _draw_lineups(self, rows: Integers) -> IntegerRows:
        return draw_lineups(self.random, len(self.driver.agents), self.learners[rows], self.batch.num_players[rows])

    def _deal(self, rows: Integers) -> None:
        """A game that ends before its learner is asked is dealt again."""
        for _ in range(MAX_DEALS):
            if not len(rows):
                return
            players = self.batch.num_players[rows]
            self.learners[rows] = self.random.integers(players) if self._seat is None else self._seat
            self.driver.new_games(rows, self._draw_lineups(rows))
            self.batch.deal(rows)
            move_opponents(self.driver, rows)
            rows = rows[self.batch.asked[rows] == NOBODY]
        raise RuntimeError(NEVER_ASKED)
