"""Loops over a node's edges for 64 partitions at once, written as LLVM vectors.

Bit `r` of a node's word is set when the node is in camp -1 in lane `r`. *Spread out*, a word is 64
bytes of 0 or -1. LLVM lowers the vectors to whatever the processor has.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from signsplit.kernels.jit import has_feature

LANES = 64
# Wide lanes hold weights this many bits finer than the table of limits.
WIDE_SHIFT = 4

_I8, _I32, _I64 = ir.IntType(8), ir.IntType(32), ir.IntType(64)
_MASK = ir.VectorType(ir.IntType(1), LANES)
_BYTES = ir.VectorType(_I8, LANES)

HAS_MASK_REGISTERS = has_feature("avx512bw")
"""With those, a word's bits choose lanes as they are. Without, they must be spread out."""
_CASTS_MASKS_WELL = has_feature("avx2")


class Emitter:
    """An IR builder, with the few vector idioms that the intrinsics share."""

    def __init__(self, context: Any, builder: Any, signature: Any, values: Any) -> None:
        self.builder = builder
        self.arguments = [
            context.make_array(kind)(context, builder, value).data
            if isinstance(kind, types.Array)
            else context.cast(builder, value, kind, types.int64)
            if isinstance(kind, types.Integer)
            else value
            for kind, value in zip(signature.args, values, strict=True)
        ]

    def item(self, array: Any, index: Any) -> Any:
        return self.builder.load(self.builder.gep(array, [index]))

    def splat(self, value: Any, count: int = LANES) -> Any:
        empty = ir.Constant(ir.VectorType(value.type, count), None)
        first = self.builder.insert_element(empty, value, _I32(0))
        everywhere = ir.Constant(ir.VectorType(_I32, count), None)
        return self.builder.shuffle_vector(first, first, everywhere)

    def spread(self, word: Any) -> Any:
        """A word's bits as lanes. Other than for AVX2 and up, LLVM would move them one by one."""
        build = self.builder
        if _CASTS_MASKS_WELL:
            return build.bitcast(word, _MASK)
        octets = build.bitcast(word, ir.VectorType(_I8, LANES // 8))
        eight_times = ir.Constant(ir.VectorType(_I32, LANES), [lane // 8 for lane in range(LANES)])
        bits = ir.Constant(ir.VectorType(_I8, LANES), [1 << lane % 8 for lane in range(LANES)])
        own_bit = build.and_(build.shuffle_vector(octets, octets, eight_times), bits)
        return build.icmp_unsigned("!=", own_bit, ir.Constant(bits.type, None))


def _moves(bits: int) -> Callable[..., None]:
    lanes = ir.VectorType(ir.IntType(bits), LANES)

    def emit(*call: Any) -> Any:
        code = Emitter(*call)
        build = code.builder
        camps, first, neighbours, pulls, start, stop, node, total, limits, offset = code.arguments
        in_words = camps.type.pointee == _I64
        camps = camps if in_words else build.bitcast(camps, _BYTES.as_pointer())
        camps = build.gep(camps, [build.neg(first)])

        def repeated(packed: Any) -> Any:
            # Values come repeated to fill 32 bits, as that broadcast is a plain load.
            return build.bitcast(code.splat(packed, LANES * bits // 32), lanes)

        def minus_ones(of: Any) -> Any:
            held = build.load(build.gep(camps, [of]), align=8)
            return build.sext(code.spread(held) if in_words else held, lanes)

        field = cgutils.alloca_once_value(build, repeated(build.trunc(total, _I32)))
        with cgutils.for_range_slice(build, start, stop, _I64(1)) as (arc, _):
            far, so_far = build.zext(code.item(neighbours, arc), _I64), build.load(field)
            pull = repeated(code.item(pulls, arc))
            if in_words:
                mask = code.spread(code.item(camps, far))
                build.store(build.select(mask, build.add(so_far, pull), so_far), field)
            else:
                build.store(build.add(so_far, build.and_(minus_ones(far), pull)), field)
        place, field = build.gep(camps, [node]), build.load(field)
        own = build.load(place, align=8)
        if in_words:
            cost = build.select(code.spread(own), build.neg(field), field)
        else:
            cost = build.sub(build.xor(field, minus_ones(node)), minus_ones(node))
        limit = build.load(build.bitcast(build.gep(limits, [offset]), _BYTES.as_pointer()), align=1)
        if bits > 8:
            limit = build.shl(build.sext(limit, lanes), code.splat(lanes.element(WIDE_SHIFT)))
        flips = build.icmp_signed("<=", cost, limit)
        if in_words:
            # An empty statement that LLVM cannot see through. Otherwise it merges the three widths
            # while they are still masks, which without mask registers it passes on bit by bit.
            kind, word = ir.FunctionType(_I64, [_I64]), build.bitcast(flips, _I64)
            flips = build.asm(kind, "", "=r,0", [word], side_effect=False)
        build.store(build.xor(own, build.sext(flips, own.type)), place, align=8)
        return call[0].get_dummy_value()

    def move(
        context: Any,
        camps: Any,
        first: Any,
        neighbours: Any,
        pulls: Any,
        start: Any,
        stop: Any,
        node: Any,
        total: Any,
        limits: Any,
        offset: Any,
    ) -> Any:
        """Flip a node in the lanes where that costs at most the lane's limit.

        `camps` has the words, perhaps spread out, of the nodes from `first` on.
        """
        given = camps, first, neighbours, pulls, start, stop, node, total, limits, offset
        return types.void(*given), emit

    moves: Callable[..., None] = intrinsic(move)
    return moves


move_in_8_bits, move_in_16_bits, move_in_32_bits = map(_moves, (8, 16, 32))


def _spread_out(context: Any, word: Any, into: Any, node: Any) -> Any:
    def emit(*call: Any) -> Any:
        code = Emitter(*call)
        build, (word, into, node) = code.builder, code.arguments
        place = build.gep(build.bitcast(into, _BYTES.as_pointer()), [node])
        build.store(build.sext(code.spread(word), _BYTES), place, align=8)
        return call[0].get_dummy_value()

    return types.void(word, into, node), emit


spread_out: Callable[..., None] = intrinsic(_spread_out)
