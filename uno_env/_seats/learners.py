"""One learning seat at each of many tables. A step runs from that seat's decision to its own next one."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from uno_env._seats.driver import Driver
from uno_env._batch.kernels import GAMES_DEALT, NO_AGENT
from uno_env._seats.opponents import draw_lineups, driver_for, move_opponents, opponent_of
from uno_env._batch.tables import TableBatch
from uno_env._checks import MAX_SEED, NOT_RESET, InputError, brief, check_integer, check_number, check_seed, plain_name
from uno_env._engine.actions import MAX_PLAYERS
from uno_env._engine.rng import game_seed, game_seeds
from uno_env._engine.table import NOBODY
from uno_env._game.rules import Rules
from uno_env._game.spaces import PLAIN_INPUTS, Inputs
from uno_env._jit.decorators import DoubleRows, Doubles, Flags, IntegerRows, Integers, Masks
from uno_env._jit.intrinsics import signed

MAX_DEALS, MAX_OPPONENTS = 2000, 100
NEVER_ASKED = f"The learner had no decision to make in {MAX_DEALS} deals. Raise max_turns, or pick another seat."
BROKEN = "An error or an interrupt stopped the last step or reset halfway. Call reset() to start new games."


class NeverAskedError(InputError, RuntimeError):
    """The rules leave the learner nothing to decide."""


def check_learner_seat(seat: Any, rules: Rules) -> int | None:
    return None if seat is None else check_integer("seat", seat, 0, rules.num_players - 1)


def row_of(observations: Any, index: int) -> Any:
    if isinstance(observations, dict):
        return {name: part[index] for name, part in observations.items()}
    return observations[index]


class Outcome(NamedTuple):
    """What a step did. The games in `ended` have been dealt again."""

    rewards: Doubles
    """The learners'."""
    paid: DoubleRows
    """Every seat's."""
    terminated: Flags
    truncated: Flags
    ended: Integers
    winners: Integers
    """One entry per game that ended, as in the rest."""
    won: Flags
    final: tuple[Any, Masks]


class Learners:
    def __init__(
        self, driver: Driver, seat: int | None = None, lenient: bool = False, inputs: Inputs = PLAIN_INPUTS
    ) -> None:
        self.driver, self.batch, self._seat, self._lenient = driver, driver.batch, seat, lenient
        self._inputs, self._broken = inputs, False
        if inputs.history:
            self.batch.keep_events()
        self.learners, self._steps = np.zeros((2, self.batch.size), np.int64)
        self.random, self.seeded, self.max_steps = np.random.default_rng(0), False, math.inf
        self._own_runs: dict[int, tuple[int, np.random.Generator]] = {}

    def reset(self, seed: int | None, own_seeds: Sequence[int | None] = ()) -> None:
        """A table with a seed of its own plays as a single environment would from it."""
        if seed is not None or not self.seeded:
            seed = check_seed(seed)
            self.random, self.seeded, self._own_runs = np.random.default_rng(seed), True, {}
            self.batch.restart(seed)
            self.driver.reseed(self.random)
        for row, own in enumerate(own_seeds):
            if own is not None:
                self._own_runs[row] = signed(own & MAX_SEED), np.random.default_rng(own)
                self.batch.pending[row, GAMES_DEALT] = 0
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
        """The learners' observations, which with events or a context are a dict of arrays, and their masks."""
        rows = self._dealt_rows() if rows is None else rows
        observations, masks = self.batch.observe(rows, seats := self.learners[rows])
        seen, inputs = {"observation": observations}, self._inputs
        seen |= {"events": self.batch.events(rows, seats, inputs.history)} if inputs.history else {}
        seen |= {"context": self.batch.context(rows, seats)} if inputs.context else {}
        return seen if inputs.is_dict else observations, masks

    def step(self, actions: Any, rows: NDArray[np.int64] | None = None) -> Outcome:
        """Play one action for each of these tables, by default all."""
        batch, everyone = self.batch, self._dealt_rows()
        rows = everyone if rows is None else rows
        checked, self._broken = batch.check(rows, actions, self._lenient), True
        batch.play(rows, checked, False, self.driver.rewards)
        move_opponents(self.driver, rows)
        paid = batch.no_rewards()
        paid[rows], self.driver.rewards[rows] = self.driver.rewards[rows], 0
        self._steps[rows] += 1
        terminated, truncated = batch.asked == NOBODY, self._steps >= self.max_steps
        ended = np.flatnonzero(terminated | truncated)
        cut_off = ended[terminated[ended] & batch.cut_off(ended)]
        terminated[cut_off], truncated[cut_off] = False, True
        winners, rewards = batch.tables["winner"][ended].astype(np.int64), paid[everyone, self.learners]
        won = batch.won(ended, self.learners[ended])
        outcome = Outcome(rewards, paid, terminated, truncated, ended, winners, won, self.observe(ended))
        self._settle(outcome)
        self._deal(ended)
        self._broken = False
        return outcome

    def _settle(self, outcome: Outcome) -> None:
        """A subclass may change what a step pays, while the games that ended are still on their tables."""

    def _draw_lineups(self, rows: Integers, random: np.random.Generator) -> IntegerRows:
        return draw_lineups(random, len(self.driver.players), self.learners[rows], self.batch.num_players[rows])

    def _take_seats(self, rows: Integers, random: np.random.Generator) -> None:
        self.learners[rows] = random.integers(self.batch.num_players[rows]) if self._seat is None else self._seat
        self.driver.new_games(rows, self._draw_lineups(rows, random))

    def _deal(self, rows: Integers) -> None:
        """A game that ends before its learner is asked is dealt again."""
        batch, self._steps[rows] = self.batch, 0
        for _ in range(MAX_DEALS):
            if not len(rows):
                return
            self._take_seats(rows, self.random)
            seeds = game_seeds(batch.seed, rows, dealt := batch.pending[rows, GAMES_DEALT])
            for index, row in enumerate(rows.tolist() if self._own_runs else ()):
                if row in self._own_runs:
                    seed, random = self._own_runs[row]
                    seeds[index] = game_seed(seed, 0, dealt[index])
                    self._take_seats(rows[index : index + 1], random)
                    random.integers(2**63)  # As a single environment does, for its opponents' luck.
            batch.deal(rows, seeds)
            move_opponents(self.driver, rows)
            rows = rows[batch.asked[rows] == NOBODY]
        raise NeverAskedError(NEVER_ASKED)


