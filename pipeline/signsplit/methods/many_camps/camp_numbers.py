"""Which camp numbers an anneal offers at random."""

import numpy as np

from signsplit.kernels.jit import Int32s, Int64s
from signsplit.kernels.many_camps.level import Level
from signsplit.methods.many_camps.levels import arc_counts, node_counts, per_node, renumbered
from signsplit.model.segments import owners, starts_of

FEWEST_NUMBERS, _SPARE_NUMBERS = 5, 2
FEW_CAMPS = 40
"""With more large camps, as in a picture, it is better to offer each node one of its own."""


def enough_numbers(level: Level, large: Int64s) -> Int64s:
    """How many camp numbers an anneal draws from, given how many camps are large.

    Camps that do not touch can share a number, so a node's degree is about enough. With so few,
    groups also merge and split by chance, and heat does not just leave each node on its own.
    """
    enough = np.minimum(large + _SPARE_NUMBERS, arc_counts(level) // node_counts(level))
    offered: Int64s = np.minimum(level.allowed, np.maximum(enough, FEWEST_NUMBERS))
    return offered


def numbered_by_size(level: Level, camps: Int32s) -> tuple[Int64s, Int64s]:
    """Give the lowest numbers to the camps with most arcs. By component, count the camps.

    The second count is of equal camps, of which two arcs would as often lie in the same. It is the
    first again where most arcs lie beyond the few largest.
    """
    in_use = 1 + np.maximum.reduceat(renumbered(level, camps), level.node_starts[:-1]).astype(int)
    starts = starts_of(in_use)
    among_all, owner = camps + per_node(level, starts[:-1]), owners(starts)
    sizes = np.bincount(among_all, np.diff(level.starts))
    number = np.empty(len(sizes), np.int32)
    number[np.lexsort((-sizes, owner))] = np.arange(len(sizes)) - starts[owner]
    camps[:] = number[among_all]
    arcs = arc_counts(level)
    large = arcs**2 / np.add.reduceat(sizes**2, starts[:-1]).clip(1)
    in_few = np.add.reduceat(sizes * (number < FEW_CAMPS), starts[:-1])
    return in_use, np.where(2 * in_few > arcs, np.rint(large).astype(np.int64), in_use)
