"""The bound that every run gets: a packing of frustrated cycles under a work budget."""

import numpy as np

from signsplit.kernels.bounds.network import network_for
from signsplit.kernels.bounds.packing import pack_components
from signsplit.kernels.graph.couplings import Couplings
from signsplit.kernels.jit import Floats, Int8s, Int64s


def quick_bounds(
    couplings: Couplings, component_starts: Int64s, camps: Int8s, work: Floats
) -> Floats:
    """A lower bound on each component's frustration, from visiting about `work[component]` arcs.

    It meets that of `camps` where they are proved optimal, and depends on the component alone.
    """
    nodes, arcs = np.diff(component_starts), np.diff(couplings.starts[component_starts])
    network = network_for(nodes.max(initial=0), arcs.max(initial=0))
    bounds = np.empty(len(nodes))
    pack_components(couplings, component_starts, camps, work, network, bounds)
    return bounds
