"""The cheapest partitions that moves of single nodes lead to from a given one."""

import heapq
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from signsplit.kernels.graph.coalescing import couplings_of
from signsplit.model.graph import GraphBatch
from signsplit.model.result import Scores

_FIRST_MOVES = 8

_Move = tuple[float, int]
"""The rise in frustration, and the node."""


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
    waiting: list[tuple[float, int, int, frozenset[int], Iterator[_Move]]] = []

    def cheapest(moved: frozenset[int], ranks: slice) -> list[_Move]:
        pulled = pull.copy()
        for node in moved:
            arcs = slice(starts[node], starts[node + 1])
            pulled[neighbours[arcs]] -= 2 * camps[node] * weights[arcs]
        margin = pulled * found[moved]
        last = min(ranks.stop, len(margin)) - 1
        nodes = np.flatnonzero(margin <= np.partition(margin, last)[last])
        nodes = nodes[margin[nodes].argsort(kind="stable")[ranks]]
        return list(zip(margin[nodes].tolist(), nodes.tolist(), strict=True))

    def moves(moved: frozenset[int], rise: float) -> Iterator[_Move]:
        """Listed a few at a time, as most partitions are asked for few."""
        ranks = slice(0, _FIRST_MOVES)
        while listed := cheapest(moved, ranks):
            yield from ((rise + margin, node) for margin, node in listed)
            ranks = slice(ranks.stop, 4 * ranks.stop)

    def offer(origin: int, moved: frozenset[int], left: Iterator[_Move]) -> None:
        if move := next(left, None):
            heapq.heappush(waiting, (move[0], origin, move[1], moved, left))

    def add(moved: frozenset[int], rise: float) -> None:
        found[moved] = camps.copy()
        found[moved][list(moved)] *= -1
        offer(len(found), moved, moves(moved, rise))

    add(frozenset(), 0.0)
    while waiting and len(found) < count:
        rise, origin, node, moved, left = heapq.heappop(waiting)
        offer(origin, moved, left)
        if (reached := moved ^ {node}) not in found:
            add(reached, rise)
    return np.stack(list(found.values()))
