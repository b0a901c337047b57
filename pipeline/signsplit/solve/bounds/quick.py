"""The bound that every run gets: a packing of frustrated cycles under a work budget."""

import numpy as np

from signsplit.kernels.couplings import Couplings
from signsplit.kernels.jit import Floats, Int8s, Int64s
from signsplit.kernels.network import network_for
from signsplit.kernels.packing import pack_parts


def quick_bounds(couplings: Couplings, part_starts: Int64s, camps: Int8s, work: Floats) -> Floats:
    """A lower bound on each part's frustration, from visiting about `work[part]` arcs.

    It is the frustration of `camps` where they are proved optimal, and depends on that part alone.
    """
    nodes, arcs = np.diff(part_starts), np.diff(couplings.starts[part_starts])
    network = network_for(nodes.max(initial=0), arcs.max(initial=0))
    bounds = np.empty(len(nodes))
    pack_parts(couplings, part_starts, camps, work, network, bounds)
    return bounds
