"""Keeps each node's agreement true of its camp when alignment has chosen another tie."""

import numpy as np
from numpy.typing import NDArray

from signsplit.model.graph import Camps, GraphBatch
from signsplit.solve.reduction import couplings_of


def realigned_agreement(
    graphs: GraphBatch,
    agreement: NDArray[np.float32],
    found: Camps,
    aligned: Camps,
    pins: Camps | None,
) -> NDArray[np.float32]:
    """Agreement with `aligned`, given that with `found`.

    Swapping a component's labels changes nothing. A node that moved against the rest of its
    component now has the other tied partitions on its side.
    """
    flipped = found != aligned
    counts = graphs.count_nodes(flipped)
    if ((counts == 0) | (counts == graphs.node_counts)).all():
        return agreement
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import connected_components

    starts, neighbours, weights = couplings_of(graphs)
    links = csr_array((weights, neighbours, starts), shape=(len(found), len(found)))
    # In a symmetric matrix strong components are the components, and are found without a copy.
    _, component = connected_components(links, connection="strong")
    swapped = 2 * np.bincount(component, flipped) > np.bincount(component)
    if pins is not None:
        swapped[component[pins != 0]] = False
    return np.where(flipped != swapped[component], 1 - agreement, agreement)
