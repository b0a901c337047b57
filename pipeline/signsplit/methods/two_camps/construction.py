"""Partitions of large, sparse components that are built instead of annealed.

They cost a few sweeps. Where one order runs through the graph, they have none of the walls that an
anneal leaves.
"""

from typing import NamedTuple

import numpy as np

from signsplit.kernels.graph.growth import grown
from signsplit.kernels.jit import Flags
from signsplit.methods.two_camps import effort
from signsplit.methods.two_camps.components import Components, Incumbent, best_of
from signsplit.methods.two_camps.minimum_cuts import Outlines

# A hub with edges to this share of the nodes stands for fields.
_FIELDS = 0.25


class Construction(NamedTuple):
    chosen: Flags
    best: Incumbent
    """Of the chosen components."""
    outlines: Outlines


def constructed(components: Components) -> Construction | None:
    """Growth leaves the hub out, since fields would start a front at every node."""
    if not (chosen := effort.suits_construction(*components.counts)).any():
        return None
    hubs, selected = np.full(len(components), -1), components.select(chosen)
    for component in np.flatnonzero(chosen):
        first, stop = components.starts[component : component + 2]
        hubs[component] = first + np.diff(components.couplings.starts[first : stop + 1]).argmax()
    outlines = Outlines(
        hubs, 1 - 2 * grown(components.couplings, components.starts, 2 * chosen, hubs)
    )
    best = Incumbent.descended_from(selected, outlines.camps[components.per_node(chosen)])
    hubs = (hubs - components.starts[:-1])[chosen] + selected.starts[:-1]
    if (fields := np.diff(selected.couplings.starts)[hubs] > _FIELDS * selected.node_counts).any():
        # All nodes with the hub, and all against it.
        for camp in (1, -1):
            camps = np.where(selected.per_node(fields), np.int8(1), best.camps)
            camps[hubs[fields]] = camp
            best = best_of(selected, [best, Incumbent.descended_from(selected, camps)])
    return Construction(chosen, best, outlines)
