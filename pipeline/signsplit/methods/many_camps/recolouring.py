"""A way past the walls that a limit on the camps leaves in lattices and chains.

Two regions can each be right but for the numbers of their camps. No move of one group mends that.
"""

import numpy as np

from signsplit.kernels.graph.couplings import Couplings
from signsplit.kernels.jit import Flags, Int32s
from signsplit.kernels.many_camps.level import Level
from signsplit.kernels.streams import stream
from signsplit.methods.many_camps.annealer import Heat, fresh_anneal
from signsplit.methods.many_camps.camp_numbers import numbered_by_size
from signsplit.methods.many_camps.effort import colouring_sweeps, is_dense
from signsplit.methods.many_camps.levels import (
    Contraction,
    connected,
    descended,
    node_counts,
    per_node,
    sizes_of,
)
from signsplit.methods.many_camps.multilevel import agglomerate, crossed, cycled, group_counts
from signsplit.methods.mixing import is_well_mixed
from signsplit.model.clock import Clock

_FEWEST_NODES = 500


def suits_recolouring(level: Level, camps: Int32s, among: Flags) -> Flags:
    """Large, sparse components with regions, that use all the camps allowed and have friends."""
    nodes, arcs = sizes_of(level)
    suits = among & (nodes >= _FEWEST_NODES) & (level.allowed < nodes) & ~is_dense(nodes, arcs)
    if suits.any():
        suits &= numbered_by_size(level, camps.copy())[0] == level.allowed
        suits &= 2 * group_counts(level, connected(level, camps, by_friends=True)) <= nodes
    for component in np.flatnonzero(suits).tolist():
        suits[component] = not is_well_mixed(Couplings(*level[:3]), level.node_starts, component)
    return suits


def recoloured(level: Level, camps: Int32s, seed: np.uint64, clock: Clock) -> Int32s:
    """`camps` crossed with a new numbering of those that a V-cycle without the limit leads to."""
    free, firsts = level._replace(allowed=node_counts(level)), level.node_starts[:-1]
    parts = connected(level, camps, by_friends=True) - per_node(level, firsts.astype(np.int32))
    root = connected(level, cycled(free, parts, seed, clock), by_friends=True)
    if clock.expired():
        return camps
    coarse = Contraction.of_chosen(level, root, np.ones(len(firsts), bool), clock)
    given = agglomerate(coarse.level, seed, clock), colouring_sweeps(*sizes_of(coarse.level))
    if not (found := fresh_anneal(coarse.level, *given, Heat(), seed, clock, selecting=True)):
        return camps
    offer = descended(level, coarse.up(found[0], camps), clock)
    return crossed(
        level, camps, cycled(level, offer, stream(seed, 0), clock), stream(seed, 1), clock
    )
