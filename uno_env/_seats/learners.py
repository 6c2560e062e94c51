"""Tables at which a learner plays among agents. A step runs from the learner's decision to its next one."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from uno_env._batch.kernels import GAMES_DEALT, observe_endings
from uno_env._checks import MAX_SEED, NOT_RESET, InputError, check_integer, check_seed
from uno_env._engine.rng import game_seed, game_seeds
from uno_env._engine.table import NOBODY
from uno_env._game.rules import Rules
from uno_env._jit.decorators import DoubleRows, Doubles, Flags, IntegerRows, Integers
from uno_env._jit.intrinsics import signed
from uno_env._seats.driver import AgentFaultError, Driver
from uno_env._seats.inputs import BASIC_INPUTS, Inputs, Seen
from uno_env._seats.opponents import draw_lineups

MAX_DEALS = 2000


class NeverAskedError(InputError, RuntimeError):
    """The rules leave the learner nothing to decide."""


class OpponentError(InputError, RuntimeError):
    """An opponent gave a bad action, halfway through a step."""


def check_learner_seat(seat: Any, rules: Rules) -> int | None:
    return None if seat is None else check_integer("seat", seat, 0, rules.num_players - 1)


class Outcome(NamedTuple):
    """What a step did.

    Attributes:
        rewards: For each table, what its learner's seat was paid.
        paid: By table and seat, what every seat was paid.
        terminated: For each table, whether its game was won or forfeited.
        truncated: For each table, whether its game was cut off.
        ended: The tables whose games ended in either way. They have been dealt again.
        winners: For each of those games, the winning seat or NOBODY.
        final: For each of those games, what the learner saw at its end.
    """

    rewards: Doubles
    paid: DoubleRows
    terminated: Flags
    truncated: Flags
    ended: Integers
    winners: Integers
    final: Seen


class _SeededTable(NamedTuple):
    """A table of a vector environment that was given a seed of its own."""

    seed: int
    random: np.random.Generator


class Learners:
    """Deals, seats the learner and its opponents, and has a driver play until the learner is asked.

    Args:
        driver: It has the tables and the opponents.
        seat: The learner's seat, or None for a random one in each game.
        lenient: Whether an illegal action loses the game. Otherwise it is refused.
        inputs: What `observe` gives.

    Attributes:
        seats: The learner's seat at each table. It also plays any other seat that the line-up leaves empty.
        max_steps: A game is truncated after this many steps.
    """

    def __init__(
        self, driver: Driver, seat: int | None = None, lenient: bool = False, inputs: Inputs = BASIC_INPUTS
    ) -> None:
        self.driver = driver
        self.batch = driver.batch
        self.seats = np.full(self.batch.size, seat or 0, np.int64)
        self.max_steps = math.inf
        self.is_seeded = False
        self._fixed_seat = seat
        self._lenient = lenient
        self._inputs = inputs
        self._steps = np.zeros(self.batch.size, np.int64)
        self._random = np.random.default_rng(0)
        self._seeded_tables: dict[int, _SeededTable] = {}
        self._is_midway = False  # It stays true if an error or an interrupt stops a step or a deal.
        if inputs.history:
            self.batch.keep_events()

    def reset(self, seed: int | None, table_seeds: Sequence[int | None] = ()) -> None:
        """Deal at every table. One that has a seed of its own plays as a single environment would from that seed."""
        if seed is not None or not self.is_seeded:
            seed = check_seed(seed)
            self.is_seeded = True
            self._random = np.random.default_rng(seed)
            self._seeded_tables = {}
            self.batch.restart(seed)
            self.driver.reseed(self._random)
        for row, table_seed in enumerate(table_seeds):
            if table_seed is not None:
                self._seeded_tables[row] = _SeededTable(
                    signed(table_seed & MAX_SEED), np.random.default_rng(table_seed)
                )
                self.batch.pending[row, GAMES_DEALT] = 0
        self._deal(self.batch.rows)

    def check_ready(self) -> None:
        if not self.is_seeded:
            raise RuntimeError(NOT_RESET)
        if self._is_midway:
            raise RuntimeError(
                "An error or an interrupt stopped the last step or reset halfway. Call reset() to start new games."
            )

    def observe(self) -> Seen:
        """What the learner's seat sees at each table."""
        self.check_ready()
        return self._inputs.read(self.batch, self.batch.rows, self.seats)

    def step(self, actions: Any, rows: Integers | None = None, last_observations: Any = ()) -> Outcome:
        """Play an action at each of these tables, by default all, and deal again where a game ends.

        Any `last_observations` has a row for each seat of each table, to fill in where a game ends.
        """
        self.check_ready()
        batch = self.batch
        rows = batch.rows if rows is None else rows
        self._play(rows, batch.check(rows, actions, self._lenient))
        self._steps[rows] += 1
        outcome = self._outcome(rows)
        self._settle(outcome)
        if len(last_observations):
            observe_endings(batch.tables, outcome.ended, outcome.paid.shape[1], last_observations)
        self._deal(outcome.ended)
        return outcome

    def _play(self, rows: Integers, actions: Integers) -> None:
        """Play the learner's actions, and then the opponents'. The caller ends the step by clearing `_is_midway`."""
        self._is_midway = True
        self.batch.play(rows, actions, False, self.driver.rewards)
        self._move_opponents(rows)

    def _move_opponents(self, rows: Integers) -> None:
        try:
            self.driver.run(rows)
        except AgentFaultError as fault:
            raise OpponentError(f"The opponent {fault.policy} {fault.reason} Its games cannot go on.") from None

    def _outcome(self, rows: Integers) -> Outcome:
        """Collect what these tables have paid, and find the games that have ended."""
        batch = self.batch
        paid = batch.no_rewards()
        paid[rows] = self.driver.rewards[rows]
        self.driver.rewards[rows] = 0

        terminated = batch.asked == NOBODY
        truncated = self._steps >= self.max_steps
        ended = np.flatnonzero(terminated | truncated)
        cut_off = ended[terminated[ended] & batch.cut_off(ended)]
        terminated[cut_off] = False
        truncated[cut_off] = True

        winners = batch.tables["winner"][ended].astype(np.int64)
        final = self._inputs.read(batch, ended, self.seats[ended])
        return Outcome(paid[batch.rows, self.seats], paid, terminated, truncated, ended, winners, final)

    def _settle(self, outcome: Outcome) -> None:
        """A subclass may change what a step pays, while the games that ended are still on their tables."""

    def _deal(self, rows: Integers) -> None:
        """Start games, and play to the learner's first decision. A game that ends before that is dealt again."""
        self._is_midway = True
        self._steps[rows] = 0
        for _ in range(MAX_DEALS):
            if len(rows) == 0:
                self._is_midway = False
                return
            self._start_games(rows)
            self._move_opponents(rows)
            rows = rows[self.batch.asked[rows] == NOBODY]
        raise NeverAskedError(
            f"The learner had no decision to make in {MAX_DEALS} deals. Raise max_turns, or pick another seat."
        )

    def _start_games(self, rows: Integers) -> None:
        batch = self.batch
        self._take_seats(rows, self._random)
        games_dealt = batch.pending[rows, GAMES_DEALT]
        seeds = game_seeds(batch.seed, rows, games_dealt)
        if self._seeded_tables:
            for index in np.flatnonzero(np.isin(rows, list(self._seeded_tables))):
                table = self._seeded_tables[rows[index]]
                seeds[index] = game_seed(table.seed, 0, games_dealt[index])
                self._take_seats(rows[index : index + 1], table.random)
                table.random.integers(2**63)  # A single environment draws its opponents' seed here.
        batch.deal(rows, seeds)

    def _take_seats(self, rows: Integers, random: np.random.Generator) -> None:
        if self._fixed_seat is None:
            self.seats[rows] = random.integers(self.batch.num_players[rows])
        self.driver.new_games(rows, self._draw_lineups(rows, random))

    def _draw_lineups(self, rows: Integers, random: np.random.Generator) -> IntegerRows:
        """By table and seat, the number of an agent, or NO_AGENT where the learner plays."""
        return draw_lineups(random, len(self.driver.policies), self.seats[rows], self.batch.num_players[rows])
