"""Sharing compiled work among the cores that this process may use. No result depends on how many there are."""

import functools
import os
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

LIMIT_VARIABLE = "OMP_NUM_THREADS"
"""Clusters, Ray and `torchrun` already set it for the processes that they start, and torch and BLAS obey it too."""
MAX_THREADS = 256
_this_thread = threading.local()

Item = TypeVar("Item")
Result = TypeVar("Result")


def usable_cores() -> int:
    """Return the cores that this thread may share work among. Work that is already a share is not shared again."""
    if getattr(_this_thread, "has_a_share", False):
        return 1
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    limit = os.environ.get(LIMIT_VARIABLE, "").partition(",")[0].strip()
    return max(min(allowed, int(limit) if limit.isdecimal() else allowed, MAX_THREADS), 1)


@functools.cache
def helpers(process: int, count: int) -> ThreadPoolExecutor:
    """Kept by process, because a forked child inherits a pool without its threads."""
    return ThreadPoolExecutor(count, "uno-env")


def map_on_cores(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """Return the function's result for each item, in order. This thread and its helpers take the items in turn."""
    listed = list(items)
    threads = min(usable_cores(), len(listed))
    if threads <= 1:
        return [function(item) for item in listed]
    results: dict[int, Result] = {}
    unclaimed = list(reversed(range(len(listed))))

    def work() -> None:
        _this_thread.has_a_share = True
        try:
            while (number := _claim(unclaimed)) is not None:
                results[number] = function(listed[number])
        finally:
            _this_thread.has_a_share = False
            unclaimed.clear()  # After an error or Ctrl-C, the others stop too.

    pool = helpers(os.getpid(), usable_cores() - 1)
    running = [pool.submit(work) for _ in range(threads - 1)]
    try:
        work()
    finally:
        started = [helper for helper in running if not helper.cancel()]  # The pool may be busy with another's work.
        wait(started)
    for helper in started:
        helper.result()
    return [results[number] for number in range(len(listed))]


def _claim(unclaimed: list[int]) -> int | None:
    try:
        return unclaimed.pop()
    except IndexError:
        return None


def map_parts(function: Callable[[slice], Result], size: int, least: int) -> list[Result]:
    """Call a function on slices that together cover `range(size)`. A second thread is worth waking for `least` items.

    Games differ in length, so the slices shrink towards the end, and the threads finish at nearly the same time.
    """
    if size < 2 * least or (cores := usable_cores()) == 1:
        return [function(slice(0, size))]
    smallest = max(least // 4, 1)
    parts = []
    start = 0
    while start < size:
        length = max((size - start) // (2 * cores), smallest)
        parts.append(slice(start, min(start + length, size)))
        start += length
    return map_on_cores(function, parts)
