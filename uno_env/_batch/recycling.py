"""New arrays, made from the memory of those that nobody can reach any more.

The allocator takes each very large array fresh from the system, which clears it first. That is a seventh of a step
at 100,000 tables.
"""

import collections
import math
import weakref
from typing import Any

import numpy as np
from numpy.typing import NDArray

SMALLEST_RECYCLED = 4_000_000  # In bytes. Below this, the allocator reuses memory by itself.


class Recycler:
    """Makes arrays of one shape, of a type of one byte."""

    def __init__(self, shape: tuple[int, int], dtype: type) -> None:
        self._shape, self._dtype, self._bytes = shape, dtype, math.prod(shape)
        self._spare: collections.deque[memoryview] = collections.deque(maxlen=1)

    def empty(self) -> NDArray[Any]:
        if self._bytes < SMALLEST_RECYCLED:
            return np.empty(self._shape, self._dtype)
        memory = self._spare.pop() if self._spare else np.empty(self._bytes, np.uint8).data
        # Every view that is ever taken of the result keeps this array alive, since its own base is not an array.
        whole: NDArray[Any] = np.frombuffer(memory, self._dtype)
        weakref.finalize(whole, self._spare.append, memory)
        return whole.reshape(self._shape)

    def __reduce__(self) -> tuple[Any, ...]:
        return Recycler, (self._shape, self._dtype)
