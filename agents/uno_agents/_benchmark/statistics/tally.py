"""What the statistics need of the games, in memory that does not grow with their number.

All matchups of a setup play the same deals. A deal gives one vector: the games that each role of each matchup won.
Every figure is a function of the mean of these vectors, and its interval of their covariance.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from uno_agents._arena.lift import Lift, lift_from, lift_from_scores
from uno_agents._benchmark.suites import Matchup
from uno_env._toolkit import NOBODY


class Tally:
    """One setup's. Add every matchup's outcomes for one run of deals before any of the next run's.

    If they are `scored` by playouts, the agent's score takes the place of its wins, at the cost of its opponent's.
    """

    def __init__(self, matchups: Sequence[Matchup], scored: bool = False) -> None:
        self._scored = scored
        ends = np.cumsum([len(matchup.roles) for matchup in matchups]).tolist()
        self.columns = {own: range(end - len(own.roles), end) for own, end in zip(matchups, ends, strict=True)}
        self.players = len(matchups[0].lineup)
        self._deals_by_wins = {matchup: np.zeros(self.players + 1, np.int64) for matchup in matchups}
        self._cut_off = dict.fromkeys(matchups, 0)
        self.wins, self._products = np.zeros(ends[-1]), np.zeros((ends[-1], ends[-1]))
        self.deals, self._run, self._vectors = 0, range(0), np.zeros((0, ends[-1]))

    def add(self, matchup: Matchup, deals: range, outcomes: Any) -> None:
        if deals != self._run:
            self._close_run()
            self._run, self._vectors = deals, np.zeros((len(deals), len(self.wins)))
            self.deals += len(deals)
        seats, scores = (np.reshape(own, (-1, self.players)) for own in (outcomes.winners, outcomes.scores))
        roles = np.array(matchup.lineup)[(seats - np.arange(self.players)) % self.players]
        for role, column in enumerate(self.columns[matchup]):
            won = ((roles == role) & (seats != NOBODY)).sum(axis=1)
            if role == 0:
                self._deals_by_wins[matchup] += np.bincount(won, minlength=self.players + 1)
                luck = won - scores.sum(axis=1)
            self._vectors[:, column] = won + (luck if role else -luck)
            self.wins[column] += self._vectors[:, column].sum()
        self._cut_off[matchup] += int((seats == NOBODY).sum())

    def _close_run(self) -> None:
        if len(self._vectors):
            self._products += self._vectors.T @ self._vectors
            self._vectors = self._vectors[:0]

    def lift(self, matchup: Matchup) -> Lift:
        lift, column = lift_from(self._deals_by_wins[matchup], self._cut_off[matchup]), self.columns[matchup][0]
        if not self._scored:
            return lift
        total, variance = self.players * self.wins[column], self.players**2 * self.covariance([column])[0, 0]
        return lift_from_scores(float(total), variance, self.deals, lift.games, lift.wins, lift.cut_off)

    def covariance(self, columns: Sequence[int]) -> Any:
        """Of the total wins in these columns."""
        self._close_run()
        wins = self.wins[columns]
        return (self._products[np.ix_(columns, columns)] - np.outer(wins, wins) / self.deals) * (
            self.deals / (self.deals - 1)
        )


def new_tallies(matchups: Sequence[Matchup], scored: bool = False) -> dict[str, Tally]:
    setups = dict.fromkeys(matchup.setup for matchup in matchups)
    return {setup: Tally([matchup for matchup in matchups if matchup.setup == setup], scored) for setup in setups}