def check_weights(opponents: Any) -> dict[Any, float]:
    if not isinstance(opponents, Mapping) or not 0 < len(opponents) <= MAX_OPPONENTS:
        raise InputError(
            f"opponents must give 1 to {MAX_OPPONENTS} agents a weight, as {{'self': 1, 'heuristic': 1}} does, "
            f"not {brief(opponents)}."
        )
    weights = {own: check_number(f"The weight of {brief(own)}", opponents[own], 0, 1e9) for own in opponents}
    if not any(weights.values()):
        raise InputError("Every opponent's weight is 0. Raise one.")
    return weights


class Mixture(Learners):
    """Each game draws one of `numbers` by weight: an agent whose copies fill the other teams' seats, or NO_AGENT."""

    def __init__(self, driver: Driver, numbers: Sequence[int], weights: Sequence[float], lenient: bool = False) -> None:
        super().__init__(driver, None, lenient)
        self._numbers, self._chances = np.array(numbers), np.divide(weights, sum(weights))
        self.drawn = np.zeros(self.batch.size, np.int64)
        """For each table, the index of its game's draw."""

    @classmethod
    def of(cls, batch: TableBatch, opponents: Any, skip_forced: bool, lenient: bool) -> "Mixture | None":
        """None if the learner has every seat."""
        weights = check_weights(opponents)
        others = [own for own in weights if not (isinstance(own, str) and plain_name(own) == "self")]
        numbers = [others.index(own) if own in others else NO_AGENT for own in weights]
        driver = driver_for(batch, [*map(opponent_of, others)], skip_forced)
        return cls(driver, numbers, [*weights.values()], lenient) if others else None

    def _draw_lineups(self, rows: Integers, random: np.random.Generator) -> IntegerRows:
        self.drawn[rows] = random.choice(len(self._chances), len(rows), p=self._chances)
        return np.where(self._own_team(rows), NO_AGENT, self._numbers[self.drawn[rows], None])

    def _own_team(self, rows: Integers) -> NDArray[np.bool_]:
        """By row and seat: the learner's seat and its partners'."""
        seats = np.arange(MAX_PLAYERS)
        is_ours = (seats - self.learners[rows, None]) % self.batch.num_teams(rows)[:, None] == 0
        return np.asarray(is_ours & (seats < self.batch.num_players[rows, None]))
