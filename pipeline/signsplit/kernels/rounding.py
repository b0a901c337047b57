"""From the levels of a relaxation back to a partition."""

import numpy as np

from signsplit.kernels.inequalities import Edges
from signsplit.kernels.jit import Floats, Int8s, Int64s, kernel


@kernel
def round_along_tree(edges: Edges, levels: Floats, order: Int64s, camps: Int8s) -> None:
    """Give each edge in `order` its nearer whole level, unless earlier ones have decided it."""
    nodes = len(camps)
    # A union-find forest, in which a node's camp is relative to its parent's.
    parent = np.empty(nodes, np.int64)
    for node in range(nodes):
        parent[node], camps[node] = node, 1
    for turn in range(len(order) + nodes):
        if turn < len(order):
            edge = order[turn]
            one, other = edges.lower[edge] + 0, edges.upper[edge] + 0
            sign = -1 if edges.hostile[edge] != (levels[edge] > 0.5) else 1
        else:
            one = other = turn - len(order)
            sign = 1
        for _ in range(2):
            relative = 1
            while parent[one] != one:
                camps[one] *= camps[parent[one]]
                parent[one] = parent[parent[one]]
                relative *= camps[one]
                one = parent[one]
            sign *= relative
            one, other = other, one
        if one != other:
            parent[one], camps[one] = other, sign
        elif turn >= len(order):
            parent[turn - len(order)], camps[turn - len(order)] = one, relative
