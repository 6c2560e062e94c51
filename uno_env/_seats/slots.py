"""The numbers by which an agent with `decide` tells its seats apart, as `Views.slot` and `Views.first`."""

import threading
import weakref
from collections.abc import Iterator, Sequence
from typing import ClassVar

import numpy as np

from uno_env._batch.tables import TableBatch
from uno_env._jit.decorators import Integers
from uno_env._seats.policy import Policy
from uno_env._seats.views import lend_views


def _agents_of(policies: Sequence[Policy]) -> Iterator[object]:
    for policy in policies:
        yield policy.agent
        yield from _agents_of(policy.members)


class Slots:
    """A number for each seat of some tables.

    Other tables may have the same agents. So these take the lowest run of numbers that none of those is using.

    Attributes:
        start: The number of the first seat of the first table.
    """

    _in_use: ClassVar["weakref.WeakSet[Slots]"] = weakref.WeakSet()
    _lock = threading.Lock()

    def __init__(self, policies: Sequence[Policy], tables: int, seats: int) -> None:
        self._agents = {id(agent): agent for agent in _agents_of(policies)}
        self._has_decided = np.zeros((tables, seats), np.bool_)
        with self._lock:
            self.start = self._first_gap()
            self._in_use.add(self)

    def _first_gap(self) -> int:
        sharing_an_agent = [other for other in self._in_use if not self._agents.keys().isdisjoint(other._agents)]
        start = 0
        for other in sorted(sharing_an_agent, key=lambda other: other.start):
            if other.start < start + self._has_decided.size:
                start = max(start, other.start + other._has_decided.size)
        return start

    def new_games(self, rows: Integers) -> None:
        self._has_decided[rows] = False

    def ask(self, policy: Policy, batch: TableBatch, rows: Integers) -> Integers:
        """Return the policy's actions for the seats asked at these tables, from their views."""
        seats = batch.asked[rows]
        slots = self.start + rows * self._has_decided.shape[1] + seats
        is_first = ~self._has_decided[rows, seats]
        self._has_decided[rows, seats] = True
        return lend_views(batch, rows, slots, is_first, policy.decide)
