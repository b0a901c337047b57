"""A chain's work on one *scan* of nodes, as LLVM vectors.

Left to itself, LLVM would widen the short integers to 64 bits and pack them again.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from signsplit.kernels.simd.values import folded
from signsplit.kernels.simd.vectors import Emitter

SCAN = 32
"""Nodes that are tried at once, up to the first that moves."""
PLACE_BITS = 10
"""Those of a cost's lowest bits that give way to its node's number."""
_SINGLES = ir.VectorType(ir.FloatType(), SCAN)
_SHORTS, _INTEGERS = (ir.VectorType(ir.IntType(bits), SCAN) for bits in (16, 32))


class _Scanner(Emitter):
    def _place(self, array: Any, node: Any) -> Any:
        vectors = ir.VectorType(array.type.pointee, SCAN).as_pointer()
        return self.builder.bitcast(self.builder.gep(array, [node]), vectors)

    def load(self, array: Any, node: Any) -> Any:
        return self.builder.load(self._place(array, node), align=1)

    def store(self, array: Any, node: Any, vector: Any) -> None:
        self.builder.store(vector, self._place(array, node), align=1)


def _emit_accepted(*call: Any) -> Any:
    code = _Scanner(*call)
    build, load = code.builder, code.load
    spins, fields, bias, noise, node, temperature, beside, *after = code.arguments
    field = build.fadd(load(fields, node), load(bias, node))
    limit = build.fmul(load(noise, node), code.splat(temperature, SCAN))
    more = build.sitofp(load(beside, node), _SINGLES)
    if after:
        times, spent = after
        more = build.fmul(more, code.splat(times, SCAN))
        limit = build.fsub(limit, code.splat(spent, SCAN))
    cost = build.fmul(load(spins, node), build.fadd(field, more))
    return build.bitcast(build.fcmp_ordered("<=", cost, limit), ir.IntType(SCAN))


def _accepted(
    context: Any,
    spins: Any,
    fields: Any,
    bias: Any,
    noise: Any,
    node: Any,
    temperature: Any,
    recent: Any,
) -> Any:
    """A bit for each of the nodes from `node` on whose move costs no more than its noise allows."""
    return types.uint32(spins, fields, bias, noise, node, types.float32, recent), _emit_accepted


def _accepted_after(
    context: Any,
    spins: Any,
    fields: Any,
    bias: Any,
    noise: Any,
    node: Any,
    temperature: Any,
    row: Any,
    times: Any,
    spent: Any,
) -> Any:
    """The same with nothing recent, after a move that costs `spent` and adds `times` a row."""
    single = types.float32
    given = spins, fields, bias, noise, node, single, row, single, single
    return types.uint32(*given), _emit_accepted


accepted: Callable[..., int] = intrinsic(_accepted)
accepted_after: Callable[..., int] = intrinsic(_accepted_after)


def _emit_sum(*call: Any) -> Any:
    code = _Scanner(*call)
    build, (recent, row, node, sign, *fields) = code.builder, code.arguments
    signs = code.splat(build.trunc(sign, _SHORTS.element), SCAN)
    more, so_far = (
        build.mul(build.sext(code.load(row, node), _SHORTS), signs),
        code.load(recent, node),
    )
    for field in fields:
        both = build.add(*(build.sext(each, _INTEGERS) for each in (so_far, more)))
        code.store(field, node, build.fadd(code.load(field, node), build.sitofp(both, _SINGLES)))
    code.store(recent, node, ir.Constant(_SHORTS, None) if fields else build.add(so_far, more))
    return call[0].get_dummy_value()


def _add_scan(context: Any, recent: Any, row: Any, node: Any, sign: Any) -> Any:
    """Add `sign` times a row to the recent sums."""
    return types.void(recent, row, node, sign), _emit_sum


def _flush_scan(context: Any, recent: Any, row: Any, node: Any, sign: Any, fields: Any) -> Any:
    """The same, but move the sums on into the fields."""
    return types.void(recent, row, node, sign, fields), _emit_sum


add_scan: Callable[..., None] = intrinsic(_add_scan)
flush_scan: Callable[..., None] = intrinsic(_flush_scan)


def _emit_cheapest(*call: Any) -> Any:
    code = _Scanner(*call)
    build, load = code.builder, code.load
    spins, fields, bias, barred, row, width, times, step, record, salt = code.arguments
    times, record = (code.splat(each, SCAN) for each in (times, record))
    never = ir.Constant(_SINGLES, [float("inf")] * SCAN)
    least, whole = cgutils.alloca_once_value(build, never), _INTEGERS.element
    now, salts = (code.splat(build.trunc(each, whole), SCAN) for each in (step, salt))
    salts = build.xor(salts, ir.Constant(_INTEGERS, list(range(SCAN))))

    def lesser(one: Any, other: Any) -> Any:
        return build.select(build.fcmp_ordered("<", one, other), one, other)

    with cgutils.for_range_slice(build, width.type(0), width, width.type(SCAN)) as (first, _):
        more = build.fmul(build.sitofp(load(row, first), _SINGLES), times)
        code.store(fields, first, field := build.fadd(load(fields, first), more))
        cost = build.fmul(load(spins, first), build.fadd(field, load(bias, first)))
        key = build.and_(build.bitcast(cost, _INTEGERS), code.splat(whole(-(2**PLACE_BITS)), SCAN))
        key = build.or_(key, build.xor(salts, code.splat(build.trunc(first, whole), SCAN)))
        free = build.icmp_signed("<=", load(barred, first), now)
        allowed = build.or_(free, build.fcmp_ordered("<", cost, record))
        key = build.select(allowed, build.bitcast(key, _SINGLES), never)
        build.store(lesser(key, build.load(least)), least)
    return build.bitcast(folded(build, build.load(least), lesser), whole)


def _cheapest_free(
    context: Any,
    spins: Any,
    fields: Any,
    bias: Any,
    barred: Any,
    row: Any,
    width: Any,
    times: Any,
    step: Any,
    record: Any,
    salt: Any,
) -> Any:
    """Add `times` a row to the fields, and find the cheapest move that is allowed.

    It must be `barred` only up to `step`, or cost less than `record`. The lowest bits of the result
    are its node's number XOR `salt`, which breaks ties.
    """
    given = spins, fields, bias, barred, row, width, types.float32, step, types.float32, salt
    return types.uint32(*given), _emit_cheapest


cheapest_free: Callable[..., int] = intrinsic(_cheapest_free)
