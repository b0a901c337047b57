"""Keeps camp labels, and the choice among tied partitions, the same from one result to the next."""

import numpy as np
from numpy.typing import NDArray

from signsplit.kernels.alignment import align
from signsplit.model.graph import Camps, GraphBatch
from signsplit.solve.reduction import couplings_of


def align_camps(
    graphs: GraphBatch,
    camps: Camps,
    previous: Camps,
    *,
    pins: Camps | None = None,
    earlier: NDArray[np.int64] | None = None,
) -> Camps:
    """Return camps that are nearer to `previous` and no more frustrated than `camps`.

    Each component takes the labelling that more of its nodes had before, and regions that can
    return to their previous camps at no cost do. `previous` is 0 for a new node. Pins stay put.

    For a series, `earlier` gives each node's place in an earlier graph of this batch, whose
    aligned camp then stands in for `previous`, or -1.
    """
    nodes = len(camps)
    aligned = camps.copy()
    align(
        graphs.node_starts,
        couplings_of(graphs),
        aligned,
        np.array(previous, np.int8),
        np.full(nodes, -1) if earlier is None else np.array(earlier, np.int64),
        np.zeros(nodes, np.int8) if pins is None else np.array(pins, np.int8),
        np.zeros(nodes, np.int8),
        np.zeros(nodes, np.int8),
        np.zeros(graphs.node_counts.max(initial=0), np.int64),
        np.zeros(nodes),
    )
    return aligned
