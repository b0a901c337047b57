"""What decides whether a small component suits voting."""

from typing import NamedTuple

import numpy as np

from signsplit.kernels.jit import Flags, Floats, Words, leaf, lean_kernel, signed, unsigned
from signsplit.kernels.many_camps.level import Level, arcs_of, nodes_of
from signsplit.kernels.simd.values import bit_count

_SAMPLED_NODES = 24
# A node with so few walks of up to two steps lies in a chain.
_CHAIN_WALKS = 5


class Survey(NamedTuple):
    """By component."""

    heaviest: Floats
    """The most weight at one node."""
    total: Floats
    net: Floats
    """The total with its signs."""
    spread: Floats
    """The nodes that two steps reach from some, as a share of those in a random graph."""
    in_chains: Floats
    """The share of the same nodes that lie in chains."""


@leaf
def _hit(places: int, throws: int) -> float:
    """How many places so many random throws tend to hit, by a series for the exponential."""
    x = throws / places
    return places - places / (1 + x * (1 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24 + x / 100)))))


@lean_kernel
def survey_all(level: Level, chosen: Flags, near: Words, found: Survey) -> None:
    """`near` has room for any component's nodes, which share the 64 bits of a word."""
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
        found.heaviest[component], found.total[component] = heaviest, total
        found.net[component], count, expected, chained = net, 0, 0.0, 0
        for sample in range(_SAMPLED_NODES):
            own = signed(unsigned(sample * len(nodes)) // unsigned(_SAMPLED_NODES))
            reached, walks = near[unsigned(own)] | np.uint64(1 << (own & 63)), 1
            for arc in arcs_of(level, nodes.start + own):
                other = level.neighbours[arc]
                reached |= near[unsigned(other - nodes.start)]
                walks += level.starts[unsigned(other + 1)] - level.starts[other]
            count, chained = count + bit_count(reached), chained + (walks <= _CHAIN_WALKS)
            expected += _hit(min(len(nodes), 64), walks)
        found.spread[component] = count / expected
        found.in_chains[component] = chained / _SAMPLED_NODES
