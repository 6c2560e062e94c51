"""Where kernels run. A kernel is an `entry` function of `(start, stop, ...)` that works on those rows of its arrays.

Rows must not depend on each other, so the results are the same however they are shared among threads. Where a kernel
needs scratch space, it takes row `start` of an array that has one for every row.
"""

import itertools
import os
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from uno_env._jit.cores import helpers

Kernel = Callable[..., None]
_DLPACK_CUDA = (2, 13)  # A GPU's own memory, and managed memory.


class Device:
    """The CPU. `cuda.py` has the only other."""

    arrays: Any = np
    """Makes arrays that only kernels and the user will read."""

    def __init__(self, threads: int = 1) -> None:
        self._threads = threads

    def shared(self, array: NDArray[Any]) -> NDArray[Any]:
        """This array or a copy of it, in memory that both kernels and NumPy can use."""
        return array

    def view(self, given: Any) -> Any:
        """Another library's array as one of ours, in the same memory."""
        return np.asarray(given)

    def plain(self, array: Any, dtype: Any) -> Any:
        """This array if a kernel can take it as that type, or else a copy that it can."""
        return array if array.dtype == dtype and array.flags.carray else array.astype(dtype, order="C")

    def on_host(self, array: Any) -> NDArray[Any]:
        return array  # type: ignore[no-any-return]

    def run(self, kernel: Kernel, size: int, *arguments: Any) -> None:
        if self._threads == 1:
            return kernel(0, size, *arguments)
        first_span, *others = itertools.pairwise(size * part // self._threads for part in range(self._threads + 1))
        running = [helpers(os.getpid(), len(others)).submit(kernel, *span, *arguments) for span in others]
        kernel(*first_span, *arguments)
        for other in running:
            other.result()
        return None

    def finds(self, kernel: Kernel, size: int, *arguments: Any) -> bool:
        """Run a kernel whose last argument is one flag, and say whether any row raised it."""
        found = self.arrays.zeros(1, np.bool_)
        self.run(kernel, size, *arguments, found)
        return bool(found[0])


CPU = Device()


def is_on_gpu(given: Any) -> bool:
    return hasattr(given, "__dlpack_device__") and given.__dlpack_device__()[0] in _DLPACK_CUDA
