"""Loops over a node's edges for 64 partitions at once, written as LLVM vectors.

Bit `r` of a node's word is set when the node is in camp -1 in lane `r`. LLVM lowers the vectors
to whatever the processor has.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

LANES = 64
# Wide lanes hold weights this many bits finer than the table of limits.
WIDE_SHIFT = 4

_I8, _I32, _I64 = ir.IntType(8), ir.IntType(32), ir.IntType(64)
_MASK = ir.VectorType(ir.IntType(1), LANES)
_DOUBLES = ir.VectorType(ir.DoubleType(), LANES)


def casts_masks_well(context: Any) -> bool:
    _, _, features = context.codegen().magic_tuple()
    return "+avx2" in features


class Emitter:
    """An IR builder, with the few vector idioms that the intrinsics share."""

    def __init__(self, context: Any, builder: Any, signature: Any, values: Any) -> None:
        self.builder = builder
        self._casts_masks_well = casts_masks_well(context)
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

    def where(self, word: Any, chosen: Any, otherwise: Any) -> Any:
        return self.builder.select(self._mask(word), chosen, otherwise)

    def _mask(self, word: Any) -> Any:
        """A word's bits as lanes. Other than for AVX2 and up, LLVM would move them one by one."""
        build = self.builder
        if self._casts_masks_well:
            return build.bitcast(word, _MASK)
        octets = build.bitcast(word, ir.VectorType(_I8, LANES // 8))
        eight_times = ir.Constant(ir.VectorType(_I32, LANES), [lane // 8 for lane in range(LANES)])
        bits = ir.Constant(ir.VectorType(_I8, LANES), [1 << lane % 8 for lane in range(LANES)])
        own_bit = build.and_(build.shuffle_vector(octets, octets, eight_times), bits)
        return build.icmp_unsigned("!=", own_bit, ir.Constant(bits.type, None))

    @contextmanager
    def edges(self, words: Any, neighbours: Any, start: Any, stop: Any) -> Iterator[Any]:
        """Loop over arcs, giving each one's number and its far node's word."""
        with cgutils.for_range_slice(self.builder, start, stop, _I64(1)) as (arc, _):
            yield arc, self.item(words, self.builder.zext(self.item(neighbours, arc), _I64))


def _accepted_flips(bits: int) -> Callable[..., Any]:
    lanes = ir.VectorType(ir.IntType(bits), LANES)

    def emit(*call: Any) -> Any:
        code = Emitter(*call)
        build = code.builder
        words, neighbours, pulls, start, stop, word, total, limits, offset = code.arguments

        def spread(packed: Any) -> Any:
            # Values come repeated to fill 32 bits, as that broadcast is a plain load.
            return build.bitcast(code.splat(packed, LANES * bits // 32), lanes)

        field = cgutils.alloca_once(build, lanes)
        build.store(spread(build.trunc(total, _I32)), field)
        with code.edges(words, neighbours, start, stop) as (arc, far_word):
            so_far = build.load(field)
            pulled = build.add(so_far, spread(code.item(pulls, arc)))
            build.store(code.where(far_word, pulled, so_far), field)
        cost = code.where(word, build.neg(build.load(field)), build.load(field))
        window = ir.VectorType(ir.IntType(8), LANES).as_pointer()
        limit = build.load(build.bitcast(build.gep(limits, [offset]), window), align=1)
        if bits > 8:
            limit = build.shl(build.sext(limit, lanes), code.splat(lanes.element(WIDE_SHIFT)))
        flips = build.bitcast(build.icmp_signed("<=", cost, limit), _I64)
        # An empty statement that LLVM cannot see through. Otherwise it merges the three widths
        # while they are still masks, which without mask registers it passes on bit by bit.
        return build.asm(ir.FunctionType(_I64, [_I64]), "", "=r,0", [flips], side_effect=False)

    def accepted_flips(
        context: Any,
        words: Any,
        neighbours: Any,
        pulls: Any,
        start: Any,
        stop: Any,
        word: Any,
        total: Any,
        limits: Any,
        offset: Any,
    ) -> Any:
        """The lanes in which flipping a node costs at most that lane's limit."""
        signature = types.uint64(words, neighbours, pulls, start, stop, word, total, limits, offset)
        return signature, emit

    flips: Callable[..., Any] = intrinsic(accepted_flips)
    return flips


flips_in_8_bits, flips_in_16_bits, flips_in_32_bits = map(_accepted_flips, (8, 16, 32))


def _emit_frustrated_weight(*call: Any) -> Any:
    code = Emitter(*call)
    build = code.builder
    words, neighbours, weights, start, stop, word, sums = code.arguments
    stored = build.bitcast(sums, _DOUBLES.as_pointer())
    running = cgutils.alloca_once(build, _DOUBLES)
    build.store(build.load(stored, align=8), running)
    with code.edges(words, neighbours, start, stop) as (arc, far_word):
        bits = build.bitcast(code.item(weights, arc), _I64)
        size = build.bitcast(build.and_(bits, _I64(2**63 - 1)), ir.DoubleType())
        frustrated = build.xor(build.xor(word, far_word), build.ashr(bits, _I64(63)))
        so_far = build.load(running)
        build.store(code.where(frustrated, build.fadd(so_far, code.splat(size)), so_far), running)
    build.store(build.load(running), stored, align=8)
    return call[0].get_dummy_value()


def _add_frustrated_weight(
    context: Any,
    words: Any,
    neighbours: Any,
    weights: Any,
    start: Any,
    stop: Any,
    word: Any,
    sums: Any,
) -> Any:
    """Add to `sums`, lane by lane, the true weight of a node's frustrated edges."""
    return types.void(words, neighbours, weights, start, stop, word, sums), _emit_frustrated_weight


add_frustrated_weight: Callable[..., None] = intrinsic(_add_frustrated_weight)
