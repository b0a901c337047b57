"""Under a limit on the camps, set aside the nodes that can always be content, and bring them back.

Such a node has one edge at most, or no friend and fewer enemies than there are camps.
"""

from signsplit.kernels.jit import Flags, Int32s, leaf, lean_kernel, unsigned
from signsplit.kernels.many_camps.level import Level, arcs_of, nodes_of

ASIDE = -1
"""The camp of a node that has yet to come back."""


@leaf
def _is_free(edges: int, friends: int, camps: int) -> bool:
    return (edges <= 1) | (friends == 0) & (edges < camps)


@lean_kernel
def peel(level: Level, chosen: Flags, counts: Int32s, listed: Flags, order: Int32s) -> int:
    """List such nodes in `order`, each as those before it leave it, and return how many there are.

    `counts` has two rows for the nodes. `listed` starts as the nodes that must stay.
    """
    edges, friends, done, end = counts[0], counts[1], 0, 0
    for component in range(len(chosen)):
        camps = level.allowed[component]
        for node in nodes_of(level, component) if chosen[component] else range(0):
            edges[node], friends[node] = len(arcs_of(level, node)), 0
            for arc in arcs_of(level, node):
                friends[node] += level.weights[arc] > 0
            if not listed[node] and _is_free(edges[node], friends[node], camps):
                order[end], listed[node], end = node, True, end + 1
        while done < end:
            for arc in arcs_of(level, order[done]):
                other = level.neighbours[arc]
                edges[other] -= 1
                friends[other] -= level.weights[arc] > 0
                if not listed[other] and _is_free(edges[other], friends[other], camps):
                    order[end], listed[other], end = other, True, end + 1
            done += 1
    return end


@lean_kernel
def bring_back(level: Level, order: Int32s, camps: Int32s, shunned_by: Int32s) -> None:
    """Last first, each joins its friend or the first camp without an enemy.

    `shunned_by` starts as -1, and has room for any camp.
    """
    for place in range(len(order) - 1, -1, -1):
        node, own = order[place], ASIDE
        for arc in arcs_of(level, node):
            theirs = camps[level.neighbours[arc]]
            if theirs != ASIDE:
                shunned_by[unsigned(theirs)] = node
                own = theirs if level.weights[arc] > 0 else own
        if own == ASIDE:
            own = 0
            while shunned_by[own] == node:
                own += 1
        camps[node] = own
