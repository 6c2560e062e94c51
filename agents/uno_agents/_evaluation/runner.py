"""The one loop that plays a long job's games, shard by shard. `play`, `evaluate` and `tournament` all use it.

A shard is a run of games that gives the same result wherever and whenever it is played. So shards may be played by a
pool of workers in any order, or loaded from a store, and a job still gets the same results in the order of its plan.
"""

import abc
import collections
import dataclasses
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from concurrent.futures.process import BrokenProcessPool
from typing import Any, Generic, NamedTuple, TypeVar

from uno_agents._evaluation.progress import Interrupted, progress_bar
from uno_agents._evaluation.statistics import Tally
from uno_agents._evaluation.store import Store
from uno_env import InputError

RETRIES = 5  # How often a shard is played again after its worker has died.
_LOOK_AHEAD = 32  # Shards for each that the pool can hold. It bounds memory, and keeps workers busy behind a slow one.

ShardT = TypeVar("ShardT")
ResultT = TypeVar("ResultT")


class Job(abc.ABC, Generic[ShardT, ResultT]):
    """Says which shards to play and how, and gathers their results."""

    @abc.abstractmethod
    def plan(self) -> Iterable[ShardT]:
        """Return the shards, in the same order in every run."""

    @abc.abstractmethod
    def games_in(self, shard: ShardT) -> int:
        """Return the number of games in a shard."""

    @abc.abstractmethod
    def play(self, shard: ShardT) -> ResultT:
        """Play a shard in this process."""

    @abc.abstractmethod
    def add(self, shard: ShardT, result: ResultT) -> None:
        """Take in a shard's result. The results come in the order of the plan."""

    @abc.abstractmethod
    def interrupted(self) -> Interrupted | None:
        """Return the result so far, to raise in place of Ctrl-C, or None if there is nothing to report."""

    # A job in which shards can fail, or cannot all go to a pool, overrides the methods below.

    def is_failure(self, result: ResultT) -> bool:
        """Whether adding this result may make later shards unwanted. A failure is never stored."""
        return False

    def is_wanted(self, shard: ShardT) -> bool:
        """Whether a shard still counts, given the results added so far. If not, it is skipped or dropped."""
        return True

    def stays_here(self, shard: ShardT) -> bool:
        """Whether a shard must be played in this process even if there is a pool."""
        return False


class Pool(NamedTuple):
    """Workers that play shards in other processes."""

    submit: Callable[[Any], Future[Any]]
    capacity: int
    """How many shards to hand it at once."""


def run_shards(job: Job[Any, Any], games: int, store: Store | None = None, pool: Pool | None = None) -> None:
    """Play a job's shards, and add their results to it in the order of its plan.

    Args:
        job: What to play.
        games: The games in all of its shards, for the progress bar.
        store: Keeps each finished shard, so that a later run loads it. The job's results must then be `Tally` objects.
        pool: Plays the shards. Without one they are played in this process, one at a time.

    Raises:
        Interrupted: On Ctrl-C, with the job's result so far.
    """
    with progress_bar(games, "games") as bar:
        try:
            for shard, result in _Scheduler(job, store, pool).results():
                job.add(shard, result)
                bar.update(job.games_in(shard))
        except KeyboardInterrupt:
            so_far = job.interrupted()
            if so_far is None:
                raise
            raise so_far from None


@dataclasses.dataclass
class _Task:
    """A shard that has been started, and has not yet been handed back."""

    number: int
    """Its place in the plan, by which the store knows it."""
    shard: Any
    result: Any = None
    """None while it is being played."""
    workers_lost: int = 0


class _Scheduler:
    """Starts shards as the pool has room for them, and hands back their results in the order of the plan."""

    def __init__(self, job: Job[Any, Any], store: Store | None, pool: Pool | None) -> None:
        self._job = job
        self._store = store
        self._pool = pool
        self._capacity = 1 if pool is None else pool.capacity
        self._plan = enumerate(job.plan())
        self._queue: collections.deque[_Task] = collections.deque()  # In the order of the plan.
        self._running: dict[Future[Any], _Task] = {}
        self._queued_failures = 0

    def results(self) -> Iterator[tuple[Any, Any]]:
        """Yield each shard that is still wanted when its turn comes, with its result."""
        while True:
            self._start_shards()
            if not self._queue:
                return
            if not self._is_first_finished():
                self._wait_for_any()
            while self._is_first_finished():
                task = self._queue.popleft()
                if self._job.is_failure(task.result):
                    self._queued_failures -= 1
                if self._job.is_wanted(task.shard):
                    yield task.shard, task.result

    def _is_first_finished(self) -> bool:
        return bool(self._queue) and self._queue[0].result is not None

    def _should_start_another(self) -> bool:
        if self._is_first_finished():  # Hand it back first, so that it counts if the run is stopped.
            return False
        if self._queued_failures:  # The next shard may turn out to be unwanted.
            return False
        return len(self._running) < self._capacity and len(self._queue) < _LOOK_AHEAD * self._capacity

    def _start_shards(self) -> None:
        """Queue the next shards of the plan, and play those that the store does not have."""
        while self._should_start_another():
            planned = next(self._plan, None)
            if planned is None:
                return
            number, shard = planned
            if not self._job.is_wanted(shard):
                continue
            task = _Task(number, shard)
            self._queue.append(task)
            stored = None if self._store is None else self._store.load(number)
            if stored is None:
                self._submit(task)
            else:
                task.result = Tally(**stored)

    def _submit(self, task: _Task) -> None:
        future: Future[Any]
        if self._pool is None or self._job.stays_here(task.shard):
            future = Future()
            future.set_result(self._job.play(task.shard))
        else:
            future = self._pool.submit(task.shard)
        self._running[future] = task

    def _wait_for_any(self) -> None:
        """Wait until some running shards have ended. Store their results, or start them again if their worker died."""
        for future in wait(self._running, return_when=FIRST_COMPLETED).done:
            task = self._running.pop(future)
            try:
                task.result = future.result()
            except BrokenProcessPool:
                task.workers_lost += 1
                if task.workers_lost > RETRIES:
                    raise InputError("Workers keep dying. Check memory, and resume with fewer workers.") from None
                self._submit(task)
                continue
            if self._job.is_failure(task.result):
                self._queued_failures += 1
            elif self._store is not None:
                self._store.save(task.number, vars(task.result))
