"""The one loop in which agents answer their seats' questions. Environments, measurements and training all use it."""

import weakref
from collections.abc import Sequence
from typing import Any

import numpy as np

from uno_env._batch.kernels import NO_AGENT, find_movers
from uno_env._batch.tables import TableBatch, as_actions
from uno_env._batch.views import NoAnswerError, views_of
from uno_env._checks import InputError, brief
from uno_env._engine.actions import MAX_PLAYERS
from uno_env._jit.decorators import IntegerRows, Integers

_DRIVERS: "weakref.WeakSet[Driver]" = weakref.WeakSet()  # Those that hand out slots.


def has_act(agent: Any) -> bool:
    """An agent with `act` is asked through it, whatever else it has."""
    return callable(getattr(agent, "act", None))


def is_agent(agent: Any) -> bool:
    return has_act(agent) or callable(getattr(agent, "decide", None))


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
        self.deals: Integers | None = None
        """If rows share deals: each row's, in rising order. No call then shows an agent two rows of one deal."""
        self._has_decided, self._slots = np.zeros(self.rewards.shape, np.bool_), range(0)
        self.seat(agents)

    def seat(self, agents: Sequence[Any]) -> None:
        self.agents, self.python_agents = agents, dict(enumerate(agents))
        if not all(map(has_act, agents)):
            self.batch.keep_events()
            self._slots = self._slots or self._free_slots()
            _DRIVERS.add(self)

    def new_games(self, rows: Integers, lineups: IntegerRows) -> None:
        """Seat agents at tables whose games are starting."""
        self.lineups[rows, : lineups.shape[-1]], self.rewards[rows], self._has_decided[rows] = lineups, 0, False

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
                own = rows[movers == number]
                if self.deals is not None:
                    own = own[np.diff(self.deals[own], prepend=-1) != 0]
                if len(own):
                    try:
                        actions = self._ask(agent, own)
                    except NoAnswerError as error:
                        raise AgentFaultError(agent, number, self.batch, own[error.index], str(error)) from None
                    self.batch.play(own, actions, self.skip_forced, self.rewards)

    def _advance(self, rows: Integers) -> None:
        """Move the agents that need no call to Python. Here there are none."""

    def _ask(self, agent: Any, rows: Integers) -> Integers:
        batch, views = self.batch, None
        if has_act(agent):
            given = agent.act(*batch.observe(rows))
        else:
            seats = batch.asked[rows]
            slots = self._slots.start + rows * len(self._has_decided[0]) + seats
            views = views_of(batch, rows, slots, ~self._has_decided[rows, seats])
            self._has_decided[rows, seats] = True
            given = agent.decide(views)
        try:
            actions = as_actions(given, len(rows)) if views is None else views._actions(given)
        except InputError as error:
            raise NoAnswerError(f"gave a bad action. {error}", getattr(error, "index", 0)) from None
        if (index := batch.first_refused(rows, actions)) >= 0:
            raise NoAnswerError(f"gave a bad action. {batch.refusal(rows[index], int(actions[index]))}", index)
        return actions

    def _free_slots(self) -> range:
        """Environments can share an opponent, so these are the lowest slots that no other driver gives our agents."""
        ours, start, size = set(map(id, self.agents)), 0, self._has_decided.size
        taken = (other._slots for other in _DRIVERS if not ours.isdisjoint(map(id, other.agents)))
        for slots in sorted(taken, key=lambda slots: slots.start):
            start = max(start, slots.stop) if slots.start < start + size else start
        return range(start, start + size)
