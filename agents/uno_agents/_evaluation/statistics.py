"""Every 95% interval. Games are independent, as each has a deal of its own."""

import dataclasses
import math
from collections.abc import Sequence
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np

from uno_env._engine.table import NOBODY
from uno_env._jit.decorators import Doubles, Integers


class Estimate(NamedTuple):
    value: float
    error: float
    """The standard error."""
    freedom: int

    def margin(self, risk: float = 0.05) -> float:
        from scipy import special  # It takes a moment to import.

        return float(special.stdtrit(self.freedom, 1 - risk / 2)) * self.error

    @property
    def interval(self) -> tuple[float, float]:
        return self.value - self.margin(), self.value + self.margin()


def mean_of(samples: Any) -> Estimate:
    size = len(samples)
    return Estimate(float(np.mean(samples)), float(np.std(samples, ddof=1)) / math.sqrt(size), size - 1)


def weighted_sum(estimates: Sequence[Estimate], weights: Sequence[float]) -> Estimate:
    """Of independent estimates."""
    values, errors, freedoms = np.transpose(estimates)
    return Estimate(round(float(values @ weights), 12), math.hypot(*errors * weights), int(freedoms.min()))


def wilson(wins: int, games: int) -> tuple[float, float]:
    rate, spread = wins / games, NormalDist().inv_cdf(0.975) ** 2 / games
    centre, margin = rate + spread / 2, math.sqrt(spread * (rate * (1 - rate) + spread / 4))
    return min(max((centre - margin) / (1 + spread), 0.0), rate), max(min((centre + margin) / (1 + spread), 1.0), rate)


@dataclasses.dataclass(frozen=True)
class Lift:
    """An agent's strength at a table.

    Attributes:
        lift: Its win rate times the number of players, or its team's times the number of teams. 1 is an equal share.
        interval: The 95% interval.
        games: The games played.
        wins: The games that it or its team won.
        cut_off: Games with no winner. They count as games that it did not win.
        seed: The seed that names the deals.
        usage: For a `TextAgent`, what its calls in these games came to.
        privileged: Whether an agent was shown the other players' hands. If so, this is not a fair game's lift.
    """

    lift: float
    interval: tuple[float, float]
    games: int
    wins: int
    cut_off: int
    seed: int | None = None
    usage: dict[str, int] | None = dataclasses.field(default=None, compare=False, repr=False)
    privileged: bool = False

    def __str__(self) -> str:
        (low, high), counts = self.interval, f"{self.games:,} games, {self.cut_off:,} cut off"
        mark = "; privileged: with every hand shown" if self.privileged else ""
        return f"{self.lift:.3f} (95% interval {low:.3f} to {high:.3f}; {counts}; seed {self.seed}{mark})"


@dataclasses.dataclass
class Tally:
    """What some games of a line-up came to, in memory that does not grow with their number.

    A game gives each player a score, which is 1 for the winner. With playout scoring, the first player's score takes
    the place of its win, at the cost of the second's.
    """

    games: int
    wins: int
    """The first player's."""
    cut_off: int
    sums: Any
    products: Any
    usage: list[dict[str, int]]

    @classmethod
    def of(cls, winners: Integers, players: int, scores: Doubles | None = None, usage: Sequence[Any] = ()) -> "Tally":
        """`winners` has a player's number for each game, or NOBODY."""
        rows = (winners[:, None] == np.arange(players)).astype(float)
        if scores is not None:
            rows[:, :2] += np.outer(scores - rows[:, 0], [1, -1])
        counts = len(winners), int((winners == 0).sum()), int((winners == NOBODY).sum())
        return cls(*counts, rows.sum(axis=0).tolist(), np.einsum("gi,gj->ij", rows, rows).tolist(), list(usage))

    def __add__(self, other: "Tally") -> "Tally":
        counts = self.games + other.games, self.wins + other.wins, self.cut_off + other.cut_off
        pairs = zip(self.usage, other.usage, strict=True)
        usage = [{name: ours.get(name, 0) + theirs.get(name, 0) for name in ours | theirs} for ours, theirs in pairs]
        return Tally(*counts, np.add(self.sums, other.sums), np.add(self.products, other.products), usage)

    def covariance(self) -> Any:
        """Of `sums`."""
        return (self.products - np.outer(self.sums, self.sums) / self.games) * self.games / (self.games - 1)

    def estimate(self, scale: float) -> Estimate:
        """The first player's mean score, times `scale`."""
        error = math.sqrt(max(self.covariance()[0, 0], 0)) / self.games
        return Estimate(scale * float(self.sums[0]) / self.games, scale * error, self.games - 1)

    def lift(self, scale: float, seed: int, is_scored: bool = False, privileged: bool = False) -> Lift:
        low, high = self.estimate(1).interval if is_scored else wilson(self.wins, self.games)
        counts, usage = (self.games, self.wins, self.cut_off), self.usage[0] if self.usage else {}
        return Lift(
            scale * float(self.sums[0]) / self.games,
            (scale * low, scale * high),
            *counts,
            seed,
            usage or None,
            privileged,
        )
