"""Making a Python function an operation of XLA, through its foreign function interface. Nothing is compiled in C.

The structures are the starts of those in jaxlib's `xla/ffi/api/c_api.h`. That interface has changed before, so only the
versions of it that have been tested are allowed.
"""

import ctypes
import functools
import math
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import numpy as np

from uno_env._jit.decorators import Bytes

Operation = Callable[[list[Bytes], list[Bytes]], None]
"""It is given the memory of each argument and of each result, as bytes."""
TESTED_VERSIONS = ((0, 1), (0, 2), (0, 3))
_METADATA = 1  # The type of the extension with which XLA asks for a handler's version.
_INTERNAL_ERROR = 13
_ITEM_SIZES = {1: 1, 2: 1, 4: 4, 6: 1, 8: 4, 11: 4}  # By XLA's numbers for bool, int8, int32, uint8, uint32, float32.
_START: list[tuple[str, Any]] = [("struct_size", ctypes.c_size_t), ("extension", ctypes.c_void_p)]


class _Version(ctypes.Structure):
    _fields_ = [*_START, ("major", ctypes.c_int), ("minor", ctypes.c_int)]


class _Metadata(ctypes.Structure):
    _fields_ = [("struct_size", ctypes.c_size_t), ("version", _Version), ("traits", ctypes.c_uint32)]


class _Extension(ctypes.Structure):
    _fields_ = [
        ("struct_size", ctypes.c_size_t),
        ("type", ctypes.c_int),
        ("next", ctypes.c_void_p),
        ("metadata", ctypes.POINTER(_Metadata)),
    ]


class _Error(ctypes.Structure):
    _fields_ = [*_START, ("message", ctypes.c_char_p), ("code", ctypes.c_int)]


class _Api(ctypes.Structure):
    _fields_ = [
        *_START,
        ("version", _Version),
        ("internal", ctypes.c_void_p),
        ("create_error", ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.POINTER(_Error))),
    ]


class _Buffer(ctypes.Structure):
    _fields_ = [
        *_START,
        ("dtype", ctypes.c_int),
        ("data", ctypes.c_void_p),
        ("rank", ctypes.c_int64),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
    ]


class _Buffers(ctypes.Structure):
    _fields_ = [
        *_START,
        ("size", ctypes.c_int64),
        ("types", ctypes.c_void_p),
        ("buffers", ctypes.POINTER(ctypes.POINTER(_Buffer))),
    ]


class _CallFrame(ctypes.Structure):
    _fields_ = [
        *_START,
        ("api", ctypes.POINTER(_Api)),
        ("context", ctypes.c_void_p),
        ("stage", ctypes.c_int),
        ("arguments", _Buffers),
        ("results", _Buffers),
    ]


_Handler = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.POINTER(_CallFrame))
_HANDLERS: list[Any] = []  # XLA keeps only their addresses, so they must live as long as the process.


def installed_version() -> tuple[int, int]:
    """Return the version of the interface in this jaxlib, or refuse one that has not been tested."""
    header = Path(jax.ffi.include_dir(), "xla", "ffi", "api", "c_api.h").read_text(encoding="utf-8")
    defined = dict(re.findall(r"#define XLA_FFI_API_(MAJOR|MINOR) (\d+)", header))
    version = int(defined["MAJOR"]), int(defined["MINOR"])
    if version not in TESTED_VERSIONS:
        raise ImportError(
            f"JAX {jax.__version__} has version {version[0]}.{version[1]} of XLA's foreign function interface, which "
            'uno-env has not been tested with. Install a JAX that it allows: pip install "uno-env[jax]".'
        )
    return version


@functools.lru_cache(maxsize=256)
def _memory_at(address: int, size: int) -> Bytes:
    """A loop passes the same buffers at every step, so these are worth keeping. They own nothing."""
    memory = (ctypes.c_char * size).from_address(address)
    return np.frombuffer(memoryview(memory), np.uint8)


def _memory_of(listed: _Buffers) -> list[Bytes]:
    buffers = [pointer[0] for pointer in listed.buffers[: listed.size]]
    sizes = [math.prod(buffer.shape[: buffer.rank]) * _ITEM_SIZES[buffer.dtype] for buffer in buffers]
    return [_memory_at(buffer.data or 0, size) for buffer, size in zip(buffers, sizes, strict=True)]


def register(name: str, operation: Operation) -> None:
    """Let `jax.ffi.ffi_call` call an operation on the CPU. An error in it, or Ctrl-C, becomes an error of that call."""
    version = installed_version()

    def handle(pointer: Any) -> Any:
        frame = pointer[0]
        try:
            extension = _Extension.from_address(frame.extension) if frame.extension else None
            if extension is not None and extension.type == _METADATA:
                extension.metadata[0].version = _Version(ctypes.sizeof(_Version), None, *version)
                extension.metadata[0].traits = 0
            else:
                operation(_memory_of(frame.arguments), _memory_of(frame.results))
        except BaseException as error:  # ctypes would only print it, and the results would be half written.
            message = f"{name} stopped with {error!r}".encode(errors="replace")
            return frame.api[0].create_error(_Error(ctypes.sizeof(_Error), None, message, _INTERNAL_ERROR))
        return None

    _HANDLERS.append(_Handler(handle))
    jax.ffi.register_ffi_target(name, jax.ffi.pycapsule(_HANDLERS[-1]), platform="cpu")
