"""Move single nodes to their best camps, in the true weights, until none gains."""

import numpy as np

from signsplit.kernels.jit import Flags, Floats, Int32s, Int64s, leaf, lean_kernel
from signsplit.kernels.many_camps.level import WORK_PER_CALL, Level, arcs_of, nodes_of

# Rounding could make moves go round in a circle.
_MOST_SWEEPS = 200


@lean_kernel
def descend(level: Level, camps: Int32s, awake: Flags, pull: Floats, cursor: Int64s) -> None:
    """Visit the nodes that are `awake`. A move wakes the neighbours. `pull` starts as zeros."""
    work = 0
    for component in range(cursor[0], len(level.allowed)):
        nodes, allowed = nodes_of(level, component), level.allowed[component]
        for sweep in range(cursor[1], _MOST_SWEEPS):
            if work > WORK_PER_CALL:
                cursor[0], cursor[1] = component, sweep
                return
            moved = False
            for node in nodes:
                if awake[node] and not level.pinned[node]:
                    awake[node] = False
                    work += 4 * len(arcs_of(level, node))
                    camp = _best_camp(level, camps, node, node - nodes.start, allowed, pull)
                    if camp != camps[node]:
                        camps[node], moved = camp, True
                        for arc in arcs_of(level, node):
                            other = level.neighbours[arc]
                            awake[other] |= (camps[other] != camp) | (level.weights[arc] < 0)
            work += len(nodes)
            if not moved:
                break
        cursor[1] = 0
    cursor[0] = len(level.allowed)


@leaf
def _best_camp(
    level: Level, camps: Int32s, node: int, spare: int, allowed: int, pull: Floats
) -> int:
    """A camp that no neighbour is in is as good as a new one. The hunt for it starts at `spare`."""
    arcs, best = arcs_of(level, node), camps[node] + 0
    # Most neighbours share the node's camp, and a sum in memory would keep each waiting.
    strongest = rivals = 0.0
    for arc in arcs:
        weight = level.weights[arc]
        same = camps[level.neighbours[arc]] == best
        strongest, rivals = strongest + weight * same, rivals + max(weight, 0.0) * (not same)
    if strongest >= rivals:
        return int(best)
    for arc in arcs:
        pull[np.uint32(camps[level.neighbours[arc]])] += level.weights[arc]
    if strongest < 0:
        camp = spare % allowed
        for _ in range(allowed):
            if pull[camp] >= 0:
                best, strongest = camp, pull[camp]
                break
            camp = camp + 1 if camp + 1 < allowed else 0
    for arc in arcs:
        camp = camps[level.neighbours[arc]]
        if pull[np.uint32(camp)] > strongest:
            best, strongest = camp, pull[np.uint32(camp)]
    for arc in arcs:
        pull[np.uint32(camps[level.neighbours[arc]])] = 0.0
    return int(best)
