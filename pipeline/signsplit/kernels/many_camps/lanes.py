"""Sweeps over many partitions at once. A node's camps in all of these lanes are one vector.

There are 16 lanes with camps of 32 bits and pulls in floats, or 64 with both in bytes.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from signsplit.kernels.jit import (
    Flags,
    Floats,
    Int8s,
    Int32s,
    Int64s,
    UInt32s,
    helper,
    leaf,
    lean_kernel,
    signed,
    unsigned,
)
from signsplit.kernels.many_camps.level import Level, arcs_of, nodes_of
from signsplit.kernels.simd.values import (
    BYTE_WIDTH,
    WIDTH,
    add,
    at_most,
    equal,
    full,
    less,
    load,
    multiply,
    splat,
    store,
    subtract,
    where,
    width_of,
)
from signsplit.kernels.streams import GOLDEN, advanced, below, mix

Integers = NDArray[np.signedinteger[Any]]
Singles = NDArray[np.float32]

VARIATE_BITS = 12
TIE = 1e-5
"""A move that costs less than this, in pulls, is free but for rounding."""
STRONGEST = 4096.0
"""No heat comes near this pull. A stronger one would only drown the others in a sum."""

# A weight counts toward its node's unit up to this many times the node's typical weight.
_OUTLIER = 6.0
_FRIENDS_ASKED = 3
# In bytes: a node's unit, and the most that its pulls may add up to.
_BYTE_UNIT, _BYTE_REACH = 21.0, 127
# Bytes are faithful while rounding errs by this share, and no hub's unit is cut to this share.
_FAITHFUL_ERROR, _FAITHFUL_CUT = 0.01, 0.4


class Lanes(NamedTuple):
    """Each node lists its friends first, and has its weights as pulls in a unit of its own."""

    camps: Integers
    heads: UInt32s
    pulls: Singles | Int8s
    friends: UInt32s
    variates: Singles
    limits: Singles | Int8s
    """Room for the variates times a sweep's temperature."""


def exponential_variates() -> Singles:
    """In a fixed, scrambled order. Times the heat, they are the Metropolis rule's limits."""
    size = 2**VARIATE_BITS
    order = np.argsort(mix.py_func(np.arange(size, dtype=np.uint64) * GOLDEN))  # type: ignore[attr-defined]
    return np.array(-np.log((np.resize(order, size + BYTE_WIDTH) + 0.5) / size), np.float32)


