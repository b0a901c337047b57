"""The cheapest partitions that moves of single nodes lead to from a given one."""

import heapq

import numpy as np
from numpy.typing import NDArray

from signsplit.kernels.graph.coalescing import couplings_of
from signsplit.model.graph import GraphBatch
from signsplit.model.result import Scores


def excitations(graph: GraphBatch, best: Scores, count: int) -> NDArray[np.int8]:
    """`count` distinct partitions into two camps, a row each, or all if there are fewer.

    The first is `best`. Each later one is the cheapest that is one move from an earlier one.
    """
    camps = best.camp.astype(np.int8)
    if count == 1:
        return camps[None]
    starts, neighbours, weights = couplings_of(graph)
    pull = best.margin * camps
    found: dict[frozenset[int], NDArray[np.int8]] = {}
    # Each partition offers its moves one at a time, the cheapest first.
    offers: list[tuple[frozenset[int], NDArray[np.intp], NDArray[np.float64]]] = []
    waiting: list[tuple[float, int, int]] = []

    def add(moved: frozenset[int], rise: float) -> None:
        found[moved], pulled = camps.copy(), pull.copy()
        for node in moved:
            arcs = slice(starts[node], starts[node + 1])
            pulled[neighbours[arcs]] -= 2 * camps[node] * weights[arcs]
            found[moved][node] = -camps[node]
        margin = pulled * found[moved]
        nodes = margin.argpartition(min(count, len(camps) - 1))[:count]
        nodes = nodes[margin[nodes].argsort()]
        offers.append((moved, nodes, rise + margin[nodes]))
        heapq.heappush(waiting, (offers[-1][2][0], len(offers) - 1, 0))

    add(frozenset(), 0.0)
    while waiting and len(found) < count:
        rise, origin, rank = heapq.heappop(waiting)
        moved, nodes, rises = offers[origin]
        if rank + 1 < len(nodes):
            heapq.heappush(waiting, (rises[rank + 1], origin, rank + 1))
        if (reached := moved ^ {int(nodes[rank])}) not in found:
            add(reached, rise)
    return np.stack(list(found.values()))
