"""Arithmetic on the rows of a table of short vectors, as LLVM vectors.

Written as loops, these come out unrolled into scalar code, which is several times slower.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from signsplit.kernels.simd.values import folded

RANK = 32
Vectors = NDArray[np.float32]
"""A contiguous table with `RANK` columns."""

_ROW = ir.VectorType(ir.FloatType(), RANK)
_I32 = ir.IntType(32)


def _rows(context: Any, builder: Any, signature: Any, values: Any) -> list[Any]:
    """Pointers to the two rows that the first four arguments name."""
    pointers = []
    for place in (0, 2):
        table = context.make_array(signature.args[place])(context, builder, values[place])
        pointers.append(
            builder.gep(builder.bitcast(table.data, _ROW.as_pointer()), [values[place + 1]])
        )
    return pointers


def _emit_dot(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    one, other = (builder.load(row, align=4) for row in _rows(context, builder, signature, values))
    return folded(builder, builder.fmul(one, other), builder.fadd)


def _emit_blend(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    rows, terms = _rows(context, builder, signature, values), []
    for row, factor in zip(rows, values[4:], strict=True):
        single = builder.insert_element(ir.Constant(_ROW, None), factor, _I32(0))
        factors = builder.shuffle_vector(
            single, single, ir.Constant(ir.VectorType(_I32, RANK), None)
        )
        terms.append(builder.fmul(builder.load(row, align=4), factors))
    builder.store(builder.fadd(*terms), rows[0], align=4)
    return context.get_dummy_value()


def _dot(context: Any, left: Any, row: Any, right: Any, other: Any) -> Any:
    """The scalar product of `left[row]` and `right[other]`."""
    return types.float32(left, types.int64, right, types.int64), _emit_dot


def _blend(context: Any, left: Any, row: Any, right: Any, other: Any, keep: Any, add: Any) -> Any:
    """Set `left[row]` to `keep` times itself plus `add` times `right[other]`."""
    index, factor = types.int64, types.float32
    return types.void(left, index, right, index, factor, factor), _emit_blend


dot = intrinsic(_dot)
blend = intrinsic(_blend)
