"""Partitions of large, sparse components that are built instead of annealed.

They cost a few sweeps. Where one order runs through the graph, they have none of the walls that an
anneal leaves.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from signsplit.kernels.graph.growth import grown
from signsplit.kernels.graph.leaning import lean
from signsplit.kernels.jit import Flags, Floats
from signsplit.methods.two_camps import effort
from signsplit.methods.two_camps.components import Components, Incumbent, best_of
from signsplit.methods.two_camps.cooling import heat_scale
from signsplit.methods.two_camps.minimum_cuts import Outlines
from signsplit.model.camps import Camps
from signsplit.model.clock import Clock

# Building cannot be cut short. It gains so much that it may pass a time limit by a little.
_SECONDS_PER_ARC, _BEYOND_A_LIMIT = 1e-7, 0.06
# A hub with edges to this share of the nodes stands for fields.
_FIELDS = 0.25
# Where nodes of so many times the mean degree have this share of the arcs, as bills have among
# voters, an anneal freezes them before they have found an order.
_BUSY, _BUSY_SHARE = 5, 0.4


class Construction(NamedTuple):
    best: Incumbent
    """Its value is infinite for a component that has none."""
    outlines: Outlines
    heat_scales: Floats

    @property
    def chosen(self) -> Flags:
        return self.outlines.hubs >= 0


def constructed(components: Components, seed: np.uint64, clock: Clock) -> Construction | None:
    chosen = effort.suits_construction(*components.counts)
    seconds = _SECONDS_PER_ARC * (components.arc_counts @ chosen)
    if not chosen.any() or seconds > max(clock.seconds_left(), _BEYOND_A_LIMIT):
        return None
    best = Incumbent(np.ones(components.nodes, np.int8), np.full(len(components), np.inf))
    outlines = Outlines(np.full(len(components), -1), best.camps.copy())
    scales = np.ones(len(components))
    for number in np.flatnonzero(chosen).tolist():
        one, nodes = components.only(number), slice(*components.starts[number : number + 2])
        hub = int(np.diff(one.couplings.starts).argmax())
        starts = list(_starts(one, hub, seed))
        found = best_of(one, [Incumbent.descended_from(one, camps) for camps in starts])
        best.camps[nodes], best.values[number] = found.camps, found.total
        outlines.camps[nodes], outlines.hubs[number] = starts[0], nodes.start + hub
        scales[number] = heat_scale(one, found.camps)
    return Construction(best, outlines, scales)


def _starts(one: Components, hub: int, seed: np.uint64) -> Iterator[Camps]:
    """The first is an outline."""
    degrees = np.diff(one.couplings.starts)
    has_fields = degrees[hub] > _FIELDS * one.nodes
    is_busy = degrees[degrees > _BUSY * degrees.mean()].sum() > _BUSY_SHARE * degrees.sum()
    if has_fields or not is_busy:
        # The hub is left out, since fields would start a front at every node.
        yield 1 - 2 * grown(one.couplings, one.starts, np.array([2]), np.array([hub]))
    if is_busy:
        leanings, loads = np.empty((2, one.nodes))
        lean(one.couplings, seed, leanings, loads)
        yield 1 - 2 * ((leanings < 0) != (leanings[hub] < 0)).view(np.int8)
    # All nodes with the hub, and all against it.
    for camp in (1, -1) if has_fields else ():
        camps = np.ones(one.nodes, np.int8)
        camps[hub] = camp
        yield camps
