"""From the levels of a relaxation back to a partition."""

import numpy as np

from signsplit.kernels.bounds.inequalities import Edges
from signsplit.kernels.jit import Floats, Int8s, Int64s, kernel, leaf


@kernel
def round_along_tree(edges: Edges, levels: Floats, order: Int64s, camps: Int8s) -> None:
    """Give each edge in `order` its nearer whole level, unless earlier ones have decided it."""
    # A union-find forest. `turn` is a node's camp times its parent's.
    parent, turn = np.empty(len(camps), np.int64), np.empty(len(camps), np.int64)
    for node in range(len(camps)):
        parent[node], turn[node] = node, 1
    for edge in order:
        one, ones_side = _root_and_side(parent, turn, edges.lower[edge] + 0)
        other, others_side = _root_and_side(parent, turn, edges.upper[edge] + 0)
        if one != other:
            apart = edges.hostile[edge] != (levels[edge] > 0.5)
            parent[one], turn[one] = other, ones_side * others_side * (-1 if apart else 1)
    for node in range(len(camps)):
        camps[node] = _root_and_side(parent, turn, node)[1]


@leaf
def _root_and_side(parent: Int64s, turn: Int64s, node: int) -> tuple[int, int]:
    """A node's root, and its camp if the root's is +1. Halves the path on the way."""
    side = 1
    while parent[node] != node:
        turn[node] *= turn[parent[node]]
        parent[node] = parent[parent[node]]
        side *= turn[node]
        node = parent[node]
    return node, side
