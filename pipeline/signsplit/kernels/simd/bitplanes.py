"""Sums over 512 partitions at once, with each binary digit of the sums in a vector of its own.

This is multi-spin coding. A *plane* has one bit for each lane, and adding planes takes a few
logical operations for all lanes together. A weight is written as a few signed powers of two, and
each of those is a *term*: an `int32` with a node's number, and the sign in its top byte.

A *sum* is laid out as its number of digits and then, from the lowest digit up, the number of groups
of terms, the groups, and a *mask*. The masks of the planes above the last digit follow.

A sum of one digit is *plain*. Its masks are what its adder starts from, which spares the
comparison with them. If all its terms are *hostile*, as in max-cut, they have no signs either.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from signsplit.kernels.simd.vectors import LANES, Emitter

WORDS = 8
WIDE_LANES = WORDS * LANES
_PLAIN_ADDERS = (3, 2), (4, 2), (5, 4), (8, 8)
ADDERS = *_PLAIN_ADDERS, *_PLAIN_ADDERS, (3, 2), (5, 4), (8, 8), (26, 16)
"""The planes that an adder holds, and the terms that it takes at a time."""
HOSTILE, PLAIN, GENERAL = 0, len(_PLAIN_ADDERS), 2 * len(_PLAIN_ADDERS)
"""Where the adders for each kind of sum start."""
NODE_BITS = 24
# A row of noise is a plane and `2**NOISE_BITS` bytes more, so that it can start at any of those.
NOISE_PLANES, NOISE_BITS = 8, 9
NOISE_ROW = 2**NOISE_BITS + WIDE_LANES // 8

_I8, _I32, _I64 = ir.IntType(8), ir.IntType(32), ir.IntType(64)
_PLANE = ir.VectorType(_I32, WIDE_LANES // 32)
_ZERO = ir.Constant(_PLANE, None)


class _Adder(Emitter):
    """Reads a sum. The first three arguments are the camps, the sums and the position in those."""

    def __init__(self, *call: Any) -> None:
        super().__init__(*call)
        self._camps, self._sums, position = self.arguments[:3]
        self.position = self.variable(position)

    def variable(self, value: Any) -> Any:
        return cgutils.alloca_once_value(self.builder, value)

    def next(self) -> Any:
        position = self.builder.load(self.position)
        self.builder.store(self.builder.add(position, _I64(1)), self.position)
        return self.item(self._sums, position)

    def plane_at(self, array: Any, index: Any) -> Any:
        return self.builder.bitcast(self.builder.gep(array, [index]), _PLANE.as_pointer())

    def camps_of(self, node: Any) -> Any:
        offset = self.builder.mul(self.builder.trunc(node, _I32), _I32(WORDS))
        return self.plane_at(self._camps, self.builder.zext(offset, _I64))

    def next_camps(self) -> Any:
        return self.builder.load(self.camps_of(self.next()), align=8)

    def next_term(self) -> Any:
        build = self.builder
        # A byte goes from memory to all lanes in one instruction.
        place = build.gep(self._sums, [build.load(self.position)])
        sign = self.item(build.bitcast(place, _I8.as_pointer()), _I64(NODE_BITS // 8))
        signs = build.bitcast(self.splat(sign, WIDE_LANES // 8), _PLANE)
        node = build.and_(self.next(), _I32(2**NODE_BITS - 1))
        return build.xor(build.load(self.camps_of(node), align=8), signs)

    def next_mask(self) -> Any:
        return self.splat(self.next(), _PLANE.count)

    def add_to(self, total: Any, one: Any, other: Any, flip: Any = _ZERO) -> Any:
        """A full adder: leave the sum of three planes in the variable `total`; return the carry.

        The two that are added are first inverted where `flip` is set.
        """
        build = self.builder
        before, odd = build.load(total), build.xor(one, other)
        build.store(build.xor(before, odd), total)
        return build.or_(build.and_(odd, before), build.and_(build.not_(odd), build.xor(one, flip)))

    def add_groups(
        self, count: Any, group: int, planes: list[Any], term: Callable[[], Any], flip: Any
    ) -> None:
        def carry_from(level: int) -> Any:
            if level == 0:
                return self.add_to(planes[0], term(), term(), flip)
            return self.add_to(planes[level], carry_from(level - 1), carry_from(level - 1))

        with cgutils.for_range(self.builder, count):
            levels = group.bit_length() - 1
            carry = carry_from(levels - 1)
            for plane in planes[levels:]:
                carry = self.add_to(plane, carry, _ZERO)

    def add_up(
        self,
        adder: tuple[int, int],
        term: Callable[[], Any],
        emit: Callable[[Any], None],
        flip: Any = _ZERO,
    ) -> None:
        """Call `emit` with each plane of the sum, from the lowest up."""
        build, (height, group) = self.builder, adder
        planes = [self.variable(_ZERO) for _ in range(height)]
        with cgutils.for_range(build, self.next()):
            self.add_groups(self.next(), group, planes, term, flip)
            values = [build.load(plane) for plane in planes]
            emit(values[0])
            for plane, value in zip(planes, [*values[1:], _ZERO], strict=True):
                build.store(value, plane)
        for plane in planes[:-1]:
            emit(build.load(plane))


class _Update(_Adder):
    """Finds the lanes in which a node moves."""

    def __init__(self, *call: Any) -> None:
        super().__init__(*call)
        node, self.adder, self._noise, self._window, self._lowest = self.arguments[3:]
        self.place = self.camps_of(node)
        self.own = self.builder.load(self.place, align=8)

    def noise_in(self, row: Any) -> Any:
        offset = self.builder.add(self._window, self.builder.mul(row, _I64(NOISE_ROW)))
        return self.builder.load(self.plane_at(self._noise, offset), align=1)

    def flips(self, adder: tuple[int, int]) -> Any:
        build = self.builder
        carry, enough = self.variable(_ZERO), self.variable(build.not_(_ZERO))
        digit = self.variable(build.neg(self._lowest))

        def compare(plane: Any) -> None:
            at, beyond = build.load(digit), _I64(NOISE_PLANES)
            build.store(build.add(at, _I64(1)), digit)
            noise = self.noise_in(build.select(build.icmp_unsigned("<", at, beyond), at, beyond))
            total = self.variable(build.load(carry))
            build.store(self.add_to(total, plane, noise), carry)
            build.store(self.add_to(total, build.load(enough), self.next_mask()), enough)

        self.add_up(adder, self.next_term, compare, self.own)
        return build.or_(build.load(enough), build.load(carry))

    def plain_flips(self, adder: tuple[int, int], hostile: bool) -> Any:
        """Where the sum, with the noise, reaches the top plane."""
        build, (height, group) = self.builder, adder
        _, groups, first = self.next(), self.next(), build.load(self.position)
        slots = build.mul(build.sext(groups, _I64), _I64(group))
        build.store(build.add(first, slots), self.position)
        planes = [self.variable(self.next_mask()) for _ in range(height)]
        stop, carry = build.load(self.position), _ZERO
        build.store(first, self.position)
        terms = (self.next_camps, build.not_(self.own)) if hostile else (self.next_term, self.own)
        self.add_groups(groups, group, planes, *terms)
        build.store(stop, self.position)
        *lower, top = ((build.load(each), self.noise_in(_I64(k))) for k, each in enumerate(planes))
        for pair in lower:
            carry = build.or_(build.and_(*pair), build.and_(build.or_(*pair), carry))
        return build.or_(build.or_(*top), carry)


def _emit_update(*call: Any) -> Any:
    code = _Update(*call)
    build = code.builder
    flips, done = code.variable(_ZERO), build.append_basic_block()
    switch = build.switch(code.adder, done)
    for number, adder in enumerate(ADDERS):
        switch.add_case(_I64(number), block := build.append_basic_block())
        build.position_at_end(block)
        found = code.plain_flips(adder, number < PLAIN) if number < GENERAL else code.flips(adder)
        build.store(found, flips)
        build.branch(done)
    build.position_at_end(done)
    build.store(build.xor(code.own, build.load(flips)), code.place, align=8)
    return build.load(code.position)


def _update(
    context: Any,
    camps: Any,
    sums: Any,
    at: Any,
    node: Any,
    adder: Any,
    noise: Any,
    window: Any,
    lowest: Any,
) -> Any:
    """Flip a node where its frustrated weight, plus noise, reaches what the masks spell.

    The noise starts at the digit `lowest`. Returns the position of the next sum.
    """
    return types.int64(camps, sums, at, node, adder, noise, window, lowest), _emit_update


update: Callable[..., int] = intrinsic(_update)


def _emit_edge_sum(*call: Any) -> Any:
    code = _Adder(*call)
    build, planes = code.builder, code.arguments[3]
    count = code.variable(_I64(0))

    def keep(plane: Any) -> None:
        code.next()
        at = build.load(count)
        build.store(plane, code.plane_at(planes, build.mul(at, _I64(WORDS))), align=8)
        build.store(build.add(at, _I64(1)), count)

    def edge() -> Any:
        return build.xor(code.next_term(), code.next_camps())

    code.add_up(ADDERS[-1], edge, keep)
    return build.load(count)


def _sum_edges(context: Any, camps: Any, sums: Any, at: Any, planes: Any) -> Any:
    """Write the planes of a sum in which each term has a second node, and return their number."""
    return types.int64(camps, sums, at, planes), _emit_edge_sum


sum_edges: Callable[..., int] = intrinsic(_sum_edges)


def _emit_product(*call: Any) -> Any:
    code = _Adder(*call)
    build = code.builder
    product, one, two, three = code.camps_of(code.next()), *(code.next_camps() for _ in range(3))
    build.store(build.xor(build.xor(one, two), three), product, align=8)
    return call[0].get_dummy_value()


def _multiply(context: Any, camps: Any, nodes: Any, at: Any) -> Any:
    """Of the four nodes from `at` on, put the first in the product of the others' camps."""
    return types.void(camps, nodes, at), _emit_product


