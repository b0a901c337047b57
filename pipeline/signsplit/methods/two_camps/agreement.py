"""Keeps each node's agreement true of its camp when alignment has chosen another tie."""

import numpy as np
from numpy.typing import NDArray

from signsplit.kernels.simd.vectors import LANES
from signsplit.methods.two_camps.alignment import oriented
from signsplit.model.graph import Camps, GraphBatch


def realigned_agreement(
    graphs: GraphBatch,
    agreement: NDArray[np.float32],
    found: Camps,
    aligned: Camps,
    pins: Camps | None,
) -> NDArray[np.float32]:
    """Agreement with `aligned`, which takes the place of `found` among the tied partitions.

    Swapping a component's labels changes nothing. A node that moved against the rest of its
    component now has the other tied partitions on its side.
    """
    pinned = np.zeros(len(found), bool) if pins is None else pins != 0
    moved = oriented(graphs, found, aligned, pinned) != aligned
    return np.where(moved, 1 + 1 / LANES - agreement, agreement)
