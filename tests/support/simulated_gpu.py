"""Numba's CUDA simulator, with a stand-in for CuPy. Import it first, in a process with NUMBA_ENABLE_CUDASIM=1.

The stand-in is strict: NumPy cannot read its arrays, so code that takes one for the host's fails as on a GPU.
"""

import ctypes
import math
import sys
import types

import numpy as np
from numba import cuda

other_streams = []  # Their unfinished work.


class DeviceArray:
    def __init__(self, array):
        self._array, self.shape, self.dtype, self.ndim = array, array.shape, array.dtype, array.ndim
        self.data = types.SimpleNamespace(ptr=array.ctypes.data)

    def __array__(self, *arguments, **keywords):
        raise TypeError("Implicit conversion to a NumPy array is not allowed.")

    def __dlpack_device__(self):
        return 2, 0

    def __len__(self):
        return len(self._array)

    def __bool__(self):
        return bool(self._array)

    def __eq__(self, other):
        return DeviceArray(self._array == other._array)

    def all(self):
        return DeviceArray(np.asarray(self._array.all()))

    def __getitem__(self, index):
        return DeviceArray(np.asarray(self._array[index]))

    def __getattr__(self, name):
        if name not in ("astype", "view", "reshape", "copy"):
            raise AttributeError(name)
        return lambda *arguments, **keywords: DeviceArray(getattr(self._array, name)(*arguments, **keywords))

    def nonzero(self):
        return tuple(map(DeviceArray, self._array.nonzero()))

    def tolist(self):
        return self._array.tolist()

    def get(self):
        return self._array.copy()


def _empty(shape, dtype=float):
    array = np.empty(shape, dtype)
    array.reshape(-1).view(np.uint8)[:] = 1  # Not zeros, as new memory often is.
    return DeviceArray(array)


def _zeros(*arguments):
    assert not other_streams, "This may write over what another stream is reading."
    return DeviceArray(np.zeros(*arguments))


def _asarray(given, dtype=None, order=None):
    assert not other_streams, "This may write over what another stream is reading."
    if not isinstance(given, DeviceArray):
        return DeviceArray(np.array(given, dtype, order="C"))
    array = np.asarray(given._array, dtype, order)
    return given if array is given._array else DeviceArray(array)


def _at_address(described, owner, sync):
    """As a kernel finds an array: by its address."""
    shape, dtype = described["shape"], described["typestr"]
    memory = (ctypes.c_char * (math.prod(shape) * dtype.itemsize)).from_address(described["data"][0])
    return np.ndarray(shape, dtype, memory)


cupy = sys.modules["cupy"] = types.ModuleType("cupy")
vars(cupy).update(
    ndarray=DeviceArray,
    empty=_empty,
    zeros=_zeros,
    asarray=_asarray,
    asnumpy=lambda given: given.get() if isinstance(given, DeviceArray) else given,
    from_dlpack=lambda given: DeviceArray(np.from_dlpack(given)),
    may_share_memory=lambda one, other: np.may_share_memory(one._array, other._array),
)
cuda.from_cuda_array_interface, cuda.managed_array = _at_address, np.ones
cuda.synchronize, cuda.get_current_device = (
    other_streams.clear,
    lambda: types.SimpleNamespace(compute_capability=(9, 0)),
)

from uno_env._jit import cuda as back_end  # noqa: E402

back_end._THREADS_PER_BLOCK = 2  # The simulator starts a Python thread for each.
