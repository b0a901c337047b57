"""From lists of rows to couplings."""

import numpy as np

from signsplit.kernels.graph.couplings import Couplings
from signsplit.kernels.jit import (
    Floats,
    Int32s,
    Int64s,
    UInt32s,
    leaf,
    lean_kernel,
    signed,
    unsigned,
)
from signsplit.kernels.simd.prefetching import AHEAD, prefetch
from signsplit.model.graph import GraphBatch

_HIGH, _CACHED_ROWS = 2**32 - 1, 25_000

_Rows = tuple[Int32s, Int32s, Floats]


def couplings_of(graphs: GraphBatch) -> Couplings:
    return coalesce_rows(graphs.node_starts, graphs.row_starts, *graphs.rows)


def coalesce_rows(
    node_starts: Int64s, row_starts: Int64s, source: Int32s, target: Int32s, weight: Floats
) -> Couplings:
    """Add up parallel and opposite rows, and drop loops. No partition's rank changes."""
    nodes, room = node_starts[-1], 2 * len(weight)
    starts = np.zeros(nodes + 2, np.int64)
    listed = Couplings(starts, np.empty(room, np.uint32), np.empty(room))
    in_order = _list_both_ways(node_starts, row_starts, (source, target, weight), listed)
    starts, neighbours, weights = starts[:-1], listed.neighbours, listed.weights
    if not in_order:
        _add_up_repeats(starts, neighbours, weights, np.full(nodes, -1, np.int64))
    return Couplings(starts, neighbours[: starts[-1]], weights[: starts[-1]])


@leaf
def _pair(rows: _Rows, row: int) -> int:
    """The lower end above the higher, in one number."""
    one, other = signed(rows[0][unsigned(row)]), signed(rows[1][unsigned(row)])
    return min(one, other) << 32 | max(one, other)


@leaf
def _run(rows: _Rows, row: int, stop: int) -> tuple[int, float, int]:
    """The ends and the net weight of the parallel rows from `row` on, and where they stop."""
    pair, total, row = _pair(rows, row), rows[2][unsigned(row)], row + 1
    while row < stop and _pair(rows, row) == pair:
        total, row = total + rows[2][unsigned(row)], row + 1
    return pair, total, row


@lean_kernel
def _list_both_ways(node_starts: Int64s, row_starts: Int64s, rows: _Rows, into: Couplings) -> bool:
    """Add up each run of parallel rows. Were all sorted by their ends, so that none is repeated?"""
    (starts, neighbours, weights), in_order = into, True
    for graph in range(len(node_starts) - 1):
        first, row, stop, before = node_starts[graph], row_starts[graph], row_starts[graph + 1], -1
        while row < stop:
            pair, total, row = _run(rows, row, stop)
            low, high, in_order, before = pair >> 32, pair & _HIGH, in_order & (before < pair), pair
            counts = (low != high) & (total != 0)
            starts[unsigned(first + low + 2)] += counts
            starts[unsigned(first + high + 2)] += counts
        # Counted two places on, `starts[node + 1]` is the cursor of `node`, and ends as its stop.
        arcs, row = starts[first + 1], row_starts[graph]
        for place in range(unsigned(first + 2), unsigned(node_starts[graph + 1] + 2)):
            starts[place] = arcs = arcs + starts[place]
        ahead_until = stop - AHEAD if stop - row > _CACHED_ROWS else 0
        while row < stop:
            if row < ahead_until:
                coming = starts[unsigned(first + (_pair(rows, row + AHEAD) & _HIGH) + 1)]
                prefetch(neighbours, coming)
                prefetch(weights, coming)
            pair, total, row = _run(rows, row, stop)
            one, other = first + (pair >> 32), first + (pair & _HIGH)
            if (one != other) & (total != 0):
                for _ in range(2):
                    arc = unsigned(starts[unsigned(one + 1)])
                    starts[unsigned(one + 1)] += 1
                    neighbours[arc], weights[arc] = other, total
                    one, other = other, one
    return in_order


@lean_kernel
def _add_up_repeats(starts: Int64s, neighbours: UInt32s, weights: Floats, place: Int64s) -> None:
    """Both ends add an edge's rows in the same order, so the sums stay exactly symmetric."""
    kept = 0
    for node in range(len(starts) - 1):
        arcs = range(np.uint64(starts[node]), np.uint64(starts[node + 1]))
        first = starts[node] = kept
        any_zero = False
        for arc in arcs:
            other, weight = neighbours[arc], weights[arc]
            if place[other] >= first:
                weight += weights[place[other]]
                weights[place[other]] = weight
            else:
                place[other] = kept
                neighbours[np.uint64(kept)], weights[np.uint64(kept)] = other, weight
                kept += 1
            any_zero |= weight == 0
        if any_zero:
            listed, kept = kept, first
            for entry in range(first, listed):
                place[neighbours[entry]] = -1
                if weights[entry] != 0:
                    neighbours[kept], weights[kept] = neighbours[entry], weights[entry]
                    kept += 1
    starts[-1] = kept


@lean_kernel
def frustration_steps(
    couplings: Couplings, node_starts: Int64s, two_camps: bool, grains: Floats, steps: Floats
) -> None:
    """Per graph, a number that divides the difference between any two frustrations, or 0.

    Each weight is a multiple of its graph's grain, so the search for a divisor ends there.
    """
    starts, _, weights = couplings
    for graph in range(len(steps)):
        first, stop = node_starts[graph], node_starts[graph + 1]
        divisor = 0.0
        for arc in range(starts[first], starts[stop]):
            size = rest = abs(weights[arc])
            if rest == divisor or (divisor == 1 and rest == np.floor(rest)):
                continue
            # Remainders of floats are exact, so this is Euclid's algorithm without rounding.
            largest = max(size, divisor)
            while rest > 0:
                divisor, rest = rest, divisor % rest
            if divisor < largest * 2.0**-42:
                divisor = 0.0
                break
            if divisor == grains[graph]:
                break
        # Where every node's move changes frustration by an even multiple, so does any set's.
        even = two_camps and divisor > 0
        for node in range(first, stop):
            for_node = 0.0
            for arc in range(starts[node], starts[node + 1] if even else 0):
                for_node += weights[arc] / divisor % 2
            even &= for_node % 2 == 0
            if not even:
                break
        steps[graph] = 2 * divisor if even else divisor
