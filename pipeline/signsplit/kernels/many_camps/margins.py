"""What each node would lose by moving alone."""

import numpy as np

from signsplit.kernels.jit import Floats, Int32s, Int64s, leaf, lean_kernel, unsigned
from signsplit.kernels.many_camps.level import Level, arcs_of

_ROUNDING = 2.0**-48


@lean_kernel
def count_camps(node_starts: Int64s, camps: Int32s, seen: Int32s, counts: Int64s) -> None:
    """`seen` starts as -1, and has room for any camp."""
    for component in range(len(counts)):
        count = 0
        for node in range(unsigned(node_starts[component]), unsigned(node_starts[component + 1])):
            count += seen[unsigned(camps[node])] != component
            seen[unsigned(camps[node])] = component
        counts[component] = count


@lean_kernel
def measure_margins(
    level: Level, camps: Int32s, max_camps: int, pull: Floats, margins: Floats
) -> None:
    """`pull` starts as zeros, and has room for any camp."""
    for node in range(unsigned(len(camps))):
        own, arcs, size = camps[node], arcs_of(level, node), 0.0
        for arc in arcs:
            pull[unsigned(camps[level.neighbours[arc]])] += level.weights[arc]
            size += abs(level.weights[arc])
        to_own, pull[unsigned(own)] = pull[unsigned(own)], 0.0
        # A camp that no neighbour is in, or a new one, does not pull.
        strongest, ceiling = 0.0, np.inf
        if max_camps <= len(arcs) + 1:
            ceiling = _strongest_other(pull[:max_camps], own)
        for arc in arcs:
            camp = unsigned(camps[level.neighbours[arc]])
            strongest, pull[camp] = max(strongest, pull[camp]), 0.0
        margin = to_own - min(strongest, ceiling)
        # 0.1 + 0.2 - 0.3 is a tie. In a tie the frustrated weights are as large as any summed.
        if (margin != 0) & (abs(margin) <= size * _ROUNDING):
            margin *= abs(margin) > _frustrated_at(level, camps, node) * _ROUNDING
        margins[node] = margin + 0.0


@leaf
def _strongest_other(pull: Floats, own: int) -> float:
    strongest = -np.inf
    for camp in range(len(pull)):
        strongest = max(strongest, pull[camp] if camp != own else -np.inf)
    return strongest


@leaf
def _frustrated_at(level: Level, camps: Int32s, node: int) -> float:
    total = 0.0
    for arc in arcs_of(level, node):
        together = camps[level.neighbours[arc]] == camps[node]
        total += max(level.weights[arc] * (1 - 2 * together), 0.0)
    return total
