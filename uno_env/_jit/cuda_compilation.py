"""Our compiled functions, compiled again for CUDA from the same source.

Each becomes a CUDA device function with the same code, whose globals point at the device functions of what it calls.
Only the primitives of `intrinsics.py` that are not integer instructions need a second body.
"""

import functools
import inspect
from collections.abc import Callable
from types import FunctionType, ModuleType
from typing import Any

from numba import config, cuda, types
from numba.cuda.core.imputils import lower_cast
from numba.cuda.extending import intrinsic

from uno_env._jit import intrinsics
from uno_env._jit.decorators import interpret, is_compiled, signature_of


@lower_cast(types.NestedArray, types.Array)  # type: ignore[untyped-decorator]
def _pass_field_as_array(context: Any, builder: Any, field: Any, array: Any, value: Any) -> Any:
    return value


def _copy_bytes(target: Any, start: int, source: Any, size: int) -> None:
    for index in range(size):
        target[start + index] = source[index]


def _add_bytes(target: Any, start: int, first: Any, second: Any, size: int) -> None:
    for index in range(size):
        target[start + index] = (int(first[index]) + int(second[index])) & 255


def _prefetch(array: Any, index: int, wanted: bool) -> None:
    """A GPU hides the wait for memory by running other threads."""


def _product(first: float, second: float) -> Any:
    return cuda.libdevice.dmul_rn(first, second)


_BODIES: dict[Any, Callable[..., Any]] = {
    intrinsics.copy_bytes: _copy_bytes,
    intrinsics.add_bytes: _add_bytes,
    intrinsics.prefetch: _prefetch,
}


def _instruction(function: Any) -> Any:
    emit, signature = intrinsics.INSTRUCTIONS[function]
    typed = signature, lambda context, builder, _, words: emit(builder, *words)
    return intrinsic((lambda _, first: typed) if len(signature.args) == 1 else (lambda _, first, second: typed))


def _runs_on_device(value: Any) -> bool:
    is_primitive = inspect.isfunction(value) and value.__module__ == intrinsics.__name__
    return is_primitive or is_compiled(value)


def _device_scope(scope: dict[str, Any], names: tuple[str, ...]) -> dict[str, Any]:
    """A function may be called by its own name, or through its module's."""
    changed = dict(scope)
    for name in scope.keys() & names:
        value = scope[name]
        if _runs_on_device(value):
            changed[name] = device_function_of(value)
        elif isinstance(value, ModuleType) and any(_runs_on_device(vars(value).get(inner)) for inner in names):
            changed[name] = ModuleType(value.__name__)
            vars(changed[name]).update(_device_scope(vars(value), names))
    return changed


def _rebound(function: Any) -> Any:
    scope = _device_scope(function.__globals__, function.__code__.co_names)
    rebound = FunctionType(function.__code__, scope, function.__name__)
    rebound.__annotations__ = function.__annotations__
    return rebound


@functools.cache
def device_function_of(function: Any) -> Any:
    """A device function. The simulator has no types, so there it is plain Python that widens its integers."""
    if config.ENABLE_CUDASIM:
        return interpret(_rebound(function.py_func)) if is_compiled(function) else _BODIES.get(function, function)
    body = _product if function is intrinsics.product else _BODIES.get(function)
    if body is not None:
        return cuda.jit(device=True, forceinline=True)(body)
    if function in intrinsics.INSTRUCTIONS:
        return _instruction(function)
    signature = signature_of(function.py_func)
    device_function = cuda.jit(device=True)(_rebound(function.py_func))
    device_function.compile_device(signature.args, signature.return_type)
    device_function.disable_compile()
    return device_function


def launcher_of(kernel: Any) -> tuple[Callable[..., None], Any]:
    """A function that gives each CUDA thread one row of a kernel, and its signature."""
    device_function = device_function_of(kernel)

    def launch(size: int, arguments: tuple[Any, ...]) -> None:
        row = cuda.grid(1)
        if row < size:
            device_function(row, row + 1, *arguments)

    return launch, types.none(types.int64, types.Tuple(signature_of(kernel.py_func).args[2:]))
