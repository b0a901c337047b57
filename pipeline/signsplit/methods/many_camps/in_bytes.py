"""The first search of small components, and of larger ones without hubs, in byte lanes."""

from typing import NamedTuple

import numpy as np

from signsplit.kernels.jit import Flags, Floats, Int32s
from signsplit.kernels.many_camps.consensus import Consensus, find_consensus
from signsplit.kernels.many_camps.level import Level
from signsplit.kernels.streams import stream
from signsplit.methods.many_camps import effort
from signsplit.methods.many_camps.annealer import byte_anneal, faithful_in_bytes
from signsplit.methods.many_camps.levels import (
    arc_counts,
    count_per_component,
    descended,
    frustrations,
    links_for,
    node_counts,
    per_node,
)
from signsplit.methods.many_camps.multilevel import contracted
from signsplit.model.clock import Clock

_ENOUGH_TIES = 16
# A byte must have numbers left for the other camps.
_MOST_PINS = 64
_COARSER_LEVELS = 8
# A node with so many times the root of the mean degree has more pull than a byte holds. That
# matters only among more than so many nodes.
_HUB, _MOST_NODES_WITH_HUBS = 15, 1000
# Weights above so many times the mean matter from this share of all on.
_OUTLIER, _OUTLYING_SHARE = 7, 0.05


class Found(NamedTuple):
    camps: Int32s
    values: Floats
    faithful: Flags
    """Whether bytes held the component's weights well. If not, finer lanes may find more."""


def suits_bytes(level: Level, among: Flags) -> Flags:
    """On a small component even rough pulls make a good start."""
    nodes, arcs = node_counts(level), arc_counts(level)
    fits, small = among & effort.fits_bytes(nodes, arcs), nodes <= effort.FEW_NODES
    # A giant is never in a batch, and would be copied to part it from its graph's other components.
    fits &= ~effort.is_giant(arcs).any()
    larger = fits & ~small & (count_per_component(level, level.pinned) <= _MOST_PINS)
    if larger.any():
        busiest = np.maximum.reduceat(np.diff(level.starts), level.node_starts[:-1])
        rough = (nodes <= _MOST_NODES_WITH_HUBS) | (busiest <= _HUB * np.sqrt(arcs / nodes))
        rough &= larger & ~has_outliers(level)
        larger = rough | faithful_in_bytes(level, larger & ~rough)
    return fits & small | larger


def has_outliers(level: Level) -> Flags:
    """Weights so far above the mean that bytes cut them down, and mislead each search alike."""
    sizes, firsts = np.abs(level.weights), level.starts[level.node_starts[:-1]]
    totals, arcs = np.add.reduceat(sizes, firsts), arc_counts(level)
    sizes *= sizes / _OUTLIER > (totals / arcs).repeat(arcs)
    return np.add.reduceat(sizes, firsts) > _OUTLYING_SHARE * totals


def search_in_bytes(
    level: Level, seed: np.uint64, clock: Clock, levels: int = _COARSER_LEVELS
) -> Found | None:
    """Anneal 64 lanes. Unless enough tie for the best, do the same with the groups of friends that
    the leading lanes all keep together. None if time ran out before the first anneal ended.
    """
    sweeps = effort.byte_sweeps(node_counts(level), arc_counts(level), level.allowed)
    if not (annealed := byte_anneal(level, sweeps, seed, clock)):
        return None
    lanes, of_lanes, faithful = annealed
    camps, root, patterns = np.zeros((3, len(level.pinned)), np.int32)
    values, disputed = np.empty(len(sweeps)), np.empty_like(faithful)
    consensus = Consensus(camps, values, disputed, root)
    enough = _ENOUGH_TIES if levels else 0
    room = patterns, links_for(level)
    find_consensus(level, lanes, of_lanes.view(np.int64), enough, room, consensus)
    del annealed, lanes
    coarse = contracted(level, root, clock, disputed) if disputed.any() else None
    if coarse and (found := search_in_bytes(coarse[0].level, stream(seed), clock, levels - 1)):
        offer, chosen = coarse[0].up(found.camps, camps), coarse[1]
        descended(level, offer, clock, per_node(level, chosen))
        offered = frustrations(level, offer, chosen)
        np.copyto(camps, offer, where=per_node(level, offered < values))
        np.minimum(values, offered, out=values)
    return Found(camps, values, faithful)
