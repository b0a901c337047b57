"""Taking graphs as one network over time."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from signsplit.methods.method import Method
from signsplit.model.camps import Camps, PartialCamps
from signsplit.model.graph import GraphBatch
from signsplit.model.problem import Problem
from signsplit.model.segments import owners


def align_series(
    chain: Problem,
    camps: Camps,
    earlier: NDArray[np.int64],
    kept: NDArray[np.bool_],
    method: Method,
) -> Camps:
    """Align each graph with the one before, where `earlier` has each node's place, or -1.

    Graphs that are `kept` from an aligned series stay, or each run could settle their ties anew.
    """
    graphs, camps, kept = chain.graphs, camps.copy(), kept.copy()
    for graph in range(1, len(graphs)):
        if kept[graph - 1] and kept[graph]:
            continue
        nodes = graphs.node_span(graph, graph + 1)
        start = PartialCamps.at(camps, earlier[nodes])
        aligned = method.align(replace(chain.between(graph, graph + 1), start=start), camps[nodes])
        kept[graph] &= np.array_equal(aligned, camps[nodes])
        camps[nodes] = aligned
    # Nodes that rows or time connect keep the start's labels together, so that a new first graph
    # does not swap the camps of all the others.
    first_node, stays = graphs.node_starts[owners(graphs.row_starts)], np.flatnonzero(earlier >= 0)
    linked = GraphBatch(
        np.array([0, len(camps)]),
        np.array([0, len(graphs.weight) + len(stays)]),
        np.append(first_node + graphs.source, stays).astype(np.int32),
        np.append(first_node + graphs.target, earlier[stays]).astype(np.int32),
        np.append(graphs.weight, np.ones(len(stays))),
        None if graphs.is_field is None else np.append(graphs.is_field, np.zeros(len(stays), bool)),
    )
    return method.relabel(replace(chain, graphs=linked), camps)
