"""What each node would lose by moving alone."""

import numpy as np

from signsplit.kernels.jit import Floats, Int32s, Int64s, kernel
from signsplit.kernels.many_camps.level import Level, arcs_of, nodes_of


@kernel
def measure_margins(
    level: Level, camps: Int32s, max_camps: int, margins: Floats, counts: Int64s
) -> None:
    """Also count each component's camps. Their numbers are below the number of nodes."""
    pull, seen = np.zeros(len(camps)), np.zeros(len(camps), np.int32)
    for component in range(len(counts)):
        for node in nodes_of(level, component):
            counts[component] += seen[camps[node]] != -1 - component
            seen[camps[node]] = -1 - component
    for node in range(len(camps)):
        own, near, size = camps[node], 1, 0.0
        seen[own] = node + 1
        for arc in arcs_of(level, node):
            camp = np.uint32(camps[level.neighbours[arc]])
            pull[camp] += level.weights[arc]
            near, seen[camp] = near + (seen[camp] != node + 1), node + 1
            size += abs(level.weights[arc]) * ((camp == own) != (level.weights[arc] > 0))
        # A camp that no neighbour is in, or a new one, does not pull.
        strongest = 0.0 if near < max_camps else -np.inf
        for arc in arcs_of(level, node):
            camp = np.uint32(camps[level.neighbours[arc]])
            strongest = max(strongest, pull[camp] if camp != own else -np.inf)
        margin = pull[own] - strongest
        # 0.1 + 0.2 - 0.3 is a tie. In a tie the frustrated weights are as large as any summed.
        margins[node] = 0.0 if abs(margin) <= size * 2.0**-48 else margin
        for arc in arcs_of(level, node):
            pull[np.uint32(camps[level.neighbours[arc]])] = 0.0
