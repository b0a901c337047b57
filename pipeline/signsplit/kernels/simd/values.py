"""Vectors as values in compiled code. A scalar stands for a vector of its copies.

A vector from an array is one cache line: 16 numbers of 32 bits, or 64 bytes. LLVM lowers vectors
to whatever the processor has, so nothing here names an instruction set.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, register_model

from signsplit.kernels.jit import has_feature
from signsplit.kernels.simd.cache_lines import CACHE_LINE

WIDTH, BYTE_WIDTH = CACHE_LINE // 4, CACHE_LINE
TEAM = 4
"""So many cache lines are worked on together, and so hide each other's waits for results."""
ABREAST = TEAM if has_feature("avx512bw") else 1
"""Those of them that make one long vector. More would not fit into the registers."""
_Operation = Callable[..., Any]


class _Vector(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any, width: int) -> None:
        self.dtype, self.width = dtype, width
        super().__init__(f"Vector({dtype}, {width})")


def _model(manager: Any, kind: _Vector) -> Any:
    element = manager.lookup(kind.dtype).get_value_type()
    return models.PrimitiveModel(manager, kind, ir.VectorType(element, kind.width))


register_model(_Vector)(_model)


def _vector_in(array: Any) -> _Vector:
    return _Vector(array.dtype, 8 * CACHE_LINE // array.dtype.bitwidth)


def _as_vector(context: Any, builder: Any, value: Any, kind: Any, wanted: _Vector) -> Any:
    if isinstance(kind, _Vector):
        # Floats that go into integers are rounded toward zero.
        return value if kind == wanted else builder.fptosi(value, context.get_value_type(wanted))
    empty, index = ir.Constant(context.get_value_type(wanted), None), ir.IntType(32)
    first = builder.insert_element(
        empty, context.cast(builder, value, kind, wanted.dtype), index(0)
    )
    everywhere = ir.Constant(ir.VectorType(index, wanted.width), None)
    return builder.shuffle_vector(first, first, everywhere)


def _address(context: Any, builder: Any, array: Any, values: Any, vector: _Vector) -> Any:
    data = context.make_array(array)(context, builder, values[0]).data
    pointer = context.get_value_type(vector).as_pointer()
    return builder.bitcast(builder.gep(data, [values[1]]), pointer)


def _width_of(context: Any, array: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return ir.IntType(64)(_vector_in(array).width)

    return types.int64(array), emit


def _load(context: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, array, values, _vector_in(array)), align=1)

    return _vector_in(array)(array, types.int64), emit


def _store(context: Any, array: Any, index: Any, vector: Any) -> Any:
    stored = (
        _Vector(array.dtype, vector.width) if isinstance(vector, _Vector) else _vector_in(array)
    )

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        value = _as_vector(context, builder, values[2], vector, stored)
        builder.store(value, _address(context, builder, array, values, stored), align=1)
        return context.get_dummy_value()

    return types.void(array, types.int64, vector), emit


def _team_addresses(
    context: Any, builder: Any, signature: Any, values: Any, vector: _Vector
) -> Iterator[Any]:
    array, _, places = signature.args[:3]
    listed = context.make_array(places)(context, builder, values[2]).data
    for member in range(ABREAST):
        place = builder.load(builder.gep(listed, [builder.add(values[3], values[3].type(member))]))
        index = builder.add(values[1], builder.zext(place, values[1].type))
        yield _address(context, builder, array, (values[0], index), vector)


def shuffled(builder: Any, one: Any, other: Any, lanes: Sequence[int]) -> Any:
    picks = ir.Constant(ir.VectorType(ir.IntType(32), len(lanes)), list(lanes))
    return builder.shuffle_vector(one, other, picks)


def folded(builder: Any, vector: Any, combine: _Operation) -> Any:
    """One value from all lanes, half against half, and so in the same order on every processor."""
    while (half := vector.type.count // 2) > 0:
        halves = (shuffled(builder, vector, vector, range(at, at + half)) for at in (0, half))
        vector = combine(*halves)
    return builder.extract_element(vector, ir.IntType(32)(0))


def _load_team(context: Any, array: Any, offset: Any, places: Any, first: Any) -> Any:
    """The vectors at `offset` beyond `ABREAST` places, from `places[first]` on, as one."""
    line = _vector_in(array)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        addresses = _team_addresses(context, builder, signature, values, line)
        parts = [builder.load(address, align=1) for address in addresses]
        while len(parts) > 1:
            one, other, *parts = parts
            parts.append(shuffled(builder, one, other, range(2 * one.type.count)))
        return parts[0]

    return _Vector(line.dtype, ABREAST * line.width)(array, types.int64, places, types.int64), emit


def _store_team(context: Any, array: Any, offset: Any, places: Any, first: Any, team: Any) -> Any:
    line = _vector_in(array)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        addresses = list(_team_addresses(context, builder, signature, values, line))
        for member, address in enumerate(addresses):
            lanes = range(member * line.width, (member + 1) * line.width)
            builder.store(shuffled(builder, values[4], values[4], lanes), address, align=1)
        return context.get_dummy_value()

    return types.void(array, types.int64, places, types.int64, team), emit


def _rotated(context: Any, vector: Any) -> Any:
    """In each lane, what the next one has."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        lanes = [(lane + 1) % vector.width for lane in range(vector.width)]
        return shuffled(builder, values[0], values[0], lanes)

    return vector(vector), emit


def _splat(context: Any, scalar: Any, array: Any) -> Any:
    """Copies of a scalar of any type, as many as a vector from `array` has."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _as_vector(context, builder, values[0], scalar, signature.return_type)

    return _Vector(scalar, _vector_in(array).width)(scalar, array), emit


def _full(context: Any, array: Any, scalar: Any) -> Any:
    """A vector like those from `array`, full of `scalar`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _as_vector(context, builder, values[1], scalar, signature.return_type)

    return _vector_in(array)(array, scalar), emit


def _where(context: Any, mask: Any, chosen: Any, otherwise: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        first = _as_vector(context, builder, values[1], chosen, otherwise)
        return builder.select(values[0], first, values[2])

    return otherwise(mask, chosen, otherwise), emit


def _bits(context: Any, mask: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.zext(builder.bitcast(values[0], ir.IntType(mask.width)), ir.IntType(64))

    return types.int64(mask), emit


def _bit_count(context: Any, word: Any) -> Any:
    return types.int64(word), lambda context, builder, signature, values: builder.ctpop(values[0])


def _elementwise(on_integers: str, on_floats: str, *comparison: str) -> _Operation:
    def operation(context: Any, left: Any, right: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            name = on_floats if isinstance(left.dtype, types.Float) else on_integers
            second = _as_vector(context, builder, values[1], right, left)
            return getattr(builder, name)(*comparison, values[0], second)

        return (_Vector(types.boolean, left.width) if comparison else left)(left, right), emit

    compiled: _Operation = intrinsic(operation)
    return compiled


width_of: Callable[[Any], int] = intrinsic(_width_of)
load: _Operation = intrinsic(_load)
store: _Operation = intrinsic(_store)
load_team: _Operation = intrinsic(_load_team)
store_team: _Operation = intrinsic(_store_team)
rotated: _Operation = intrinsic(_rotated)
splat: _Operation = intrinsic(_splat)
full: _Operation = intrinsic(_full)
where: _Operation = intrinsic(_where)
bits: _Operation = intrinsic(_bits)
bit_count: Callable[[Any], int] = intrinsic(_bit_count)
add, subtract = _elementwise("add", "fadd"), _elementwise("sub", "fsub")
multiply = _elementwise("mul", "fmul")
both, either, differ = (_elementwise(name, name) for name in ("and_", "or_", "xor"))
equal = _elementwise("icmp_signed", "fcmp_ordered", "==")
less = _elementwise("icmp_signed", "fcmp_ordered", "<")
at_most = _elementwise("icmp_signed", "fcmp_ordered", "<=")
less_unsigned = _elementwise("icmp_unsigned", "fcmp_ordered", "<")
