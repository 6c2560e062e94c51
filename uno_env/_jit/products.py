"""A sparse vector times a matrix, with the sums kept in registers. It is for the CPU only."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable

from uno_env._jit.decorators import Floats

# The order of the sums decides near ties between actions. So these two numbers must stay, or seeded games change.
MOST_INPUTS, _GROUP = 60, 4
_READ = 64  # The set of the inputs that count is the bits of one integer.
_LANES, _BLOCKS = 8, (48, 16, 4, 1)  # Outputs to sum at once. The largest fills AVX2's registers.
_WORD, _FLOAT, _LANE = ir.IntType(64), ir.FloatType(), ir.IntType(32)


def add_products(outputs: Floats, start: Floats, rows: Floats, inputs: Floats, rectified: bool) -> None:
    """Set `outputs` to `start` plus each input times its row. If `rectified`, inputs below zero count as zero.

    Nothing is fused or reordered, so every processor gives the same sums. `inputs` has 1 to MOST_INPUTS values. 64 are
    read and the rest ignored, so it must be part of a longer array.
    """
    outputs[:], width = start[: len(outputs)], len(outputs)
    products = [
        inputs[row] * rows[row * width :][:width] for row in np.flatnonzero(inputs > 0 if rectified else inputs)
    ]
    for first in range(0, len(products), _GROUP):
        a, b, c, d = [*products[first:], 0, 0, 0][:_GROUP]
        outputs += (a + b) + (c + d)


@type_callable(add_products)  # type: ignore[untyped-decorator]
def _type_add_products(context: Any) -> Any:
    return lambda outputs, start, rows, inputs, rectified: types.none(outputs, start, rows, inputs, types.boolean)


def _vector_at(builder: Any, array: Any, index: Any, size: int) -> Any:
    return builder.bitcast(builder.gep(array.data, [index]), ir.VectorType(_FLOAT, size).as_pointer())


def _load(builder: Any, array: Any, index: Any, size: int) -> Any:
    return builder.load(_vector_at(builder, array, index, size), align=4)


def _emit_next(builder: Any, inputs: Any, left: Any, width: Any, lanes: int) -> tuple[Any, Any]:
    """Take an input from a set. Returns its value in each lane, or zeros if there is none, and where its row starts."""
    members = builder.load(left)
    builder.store(builder.and_(members, builder.sub(members, _WORD(1))), left)
    index = builder.and_(builder.cttz(members, cgutils.false_bit), _WORD(_READ - 1))
    bits = builder.load(builder.bitcast(builder.gep(inputs.data, [index]), _LANE.as_pointer()))
    bits = builder.and_(bits, builder.sext(builder.icmp_unsigned("!=", members, _WORD(0)), _LANE))
    value = builder.bitcast(bits, ir.VectorType(_FLOAT, 1))
    return builder.shuffle_vector(value, value, ir.VectorType(_LANE, lanes)([0] * lanes)), builder.mul(index, width)


def _emit_block(builder: Any, arrays: list[Any], active: Any, unit: Any, size: int) -> None:
    (outputs, start, rows, inputs), lanes = arrays, min(size, _LANES)
    units = [builder.add(unit, _WORD(offset)) for offset in range(0, size, lanes)]
    sums = [cgutils.alloca_once_value(builder, _load(builder, start, first_unit, lanes)) for first_unit in units]
    left = cgutils.alloca_once_value(builder, active)
    with cgutils.for_range_slice(builder, _WORD(0), builder.ctpop(active), _WORD(_GROUP)):
        group = [_emit_next(builder, inputs, left, outputs.nitems, lanes) for _ in range(_GROUP)]
        for first_unit, total in zip(units, sums, strict=True):
            a, b, c, d = (
                builder.fmul(value, _load(builder, rows, builder.add(row, first_unit), lanes)) for value, row in group
            )
            builder.store(
                builder.fadd(builder.load(total), builder.fadd(builder.fadd(a, b), builder.fadd(c, d))), total
            )
    for first_unit, total in zip(units, sums, strict=True):
        builder.store(builder.load(total), _vector_at(builder, outputs, first_unit, lanes), align=4)


def _emit_active(builder: Any, inputs: Any, rectified: Any) -> Any:
    """The set of the inputs that count."""
    read = _load(builder, inputs, _WORD(0), _READ)
    above, nonzero = (builder.fcmp_ordered(sign, read, read.type([0.0] * _READ)) for sign in (">", "!="))
    active = builder.select(rectified, builder.bitcast(above, _WORD), builder.bitcast(nonzero, _WORD))
    return builder.and_(active, builder.lshr(_WORD(-1), builder.sub(_WORD(_READ), inputs.nitems)))


@lower_builtin(add_products, *[types.Array] * 4, types.boolean)  # type: ignore[untyped-decorator]
def _emit_add_products(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    arrays = [context.make_array(signature.args[index])(context, builder, values[index]) for index in range(4)]
    active, width = _emit_active(builder, arrays[3], values[4]), arrays[0].nitems
    first = _WORD(0)
    for size in _BLOCKS:
        stop = builder.sub(width, builder.urem(builder.sub(width, first), _WORD(size)))
        with cgutils.for_range_slice(builder, first, stop, _WORD(size)) as (unit, _):
            _emit_block(builder, arrays, active, unit, size)
        first = stop
    return context.get_dummy_value()
