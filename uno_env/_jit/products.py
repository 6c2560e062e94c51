"""A sparse vector times a matrix, with the sums kept in registers. It is for the CPU only."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable

from uno_env._jit.decorators import Floats

MOST_INPUTS = 64  # The set of those that are not zero is the bits of one integer.
_LANES, _BLOCKS = 8, (96, 48, 16, 4, 1)  # Outputs to sum at once. The largest fills AVX2's registers.
_WORD, _FLOAT, _LANE = ir.IntType(64), ir.FloatType(), ir.IntType(32)


def add_products(outputs: Floats, rows: Floats, inputs: Floats) -> None:
    """Add each input times its row, in order. Nothing is fused or reordered, so every processor gives the same sums.

    `inputs` has 1 to MOST_INPUTS values. That many are read and the rest ignored, so it must be part of a longer array.
    """
    for index in np.flatnonzero(inputs):
        outputs += inputs[index] * rows[index * len(outputs) :][: len(outputs)]


@type_callable(add_products)  # type: ignore[untyped-decorator]
def _type_add_products(context: Any) -> Any:
    return lambda outputs, rows, inputs: types.none(outputs, rows, inputs)


def _vector_at(builder: Any, array: Any, index: Any, size: int) -> Any:
    return builder.bitcast(builder.gep(array.data, [index]), ir.VectorType(_FLOAT, size).as_pointer())


def _emit_block(builder: Any, outputs: Any, rows: Any, inputs: Any, active: Any, unit: Any, size: int) -> None:
    lanes = min(size, _LANES)
    units = [builder.add(unit, _WORD(offset)) for offset in range(0, size, lanes)]
    places = [_vector_at(builder, outputs, own, lanes) for own in units]
    sums = [cgutils.alloca_once_value(builder, builder.load(place, align=4)) for place in places]
    left = cgutils.alloca_once_value(builder, active)
    with cgutils.for_range(builder, builder.ctpop(active)):
        index = builder.cttz(members := builder.load(left), cgutils.true_bit)
        builder.store(builder.and_(members, builder.sub(members, _WORD(1))), left)
        value, start = builder.load(_vector_at(builder, inputs, index, 1), align=4), builder.mul(index, outputs.nitems)
        spread = builder.shuffle_vector(value, value, ir.VectorType(_LANE, lanes)([0] * lanes))
        for own, total in zip(units, sums, strict=True):
            row = builder.load(_vector_at(builder, rows, builder.add(start, own), lanes), align=4)
            builder.store(builder.fadd(builder.load(total), builder.fmul(spread, row)), total)
    for place, total in zip(places, sums, strict=True):
        builder.store(builder.load(total), place, align=4)


@lower_builtin(add_products, types.Array, types.Array, types.Array)  # type: ignore[untyped-decorator]
def _emit_add_products(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    arrays = zip(signature.args, values, strict=True)
    outputs, rows, inputs = (context.make_array(kind)(context, builder, value) for kind, value in arrays)
    read = builder.load(_vector_at(builder, inputs, _WORD(0), MOST_INPUTS), align=4)
    active = builder.bitcast(builder.fcmp_unordered("!=", read, read.type([0.0] * MOST_INPUTS)), _WORD)
    active = builder.and_(active, builder.lshr(_WORD(-1), builder.sub(_WORD(MOST_INPUTS), inputs.nitems)))
    first = _WORD(0)
    for size in _BLOCKS:
        stop = builder.sub(outputs.nitems, builder.urem(builder.sub(outputs.nitems, first), _WORD(size)))
        with cgutils.for_range_slice(builder, first, stop, _WORD(size)) as (unit, _):
            _emit_block(builder, outputs, rows, inputs, active, unit, size)
        first = stop
    return context.get_dummy_value()
