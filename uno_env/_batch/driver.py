"""The one loop in which agents answer their seats' questions. Environments, measurements and training all use it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from uno_env._batch.cpu import NO_AGENT, find_movers
from uno_env._batch.tables import TableBatch, as_actions
from uno_env._checks import InputError, brief
from uno_env._engine.actions import MAX_PLAYERS
from uno_env._jit.decorators import Integers


class NoAnswerError(InputError):
    """An agent has no usable answer to one row of a call."""

    def __init__(self, reason: str, index: int = 0) -> None:
        super().__init__(reason)
        self.index = index


class AgentFaultError(InputError):
    """Which agent stopped which game, and how."""

    def __init__(self, agent: Any, number: int, batch: TableBatch, row: int, reason: str) -> None:
        super().__init__(f"The agent {brief(agent)} {reason}")
        self.agent, self.number, self.batch, self.row, self.reason = agent, number, batch, row, reason

    def __reduce__(self) -> tuple[Any, ...]:
        return InputError, self.args


class Driver:
    """Plays a batch's tables. `lineups[row, seat]` is the number of the agent in a seat, or NO_AGENT."""

    def __init__(self, batch: TableBatch, agents: Sequence[Any], skip_forced: bool = True) -> None:
        self.batch, self.skip_forced = batch, skip_forced
        self.lineups = np.full((batch.size, MAX_PLAYERS), NO_AGENT, np.int64)
        self.rewards = batch.no_rewards()
        """What the moves have paid each seat, until the caller clears it."""
        self.seat(agents)

    def seat(self, agents: Sequence[Any]) -> None:
        self.agents = agents
        self.python_agents = dict(enumerate(agents))

    def run(self, rows: Integers) -> None:
        """Play these tables until each is over, or asks a seat that has no agent."""
        rows, found = rows.copy(), np.empty_like(rows)
        if self.skip_forced:
            self.batch.skip_forced(rows, self.rewards)
        while True:
            self._advance(rows)
            size = find_movers(self.batch.pending, self.lineups, rows, found)
            if not size:
                return
            rows, movers = rows[:size], found[:size]
            for number, agent in self.python_agents.items():
                if len(own := rows[movers == number]):
                    try:
                        actions = self._checked(own, self._ask(agent, own))
                    except NoAnswerError as error:
                        raise AgentFaultError(agent, number, self.batch, own[error.index], str(error)) from None
                    self.batch.play(own, actions, self.skip_forced, self.rewards)

    def _advance(self, rows: Integers) -> None:
        """Move the agents that need no call to Python. Here there are none."""

    def _ask(self, agent: Any, rows: Integers) -> Any:
        return agent.act(*self.batch.observe(rows))

    def _checked(self, rows: Integers, given: Any) -> Integers:
        try:
            actions = as_actions(given, len(rows))
        except InputError as error:
            raise NoAnswerError(f"gave a bad action. {error}") from None
        index = self.batch.first_refused(rows, actions)
        if index >= 0:
            raise NoAnswerError(f"gave a bad action. {self.batch.refusal(rows[index], int(actions[index]))}", index)
        return actions
