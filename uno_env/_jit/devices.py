"""Where kernels run. A kernel is an `entry` function of `(start, stop, ...)` that works on those rows of its arrays.

Rows must not depend on each other, so the results are the same however they are shared among threads. Where a kernel
needs scratch space, it takes row `start` of an array that has one for every row.
"""

import functools
import itertools
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.typing import NDArray


@functools.cache
def _helpers(process: int, count: int) -> ThreadPoolExecutor:
    """Kept by process, because a forked child inherits a pool without its threads."""
    return ThreadPoolExecutor(count, "uno-env")


class Cpu:
    def __init__(self, threads: int = 1) -> None:
        self.threads = threads

    def put(self, array: NDArray[Any]) -> Any:
        """The array on this device, which may be a copy."""
        return array

    def view(self, tensor: Any) -> Any:
        """Another library's array on this device, in the same memory."""
        return np.from_dlpack(tensor)

    def run(self, kernel: Callable[..., None], size: int, *arguments: Any) -> None:
        own, *others = itertools.pairwise(size * part // self.threads for part in range(self.threads + 1))
        running = [_helpers(os.getpid(), len(others)).submit(kernel, *span, *arguments) for span in others]
        kernel(*own, *arguments)
        for other in running:
            other.result()
