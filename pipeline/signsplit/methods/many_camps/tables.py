"""Room for the anneals that keep a table of pulls, and how fine those need to be."""

from typing import Any

import numpy as np

from signsplit.kernels.jit import Flags, Floats
from signsplit.kernels.many_camps.lanes import Lanes
from signsplit.kernels.many_camps.level import Level
from signsplit.kernels.many_camps.table import Table
from signsplit.kernels.simd.cache_lines import CACHE_LINE, aligned_zeros
from signsplit.methods.many_camps.effort import FEW_NODES
from signsplit.methods.many_camps.levels import arc_counts, node_counts

# No heat's limits overflow at the largest scale.
_MOST_IN_16_BITS, _LARGEST_SCALE = 2**15 - 1, 4096
# A typical pull needs so many steps, so that rounding errs by about 1% of it.
_FEWEST_STEPS = 24


def scales_in_16_bits(level: Level, lanes: Lanes, chosen: Flags) -> Floats:
    """The largest at which no sum of pulls overflows, or 0 where that is too coarse or no gain."""
    nodes, scales = node_counts(level), np.zeros(len(chosen))
    for component in np.flatnonzero(chosen & (nodes > FEW_NODES)).tolist():
        first, stop = level.node_starts[component : component + 2]
        starts = level.starts[first : stop + 1]
        pulls = np.append(lanes.pulls[starts[0] : starts[-1]], np.float32(0))
        net, size = (
            np.add.reduceat(each, starts[:-1] - starts[0]) for each in (pulls, np.abs(pulls))
        )
        reach = max(float((size + np.abs(net)).max()) / 2, 1.0)
        scales[component] = min((_MOST_IN_16_BITS - nodes[component]) / reach, _LARGEST_SCALE)
    return np.where(scales >= _FEWEST_STEPS * np.sqrt(arc_counts(level) / nodes), scales, 0)


def dense_table(level: Level, chosen: Flags, scales: Floats | None) -> Table:
    """In 16 bits if there are `scales`, which makes a move twice as fast."""
    entries = (node_counts(level)[chosen].max(initial=0) + CACHE_LINE) ** 2
    return _table(level, (entries, 0, entries), scales)


def sparse_table(level: Level, chosen: Flags) -> Table:
    pulls = ((node_counts(level) + CACHE_LINE) * level.allowed)[chosen].max()
    return _table(level, (len(level.weights), len(level.weights), pulls), None)


def _table(level: Level, entries: tuple[int, int, int], scales: Floats | None) -> Table:
    kinds: tuple[Any, Any] = (np.float32, np.int32) if scales is None else (np.int16, np.int16)
    side = node_counts(level).max() + CACHE_LINE
    return Table(
        aligned_zeros(entries[:1], kinds[0]),
        np.empty(entries[1], np.uint32),
        aligned_zeros(entries[2:], kinds[0]),
        aligned_zeros((CACHE_LINE,), kinds[0]),
        aligned_zeros((side,), kinds[1]),
        np.zeros(side, np.int32),
        np.ones(len(level.allowed)) if scales is None else scales,
    )
