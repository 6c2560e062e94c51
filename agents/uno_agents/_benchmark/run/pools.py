"""Pools that play a tournament's shards: worker processes, or a Ray cluster."""

import contextlib
import logging
import os
import re
import socket
import sys
from collections.abc import Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool

from uno_agents._benchmark.run.host import follow_parent
from uno_agents._benchmark.run.shards import Fault, Shard, play_shard
from uno_agents._benchmark.run.spawning import Spawning
from uno_agents._evaluation.runner import RETRIES, Pool
from uno_agents._evaluation.statistics import Tally
from uno_env import InputError
from uno_env._checks import brief, needs_extra
from uno_env._jit.cores import LIMIT_VARIABLE, usable_cores

MAX_WORKERS = 256
_CONNECT_SECONDS = 5


def _start_worker(cores: int) -> None:
    os.environ[LIMIT_VARIABLE] = str(cores)
    follow_parent()


def _stop_feeding(executor: ProcessPoolExecutor) -> None:
    """Drop the shard that an executor is sending to workers that have died. Before 3.11.5, Python waits for ever."""
    if sys.version_info < (3, 11, 5):
        with contextlib.suppress(OSError):  # The executor may be closing the pipe too.
            executor._call_queue._reader.close()  # type: ignore[attr-defined]  # noqa: SLF001


@contextlib.contextmanager
def local_pool(workers: int) -> Iterator[Pool | None]:
    """Yield a pool of worker processes, or None for one worker, which is this process.

    A worker's death breaks its executor and fails the shards that it held. The next shard gets a new executor.
    """
    if workers == 1:
        yield None
        return

    spawning = Spawning()

    def new_executor() -> ProcessPoolExecutor:
        return ProcessPoolExecutor(workers, spawning, _start_worker, (max(usable_cores() // workers, 1),))

    executor = new_executor()

    def submit(shard: Shard) -> Future[Tally | Fault]:
        nonlocal executor
        try:
            return executor.submit(play_shard, shard)
        except BrokenProcessPool:
            _stop_feeding(executor)
            executor.shutdown()
            executor = new_executor()
            return executor.submit(play_shard, shard)

    try:
        yield Pool(submit, workers + 1)
    except BaseException:
        for worker in spawning.children:  # A slow agent's shard can take minutes.
            worker.kill()
        _stop_feeding(executor)
        raise
    finally:
        executor.shutdown()


def check_address(address: str) -> str:
    """Return a Ray address once something answers there. Ray itself tries a wrong address for many minutes."""
    address = address.strip()
    if address.lower() == "auto":
        return "auto"
    found = re.fullmatch(r"(?:ray://)?\[?([\w.:-]+?)\]?:(\d{1,5})", address)
    if found is None or int(found[2]) > 65535:
        raise InputError(f"--ray takes auto, HOST:PORT or ray://HOST:PORT, not {brief(address)}.")
    try:
        socket.create_connection((found[1], int(found[2])), _CONNECT_SECONDS).close()
    except (OSError, UnicodeError) as error:
        raise InputError(f"No Ray cluster answers at {address} ({error}). Start one with `ray start`.") from None
    return address


@contextlib.contextmanager
def ray_pool(address: str) -> Iterator[Pool]:
    """Join a Ray cluster, and yield a pool of all its CPUs."""
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    try:
        import ray
    except ImportError as error:
        raise InputError(f"--ray {needs_extra('ray')} ({error})") from None
    try:
        ray.init(check_address(address), logging_level=logging.WARNING)
    except (ConnectionError, RuntimeError) as error:
        raise InputError(f"Cannot join the Ray cluster at {address}: {error}") from None
    try:
        cores = int(ray.cluster_resources().get("CPU", 0))
        if not cores:
            raise InputError(f"The Ray cluster at {address} has no CPUs. Add a node with `ray start --address`.")
        remote = ray.remote(max_retries=RETRIES)(play_shard)
        yield Pool(lambda shard: remote.remote(shard).future(), 2 * cores)
    except ray.exceptions.RayError as error:
        cause = getattr(error, "cause", error)
        raise InputError(f"The cluster could not play a shard: {cause} Run the same command to resume.") from None
    finally:
        ray.shutdown()
