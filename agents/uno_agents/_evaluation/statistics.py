"""Every 95% interval. Games are independent, as each has a deal of its own."""

import dataclasses
import math
from collections.abc import Mapping, Sequence
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np
from tabulate import tabulate

from uno_env._engine.table import NOBODY
from uno_env._jit.decorators import DoubleRows, Doubles, Integers

BLOCKS = 200
"""A tally keeps its sums apart for so many blocks of games. Their spread gives a variance to within about 10%."""
_ROUNDING = 1e-7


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


def wilson(wins: float, games: int) -> tuple[float, float]:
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
    """An agent's strength in one configuration of the game.

    Attributes:
        lift: Its win rate times the number of players, or its team's times the number of teams. 1 is an equal share.
        interval: The 95% interval.
        games: The games played.
        wins: The games that it or its team won, or with the rule `rounds` the rounds.
        cut_off: The games that were truncated. They count as not won, as do any rounds that they had left.
        seed: The seed that decides the deals.
        usage: For a `TextAgent`, what its calls in these games came to.
        privileged: Whether an agent was shown the other players' hands. If so, this is not a fair game's lift.
        by_round: With the rule `rounds`, its lift in each of them. Otherwise it is empty.
    """

    lift: float
    interval: tuple[float, float]
    games: int
    wins: int
    cut_off: int
    seed: int | None = None
    usage: dict[str, int] | None = dataclasses.field(default=None, compare=False, repr=False)
    privileged: bool = False
    by_round: list["Lift"] = dataclasses.field(default_factory=list, compare=False, repr=False)

    def __str__(self) -> str:
        low, high = self.interval
        counts = f"{self.games:,} games, {self.cut_off:,} truncated"
        mark = "; privileged: with every hand shown" if self.privileged else ""
        return f"{self.lift:.3f} (95% interval {low:.3f} to {high:.3f}; {counts}; seed {self.seed}{mark})"

    def _repr_html_(self) -> str:
        """What Jupyter shows."""
        rounds = {f"Round {number}": lift for number, lift in enumerate(self.by_round, start=1)}
        return html_table({"With every hand shown" if self.privileged else "All games": self} | rounds)


def html_table(lifts: Mapping[str, Lift]) -> str:
    """Return a table with a row for each of these lifts, by its label."""
    rows = []
    for label, lift in lifts.items():
        low, high = lift.interval
        rows.append([label, f"{lift.lift:.3f}", f"{low:.3f} to {high:.3f}", lift.games, lift.cut_off, lift.seed])
    heading = ["", "Lift", "95% interval", "Games", "Truncated", "Seed"]
    return str(tabulate(rows, heading, "html", disable_numparse=True))


