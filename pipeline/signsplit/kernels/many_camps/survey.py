"""What decides whether a small component suits voting."""

from typing import NamedTuple

import numpy as np

from signsplit.kernels.jit import Flags, Floats, Int64s, Words, lean_kernel, signed, unsigned
from signsplit.kernels.many_camps.level import Level, arcs_of, nodes_of

SAMPLED_NODES = 24


class Survey(NamedTuple):
    """By component."""

    weights: Floats
    """Three rows: the most at one node, the sum over the nodes, and that sum with its signs."""
    reached: Words
    """For some nodes, a bit for each that is up to two steps away. Nodes share the 64 bits."""
    walks: Int64s
    """For the same nodes, the ways to get there."""


@lean_kernel
def survey_all(level: Level, chosen: Flags, near: Words, found: Survey) -> None:
    """`near` has room for any component's nodes."""
    for component in range(len(chosen)):
        if not chosen[component]:
            continue
        nodes, heaviest, total, net = nodes_of(level, component), 0.0, 0.0, 0.0
        for node in nodes:
            own, bits = 0.0, 0
            for arc in arcs_of(level, node):
                own, net = own + abs(level.weights[arc]), net + level.weights[arc]
                bits |= 1 << (level.neighbours[arc] - nodes.start & 63)
            heaviest, total = max(heaviest, own), total + own
            near[unsigned(node - nodes.start)] = bits
        found.weights[0, component] = heaviest
        found.weights[1, component], found.weights[2, component] = total, net
        for sample in range(SAMPLED_NODES):
            own = signed(unsigned(sample * len(nodes)) // unsigned(SAMPLED_NODES))
            reached, walks = near[unsigned(own)] | np.uint64(1 << (own & 63)), 1
            for arc in arcs_of(level, nodes.start + own):
                other = level.neighbours[arc]
                reached |= near[unsigned(other - nodes.start)]
                walks += level.starts[unsigned(other + 1)] - level.starts[other]
            found.reached[component, sample], found.walks[component, sample] = reached, walks
