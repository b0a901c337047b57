"""The default bounds of components."""

import numpy as np

from signsplit.kernels.graph.couplings import Couplings
from signsplit.kernels.jit import Flags, Floats, Int32s
from signsplit.kernels.many_camps.level import Level
from signsplit.methods.bounds.quick import quick_bounds
from signsplit.methods.bounds.spectral import beyond_cycles, raised_bounds
from signsplit.methods.many_camps import effort
from signsplit.methods.many_camps.levels import sizes_of
from signsplit.model.clock import Clock

# Under a time limit, a packing gets this much work for each second that is left.
_BOUND_WORK_PER_SECOND = 2e7
# Of the time that is left.
_SPECTRAL_SHARE = 0.3


def bounds_around(
    level: Level, camps: Int32s, chosen: Flags, clock: Clock, brief: Flags | bool = False
) -> Floats:
    """Lower bounds for the chosen components, and 0 for the others."""
    nodes, arcs = sizes_of(level)
    work = np.where(brief, effort.brief_bound_work(nodes, arcs), effort.bound_work(arcs)) * chosen
    if not work.any() or clock.expired():
        return np.zeros(len(work))
    work *= min(1.0, clock.seconds_left() * _BOUND_WORK_PER_SECOND / work.sum())
    return quick_bounds(
        Couplings(*level[:3]), level.node_starts, camps, work, clock, 2 * work.astype(np.int64)
    )


def spectral_bounds(level: Level, values: Floats, bounds: Floats, clock: Clock) -> Floats:
    """`bounds`, or higher ones where they are weak beside `values`."""
    model = Couplings(*level[:3]), level.node_starts, level.allowed
    return raised_bounds(*model, values, bounds, clock.share(_SPECTRAL_SHARE))


def packed_anew(level: Level, camps: Int32s, chosen: Flags, bounds: Floats, clock: Clock) -> Floats:
    """`bounds`, or higher ones around the chosen components' better camps."""
    chosen = chosen & ~beyond_cycles(Couplings(*level[:3]), level.node_starts, bounds * chosen)
    return np.maximum(bounds, bounds_around(level, camps, chosen, clock))
