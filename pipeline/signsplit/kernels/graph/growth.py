"""A partition grown from one node, always by the node that is surest of its camp.

An anneal of a large lattice or band orders in many places at once, and leaves walls between them.
Growth has one front. With two camps it is a greedy decoder, and with hostile edges it is DSATUR.
"""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import leading_zeros

from signsplit.kernels.graph.couplings import Couplings
from signsplit.kernels.jit import (
    Floats,
    Int8s,
    Int32s,
    Int64s,
    leaf,
    lean_kernel,
    signed,
    unsigned,
)

# Nodes queue by their lead, in ranks of a quarter octave around the mean weight.
_RANKS, _RANK_SHIFT = 64, 50
_UNSEEN, _PLACED = -1, -2


class Front(NamedTuple):
    """Room for one component."""

    pulls: Floats
    """By node and camp."""
    ranks: Int8s
    lasts: Int32s
    """By rank, its newest entry."""
    entries: Int32s
    """Pairs of a node and the next entry, in a ring for each rank. Outdated ones stay."""


def grown(couplings: Couplings, starts: Int64s, counts: Int64s, left_out: Int64s) -> Int8s:
    """Camps from 0 for the components whose count of camps is above 0.

    One node of each may be `left_out`, and then pulls no other.
    """
    nodes, arcs = np.diff(starts), np.diff(couplings.starts[starts]) * (counts > 0)
    front = Front(
        np.empty((nodes * counts).max()),
        np.empty(nodes.max(), np.int8),
        np.empty(_RANKS, np.int32),
        np.empty(arcs.max() + 2, np.int32),
    )
    camps = np.zeros(starts[-1], np.int8)
    _grow_all(couplings, starts, counts, left_out, front, camps)
    return camps


@lean_kernel
def _grow_all(
    couplings: Couplings,
    starts: Int64s,
    counts: Int64s,
    left_out: Int64s,
    front: Front,
    camps: Int8s,
) -> None:
    for component in range(len(counts)):
        first, stop, count = starts[component], starts[component + 1], counts[component]
        if count == 0:
            continue
        for place in range((stop - first) * count):
            front.pulls[place] = 0
        for node in range(stop - first):
            front.ranks[node] = _PLACED if first + node == left_out[component] else _UNSEEN
        weights, total = couplings.weights[couplings.starts[first] : couplings.starts[stop]], 0.0
        for weight in weights:
            total += abs(weight)
        lowest = _bits(total / len(weights)) - (_RANKS // 2 << _RANK_SHIFT)
        for root in range(stop - first):
            if front.ranks[root] == _UNSEEN:
                _grow_from(couplings, first, root, count, lowest, front, camps)


@leaf
def _bits(size: float) -> int:
    """These rise about as its logarithm does."""
    return signed(np.float64(size).view(np.int64))


@leaf
def _grow_from(
    couplings: Couplings, first: int, node: int, count: int, lowest: int, front: Front, camps: Int8s
) -> None:
    (starts, neighbours, weights), (pulls, ranks, lasts, entries) = couplings, front
    occupied, used = np.uint64(0), 0
    while node >= 0:
        camp = 0
        for other in range(1, count):
            camp = other if pulls[node * count + other] > pulls[node * count + camp] else camp
        camps[first + node], ranks[node] = camp, _PLACED
        for arc in range(unsigned(starts[first + node]), unsigned(starts[first + node + 1])):
            far = neighbours[arc] - first
            if ranks[unsigned(far)] == _PLACED:
                continue
            pulls[unsigned(far * count + camp)] += weights[arc]
            rank = min(max(_bits(_lead(pulls, far, count)) - lowest >> _RANK_SHIFT, 0), _RANKS - 1)
            bit, ranks[unsigned(far)], entries[unsigned(used)] = np.uint64(1 << rank), rank, far
            last = unsigned(lasts[unsigned(rank)] if occupied & bit else used)
            entries[unsigned(used + 1)] = entries[last + unsigned(1)]
            entries[last + unsigned(1)] = lasts[unsigned(rank)] = used
            occupied, used = occupied | bit, used + 2
        node = -1
        while node < 0 and occupied:
            rank = _RANKS - 1 - signed(leading_zeros(occupied))
            last = unsigned(lasts[unsigned(rank)])
            oldest = unsigned(entries[last + unsigned(1)])
            entries[last + unsigned(1)] = entries[oldest + unsigned(1)]
            occupied ^= np.uint64((oldest == last) << rank)
            node = entries[oldest] if ranks[unsigned(entries[oldest])] == rank else -1


@leaf
def _lead(pulls: Floats, node: int, count: int) -> float:
    """Of a node's best camp over its second best."""
    best, second = pulls[unsigned(node * count)], pulls[unsigned(node * count + 1)]
    best, second = max(best, second), min(best, second)
    for camp in range(2, count):
        pull = pulls[unsigned(node * count + camp)]
        best, second = max(best, pull), max(second, min(best, pull))
    return float(best - second)
