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
    aligned: NDArray[np.bool_],
    method: Method,
) -> Camps:
    """Align each graph with the one before, where `earlier` has each node's place, or -1.

    One that is `aligned` already stays unless that one moves, or each run could settle ties anew.
    """
    graphs, camps, moved = chain.graphs, camps.copy(), False
    for graph in range(1, len(graphs)):
        if moved or not aligned[graph]:
            nodes, own = graphs.node_span(graph, graph + 1), chain.between(graph, graph + 1)
            before, start = camps[nodes].copy(), PartialCamps.at(camps, earlier[nodes])
            camps[nodes] = method.align(replace(own, start=start), camps[nodes])
            moved = not np.array_equal(before, camps[nodes])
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