@lean_kernel
def scale_weights(
    level: Level, weight_bits: Int64s, chosen: Flags, lanes: Lanes, faithful: Flags
) -> None:
    """A node's unit is its typical weight times the root of its component's typical degree."""
    in_bytes = width_of(lanes.pulls) == BYTE_WIDTH
    for component in range(len(chosen)):
        if not chosen[component]:
            continue
        nodes, root_degrees, error, held = nodes_of(level, component), 0.0, 0.0, 0.0
        for node in nodes:
            root_degrees += math.sqrt(len(arcs_of(level, node)))
        per_root = len(nodes) / root_degrees
        for node in nodes:
            arcs, exponents, counted, dearest = arcs_of(level, node), 0, 0, 0.0
            of_friends = friends = 0
            for arc in arcs:
                exponent, weight = weight_bits[arc] >> 52 & 2047, level.weights[arc]
                exponents, counted = exponents + exponent, counted + (weight != 0)
                of_friends, friends = of_friends + exponent * (weight > 0), friends + (weight > 0)
                dearest = max(dearest, weight)
            # A few friends among many slight enemies, as in modularity, are no outliers.
            typical = max(exponents // max(counted, 1), of_friends // max(friends, 1), 1)
            per_typical = np.int64(max(2046 - typical, 1) << 52).view(np.float64)
            squares, size, lightest, most = 1e-200, 0.0, _OUTLIER, _OUTLIER
            # A node that can always go alone never pays more for an enemy than for a friend.
            if level.allowed[component] == len(nodes):
                most = min(most, dearest * per_typical)
            for arc in arcs:
                weight = min(abs(level.weights[arc]) * per_typical, _OUTLIER)
                squares, size = squares + min(weight, most) ** 2, size + weight
                lightest = min(lightest, weight if weight else _OUTLIER)
            per_unit, strongest = math.sqrt(len(arcs) / squares) * per_root, STRONGEST
            if in_bytes:
                wanted = per_unit * _BYTE_UNIT
                per_unit = _whole_unit(min(wanted, _BYTE_REACH / max(size, 1.0)), lightest)
                strongest = _OUTLIER * per_unit
                error += np.inf if most and per_unit < _FAITHFUL_CUT * wanted else 0.0
            front, back = level.starts[node], level.starts[node + 1]
            for arc in arcs:
                pull = level.weights[arc] * per_typical * per_unit
                slot = np.uint64(front if pull > 0 else back - 1)
                front, back = front + (pull > 0), back - (pull <= 0)
                lanes.heads[slot] = level.neighbours[arc]
                lanes.pulls[slot] = min(max(pull, -strongest), strongest)
                if in_bytes:
                    rounded = float(lanes.pulls[slot])
                    error, held = error + (pull - rounded) ** 2, held + rounded**2
            lanes.friends[node] = front - level.starts[node]
        faithful[component] = error <= _FAITHFUL_ERROR**2 * held


@leaf
def _whole_unit(per_unit: float, lightest: float) -> float:
    """Lowered so that multiples of the lightest weight stay exact, and their ties stay ties."""
    step = per_unit * lightest
    return float(np.floor(step) / lightest * (1 + 1e-9)) if step >= 1 else per_unit


@leaf
def _draw_limits(lanes: Lanes, heat: float, nodes: int, state: np.uint64) -> int:
    """Fill in the most that moves may cost. Return at how many places a vector of them starts."""
    width, places = width_of(lanes.limits), min(2 * nodes + WIDTH & -WIDTH, 1 << VARIATE_BITS)
    first = below(state, (1 << VARIATE_BITS) - places + 1)
    temperature = heat * (_BYTE_UNIT if width == BYTE_WIDTH else 1.0)
    for place in range(0, places + width, WIDTH):
        limits = multiply(load(lanes.variates, first + place), temperature)
        store(lanes.limits, place, add(limits, TIE))
    return places


@helper
def sweep_lanes(
    level: Level,
    lanes: Lanes,
    component: int,
    offered: int,
    heat: float,
    state: np.uint64,
    home: Int32s,
) -> None:
    """Offer each node a random camp and a friend's, and take the better by Metropolis's rule.

    The random one has one of the `offered` lowest numbers, if the node's own has. With a negative
    heat, the camp at `home` is offered in place of the random one.
    """
    camps, heads, pulls, friends, _, limits = lanes
    nodes, width = nodes_of(level, component), width_of(camps)
    places = _draw_limits(lanes, max(heat, 0.0), len(nodes), state)
    for node in range(unsigned(nodes.start), unsigned(nodes.stop)):
        if level.pinned[node]:
            continue
        state = advanced(state)
        own, shift = load(camps, signed(node) * width), 1 + below(state, offered - 1)
        first, second = subtract(own, offered - shift), subtract(own, shift)
        first = where(less(first, 0), add(first, offered), first)
        second = where(less(second, 0), add(second, offered), second)
        if heat < 0:
            first = full(camps, home[node])
        start, count = level.starts[node], friends[node] + 0
        if count:
            turn = below(state << np.uint64(12), count)
            for _ in range(_FRIENDS_ASKED):
                theirs = load(camps, heads[np.uint64(start + turn)] * width)
                second = where(equal(theirs, own), second, theirs)
                turn = turn + 1 if turn + 1 < count else 0
        to_own = to_first = to_second = full(pulls, 0)
        for arc in range(unsigned(start), unsigned(level.starts[node + unsigned(1)])):
            theirs, pull = load(camps, heads[arc] * width), pulls[arc]
            to_own = where(equal(theirs, own), add(to_own, pull), to_own)
            to_first = where(equal(theirs, first), add(to_first, pull), to_first)
            to_second = where(equal(theirs, second), add(to_second, pull), to_second)
        better = less(add(to_first, TIE), to_second)
        cost = subtract(to_own, where(better, to_second, to_first))
        moves = at_most(cost, load(limits, below(state << np.uint64(24), places)))
        store(camps, signed(node) * width, where(moves, where(better, second, first), own))


@helper
def score_lanes(level: Level, camps: Integers, component: int, values: Floats) -> None:
    """Write each lane's frustration, in the true weights, to the component's row of `values`."""
    total, width = splat(0.0, camps), width_of(camps)
    for node in nodes_of(level, component):
        own, of_node = load(camps, node * width), splat(0.0, camps)
        for arc in arcs_of(level, node):
            other = level.neighbours[arc]
            weight = level.weights[arc] * (other > node)
            together = equal(load(camps, other * width), own)
            apart = splat(max(weight, 0.0), camps)
            of_node = add(of_node, where(together, max(-weight, 0.0), apart))
        total = add(total, of_node)
    store(values, component * width, total)
