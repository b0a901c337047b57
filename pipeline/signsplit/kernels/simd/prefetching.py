"""A hint that lets loops over graphs larger than the cache overlap their waits for memory."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

AHEAD = 16
"""Iterations between a hint and its use."""


def _prefetch(context: Any, array: Any, index: Any) -> Any:
    """Start loading `array[index]`. An index out of range does no harm."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data = context.make_array(array)(context, builder, values[0]).data
        address = builder.gep(data, [context.cast(builder, values[1], index, types.int64)])
        number = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, number, number, number])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        # For reading, into every level of cache, as data.
        builder.call(
            function, [builder.bitcast(address, cgutils.voidptr_t), *map(number, (0, 3, 1))]
        )
        return context.get_dummy_value()

    return types.void(array, index), emit


prefetch: Callable[..., None] = intrinsic(_prefetch)
