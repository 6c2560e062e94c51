"""New arrays, made from the memory of those that nobody can reach any more.

The allocator takes each very large array fresh from the system, which clears it first.
"""

import collections
import weakref
from typing import Any

import numpy as np
from numpy.typing import NDArray

SMALLEST_RECYCLED = 4_000_000  # In bytes. Below this, the allocator reuses memory by itself.


class Recycler:
    """Makes arrays of one-byte items. It keeps the memory of the last large one to be freed, for the next."""

    def __init__(self) -> None:
        self._spare: collections.deque[memoryview] = collections.deque(maxlen=1)

    def empty(self, rows: int, columns: int, dtype: type) -> NDArray[Any]:
        """Return an uninitialised array, as `np.empty` does."""
        size = rows * columns
        if size < SMALLEST_RECYCLED:
            return np.empty((rows, columns), dtype)
        has_spare = self._spare and len(self._spare[0]) == size
        memory = self._spare.pop() if has_spare else np.empty(size, np.uint8).data
        # Every view that is ever taken of the result keeps this array alive, since its base is not an array.
        whole: NDArray[Any] = np.frombuffer(memory, dtype)
        weakref.finalize(whole, self._spare.append, memory)
        return whole.reshape(rows, columns)

    def __reduce__(self) -> tuple[Any, ...]:
        return Recycler, ()
