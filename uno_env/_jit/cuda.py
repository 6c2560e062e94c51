"""An NVIDIA GPU as a `Device`. Nothing imports this until one is asked for.

The games are in managed memory, which moves to whichever side touches it. So they stay on the GPU while it steps them,
and rare work, such as naming an illegal move, is the CPU's own code. What the user gets is a CuPy array.

Whatever writes on the GPU starts once all earlier work there is done, on any stream. A new array may have the memory of
one that another stream is still reading. A kernel is done itself when `run` returns.
"""

import functools
import sys
import types
import warnings
import weakref
from collections.abc import Callable
from typing import Any

import cupy
import numpy as np
from numba import cuda
from numba.cuda.core.errors import NumbaPerformanceWarning
from numpy.typing import NDArray

from uno_env._jit.cuda_compilation import launcher_of
from uno_env._jit.devices import Device, Kernel, is_on_gpu

OLDEST_CARD = (7, 5)  # The lowest compute capability that CUDA 13 compiles for.
_THREADS_PER_BLOCK = 128


@functools.cache
def _compiled(kernel: Kernel) -> Any:
    print(f"uno-env: compiling {kernel.__name__} for the GPU, which can take a minute.", file=sys.stderr)
    launch, signature = launcher_of(kernel)
    return cuda.jit(signature)(launch)


def _after_waiting(function: Callable[..., Any]) -> Callable[..., Any]:
    def waiting(*arguments: Any, **keywords: Any) -> Any:
        cuda.synchronize()
        return function(*arguments, **keywords)

    return waiting


class Cuda(Device):
    arrays = types.SimpleNamespace(
        **{name: getattr(cupy, name) for name in ("empty", "may_share_memory", "ndarray")},
        **{name: _after_waiting(getattr(cupy, name)) for name in ("asarray", "zeros")},
    )

    def __init__(self) -> None:
        super().__init__()
        self._shared: weakref.WeakValueDictionary[int, NDArray[Any]] = weakref.WeakValueDictionary()

    def shared(self, array: NDArray[Any]) -> NDArray[Any]:
        memory = np.asarray(cuda.managed_array(array.nbytes + 1, np.uint8))[:-1]  # An empty one cannot be made.
        memory[:] = np.ascontiguousarray(array).reshape(-1).view(np.uint8)
        copy = memory.view(array.dtype).reshape(array.shape)
        self._shared[id(copy)] = copy
        return copy

    def view(self, given: Any) -> Any:
        if not is_on_gpu(given):
            return np.asarray(given)
        cuda.synchronize()
        return given if isinstance(given, cupy.ndarray) else cupy.from_dlpack(given)

    def plain(self, array: Any, dtype: Any) -> Any:
        return self.arrays.asarray(array, dtype, order="C")

    def on_host(self, array: Any) -> NDArray[Any]:
        return cupy.asnumpy(array)  # type: ignore[no-any-return]

    def _argument(self, value: Any) -> Any:
        if not isinstance(value, np.ndarray | cupy.ndarray):
            return value
        if isinstance(value, np.ndarray) and id(value) not in self._shared:
            raise TypeError("A GPU cannot read the host's own memory. Pass the array through `shared`.")
        address = value.ctypes.data if isinstance(value, np.ndarray) else value.data.ptr
        described = {"shape": value.shape, "typestr": value.dtype, "data": (address, False), "version": 3}
        return cuda.from_cuda_array_interface(described, value, sync=False)

    def run(self, kernel: Kernel, size: int, *arguments: Any) -> None:
        compiled = _compiled(kernel)
        with warnings.catch_warnings(action="ignore", category=NumbaPerformanceWarning):  # Of a small batch.
            launch = compiled[size // _THREADS_PER_BLOCK + 1, _THREADS_PER_BLOCK]
        cuda.synchronize()
        launch(size, tuple(map(self._argument, arguments)))
        cuda.synchronize()

    def __reduce__(self) -> str:
        return "GPU"


def compute_capability() -> tuple[int, ...] | None:
    """None if there is no GPU."""
    return tuple(cuda.get_current_device().compute_capability) if cuda.is_available() else None


GPU = Cuda()
