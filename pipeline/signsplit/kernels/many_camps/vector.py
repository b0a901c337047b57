"""Vectors of 16 numbers as values in compiled code. A scalar stands for 16 copies of itself.

LLVM lowers them to whatever the processor has, so nothing here names an instruction set.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, register_model
from numpy.typing import NDArray

WIDTH = 16
_CACHE_LINE = 64
_Operation = Callable[..., Any]


def aligned_empty(size: int, dtype: type[np.int32 | np.float32]) -> NDArray[Any]:
    """An array whose vectors each lie in one cache line."""
    padded = np.empty(size + WIDTH, dtype)
    skip = -padded.ctypes.data % _CACHE_LINE // padded.itemsize
    return padded[skip : skip + size]


class _Vector(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Vector({dtype})")


def _model(manager: Any, kind: _Vector) -> Any:
    element = manager.lookup(kind.dtype).get_value_type()
    return models.PrimitiveModel(manager, kind, ir.VectorType(element, WIDTH))


register_model(_Vector)(_model)


def _as_vector(context: Any, builder: Any, value: Any, kind: Any, wanted: _Vector) -> Any:
    if isinstance(kind, _Vector):
        return value
    empty, index = ir.Constant(context.get_value_type(wanted), None), ir.IntType(32)
    first = builder.insert_element(
        empty, context.cast(builder, value, kind, wanted.dtype), index(0)
    )
    return builder.shuffle_vector(first, first, ir.Constant(ir.VectorType(index, WIDTH), None))


def _address(context: Any, builder: Any, array: Any, values: Any) -> Any:
    data = context.make_array(array)(context, builder, values[0]).data
    vector = context.get_value_type(_Vector(array.dtype))
    return builder.bitcast(builder.gep(data, [values[1]]), vector.as_pointer())


def _load(context: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, array, values), align=4)

    return _Vector(array.dtype)(array, types.int64), emit


def _store(context: Any, array: Any, index: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        value = _as_vector(context, builder, values[2], vector, _Vector(array.dtype))
        builder.store(value, _address(context, builder, array, values), align=4)
        return context.get_dummy_value()

    return types.void(array, types.int64, vector), emit


def _splat(context: Any, scalar: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _as_vector(context, builder, values[0], scalar, signature.return_type)

    return _Vector(scalar)(scalar), emit


def _where(context: Any, mask: Any, chosen: Any, otherwise: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        first = _as_vector(context, builder, values[1], chosen, otherwise)
        return builder.select(values[0], first, values[2])

    return otherwise(mask, chosen, otherwise), emit


def _bits(context: Any, mask: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.zext(builder.bitcast(values[0], ir.IntType(WIDTH)), ir.IntType(64))

    return types.int64(mask), emit


def _elementwise(on_integers: str, on_floats: str, *comparison: str) -> _Operation:
    def operation(context: Any, left: Any, right: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            name = on_floats if isinstance(left.dtype, types.Float) else on_integers
            second = _as_vector(context, builder, values[1], right, left)
            return getattr(builder, name)(*comparison, values[0], second)

        return (_Vector(types.boolean) if comparison else left)(left, right), emit

    compiled: _Operation = intrinsic(operation)
    return compiled


load: _Operation = intrinsic(_load)
store: _Operation = intrinsic(_store)
splat: _Operation = intrinsic(_splat)
where: _Operation = intrinsic(_where)
bits: _Operation = intrinsic(_bits)
add, subtract = _elementwise("add", "fadd"), _elementwise("sub", "fsub")
multiply = _elementwise("mul", "fmul")
equal = _elementwise("icmp_signed", "fcmp_ordered", "==")
less = _elementwise("icmp_signed", "fcmp_ordered", "<")
