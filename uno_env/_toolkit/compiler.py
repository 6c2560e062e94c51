"""Writing compiled functions: decorators, array types, bit tricks and devices."""

from uno_env._jit.clock import compiling_left_out
from uno_env._jit.decorators import (
    ByteRows,
    Bytes,
    DoubleRows,
    Doubles,
    Flags,
    FloatRows,
    Floats,
    IntegerRows,
    Integers,
    Mask,
    Masks,
    NumberRows,
    entry,
    inline,
    jit,
)
from uno_env._jit.devices import CPU, Device, is_on_gpu
from uno_env._jit.intrinsics import bit, copy_bytes, count, lowest, signed, unsigned, widen, without_lowest
from uno_env._jit.products import MOST_INPUTS, add_products
