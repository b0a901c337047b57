"""What each node would lose by moving alone."""

import numpy as np

from signsplit.kernels.jit import Floats, Int32s, Int64s, kernel, lean_kernel, signed, unsigned
from signsplit.kernels.many_camps.level import Level, arcs_of

# Arcs within the node's own camp take turns at spare sums, as one would keep each arc waiting.
_SPARES = 16
_FAR = 1.7e308


@lean_kernel
def count_camps(node_starts: Int64s, camps: Int32s, seen: Int32s, counts: Int64s) -> None:
    """`seen` starts as -1, and has room for any camp."""
    for component in range(len(counts)):
        count = 0
        for node in range(unsigned(node_starts[component]), unsigned(node_starts[component + 1])):
            count += seen[unsigned(camps[node])] != component
            seen[unsigned(camps[node])] = component
        counts[component] = count


@kernel
def measure_margins(level: Level, camps: Int32s, max_camps: int, margins: Floats) -> None:
    """The camps' numbers are below the number of nodes."""
    pull, seen = np.zeros(len(camps) + _SPARES), np.zeros(len(camps) + _SPARES, np.int32)
    for node in range(len(camps)):
        own, to_own, near, size = camps[node], 0.0, 1, 0.0
        for arc in arcs_of(level, node):
            camp, weight = camps[level.neighbours[arc]], level.weights[arc]
            same = signed(camp == own)
            slot = np.uint64(camp + same * (len(camps) + signed(arc) % _SPARES - camp))
            new = signed(seen[slot] != node + 1)
            pull[slot], seen[slot] = pull[slot] * (1 - new) + weight, node + 1
            to_own, near = to_own + weight * same, near + (new & ~same)
            size += max(weight * (1 - 2 * same), 0.0)
        pull[own] = -_FAR
        # A camp that no neighbour is in, or a new one, does not pull.
        strongest = 0.0 if near < max_camps else -_FAR
        for arc in arcs_of(level, node):
            strongest = max(strongest, pull[np.uint32(camps[level.neighbours[arc]])])
        margin = to_own - strongest
        # 0.1 + 0.2 - 0.3 is a tie. In a tie the frustrated weights are as large as any summed.
        margins[node] = 0.0 if abs(margin) <= size * 2.0**-48 else margin
