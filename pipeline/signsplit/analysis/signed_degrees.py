"""Null samples in which each node has as many friendly rows, and hostile ones, as in the graph."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from signsplit.kernels.analysis.rewiring import rewire
from signsplit.kernels.streams import stream
from signsplit.model.graph import GraphBatch
from signsplit.model.segments import owners, spans, starts_of

_TRIES_PER_EDGE = 10
# Sets these streams apart from the search's, which start from the same seed.
_REWIRING = -3

_Rows = tuple[NDArray[np.int32], NDArray[np.int32], NDArray[np.float64]]


def rewired_samples(
    graphs: GraphBatch, chosen: NDArray[np.int64], numbers: NDArray[np.int64], seed: int
) -> GraphBatch:
    """Make sample `numbers[k]` of graph `chosen[k]`, for each k. Sample 0 is the graph itself."""
    firsts = np.flatnonzero(np.diff(chosen, prepend=-1))
    samples = [
        sample
        for graph, wanted in zip(chosen[firsts], np.split(numbers, firsts[1:]), strict=True)
        for sample in _samples(graphs.between(graph, graph + 1), wanted, seed)
    ]
    source, target, weight = map(np.concatenate, zip(*samples, strict=True))
    given, is_field = graphs.select(chosen), None
    if given.is_field is not None:
        # Fields are among the self-loops, which keep their order.
        is_field = source == target
        is_field[source == target] = given.is_field[given.source == given.target]
    return replace(given, source=source, target=target, weight=weight, is_field=is_field)


def _samples(graph: GraphBatch, numbers: NDArray[np.int64], seed: int) -> Iterator[_Rows]:
    """The rows between two nodes move together, as one edge. Self-loops stay."""
    source, target, weight = graph.rows
    movable = np.flatnonzero(source != target)
    starts = np.flatnonzero(np.diff(_pairs(source, target)[movable], prepend=-1, append=-1))
    # Edges are of one kind if they have as many friendly rows, and as many hostile ones.
    signs = np.add.reduceat(((weight > 0) * 2**32 + (weight < 0))[movable], starts[:-1])
    _, kind, counts = np.unique(signs, return_inverse=True, return_counts=True)
    order = np.argsort(kind, kind="stable")
    rows, edge = movable[spans(starts, order)], owners(starts_of(np.diff(starts)[order]))
    kind, leading = kind[order], movable[starts[order]]
    table = np.empty(4 * len(kind), np.int32), np.empty(len(kind), np.int32)

    def rewired(ends: NDArray[np.int32], number: int) -> NDArray[np.int32]:
        ends, tries = ends.copy(), _TRIES_PER_EDGE * len(ends)
        rewire(ends, kind, starts_of(counts), tries, stream(seed, _REWIRING, number), table)
        return ends

    # Every sample is as far from one rewired copy as the graph is. That makes them exchangeable
    # with it, so the p-value holds however slowly the swaps mix (Besag and Clifford's method).
    centre = rewired(np.column_stack([source[leading], target[leading]]), 0)
    for number in numbers.tolist():
        if not number:
            yield graph.rows
            continue
        new_source, new_target = source.copy(), target.copy()
        new_source[rows], new_target[rows] = rewired(centre, number)[edge].T
        canonical = np.argsort(_pairs(new_source, new_target), kind="stable")
        yield new_source[canonical], new_target[canonical], weight[canonical]


def _pairs(source: NDArray[np.int32], target: NDArray[np.int32]) -> NDArray[np.int64]:
    pairs: NDArray[np.int64] = np.minimum(source, target).astype(np.int64) << 32
    pairs |= np.maximum(source, target)
    return pairs
