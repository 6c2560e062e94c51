"""A line-up and its numbered games. Every measurement and dataset is played here."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from uno_agents._policies.compiled import CompiledDriver
from uno_agents._policies.seeding import globals_seeded, restarted
from uno_env import Rules
from uno_env._batch.tables import TableBatch
from uno_env._engine.actions import MAX_PLAYERS
from uno_env._engine.rng import game_seeds
from uno_env._engine.table import NOBODY
from uno_env._jit.decorators import IntegerRows, Integers
from uno_env._seats.partners import Partners
from uno_env._seats.policy import Policy

GAMES_AT_ONCE = 4096
# Numbers that no table has, so that these streams of seeds are apart from those of any environment or training.
_DEAL_STREAM, _AGENT_STREAM = -3, -4


class Lineup(NamedTuple):
    """Every game has a deal of its own, so that no agent can know a card from having played before."""

    rules: Rules
    players: Sequence[Policy]
    order: Sequence[int]
    """The number of the player at each position, clockwise."""
    seed: int
    rotate: bool = True
    """Whether every position moves one seat on in each game."""
    allied: int | None = None
    """The number of a player whose seats are measured as one team, under rules that have none."""

    def seeds(self, numbers: range) -> Integers:
        return game_seeds(self.seed, np.full(len(numbers), _DEAL_STREAM), np.asarray(numbers))

    def positions(self, numbers: range) -> IntegerRows:
        """By game and seat."""
        shifts = np.asarray(numbers)[:, None] * self.rotate
        return np.asarray((np.arange(len(self.order)) - shifts) % len(self.order))

    def seated(self, numbers: range) -> IntegerRows:
        """The number of the player in each seat of each game."""
        return np.take(self.order, self.positions(numbers))

    def winners(self, played: TableBatch, numbers: range) -> Integers:
        """The position that went out to win each game, or NOBODY. Its team is that modulo `rules.num_teams`."""
        return np.where(played.winners == NOBODY, NOBODY, self.positions(numbers)[played.rows, played.winners])

    @property
    def is_privileged(self) -> bool:
        """Whether any player is shown what its seat does not know."""
        return any(policy.inputs.is_privileged for policy in self.players)

    @property
    def scale(self) -> float:
        """From the first player's win rate to its lift. A team counts as the player in its first position."""
        return self.rules.num_teams / [*self.order[: self.rules.num_teams]].count(0)

    def play(self, numbers: range) -> TableBatch:
        """The tables after these games. Questions with one answer are not asked."""
        batch, games = TableBatch.undealt([self.rules], len(numbers)), np.asarray(numbers)
        with globals_seeded(numbers.start):
            first_seed = numbers.start * MAX_PLAYERS
            policies = [restarted(policy, first_seed + number) for number, policy in enumerate(self.players)]
            partners = Partners(copies_objects=True, allied=self.allied, seed=numbers.start)
            driver = CompiledDriver(batch, policies, partners)
            driver.new_games(batch.rows, self.seated(numbers))
            streams = games * MAX_PLAYERS + games % len(self.order)
            driver.rng[:] = game_seeds(self.seed, np.full_like(games, _AGENT_STREAM), streams)
            batch.deal(batch.rows, self.seeds(numbers))
            driver.run(batch.rows)
        return batch


def whole_laps(games: int, players: int) -> int:
    """Rounded up, so that a rotating line-up takes every seat equally often."""
    return -(-games // players) * players


def shards(games: int, players: int, most: int = GAMES_AT_ONCE) -> Iterator[range]:
    """Runs of games to play at once, in whole laps. They start small, so that a slow agent soon has a figure."""
    first = 0
    while first < games:
        size = max(min(max(first, most // 16), most) // players, 1) * players
        yield range(first, min(first + size, games))
        first += size
