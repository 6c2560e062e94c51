"""A learner whose opponent is drawn by weight for each game, as a `BatchEnv` with `opponents` does."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from uno_env._batch.kernels import NO_AGENT
from uno_env._batch.tables import TableBatch
from uno_env._checks import InputError, brief, check_number, plain_name
from uno_env._engine.actions import MAX_PLAYERS
from uno_env._jit.decorators import IntegerRows, Integers
from uno_env._seats.driver import Driver
from uno_env._seats.learners import Learners
from uno_env._seats.opponents import driver_for, opponent_of
from uno_env._seats.policy import Policy

MAX_OPPONENTS = 100


def check_weights(given: Any, name: str = "opponents", most: int = MAX_OPPONENTS) -> dict[Any, float]:
    if not isinstance(given, Mapping) or not 0 < len(given) <= most:
        raise InputError(
            f"{name} must give 1 to {most:,} agents a weight, as {{'casual': 1, 'heuristic': 3}} does, "
            f"not {brief(given)}."
        )
    weights = {agent: check_number(f"The weight of {brief(agent)}", given[agent], 0, 1e9) for agent in given}
    if not any(weights.values()):
        raise InputError("Every agent's weight is 0. Raise one.")
    return weights


class WeightedOpponents(Learners):
    """Each game draws one entry by weight. The learner plays its own team, and that entry's agent all the other seats.

    Args:
        driver: It has the tables and the agents.
        agent_numbers: For each entry, the number of its agent, or NO_AGENT for self-play.
        weights: For each entry.
        lenient: Whether an illegal action loses the game.

    Attributes:
        drawn: For each table, the entry that its game drew.
    """

    def __init__(
        self, driver: Driver, agent_numbers: Sequence[int], weights: Sequence[float], lenient: bool = False
    ) -> None:
        super().__init__(driver, None, lenient)
        self._agent_numbers = np.array(agent_numbers)
        self._chances = np.divide(weights, sum(weights))
        self.drawn = np.zeros(self.batch.size, np.int64)

    @classmethod
    def of(cls, batch: TableBatch, opponents: Any, skip_forced: bool, lenient: bool) -> "WeightedOpponents | None":
        """From weights by agent or name. Returns None if there is only "self", so that the learner has every seat."""
        weights = check_weights(opponents)
        policies: list[Policy] = []
        agent_numbers = []
        for opponent in weights:
            if isinstance(opponent, str) and plain_name(opponent) == "self":
                agent_numbers.append(NO_AGENT)
            else:
                agent_numbers.append(len(policies))
                policies.append(opponent_of(opponent))
        if not policies:
            return None
        return cls(driver_for(batch, policies, skip_forced), agent_numbers, list(weights.values()), lenient)

    def _draw_lineups(self, rows: Integers, random: np.random.Generator) -> IntegerRows:
        self.drawn[rows] = random.choice(len(self._chances), len(rows), p=self._chances)
        return np.where(self._learners_team(rows), NO_AGENT, self._agent_numbers[self.drawn[rows], None])

    def _learners_team(self, rows: Integers) -> NDArray[np.bool_]:
        """By table and seat, whether it is the learner's seat or a partner's."""
        seats = np.arange(MAX_PLAYERS)
        is_in_team = (seats - self.seats[rows, None]) % self.batch.num_teams(rows)[:, None] == 0
        return np.asarray(is_in_team & (seats < self.batch.num_players[rows, None]))
