"""The greedy packing of one block, taken as far as it pays."""

from collections.abc import Iterator

import numpy as np

from signsplit.kernels.bounds.inequalities import Cycles, Edges
from signsplit.kernels.bounds.network import network_for
from signsplit.kernels.bounds.packing import FIRST_EVICTING_LAP, pack_components, pack_further
from signsplit.kernels.graph.couplings import Couplings
from signsplit.model.camps import Camps, are_signs

WORK_PER_CALL = 5_000_000
# Evictions get this much work per arc. The method of multipliers does better from there.
_EVICTING_WORK = 30


class GreedyPacking:
    """Spends `work` at once, which includes the only pass over the triangles.

    `costs` has what cutting each edge adds to the frustration. A weight of 1 is `root**2` units.
    """

    def __init__(self, couplings: Couplings, camps: Camps, work: float) -> None:
        self._nodes, arcs = len(camps), len(couplings.weights)
        net = self._net = network_for(self._nodes, arcs, two_camps=are_signs(camps))
        span, budget = np.array([0, self._nodes]), np.array([arcs + work], float)
        self.root, self.step, self._progress = pack_components(
            couplings, span, camps, budget, net, np.empty(1)
        )
        lower, upper, self.costs = net.lower[:-1], net.upper[:-1], net.cost[:-1]
        # The packing's own heads leave out the edges that it has filled.
        head = np.empty_like(net.head)
        head[net.arcs_of[:arcs:2]], head[net.arcs_of[1:arcs:2]] = upper, lower
        hostile = (self.costs < 0) == (camps[lower] == camps[upper])
        self.edges = Edges(net.begin, head, net.edge, lower, upper, hostile, are_signs(camps))

    @property
    def gap(self) -> int:
        """The units by which the best packing so far falls short of the partition."""
        return self._progress.least_gap

    def further(self) -> Iterator[int]:
        """Go on until each demand has had its turn, and a little longer. Yield the gaps."""
        evicting = _EVICTING_WORK * len(self.edges.head)
        while self._progress.budget <= 0 < evicting:
            budget = WORK_PER_CALL
            if self._progress.lap >= FIRST_EVICTING_LAP:
                budget, evicting = min(budget, evicting), evicting - budget
            progress = self._progress._replace(budget=budget)
            self._progress = pack_further(self._net, self._nodes, self.step, progress)
            yield self.gap

    def cycles(self, scale: float) -> Cycles:
        net, count = self._net, self._progress.cycles
        starts = net.cycle_starts[: count + 1].copy()
        return Cycles(starts, 2 * net.cycle_edges[: starts[-1]], net.amounts[:count] / scale)
