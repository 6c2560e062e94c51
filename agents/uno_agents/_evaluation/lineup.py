"""A line-up and its numbered games. Every measurement and dataset is played here."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from uno_agents._policies.compiled import CompiledDriver
from uno_agents._policies.mixture import MixturePolicy
from uno_agents._policies.seeding import globals_seeded, restarted
from uno_env import Rules
from uno_env._batch.tables import TableBatch
from uno_env._engine.actions import MAX_PLAYERS
from uno_env._engine.rng import game_seed, game_seeds
from uno_env._engine.table import NOBODY
from uno_env._jit.decorators import IntegerRows, Integers
from uno_env._jit.intrinsics import signed, unsigned
from uno_env._seats.partners import Partners
from uno_env._seats.policy import Policy

GAMES_AT_ONCE = 4096
# Numbers that no table has, so that these streams of seeds are apart from those of any environment or training.
_DEAL_STREAM = -3
_AGENT_STREAM = -4
_MIXTURE_STREAM = -12


class Lineup(NamedTuple):
    """Policies in an order round the table, and the numbered games that they play.

    A position is a place in that order. With rotation, position i has seat `(i + n) % players` in game n. Every game
    has a deal of its own, so that no agent can know a card from having played before.
    """

    rules: Rules
    policies: Sequence[Policy]
    order: Sequence[int]
    """The number of the policy at each position, clockwise."""
    seed: int
    rotate: bool = True
    """Whether every position moves one seat on in each game."""
    allied: int | None = None
    """The number of a policy whose seats are measured as one team, under rules that have none."""

    def seeds(self, numbers: range) -> Integers:
        """Return the seed of each game's deal."""
        return game_seeds(self.seed, np.full(len(numbers), _DEAL_STREAM), np.asarray(numbers))

    def positions(self, numbers: range) -> IntegerRows:
        """Return the position in each seat of each game."""
        shifts = np.asarray(numbers) if self.rotate else np.zeros(len(numbers), np.int64)
        seats = np.arange(len(self.order))
        return np.asarray((seats - shifts[:, None]) % len(seats))

    def seated(self, numbers: range) -> IntegerRows:
        """Return the number of the policy in each seat of each game."""
        return np.take(self.order, self.positions(numbers))

    def winners(self, played: TableBatch, numbers: range) -> Integers:
        """Return the position that went out to win each game, or NOBODY. Its team is that modulo `rules.num_teams`.

        Under the rule `rounds`, there is a column for each round.
        """
        seats = played.round_winners(played.rows)
        positions = self.positions(numbers)[played.rows[:, None], seats]
        winners = np.where(seats == NOBODY, NOBODY, positions)
        return winners if self.rules.rounds else winners[:, 0]

    @property
    def is_privileged(self) -> bool:
        """Whether any policy is shown what its seat does not know."""
        return any(policy.inputs.is_privileged for policy in self.policies)

    @property
    def scale(self) -> float:
        """The first policy's lift over its win rate. A team counts for the policy in its first position."""
        team_leaders = list(self.order[: self.rules.num_teams])
        return self.rules.num_teams / team_leaders.count(0)

    def play(self, numbers: range) -> TableBatch:
        """Play these games, and return their final tables. Questions with one answer are not asked."""
        batch = TableBatch.undealt([self.rules], len(numbers))
        with globals_seeded(numbers.start):
            first_seed = numbers.start * MAX_PLAYERS
            policies = [restarted(policy, first_seed + number) for number, policy in enumerate(self.policies)]
            self._hide_draws(policies, numbers)
            partners = Partners(copies_objects=True, allied=self.allied, seed=numbers.start)
            driver = CompiledDriver(batch, policies, partners)
            driver.new_games(batch.rows, self.seated(numbers))
            driver.rng[:] = self._agent_seeds(numbers)
            batch.deal(batch.rows, self.seeds(numbers))
            driver.run(batch.rows)
        return batch

    def _hide_draws(self, policies: Sequence[Policy], numbers: range) -> None:
        """Have each mixture draw from the line-up's own seed, so that no agent can work out whom it meets."""
        for number, policy in enumerate(policies):
            if isinstance(policy, MixturePolicy):
                seed = game_seed(signed(self.seed), _MIXTURE_STREAM, numbers.start * MAX_PLAYERS + number)
                policy.reseed_draws(unsigned(seed))

    def _agent_seeds(self, numbers: range) -> Integers:
        """Return each game's seed for the policies that play in compiled code."""
        games = np.asarray(numbers)
        indices = games * MAX_PLAYERS + games % len(self.order)
        return game_seeds(self.seed, np.full_like(games, _AGENT_STREAM), indices)


def whole_laps(games: int, players: int) -> int:
    """Round a number of games up to whole laps. In one lap, a rotating line-up takes every seat once."""
    laps = (games + players - 1) // players
    return laps * players


def shards(games: int, players: int, most: int = GAMES_AT_ONCE) -> Iterator[range]:
    """Yield runs of games to play at once, in whole laps.

    They start small, so that a slow agent soon has a figure, and double in size up to `most`.
    """
    first = 0
    while first < games:
        wanted = min(max(first, most // 16), most)
        size = max(wanted // players, 1) * players
        yield range(first, min(first + size, games))
        first += size
