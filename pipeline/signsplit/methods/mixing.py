"""Whether a component is more like a random graph or like a lattice."""

import numpy as np

from signsplit.kernels.graph.couplings import Couplings
from signsplit.kernels.jit import Int64s, UInt32s

_SAMPLED_NODES, _MOST_STEPS = 16, 32
# Unless a graph is local, this share of a node's walks of two steps end in different places.
_MIXED = 0.8


def is_well_mixed(couplings: Couplings, component_starts: Int64s, component: int) -> bool:
    (starts, neighbours, _), (first, stop) = couplings, component_starts[component : component + 2]

    def around(node: int) -> UInt32s:
        return neighbours[starts[node] : starts[node + 1]][:_MOST_STEPS]

    walks = places = 0
    for node in range(first, stop, max((stop - first) // _SAMPLED_NODES, 1)):
        ends = np.concatenate([around(other) for other in around(node)])
        ends = ends[ends != node]
        walks, places = walks + len(ends), places + len(np.unique(ends))
    return places >= _MIXED * walks
