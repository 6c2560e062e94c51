"""Mean lifts, differences between them, and cycles. Matchups that share their deals are paired."""

import itertools
import math
from collections.abc import Mapping, Sequence
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from uno_agents._benchmark.suites import Matchup, alone
from uno_agents._evaluation.statistics import BLOCKS, Estimate, Tally, wilson

POWER = 0.8
Tallies = Mapping[Matchup, Tally]


def difference(tallies: Tallies, first: Sequence[Matchup], second: Sequence[Matchup] = ()) -> Estimate:
    """Estimate the mean lift of some matchups, less that of others. Luck that the two sides share cancels."""
    weights = [1 / len(first) for _ in first] + [-1 / len(second) for _ in second]
    value = 0.0
    residuals = np.zeros(BLOCKS)
    for matchup, weight in zip((*first, *second), weights, strict=True):
        tally = tallies[matchup]
        weight_of_a_win = weight * matchup.teams / tally.games
        value += weight_of_a_win * float(tally.sums[0])
        residuals += weight_of_a_win * tally.residuals()[:, 0]
    blocks = min(tallies[matchup].blocks for matchup in (*first, *second))
    return Estimate(round(value, 12), math.hypot(*residuals), blocks - 1)


def mean_lift(tallies: Tallies, matchups: Sequence[Matchup]) -> tuple[float, tuple[float, float]]:
    """Return the mean lift of some matchups, and its interval."""
    mean = difference(tallies, matchups)
    if mean.value == 0:
        # With no win at all there is no variance to go by, so the interval is Wilson's for no wins.
        highest = max(matchup.teams * wilson(0, tallies[matchup].games)[1] for matchup in matchups)
        return 0.0, (0.0, highest / len(matchups))
    low, high = mean.interval
    floor = min(mean.value, 0.0)  # Only playout scores can have a mean below 0.
    return mean.value, (max(low, floor), high)


def more_games(gap: Estimate, games: int) -> int | None:
    """Return, to two figures, the further games that would show a true gap of this size four times in five."""
    if gap.value == 0:
        return None
    detectable_gap = gap.margin() + NormalDist().inv_cdf(POWER) * gap.error
    needed = games * (detectable_gap / gap.value) ** 2
    return int(float(f"{needed - games:.2g}"))


def _who_beats_whom(tallies: Tallies, setups: Sequence[str], agents: Sequence[str]) -> NDArray[np.bool_]:
    """Return a matrix of whether the row's agent clearly beats the column's: its lift among the other is the higher.

    The 5% risk is shared among all pairs and all setups, so that chance alone seldom makes a cycle.
    """
    scopes = len({matchup.setup for matchup in tallies}) + 1  # Each setup, and all of them together.
    pairs = list(itertools.combinations(range(len(agents)), 2))
    beats = np.zeros((len(agents), len(agents)), bool)
    for first, second in pairs:
        first_among_second = [alone(setup, agents[first], agents[second]) for setup in setups]
        second_among_first = [alone(setup, agents[second], agents[first]) for setup in setups]
        gap = difference(tallies, first_among_second, second_among_first)
        margin = gap.margin(0.05 / len(pairs) / scopes)
        beats[first, second] = gap.value > margin
        beats[second, first] = -gap.value > margin
    return beats


def find_cycles(tallies: Tallies, setups: Sequence[str], agents: Sequence[str]) -> list[list[str]]:
    """Return the shortest cycle through each agent that is on one. Each agent in a cycle beats the next."""
    from scipy.sparse import csgraph

    beats = _who_beats_whom(tallies, setups, agents)
    distances, predecessors = csgraph.shortest_path(beats, unweighted=True, return_predecessors=True)
    cycles: dict[frozenset[int], list[str]] = {}
    for start in range(len(agents)):
        # A cycle is a path from the start to an agent that beats it.
        path_lengths = np.where(beats[:, start], distances[start], np.inf)
        if not np.isfinite(path_lengths.min()):
            continue
        path = [int(path_lengths.argmin())]
        while path[0] != start:
            path.insert(0, int(predecessors[start, path[0]]))
        cycles.setdefault(frozenset(path), [agents[index] for index in path])
    return list(cycles.values())
