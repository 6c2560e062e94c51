"""The decorators that compile our functions: `jit`, `inline`, and `entry` for those that Python calls.

A function is compiled on first use, once, for the types in its annotations. Left alone, Numba compiles it
again for every integer width and literal that it is called with, which multiplies the first start's wait.
Compiled functions cannot allocate: Python owns every array.
"""

import functools
import inspect
import sys
import typing
from collections.abc import Callable
from typing import Annotated, Any, TypeVar, cast

import numba
import numpy as np
from numba import types
from numba.core import event
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher
from numba.extending import lower_cast
from numpy.typing import NDArray

from uno_env._jit.cache import CodeFile, cache_folder
from uno_env._jit.linking import Compiler

Function = TypeVar("Function", bound=Callable[..., Any])

Bytes = Annotated[NDArray[np.uint8], types.uint8[::1]]
ByteRows = Annotated[NDArray[np.uint8], types.uint8[:, ::1]]
Mask = Annotated[NDArray[np.int8], types.int8[::1]]
Masks = Annotated[NDArray[np.int8], types.int8[:, ::1]]
Flags = Annotated[NDArray[np.bool_], types.boolean[::1]]
LogWords = Annotated[NDArray[np.int32], types.int32[::1]]
NumberRows = Annotated[NDArray[np.int32], types.int32[:, ::1]]
Integers = Annotated[NDArray[np.int64], types.int64[::1]]
IntegerRows = Annotated[NDArray[np.int64], types.int64[:, ::1]]
Amount = Annotated[Any, types.float64]  # A number, or in plain Python an array of them.
Doubles = Annotated[NDArray[np.float64], types.float64[::1]]
DoubleRows = Annotated[NDArray[np.float64], types.float64[:, ::1]]
Floats = Annotated[NDArray[np.float32], types.float32[::1]]
FloatRows = Annotated[NDArray[np.float32], types.float32[:, ::1]]

_SCALARS = {int: types.int64, bool: types.boolean, float: types.float64, None: types.none}


@lower_cast(types.NestedArray, types.Array)  # type: ignore[untyped-decorator]
def _pass_field_as_array(context: Any, builder: Any, field: Any, array: Any, value: Any) -> Any:
    """An array inside a record is laid out as any other, but Numba has no conversion between the two."""
    return value


def array_type(dtype: np.dtype[Any]) -> Any:
    """What annotates a one-dimensional array of records."""
    return numba.from_dtype(dtype)[::1]


def _numba_type(annotation: Any) -> Any:
    if annotation in _SCALARS:
        return _SCALARS[annotation]
    if typing.get_origin(annotation) is tuple:
        return types.Tuple([_numba_type(part) for part in typing.get_args(annotation)])
    if typing.get_origin(annotation) is Annotated:
        return annotation.__metadata__[0]
    return numba.from_dtype(annotation.dtype)


def signature_of(function: Callable[..., Any]) -> Any:
    declared = inspect.signature(function)
    arguments = [_numba_type(parameter.annotation) for parameter in declared.parameters.values()]
    return _numba_type(declared.return_annotation)(*arguments)


@functools.cache
def _announce_compiling() -> None:
    print("uno-env: compiling, which can take half a minute. The result is cached.", file=sys.stderr)


class _Announcer(event.Listener):  # type: ignore[misc]
    """Numba tells it of real compiling only, not of loading from the cache."""

    def on_start(self, _: Any) -> None:
        _announce_compiling()

    on_end = on_start


class _Entry(CPUDispatcher):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any], **options: bool) -> None:
        # Left unset, `forceinline` is taken from whichever caller is compiled first.
        options = {
            "nopython": True,
            "nogil": True,
            "_nrt": False,
            "no_cfunc_wrapper": True,
            "forceinline": False,
        } | options
        super().__init__(function, targetoptions={"error_model": "numpy", **options}, pipeline_class=Compiler)
        # Hashed now, while the files on disk are the ones that were imported.
        self._folder = cache_folder(function.__code__.co_filename)

    def _compile_once(self) -> None:
        with global_compiler_lock:
            if self.signatures:
                return
            if self._folder is not None:
                self._cache = CodeFile(self._folder, self.py_func)
            with event.install_listener("numba:compile", _Announcer()):
                self.compile(signature_of(self.py_func))
            self.disable_compile()

    def get_call_template(self, arguments: Any, keywords: Any) -> Any:
        self._compile_once()
        return super().get_call_template(arguments, keywords)

    def _compile_for_args(self, *arguments: Any, **keywords: Any) -> Any:
        self._compile_once()
        return self


class _Inner(_Entry):
    def add_overload(self, result: Any) -> None:
        """Callers find a function's code by its entry point, which a part lacks."""
        self.targetctx.insert_user_function(result.library, result.fndesc, [result.library])
        self.overloads[tuple(result.signature.args)] = result._replace(entry_point=result.library)

    def __call__(self, *arguments: Any) -> Any:
        return self._interpreted(*arguments)

    @functools.cached_property
    def _interpreted(self) -> Callable[..., Any]:
        return interpret(self.py_func)  # type: ignore[no-any-return]


def interpret(function: Function) -> Function:
    """Run as plain Python, widening integers as compiled code does, so that no 8-bit value overflows."""
    declared = inspect.signature(function)
    is_int = [parameter.annotation is int for parameter in declared.parameters.values()]

    @functools.wraps(function)
    def interpreted(*arguments: Any) -> Any:
        result = function(*[int(value) if wide else value for value, wide in zip(arguments, is_int, strict=True)])
        return int(result) if declared.return_annotation is int else result

    return cast(Function, interpreted)


def is_compiled(value: Any) -> bool:
    return isinstance(value, _Entry)


def _compiled(kind: type, function: Function, **options: bool) -> Function:
    return interpret(function) if numba.config.DISABLE_JIT else cast(Function, kind(function, **options))


def jit(function: Function) -> Function:
    """Compile a function for other compiled functions. Called from Python, it runs as plain Python."""
    return _compiled(_Inner, function, no_cpython_wrapper=True)


def inline(function: Function) -> Function:
    """As `jit`, for a function on the path of most moves. It is merged into its callers, which saves the call."""
    return _compiled(_Inner, function, no_cpython_wrapper=True, forceinline=True)


def entry(function: Function) -> Function:
    """Compile a function that Python calls. Pass it `(tables, index)`: a lone record costs 11 µs per call."""
    return _compiled(_Entry, function)