multiply: Callable[..., None] = intrinsic(_multiply)


def _emit_adoption(*call: Any) -> Any:
    code = Emitter(*call)
    build = code.builder
    camps, node, chosen, turn = code.arguments
    words = ir.VectorType(_I64, WORDS)
    place = build.bitcast(build.gep(camps, [build.mul(node, _I64(WORDS))]), words.as_pointer())
    own, mask = (build.load(at, align=8) for at in (place, build.bitcast(chosen, place.type)))
    following = ir.Constant(ir.VectorType(_I32, WORDS), [*range(1, WORDS), 0])
    theirs = build.shuffle_vector(own, own, following)
    down, up = (code.splat(by, WORDS) for by in (turn, build.sub(_I64(LANES), turn)))
    theirs = build.or_(build.lshr(theirs, down), build.shl(theirs, up))
    build.store(build.xor(own, build.and_(build.xor(own, theirs), mask)), place, align=8)
    return call[0].get_dummy_value()


def _adopt(context: Any, camps: Any, node: Any, chosen: Any, turn: Any) -> Any:
    """In each chosen lane, copy a node's camp from the next word, 1 to 63 bits further round."""
    return types.void(camps, node, chosen, turn), _emit_adoption


adopt: Callable[..., None] = intrinsic(_adopt)
