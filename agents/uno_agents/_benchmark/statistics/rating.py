"""One rating per agent, from winners only: Luce's model, in which a seat wins in proportion to 10 ** (rating / 400)."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from uno_agents._benchmark.statistics.comparing import Tallies
from uno_agents._benchmark.suites import Matchup
from uno_agents._evaluation.statistics import BLOCKS, Estimate

POINTS = 400 / math.log(10)
# A prior with a standard deviation of 870 points. All it does is keep finite the rating of an agent that never won.
_PRECISION = 1 / 25


class _LuceModel:
    """The negative log posterior of the agents' log strengths, with its derivatives.

    The first agent's log strength is fixed at 0, and `free` has those of the others.
    """

    def __init__(self, tallies: Tallies, matchups: Sequence[Matchup], agents: list[str]) -> None:
        # Both are by matchup and agent. A team counts as the seat of its first position.
        self._seats = np.zeros((len(matchups), len(agents)))
        self._wins = np.zeros((len(matchups), len(agents)))
        for row, matchup in enumerate(matchups):
            agent_of_role = np.array([agents.index(name) for name in matchup.roles])
            role_of_team = matchup.lineup[: matchup.teams]
            np.add.at(self._seats[row], agent_of_role[role_of_team], 1)
            np.add.at(self._wins[row], agent_of_role, tallies[matchup].sums)
        self._wins = self._wins.clip(min=0)  # Playout scoring can estimate fewer than none, which no rating explains.
        self._games = self._wins.sum(axis=1)

    def _log_totals(self, free: Any) -> Any:
        """Return the log of the total strength at each matchup's table."""
        return np.log(self._seats @ np.exp(np.append(0, free)))

    def win_probabilities(self, free: Any) -> Any:
        """Return, by matchup and agent, the probability that one of the agent's seats wins."""
        return self._seats * np.exp(np.append(0, free) - self._log_totals(free)[:, None])

    def loss(self, free: Any) -> float:
        prior = _PRECISION * free @ free / 2
        return float(self._games @ self._log_totals(free) - self._wins.sum(axis=0)[1:] @ free + prior)

    def gradient(self, free: Any) -> Any:
        expected_wins = self._games @ self.win_probabilities(free)
        return (expected_wins - self._wins.sum(axis=0))[1:] + _PRECISION * free

    def hessian(self, free: Any) -> Any:
        probabilities = self.win_probabilities(free)[:, 1:]
        return np.diag(self._games @ probabilities + _PRECISION) - (probabilities.T * self._games) @ probabilities


def _gradient_covariance(tallies: Tallies, matchups: Sequence[Matchup], agents: list[str], probabilities: Any) -> Any:
    """Return the covariance of the gradient as measured between blocks of games.

    That holds even where the model fits badly, and where matchups share deals.
    """
    identity = np.eye(len(agents))
    residuals = np.zeros((BLOCKS, len(agents)))
    for matchup, expected in zip(matchups, probabilities, strict=True):
        agent_of_role = [agents.index(name) for name in matchup.roles]
        effects = identity[agent_of_role] - expected
        residuals += tallies[matchup].residuals() @ effects
    covariance = residuals.T @ residuals + _PRECISION * identity
    return covariance[1:, 1:]


def fit_ratings(tallies: Tallies, matchups: Sequence[Matchup], anchor: str) -> dict[str, Estimate]:
    """Return each agent's rating, with the anchor at 0. The standard errors are sandwich estimates.

    A team counts as one seat, so matchups with a team of two different agents are left out.
    """
    matchups = [matchup for matchup in matchups if matchup.is_alone]
    names = [name for matchup in matchups for name in matchup.roles]
    agents = list(dict.fromkeys([anchor, *names]))
    degrees_of_freedom = min(tallies[matchup].blocks for matchup in matchups) - 1
    ratings = {anchor: Estimate(0.0, 0.0, degrees_of_freedom)}
    if len(agents) == 1:
        return ratings
    from scipy import optimize  # It takes a moment to import.

    model = _LuceModel(tallies, matchups, agents)
    start = np.zeros(len(agents) - 1)
    fitted = optimize.minimize(model.loss, start, jac=model.gradient, hess=model.hessian, method="trust-exact").x
    inverse_hessian = np.linalg.inv(model.hessian(fitted))
    gradient_covariance = _gradient_covariance(tallies, matchups, agents, model.win_probabilities(fitted))
    errors = np.sqrt(np.diag(inverse_hessian @ gradient_covariance @ inverse_hessian))
    for name, value, error in zip(agents[1:], fitted.tolist(), errors.tolist(), strict=True):
        ratings[name] = Estimate(POINTS * value, POINTS * error, degrees_of_freedom)
    return ratings
