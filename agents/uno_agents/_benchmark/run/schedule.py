"""Playing shards in any order, and handing them back in the order of the plan."""

import collections
import dataclasses
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, wait
from concurrent.futures.process import BrokenProcessPool

from uno_agents._benchmark.run.pools import RETRIES, Playing, Pool, play_here
from uno_agents._benchmark.run.shards import Fault, Shard
from uno_agents._evaluation.statistics import Tally
from uno_agents._evaluation.store import Store
from uno_env import InputError

_LOOK_AHEAD = 32  # Shards for each that the pool can hold. It bounds memory, and keeps workers busy behind a slow one.


@dataclasses.dataclass
class _Slot:
    number: int
    shard: Shard
    outcome: Tally | Fault | None
    lost: int = 0


class Schedule:
    """An agent is out from its first fault in the plan's order, so faults too are the same on any workers."""

    def __init__(self, shards: Iterator[Shard], pool: Pool, store: Store) -> None:
        self._shards, self._pool, self._store = enumerate(shards), pool, store
        self._slots: collections.deque[_Slot] = collections.deque()
        self._playing: dict[Playing, _Slot] = {}
        self._out: set[str] = set()
        self._unreported_faults = 0

    def __iter__(self) -> Iterator[tuple[Shard, Tally | Fault]]:
        while self._fill():
            if self._slots[0].outcome is None:
                self._collect()
            while self._slots and (outcome := self._slots[0].outcome) is not None:
                shard = self._slots.popleft().shard
                self._unreported_faults -= isinstance(outcome, Fault)
                if self._out.isdisjoint(shard.matchup.roles):
                    if isinstance(outcome, Fault):
                        self._out.add(outcome.agent)
                    yield shard, outcome

    def _fill(self) -> bool:
        """Start more shards, and say whether any is left. None starts behind a fault, as it may well be void."""
        capacity = self._pool.capacity
        while len(self._playing) < capacity and len(self._slots) < _LOOK_AHEAD * capacity:
            number, shard = (0, None) if self._unreported_faults else next(self._shards, (0, None))
            if shard is None:
                break
            if self._out.isdisjoint(shard.matchup.roles):
                fields = self._store.load(number)
                self._slots.append(slot := _Slot(number, shard, fields and Tally(**fields)))
                if slot.outcome is None:
                    stays_here = any(entrant.stays_here for entrant in shard.entrants)
                    self._playing[(play_here if stays_here else self._pool.submit)(shard)] = slot
        return bool(self._slots)

    def _collect(self) -> None:
        for playing in wait(self._playing, return_when=FIRST_COMPLETED).done:
            slot = self._playing.pop(playing)
            try:
                slot.outcome = playing.result()
            except BrokenProcessPool:
                slot.lost += 1
                if slot.lost > RETRIES:
                    raise InputError("Workers keep dying. Check memory, and resume with fewer workers.") from None
                self._playing[self._pool.submit(slot.shard)] = slot
                continue
            if isinstance(slot.outcome, Fault):
                self._unreported_faults += 1
            else:
                self._store.save(slot.number, vars(slot.outcome))
