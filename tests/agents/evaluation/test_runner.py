from concurrent.futures import Future
from concurrent.futures.process import BrokenProcessPool

import numpy as np
import pytest

from uno_agents._evaluation.progress import Interrupted
from uno_agents._evaluation.runner import RETRIES, Job, Pool, run_shards
from uno_agents._evaluation.statistics import Tally
from uno_agents._evaluation.store import Store
from uno_env import InputError

SHARDS = [1, 2, 3, 4, 5]


class Counting(Job):
    """A shard is a number of games."""

    def __init__(self, stop_at=None):
        self.stop_at = stop_at
        self.played = []
        self.added = []

    def plan(self):
        return SHARDS

    def games_in(self, shard):
        return shard

    def play(self, shard):
        if shard == self.stop_at:
            raise KeyboardInterrupt
        self.played.append(shard)
        return Tally.of(np.zeros(shard, np.int64), 2)

    def add(self, shard, result):
        self.added.append(result.games)

    def interrupted(self):
        return Interrupted("Stopped.", {"added": self.added})


def pool_that_loses(job, shard_lost, times):
    deaths = [BrokenProcessPool() for _ in range(times)]

    def submit(shard):
        future = Future()
        if shard == shard_lost and deaths:
            future.set_exception(deaths.pop())
        else:
            future.set_result(job.play(shard))
        return future

    return Pool(submit, capacity=3)


def test_stored_shards_count_when_a_resumed_run_is_stopped_at_once(tmp_path):
    store = Store(tmp_path, "run", seed=0)
    for expected in ([1, 2], []):
        job = Counting(stop_at=3)
        with pytest.raises(Interrupted) as stopped:
            run_shards(job, sum(SHARDS), store)
        assert job.played == expected
        assert stopped.value.data["added"] == [1, 2]


def test_a_lost_shard_is_played_again_and_added_in_its_place():
    job = Counting()
    run_shards(job, sum(SHARDS), pool=pool_that_loses(job, 1, RETRIES))
    assert job.played[0] != 1
    assert job.added == SHARDS


def test_a_shard_that_keeps_killing_workers_ends_the_run():
    job = Counting()
    with pytest.raises(InputError, match="Workers keep dying"):
        run_shards(job, sum(SHARDS), pool=pool_that_loses(job, 1, RETRIES + 1))
