"""Keeps camp labels, and the choice among tied partitions, the same from one result to the next."""

import numpy as np
from numpy.typing import NDArray

from signsplit.analysis.components import components_of
from signsplit.methods.two_camps.ties import nearest_tie
from signsplit.model.graph import Camps, GraphBatch
from signsplit.model.segments import spans


def align_camps(
    graphs: GraphBatch,
    camps: Camps,
    previous: Camps,
    *,
    pins: Camps | None = None,
    earlier: NDArray[np.int64] | None = None,
) -> Camps:
    """Return camps that are nearer to `previous` and no more frustrated than `camps`.

    `previous` is 0 for a new node. Pins stay put. For a series, `earlier` gives each node's place
    in an earlier graph of this batch, whose aligned camp then stands in for `previous`, or -1.
    """
    pinned = np.zeros(len(camps), bool) if pins is None else np.not_equal(pins, 0)
    if earlier is None:
        return _aligned(graphs, camps, previous, pinned)
    aligned = camps.copy()
    for graph in range(len(graphs)):
        nodes = graphs.node_span(graph, graph + 1)
        before = np.where(earlier[nodes] < 0, previous[nodes], aligned[earlier[nodes]])
        aligned[nodes] = _aligned(
            graphs.between(graph, graph + 1), camps[nodes], before, pinned[nodes]
        )
    return aligned


def oriented(graphs: GraphBatch, camps: Camps, previous: Camps, pinned: NDArray[np.bool_]) -> Camps:
    """Each component without a pin takes the labels that more of its nodes had before."""
    component = components_of(graphs) + graphs.node_starts[:-1].repeat(graphs.node_counts)
    swapped = np.bincount(component, camps * previous) < 0
    swapped[component[pinned]] = False
    return np.where(swapped[component], -camps, camps)


def _aligned(graphs: GraphBatch, camps: Camps, previous: Camps, pinned: NDArray[np.bool_]) -> Camps:
    camps = oriented(graphs, camps, previous, pinned)
    if len(picks := np.flatnonzero(graphs.count_nodes((camps * previous < 0) & ~pinned))):
        nodes = spans(graphs.node_starts, picks)
        camps[nodes] = nearest_tie(
            graphs.select(picks), camps[nodes], previous[nodes], pinned[nodes]
        )
    return camps
