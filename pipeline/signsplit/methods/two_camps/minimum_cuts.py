"""Exact answers for components in which every frustrated cycle passes through one node.

Such are friends under fields or between pins: a ferromagnet, or a picture to be segmented. With the
other nodes switched so that all their edges are friendly, the best partition is a minimum cut.
Where a few edges stay hostile, the cut of the others is still a good partition and a lower bound.
"""

import math
from typing import NamedTuple

import numpy as np

from signsplit.kernels.graph.components import balance_without_hubs
from signsplit.kernels.graph.couplings import Couplings
from signsplit.kernels.graph.flows import UNREACHED, Flow, pair_arcs, push
from signsplit.kernels.jit import Flags, Floats, Int64s
from signsplit.methods.two_camps.components import Components, Incumbent
from signsplit.model.camps import Camps
from signsplit.model.clock import Clock
from signsplit.model.segments import spans

# A flow is given up after so many rounds, and one more for each step across a square of its size.
_ROUNDS = 100
_UNIT_BITS = 61
# Edges are left out of a cut if they weigh at most this share of what the hub has frustrated.
_LEFT_OUT = 0.2


class Outlines(NamedTuple):
    """Camps that satisfy most edges but those of each component's hub, which is in camp +1."""

    hubs: Int64s
    """Or -1, for a component that has no such camps."""
    camps: Camps


class Cuts(NamedTuple):
    chosen: Flags
    """The components that the rest is about."""
    found: Incumbent
    bounds: Floats
    """They fall short only by rounding, unless a flow was given up or edges were left out."""
    whole: Flags
    """The components that were cut with all their edges."""


def minimum_cuts(
    components: Components, among: Flags, clock: Clock, outlines: Outlines | None = None
) -> Cuts | None:
    hubs, camps = np.where(among, 0, -1), np.zeros(components.nodes, np.int8)
    queue = np.empty(components.node_counts.max(), np.uint32)
    balance_without_hubs(components.couplings, components.starts, hubs, camps, queue)
    whole = hubs >= 0
    if outlines:
        for component in np.flatnonzero(among & ~whole & (outlines.hubs >= 0)):
            nodes, hub = slice(*components.starts[component:][:2]), outlines.hubs[component]
            if _nearly_balanced(components.couplings, nodes, hub, outlines.camps):
                hubs[component], camps[nodes] = hub, outlines.camps[nodes]
    if not (chosen := hubs >= 0).any():
        return None
    selected, camps = components.select(chosen), camps[components.per_node(chosen)]
    hubs = (hubs - components.starts[:-1])[chosen] + selected.starts[:-1]
    flow, units = _empty_flow(selected, hubs, camps)
    if (chosen & ~whole).any():
        flow.room[_frustrated(selected.couplings, slice(0, selected.nodes), camps)[1]] = 0

    def wanted() -> Int64s:
        return np.add.reduceat(np.minimum(flow.excess, 0), selected.starts[:-1])

    at_first = wanted()
    for first, stop in zip(selected.starts, selected.starts[1:], strict=False):
        for _ in range(_ROUNDS + math.isqrt(stop - first)):
            if push(selected.couplings, flow, first, stop) or clock.expired():
                break
    camps[flow.heights != UNREACHED] *= -1
    bounds = (wanted() - at_first) * units
    return Cuts(chosen, Incumbent.descended_from(selected, camps), bounds, whole)


def _frustrated(couplings: Couplings, nodes: slice, camps: Camps) -> tuple[slice, Flags]:
    """The arcs of a range of nodes, and which of them are."""
    starts = couplings.starts[nodes.start : nodes.stop + 1]
    arcs = slice(starts[0], starts[-1])
    together = camps[nodes].repeat(np.diff(starts)) == camps.take(couplings.neighbours[arcs])
    return arcs, together != (couplings.weights[arcs] > 0)


def _nearly_balanced(couplings: Couplings, nodes: slice, hub: int, camps: Camps) -> bool:
    """The hub's lighter side stands for what it has frustrated, as it may be in the wrong camp."""

    def by_state(of: slice) -> Floats:
        arcs, frustrated = _frustrated(couplings, of, camps)
        return np.bincount(frustrated, np.abs(couplings.weights[arcs]), 2).astype(float)

    at_hub = by_state(slice(hub, hub + 1))
    return bool(by_state(nodes)[1] / 2 - at_hub[1] <= _LEFT_OUT * at_hub.min())


def _empty_flow(components: Components, hubs: Int64s, camps: Camps) -> tuple[Flow, Floats]:
    """From the nodes that their hub holds in these camps to those that it pulls out; its units.

    Weights are rounded toward zero, so that any flow is a lower bound.
    """
    starts, neighbours, weights = couplings = components.couplings
    sizes = np.abs(weights)
    exponents = np.frexp(np.add.reduceat(sizes, starts[components.starts[:-1]]))[1] - _UNIT_BITS
    units = np.maximum(np.ldexp(1.0, exponents), 5e-324)
    room = (sizes / units.repeat(components.arc_counts)).astype(np.int64)
    twins, excess = np.empty(len(room), np.int64), np.zeros(components.nodes, np.int64)
    pair_arcs(couplings, twins, starts.copy(), np.empty_like(neighbours))
    pulls = spans(starts, hubs)
    pulled = neighbours[pulls]
    excess[pulled] = room[pulls] * np.where(weights[pulls] < 0, -camps[pulled], camps[pulled])
    room[pulls] = room[twins[pulls]] = 0
    queues = np.empty((2, components.node_counts.max()), np.uint32)
    return Flow(room, twins, excess, np.empty(components.nodes, np.int32), queues), units
