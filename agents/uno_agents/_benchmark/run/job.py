"""A tournament's games as a job for the runner of shards, in which an entrant's fault puts it out."""

import itertools
from collections.abc import Iterator, Mapping

from uno_agents._benchmark.run.entrants import Entrant, entrant_of, unpaired_entrants
from uno_agents._benchmark.run.shards import Fault, Shard, play_shard
from uno_agents._benchmark.suites import Matchup, Suite
from uno_agents._evaluation.lineup import shards
from uno_agents._evaluation.runner import Job
from uno_agents._evaluation.statistics import Tally
from uno_env._game.headers import package_version


class MatchupsJob(Job[Shard, Tally | Fault]):
    """Plays a suite's matchups.

    An agent is out from its first fault in the order of the plan, so faults too are the same on any workers.

    Attributes:
        unpaired: The entrants that have deals of their own.
        seeds: The seed of each matchup's deals.
        tallies: For each matchup that has begun, its games so far.
        faults: The fault of each agent that is out, with its matchup.
    """

    def __init__(self, suite: Suite, entrants: Mapping[str, Entrant], seed: int) -> None:
        self.suite = suite
        self.entrants = entrants
        self.seed = seed
        self.matchups = suite.matchups(list(entrants))
        self.unpaired = unpaired_entrants(entrants)
        self.seeds = {matchup: suite.seed_of(matchup, seed, self.unpaired) for matchup in self.matchups}
        self.tallies: dict[Matchup, Tally] = {}
        self.faults: list[tuple[Matchup, Fault]] = []

    def plan(self) -> Iterator[Shard]:
        """Every matchup's first shard comes before any second one, so that an early stop has a figure for all."""
        opponents = {name: entrant_of(name, name) for name in self.suite.opponents}
        everyone = opponents | dict(self.entrants)
        plans = [self._plan_matchup(matchup, everyone) for matchup in self.matchups]
        for one_of_each in itertools.zip_longest(*plans):
            yield from (shard for shard in one_of_each if shard is not None)

    def _plan_matchup(self, matchup: Matchup, everyone: Mapping[str, Entrant]) -> Iterator[Shard]:
        entrants = tuple(everyone[name] for name in matchup.roles)
        for numbers in shards(self.suite.games_of(matchup), len(matchup.lineup), self.suite.games_at_once):
            yield Shard(matchup, entrants, self.seeds[matchup], numbers, package_version(), self.suite.playouts)

    def games_in(self, shard: Shard) -> int:
        return len(shard.numbers)

    def play(self, shard: Shard) -> Tally | Fault:
        return play_shard(shard)

    def add(self, shard: Shard, result: Tally | Fault) -> None:
        if isinstance(result, Fault):
            self.faults.append((shard.matchup, result))
        elif shard.matchup in self.tallies:
            self.tallies[shard.matchup] += result
        else:
            self.tallies[shard.matchup] = result

    def is_failure(self, result: Tally | Fault) -> bool:
        return isinstance(result, Fault)

    def is_wanted(self, shard: Shard) -> bool:
        return self._agents_out().isdisjoint(shard.matchup.roles)

    def stays_here(self, shard: Shard) -> bool:
        return any(entrant.stays_here for entrant in shard.entrants)

    def finishers(self) -> list[str]:
        """Return the entrants that are not out."""
        out = self._agents_out()
        return [name for name in self.entrants if name not in out]

    def _agents_out(self) -> set[str]:
        return {fault.agent for _, fault in self.faults}
