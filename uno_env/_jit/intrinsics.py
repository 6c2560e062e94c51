"""Single machine instructions that Python has no operator for, each beside its plain-Python meaning.

Integers are signed and 64 bits wide. Sets of cards, seats and actions are such integers, one bit per member.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable
from numpy.typing import NDArray

from uno_env._jit.decorators import Function

_WORD = ir.IntType(64)
_ALL_BITS = 2**64 - 1
INSTRUCTIONS: dict[Any, tuple[Callable[..., Any], Any]] = {}
"""How to emit each, and its signature."""


def _instruction(emit: Callable[..., Any], kind: Any = types.int64) -> Callable[[Function], Function]:
    """Have compiled code run `emit(builder, *words)` in place of the decorated function."""

    def register(function: Function) -> Function:
        unary = function.__code__.co_argcount == 1
        signature = kind(kind) if unary else kind(kind, kind)
        INSTRUCTIONS[function] = emit, signature
        typer = (lambda first: signature) if unary else (lambda first, second: signature)
        type_callable(function)(lambda context: typer)
        lower_builtin(function, *signature.args)(lambda context, builder, _, words: emit(builder, *words))
        return function

    return register


def signed(value: int) -> int:
    """The signed integer with the same low 64 bits."""
    return ((value + 2**63) & _ALL_BITS) - 2**63


def unsigned(value: int) -> int:
    return int(value) & _ALL_BITS


@_instruction(lambda builder, value: value)
def widen(value: Any) -> int:
    """A value from a narrow array, as an integer that cannot overflow."""
    return int(value)


@_instruction(lambda builder, member: builder.shl(_WORD(1), member))
def bit(member: int) -> int:
    """The set of one member."""
    return signed(1 << int(member))


@_instruction(lambda builder, members: builder.ctpop(members))
def count(members: int) -> int:
    return unsigned(members).bit_count()


@_instruction(lambda builder, members: builder.cttz(members, cgutils.false_bit))
def lowest(members: int) -> int:
    """The lowest member of a set that is not empty."""
    return (int(members) & -int(members)).bit_length() - 1


@_instruction(lambda builder, members: builder.and_(members, builder.sub(members, _WORD(1))))
def without_lowest(members: int) -> int:
    return signed(int(members) & (int(members) - 1))


@_instruction(lambda builder, value, places: builder.lshr(value, places))
def shift_right(value: int, places: int) -> int:
    """Shift zeros in, where `>>` would repeat the sign."""
    return signed(unsigned(value) >> int(places))


@_instruction(lambda builder, first, second: builder.add(first, second))
def wrapping_add(first: int, second: int) -> int:
    return signed(int(first) + int(second))


@_instruction(lambda builder, first, second: builder.mul(first, second))
def wrapping_multiply(first: int, second: int) -> int:
    return signed(int(first) * int(second))


@_instruction(lambda builder, first, second: builder.fmul(first, second), types.float64)
def product(first: float, second: float) -> float:
    """Rounded by itself. A GPU would fuse a plain product with the next sum, and so differ in the last bit."""
    return first * second


def copy_bytes(target: NDArray[Any], start: int, source: NDArray[Any], size: int) -> None:
    """Copy the first `size` of an array of bytes to `target[start:]`, many bytes per instruction."""
    target[start : start + size] = source.ravel()[:size]


@type_callable(copy_bytes)  # type: ignore[untyped-decorator]
def _type_copy_bytes(context: Any) -> Any:
    return lambda target, start, source, size: types.none(target, types.int64, source, types.int64)


@lower_builtin(copy_bytes, types.Array, types.int64, types.Array, types.int64)  # type: ignore[untyped-decorator]
def _emit_copy_bytes(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    target, source = (context.make_array(signature.args[i])(context, builder, values[i]).data for i in (0, 2))
    cgutils.raw_memcpy(builder, builder.gep(target, [values[1]]), source, values[3], 1)
    return context.get_dummy_value()


def add_bytes(target: NDArray[Any], start: int, first: NDArray[Any], second: NDArray[Any], size: int) -> None:
    """As `copy_bytes`, for the sum of two arrays modulo 256. The size must be a constant."""
    target[start : start + size] = first.ravel()[:size] + second.ravel()[:size]


@type_callable(add_bytes)  # type: ignore[untyped-decorator]
def _type_add_bytes(context: Any) -> Any:
    def typer(target: Any, start: Any, first: Any, second: Any, size: Any) -> Any:
        return types.none(target, types.int64, first, second, size) if isinstance(size, types.Literal) else None

    return typer


@lower_builtin(add_bytes, types.Array, types.int64, types.Array, types.Array, types.IntegerLiteral)  # type: ignore[untyped-decorator]
def _emit_add_bytes(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    target, *sources = (context.make_array(signature.args[i])(context, builder, values[i]).data for i in (0, 2, 3))
    vector = ir.VectorType(cgutils.int8_t, signature.args[4].literal_value).as_pointer()
    total = builder.add(*(builder.load(builder.bitcast(source, vector), align=1) for source in sources))
    builder.store(total, builder.bitcast(builder.gep(target, [values[1]]), vector), align=1)
    return context.get_dummy_value()


def prefetch(array: NDArray[Any], index: int, wanted: bool) -> None:
    """If wanted, start bringing `array[index]` into the processor's cache. It has no branch, and changes only speed."""


@type_callable(prefetch)  # type: ignore[untyped-decorator]
def _type_prefetch(context: Any) -> Any:
    return lambda array, index, wanted: types.none(array, types.int64, types.boolean)


@lower_builtin(prefetch, types.Array, types.int64, types.boolean)  # type: ignore[untyped-decorator]
def _emit_prefetch(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
    read, keep_close, is_data = map(cgutils.int32_t, (0, 3, 1))
    address = builder.bitcast(builder.gep(data, [values[1]]), cgutils.voidptr_t)
    address = builder.select(values[2], address, cgutils.alloca_once(builder, cgutils.int8_t))
    builder.call(
        cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0"), [address, read, keep_close, is_data]
    )
    return context.get_dummy_value()
