"""What the best of a component's 64 lanes agree on."""

from typing import NamedTuple

import numpy as np

from signsplit.kernels.jit import Flags, Floats, Int8s, Int32s, Int64s, leaf, lean_kernel, unsigned
from signsplit.kernels.many_camps.grouping import connect
from signsplit.kernels.many_camps.level import Level, nodes_of
from signsplit.kernels.simd.values import BYTE_WIDTH

_MOST_LEADERS = 8
# Along chains, lanes agree on next to nothing. Fewer lead until there are so few groups a node.
_SHRINKAGE = 0.7
_HASH_FACTOR = 0x9E3779B1
_LAST_KEY = 2**63 - 1


class Consensus(NamedTuple):
    camps: Int32s
    """Those of the best lane."""
    values: Floats
    disputed: Flags
    """The components in which too few lanes tie for the best."""
    root: Int32s
    """There, the groups of friends that the leading lanes all keep together."""


@lean_kernel
def find_consensus(
    level: Level,
    lanes: Int8s,
    value_bits: Int64s,
    enough: int,
    room: tuple[Int32s, Int32s],
    found: Consensus,
) -> None:
    """`value_bits` has a row of the lanes' frustrations for each component, of which `enough` must
    tie. `room` is for a hash of each node's camps in the leaders, and for links.
    """
    patterns, links = room
    for component in range(len(value_bits)):
        nodes, values = nodes_of(level, component), value_bits[component]
        best, ties = _next_key(values, -1) % BYTE_WIDTH, 0
        for lane in range(BYTE_WIDTH):
            ties += values[lane] == values[best]
        found.values[component] = np.int64(values[best]).view(np.float64)
        disputed = found.disputed[component] = ties < enough and values[best] > 0
        for node in nodes:
            found.camps[node], found.root[node] = lanes[node * BYTE_WIDTH + best], node
        leaders, groups = _MOST_LEADERS * disputed, len(nodes)
        while leaders and groups > _SHRINKAGE * len(nodes):
            key, groups = -1, 0
            for rank in range(leaders):
                key = _next_key(values, key)
                for node in range(unsigned(nodes.start), unsigned(nodes.stop)):
                    camp = lanes[node * unsigned(BYTE_WIDTH) + unsigned(key % BYTE_WIDTH)]
                    patterns[node] = patterns[node] * _HASH_FACTOR * (rank > 0) + camp
            connect(level, nodes, (patterns, patterns), 0.0, found.root, links)
            for node in nodes:
                groups += found.root[node] == node
            leaders //= 2


@leaf
def _next_key(values: Int64s, previous: int) -> int:
    """A frustration is not negative, so its bits sort as it does. The last ones name its lane."""
    key = _LAST_KEY
    for lane in range(BYTE_WIDTH):
        own = values[lane] & -BYTE_WIDTH | lane
        key = min(key, own if own > previous else _LAST_KEY)
    return key
