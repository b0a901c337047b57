"""Lower bounds for many camps.

A cycle with exactly one hostile edge is frustrated under every partition, so the packing and the
LP for two camps carry over with that rule. A limit on the camps adds clique inequalities.
"""

import itertools
from collections import deque
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from signsplit.kernels.bounds.inequalities import Cycles
from signsplit.kernels.graph.couplings import Couplings
from signsplit.kernels.jit import Flags, Floats, Int32s, Int64s
from signsplit.kernels.many_camps.level import Level
from signsplit.methods.bounds.block import Block, Steps
from signsplit.methods.bounds.by_cycles import affordable_work, by_cycles
from signsplit.methods.bounds.greedy import GreedyPacking
from signsplit.methods.many_camps.levels import connected, descended, frustrations, renumbered
from signsplit.model.clock import Clock

_LONGEST_TURN = 0.25
# Under a limit on the camps, a component this small gets an edge between every two nodes. Cliques
# can then rule out every partition with too many camps.
_MOST_COMPLETED_NODES = 64
_MOST_CLIQUE_WORK = 20_000_000


class Proof:
    """Work on the chosen components, in turns. `camps` and `bounds` change in place."""

    def __init__(
        self, level: Level, camps: Int32s, bounds: Floats, chosen: Int64s, tolerance: float
    ) -> None:
        self.camps, self.bounds = camps, bounds
        self._level, self._tolerance, self._clock = level, tolerance, Clock()
        self._waiting = deque(map(self._steps, chosen))

    def work(self, clock: Clock) -> None:
        """Go on until all is proved, or `clock` pauses."""
        self._clock, waiting = clock, self._waiting
        while waiting and not clock.paused():
            turn = clock.within(min(_LONGEST_TURN, clock.seconds_left() / len(waiting)))
            steps = waiting.popleft()
            for _ in steps:
                if turn.paused():
                    waiting.append(steps)
                    break

    def _steps(self, component: int) -> Steps[None]:
        own, nodes = _component(self._level, component)
        arcs, again = len(own.weights), True
        # A much better partition needs finer units, and so a new start.
        while (
            again
            and frustrations(own, camps := self.camps[nodes].copy())[0] > self.bounds[component]
        ):
            work = arcs * affordable_work(arcs, self._clock)
            packing = GreedyPacking(Couplings(*own[:3]), camps, work)
            block = _ManyCampBlock(own, camps, packing, self._clock, self._tolerance)
            fixings = _Fixings(block, np.arange(len(camps)), np.zeros(arcs // 2, bool)).closed()
            for _ in itertools.chain([None], by_cycles(block, fixings, packing), [None]):
                self.camps[nodes] = block.camps
                self.bounds[component] = max(self.bounds[component], block.true_bound())
                yield
                block.clock = self._clock
                if (again := block.outgrown) or block.proved:
                    break


def _component(level: Level, component: int) -> tuple[Level, slice]:
    first, stop = level.node_starts[component : component + 2]
    (starts, neighbours, weights), count = Couplings(*level[:3]).between(first, stop), stop - first
    if level.allowed[component] < count <= _MOST_COMPLETED_NODES:
        matrix = np.zeros((count, count))
        matrix[np.arange(count).repeat(np.diff(starts)), neighbours] = weights
        tails, heads = np.nonzero(~np.eye(count, dtype=bool))
        starts, weights = np.arange(count + 1) * (count - 1), matrix[tails, heads]
        neighbours = heads.astype(np.uint32)
    span, allowed = np.array([0, count]), level.allowed[component : component + 1]
    return Level(starts, neighbours, weights, span, allowed, level.pinned[first:stop]), slice(
        first, stop
    )


class _ManyCampBlock(Block):
    def __init__(
        self, level: Level, camps: Int32s, packing: GreedyPacking, clock: Clock, tolerance: float
    ) -> None:
        super().__init__(Couplings(*level[:3]), camps, packing, clock, tolerance)
        self.level, self.allowed = level, int(level.allowed[0])

    def offer_levels(self, levels: Floats) -> None:
        """Join the ends of the edges that are more together than apart."""
        edges = self.edges
        # The network numbers edges in the order of the arcs that lead to a higher node.
        together = np.where(edges.hostile, levels - 0.5, 0.5 - levels)[edges.edge]
        joining = self.level._replace(neighbours=edges.head, weights=together)
        self.offer_groups(connected(joining, by_friends=True))

    def offer_groups(self, groups: Int32s) -> None:
        camps = renumbered(self.level, groups) % self.allowed
        anchored = camps[self.level.pinned]
        if len(np.unique(anchored)) == len(anchored):
            self.consider(descended(self.level, camps, self.clock))

    def other_inequalities(self, levels: Floats) -> list[Cycles]:
        cliques = self.cliques(np.where(self.edges.hostile, levels, 1 - levels), 1 - 1e-3)
        if not len(cliques):
            return []
        literals = (2 * cliques + ~self.edges.hostile[cliques]).astype(np.uint32)
        starts = np.arange(len(cliques) + 1) * cliques.shape[1]
        return [Cycles(starts, literals.ravel(), np.zeros(len(cliques)))]

    def cliques(self, together: Floats, limit: float) -> Int64s:
        """Of one node more than there are camps, two are together. Look for cliques whose edges
        are less together than `limit`, growing one greedily from each node. Each is a row of edges.
        """
        nodes, size, edges = len(self.camps), self.allowed + 1, self.edges
        if size > nodes or nodes * size * max(nodes, size * size) > _MOST_CLIQUE_WORK:
            return np.empty((0, 0), np.int64)
        edge = np.full((nodes, nodes), -1)
        edge[edges.lower, edges.upper] = edge[edges.upper, edges.lower] = np.arange(len(together))
        cost = np.append(together + self.random.uniform(0, 1e-7, len(together)), np.inf)[edge]
        members, added, total = [np.arange(nodes)], cost.copy(), np.zeros(nodes)
        for _ in range(size - 1):
            members.append(added.argmin(axis=1))
            total += added.min(axis=1)
            added += cost[members[-1]]
        found = np.unique(np.sort(np.transpose(members)[total < limit]), axis=0)
        one, other = np.triu_indices(size, 1)
        return edge[found[:, one], found[:, other]]


@dataclass(frozen=True)
class _Fixings:
    """Groups of nodes that stay together, and the edges whose ends stay apart."""

    block: _ManyCampBlock
    group: Int64s
    apart: Flags

    def closed(self) -> Self:
        """With every edge apart that lies between the same groups as one that is, or two pins."""
        edges, pinned = self.block.edges, self.group[self.block.level.pinned]
        ends = np.sort([self.group[edges.lower], self.group[edges.upper]], axis=0)
        pairs = ends[0] * len(self.group) + ends[1]
        anchored = np.isin(ends, pinned).all(axis=0) & (ends[0] != ends[1])
        return replace(self, apart=np.isin(pairs, pairs[self.apart]) | anchored)

    def fixed(self) -> tuple[Flags, Flags]:
        edges = self.block.edges
        joined = self.group[edges.lower] == self.group[edges.upper]
        return ~(joined | self.apart), np.where(edges.hostile, joined, self.apart)

    def halves(self, edge: int) -> list[Self]:
        edges = self.block.edges
        one, other = self.group[[edges.lower[edge], edges.upper[edge]]]
        joined = replace(self, group=np.where(self.group == one, other, self.group))
        apart = replace(self, apart=self.apart | (np.arange(len(self.apart)) == edge))
        halves = joined.closed(), apart.closed()
        return [
            each
            for each in halves
            if not len(self.block.cliques(np.where(each.apart, 0.0, 1.0), 0.5))
        ]

    def settle(self) -> int:
        self.block.offer_groups(self.group.astype(np.int32))
        return int(sum(self.block.units[self.fixed()[1]].tolist()))
