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
    """An estimated value, with what its Student's t interval needs."""

    value: float
    error: float
    """The standard error."""
    degrees_of_freedom: int

    def margin(self, risk: float = 0.05) -> float:
        """Return half the width of the interval that misses the true value with probability `risk`."""
        from scipy import special  # It takes a moment to import.

        return float(special.stdtrit(self.degrees_of_freedom, 1 - risk / 2)) * self.error

    @property
    def interval(self) -> tuple[float, float]:
        return self.value - self.margin(), self.value + self.margin()


def mean_of(samples: Any) -> Estimate:
    """Estimate the mean from independent samples."""
    size = len(samples)
    error = float(np.std(samples, ddof=1)) / math.sqrt(size)
    return Estimate(float(np.mean(samples)), error, size - 1)


def weighted_sum(estimates: Sequence[Estimate], weights: Sequence[float]) -> Estimate:
    """Return the weighted sum of independent estimates."""
    values, errors, degrees_of_freedom = np.transpose(estimates)
    value = round(float(values @ weights), 12)
    error = math.hypot(*(errors * weights))
    return Estimate(value, error, int(degrees_of_freedom.min()))


def wilson(wins: int, games: int) -> tuple[float, float]:
    """Return Wilson's 95% interval for a win rate."""
    rate = wins / games
    spread = NormalDist().inv_cdf(0.975) ** 2 / games
    centre = rate + spread / 2
    margin = math.sqrt(spread * (rate * (1 - rate) + spread / 4))
    low = (centre - margin) / (1 + spread)
    high = (centre + margin) / (1 + spread)
    # Rounding must not take an end out of [0, 1], or past the rate.
    return min(max(low, 0.0), rate), max(min(high, 1.0), rate)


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
        low, high = self.interval
        counts = f"{self.games:,} games, {self.cut_off:,} cut off"
        mark = "; privileged: with every hand shown" if self.privileged else ""
        return f"{self.lift:.3f} (95% interval {low:.3f} to {high:.3f}; {counts}; seed {self.seed}{mark})"


@dataclasses.dataclass
class Tally:
    """What some games of a line-up came to, in memory that does not grow with their number.

    A game gives each of the line-up's policies a score, which is 1 for the winner and 0 for the others. With playout
    scoring, the first policy's playout score takes the place of its win, and the difference is taken from the second's.

    Attributes:
        games: The games played.
        wins: The games that the first policy won.
        cut_off: The games with no winner.
        sums: By policy, the sum of its scores.
        products: By pair of policies, the sum of the products of their scores.
        usage: By policy, what its calls to a language model came to.
    """

    games: int
    wins: int
    cut_off: int
    sums: Any
    products: Any
    usage: list[dict[str, int]]

    @classmethod
    def of(cls, winners: Integers, players: int, scores: Doubles | None = None, usage: Sequence[Any] = ()) -> "Tally":
        """Tally games from their winners, each a policy's number or NOBODY, and the first policy's playout scores."""
        by_game = (winners[:, None] == np.arange(players)).astype(float)
        if scores is not None:
            correction = scores - by_game[:, 0]
            by_game[:, 0] += correction
            by_game[:, 1] -= correction
        return cls(
            games=len(winners),
            wins=int((winners == 0).sum()),
            cut_off=int((winners == NOBODY).sum()),
            sums=by_game.sum(axis=0).tolist(),
            products=np.einsum("gi,gj->ij", by_game, by_game).tolist(),
            usage=list(usage),
        )

    def __add__(self, other: "Tally") -> "Tally":
        usage = []
        for ours, theirs in zip(self.usage, other.usage, strict=True):
            usage.append({name: ours.get(name, 0) + theirs.get(name, 0) for name in ours | theirs})
        return Tally(
            games=self.games + other.games,
            wins=self.wins + other.wins,
            cut_off=self.cut_off + other.cut_off,
            sums=np.add(self.sums, other.sums),
            products=np.add(self.products, other.products),
            usage=usage,
        )

    def covariance(self) -> Any:
        """Return the estimated covariance matrix of `sums`."""
        centred_products = self.products - np.outer(self.sums, self.sums) / self.games
        return centred_products * self.games / (self.games - 1)

    def estimate(self, scale: float) -> Estimate:
        """Estimate the first policy's mean score, times `scale`."""
        error = math.sqrt(max(self.covariance()[0, 0], 0)) / self.games
        return Estimate(scale * float(self.sums[0]) / self.games, scale * error, self.games - 1)

    def lift(self, scale: float, seed: int, is_scored: bool = False, privileged: bool = False) -> Lift:
        """Return the first policy's lift. The interval is Student's for playout scores, and Wilson's for wins."""
        low, high = self.estimate(1).interval if is_scored else wilson(self.wins, self.games)
        usage = self.usage[0] if self.usage else {}
        return Lift(
            lift=scale * float(self.sums[0]) / self.games,
            interval=(scale * low, scale * high),
            games=self.games,
            wins=self.wins,
            cut_off=self.cut_off,
            seed=seed,
            usage=usage or None,
            privileged=privileged,
        )
