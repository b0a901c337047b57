"""The share of balanced triangles: balance as seen locally, whatever the camps."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from signsplit.kernels.analysis.triangles import count_from, orient_uphill
from signsplit.kernels.graph.coalescing import couplings_of
from signsplit.model.graph import GraphBatch


@dataclass(frozen=True)
class Triangles:
    """Per graph: its triangles, and the share with no or two hostile sides (NaN if none)."""

    triangles: NDArray[np.int64]
    balanced_triangles: NDArray[np.float64]


def count_triangles(graphs: GraphBatch) -> Triangles:
    """Count triangles among the pairs of nodes whose rows do not add up to zero."""
    couplings = couplings_of(graphs)
    nodes, edges = len(couplings.starts) - 1, len(couplings.neighbours) // 2
    uphill = np.zeros(nodes + 1, np.int64), np.empty(edges, np.uint32), np.empty(edges, np.int8)
    orient_uphill(couplings, *uphill)

    # The leading zero lets a graph's count be a difference of running totals.
    counts = np.zeros((2, nodes + 1), np.int64)
    closing = np.zeros(nodes, np.int8)
    done = 0
    while done < nodes:
        done = count_from(done, *uphill, closing, counts[0, 1:], counts[1, 1:])
    triangles, balanced = np.diff(counts.cumsum(axis=1)[:, graphs.node_starts])
    with np.errstate(invalid="ignore"):
        return Triangles(triangles, balanced / triangles)
