"""Mean lifts, paired differences between them, and cycles. Deals are the independent unit throughout."""

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy import stats
from scipy.sparse import csgraph

from uno_agents._arena.lift import Z_95
from uno_agents._benchmark.statistics.tally import Tally
from uno_agents._benchmark.suites import Matchup, alone

POWER = 0.8
_ROUNDING = 1e-9


class Estimate(NamedTuple):
    value: float
    error: float
    """The standard error."""
    freedom: int

    def margin(self, risk: float = 0.05) -> float:
        return float(stats.t.isf(risk / 2, self.freedom)) * self.error

    @property
    def interval(self) -> tuple[float, float]:
        return self.value - self.margin(), self.value + self.margin()


def difference(tallies: Mapping[str, Tally], first: Sequence[Matchup], second: Sequence[Matchup] = ()) -> Estimate:
    """The mean lift of some matchups, less that of others. They share deals, which makes this a paired test."""
    weighted = [(own, 1 / len(first)) for own in first] + [(own, -1 / len(second)) for own in second]
    setups, value, variance = dict.fromkeys(matchup.setup for matchup in first), 0.0, 0.0
    for setup in setups:
        tally = tallies[setup]
        columns = [tally.columns[matchup][0] for matchup, _ in weighted if matchup.setup == setup]
        weights = np.array([weight for matchup, weight in weighted if matchup.setup == setup]) / tally.deals
        value += weights @ tally.wins[columns]
        variance += weights @ tally.covariance(columns) @ weights
    freedom = min(tallies[setup].deals for setup in setups) - 1
    return Estimate(float(value) if abs(value) > _ROUNDING else 0.0, math.sqrt(max(variance, 0)), freedom)


def mean_lift(tallies: Mapping[str, Tally], matchups: Sequence[Matchup]) -> tuple[float, tuple[float, float]]:
    """With no win at all there is no variance to go by, and the interval is Wilson's for none."""
    mean = difference(tallies, matchups)
    if mean.value == 0:
        return 0.0, (0.0, Z_95**2 / len(matchups) / min(tallies[matchup.setup].deals for matchup in matchups))
    return mean.value, (max(mean.interval[0], min(mean.value, 0.0)), mean.interval[1])


def more_games(gap: Estimate, games: int) -> int | None:
    """To two figures, the further games that would show a true gap of this size four times in five."""
    if gap.value == 0:
        return None
    needed = games * ((gap.margin() + float(stats.norm.ppf(POWER)) * gap.error) / gap.value) ** 2
    return int(float(f"{needed - games:.2g}"))


def find_cycles(tallies: Mapping[str, Tally], setups: Sequence[str], agents: Sequence[str]) -> list[list[str]]:
    """The shortest cycle through each agent that is on one. Each agent in a cycle beats the next.

    A beats B if A's lift among B is above B's among A. The 5% risk is shared among all pairs and all setups, so
    that luck alone seldom makes a cycle.
    """
    beats = np.zeros((len(agents), len(agents)), bool)
    pairs = list(itertools.combinations(range(len(agents)), 2))
    for one, other in pairs:
        there = [alone(setup, agents[one], agents[other]) for setup in setups]
        gap = difference(tallies, there, [alone(setup, agents[other], agents[one]) for setup in setups])
        if abs(gap.value) > gap.margin(0.05 / len(pairs) / (len(tallies) + 1)):
            beats[(one, other) if gap.value > 0 else (other, one)] = True
    steps, before = csgraph.shortest_path(beats, unweighted=True, return_predecessors=True)
    cycles: dict[frozenset[int], list[str]] = {}
    for start in range(len(agents)):
        ways_back = np.where(beats[:, start], steps[start], np.inf)
        if np.isfinite(ways_back.min()):
            path = [int(ways_back.argmin())]
            while path[0] != start:
                path.insert(0, int(before[start, path[0]]))
            cycles.setdefault(frozenset(path), [agents[index] for index in path])
    return list(cycles.values())
