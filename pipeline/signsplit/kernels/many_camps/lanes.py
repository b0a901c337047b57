"""Sweeps over 16 partitions at once. A node's camps in all of these lanes are one vector."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from signsplit.kernels.jit import Floats, Int32s, Int64s, UInt32s, helper, leaf, lean_kernel, signed
from signsplit.kernels.many_camps.level import Level, arcs_of, nodes_of
from signsplit.kernels.many_camps.vector import (
    WIDTH,
    add,
    equal,
    less,
    load,
    multiply,
    splat,
    store,
    subtract,
    where,
)
from signsplit.kernels.streams import GOLDEN, mix

Singles = NDArray[np.float32]

VARIATE_BITS = 12
TIE = 1e-5
"""A move that costs less than this, in pulls, is free but for rounding."""

# A weight counts toward its node's unit up to this many times the node's typical weight.
_OUTLIER = 6.0
# No heat comes near this pull. A stronger one would only drown the others in a sum.
_STRONGEST = 4096.0
_FRIENDS_ASKED = 3


class Lanes(NamedTuple):
    """Each node lists its friends first, and has its weights as pulls in a unit of its own."""

    camps: Int32s
    heads: UInt32s
    pulls: Singles
    friends: UInt32s
    variates: Singles


def exponential_variates() -> Singles:
    """In a fixed, scrambled order. Times the heat, they are the Metropolis rule's limits."""
    size = 2**VARIATE_BITS
    order = np.argsort(mix.py_func(np.arange(size, dtype=np.uint64) * GOLDEN))  # type: ignore[attr-defined]
    return np.array(-np.log((np.resize(order, size + WIDTH) + 0.5) / size), np.float32)


@leaf
def advance(state: np.uint64) -> np.uint64:
    return state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)


@leaf
def below(state: np.uint64, count: int) -> int:
    return signed((state >> np.uint64(32)) * np.uint64(count) >> np.uint64(32))


@lean_kernel
def scale_weights(level: Level, weight_bits: Int64s, sweeps: Int64s, lanes: Lanes) -> None:
    """A node's unit is its typical weight times the root of its component's typical degree."""
    for component in range(len(sweeps)):
        if not sweeps[component]:
            continue
        nodes, root_degrees = nodes_of(level, component), 0.0
        for node in nodes:
            root_degrees += math.sqrt(len(arcs_of(level, node)))
        for node in nodes:
            arcs, exponents, counted, dearest = arcs_of(level, node), 0, 0, 0.0
            for arc in arcs:
                exponents += weight_bits[arc] >> 52 & 2047
                counted += level.weights[arc] != 0
                dearest = max(dearest, level.weights[arc])
            per_typical = math.ldexp(1.0, 1023 - max(exponents // max(counted, 1), 1))
            squares, most = 1e-200, _OUTLIER
            # A node that can always go alone never pays more for an enemy than for a friend.
            if level.allowed[component] == len(nodes):
                most = min(most, dearest * per_typical)
            for arc in arcs:
                squares += min(abs(level.weights[arc]) * per_typical, most) ** 2
            per_unit = math.sqrt(len(arcs) / squares) * len(nodes) / root_degrees
            front, back = level.starts[node], level.starts[node + 1]
            for arc in arcs:
                pull = level.weights[arc] * per_typical * per_unit
                slot = np.uint64(front if pull > 0 else back - 1)
                front, back = front + (pull > 0), back - (pull <= 0)
                lanes.heads[slot] = level.neighbours[arc]
                lanes.pulls[slot] = min(max(pull, -_STRONGEST), _STRONGEST)
            lanes.friends[node] = front - level.starts[node]


@helper
def sweep_lanes(
    level: Level, lanes: Lanes, component: int, heat: float, state: np.uint64, home: Int32s
) -> None:
    """Offer each node a random camp and a friend's, and take the better by Metropolis's rule.

    With a negative heat, the camp at `home` is offered in place of the random one.
    """
    camps, heads, pulls, friends, variates = lanes
    allowed = level.allowed[component]
    for node in nodes_of(level, component):
        if level.pinned[node]:
            continue
        state = advance(state)
        own, shift = load(camps, node * WIDTH), 1 + below(state, allowed - 1)
        first, second = add(own, shift), subtract(own, shift)
        first = where(less(first, allowed), first, subtract(first, allowed))
        second = where(less(second, 0), add(second, allowed), second)
        if heat < 0:
            first = splat(home[node])
        start, count = level.starts[node], friends[node] + 0
        if count:
            turn = below(state << np.uint64(12), count)
            for _ in range(_FRIENDS_ASKED):
                theirs = load(camps, heads[np.uint64(start + turn)] * WIDTH)
                second = where(equal(theirs, own), second, theirs)
                turn = turn + 1 if turn + 1 < count else 0
        to_own = to_first = to_second = splat(np.float32(0))
        for arc in arcs_of(level, node):
            theirs, pull = load(camps, heads[arc] * WIDTH), pulls[arc]
            to_own = where(equal(theirs, own), add(to_own, pull), to_own)
            to_first = where(equal(theirs, first), add(to_first, pull), to_first)
            to_second = where(equal(theirs, second), add(to_second, pull), to_second)
        better = less(add(to_first, TIE), to_second)
        cost = subtract(to_own, where(better, to_second, to_first))
        window = below(state << np.uint64(24), 1 << VARIATE_BITS)
        limit = add(multiply(load(variates, window), max(heat, 0.0)), TIE)
        store(camps, node * WIDTH, where(less(cost, limit), where(better, second, first), own))


@helper
def score_lanes(level: Level, camps: Int32s, component: int, values: Floats) -> None:
    """Write each lane's frustration, in the true weights, to the component's row of `values`."""
    total = splat(0.0)
    for node in nodes_of(level, component):
        own, of_node = load(camps, node * WIDTH), splat(0.0)
        for arc in arcs_of(level, node):
            other = level.neighbours[arc]
            weight = level.weights[arc] * (other > node)
            together = equal(load(camps, other * WIDTH), own)
            of_node = add(of_node, where(together, max(-weight, 0.0), splat(max(weight, 0.0))))
        total = add(total, of_node)
    store(values, component * WIDTH, total)