@dataclasses.dataclass
class Tally:
    """What some games of a line-up came to, in memory that does not grow with their number.

    A game gives each of the line-up's policies a score, which is 1 for the winner and 0 for the others, or under the
    rule `rounds` its share of the rounds. With playout scoring, the first policy's playout score takes the place of its
    win, and the difference is taken from the second's.

    The sums are kept by *block*. Line-ups that play the same deals put each deal in the same block, so comparing their
    blocks shows how much of their luck is shared, and no game need be kept.

    Attributes:
        games: The games played.
        wins: The games that the first policy won, or the rounds.
        cut_off: The games that were cut off.
        squares: The sum of the squares of the first policy's scores.
        block_games: By block, the games played.
        block_sums: By block and policy, the sum of its scores.
        usage: By policy, what its calls to a language model came to.
        by_round: Under the rule `rounds`, for each of them: the first policy's wins, and the games cut off by then.
    """

    games: int
    wins: int
    cut_off: int
    squares: float
    block_games: Any
    block_sums: Any
    usage: list[dict[str, int]]
    by_round: Any = ()

    @classmethod
    def of(
        cls,
        winners: Integers,
        players: int,
        scores: Doubles | None = None,
        usage: Sequence[Any] = (),
        laps: Integers | None = None,
    ) -> "Tally":
        """Tally games from their winners, each a policy's number or NOBODY, and the first policy's playout scores.

        Under the rule `rounds`, `winners` has a column for each round.

        `laps` numbers the lap that each game is in. A lap stays in one block, so no block has more of a good seat.
        """
        round_winners = winners.reshape(len(winners), -1)
        by_game = (round_winners[:, :, None] == np.arange(players)).mean(axis=1)
        by_round = np.stack([round_winners == 0, round_winners == NOBODY], axis=2).sum(axis=0)
        if scores is not None:
            correction = scores - by_game[:, 0]
            by_game[:, 0] += correction
            by_game[:, 1] -= correction
        blocks = (np.arange(len(winners)) if laps is None else laps) % BLOCKS
        block_sums = np.zeros((BLOCKS, players))
        np.add.at(block_sums, blocks, by_game)
        return cls(
            games=len(winners),
            wins=int((winners == 0).sum()),
            cut_off=int((round_winners[:, -1] == NOBODY).sum()),
            squares=float(np.square(by_game[:, 0]).sum()),
            block_games=np.bincount(blocks, minlength=BLOCKS).tolist(),
            block_sums=block_sums.tolist(),
            usage=list(usage),
            by_round=by_round.tolist() if winners.ndim == 2 else [],
        )

    def __add__(self, other: "Tally") -> "Tally":
        usage = []
        for ours, theirs in zip(self.usage, other.usage, strict=True):
            usage.append({name: ours.get(name, 0) + theirs.get(name, 0) for name in ours | theirs})
        return Tally(
            games=self.games + other.games,
            wins=self.wins + other.wins,
            cut_off=self.cut_off + other.cut_off,
            squares=self.squares + other.squares,
            block_games=np.add(self.block_games, other.block_games),
            block_sums=np.add(self.block_sums, other.block_sums),
            usage=usage,
            by_round=np.add(self.by_round, other.by_round).tolist(),
        )

    @property
    def sums(self) -> Doubles:
        """By policy, the sum of its scores."""
        return np.asarray(np.sum(self.block_sums, axis=0))

    @property
    def blocks(self) -> int:
        """The blocks that have any games."""
        return int(np.count_nonzero(self.block_games))

    def residuals(self) -> DoubleRows:
        """Return, by block and policy, how far its sum is above what the mean would give. It takes two blocks or more.

        They are scaled so that the sum of their squares estimates the variance of `sums`. The same then holds for any
        weighted sum over several tallies, whether or not those share deals.
        """
        expected = np.outer(self.block_games, self.sums / self.games)
        return np.asarray((self.block_sums - expected) * math.sqrt(self.blocks / (self.blocks - 1)))

    def _mean_score(self) -> Estimate:
        """Estimate the first policy's mean score."""
        mean = float(self.sums[0]) / self.games
        variance = max(self.squares - self.games * mean**2, 0) / max(self.games - 1, 1)
        return Estimate(mean, math.sqrt(variance / self.games), self.games - 1)

    def _interval(self, is_scored: bool) -> tuple[float, float]:
        """Return the interval of that mean: Wilson's for wins, and Student's for playout scores and shares of rounds.

        If every game gave the same share there is no variance to go by, and Wilson's allows for the most there can be.
        """
        mean = self._mean_score()
        if is_scored:
            return mean.interval
        if len(self.by_round) > 1 and mean.error > _ROUNDING:
            low, high = mean.interval
            return max(low, 0.0), min(high, 1.0)
        return wilson(float(self.sums[0]), self.games)

    def lift(self, scale: float, seed: int, is_scored: bool = False, privileged: bool = False) -> Lift:
        """Return the first policy's lift."""

        def lift_of(total: float, interval: tuple[float, float], wins: int, cut_off: int) -> Lift:
            scaled_interval = (scale * interval[0], scale * interval[1])
            return Lift(scale * total / self.games, scaled_interval, self.games, wins, cut_off, seed, None, privileged)

        whole = lift_of(float(self.sums[0]), self._interval(is_scored), self.wins, self.cut_off)
        by_round = [lift_of(wins, wilson(wins, self.games), wins, cut_off) for wins, cut_off in self.by_round]
        usage = self.usage[0] if self.usage else {}
        return dataclasses.replace(whole, usage=usage or None, by_round=by_round)
