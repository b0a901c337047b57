"""Bounds for the components of a search."""

import numpy as np

from signsplit.kernels.jit import Flags, Floats, Int64s
from signsplit.methods.bounds.quick import quick_bounds
from signsplit.methods.bounds.spectral import beyond_cycles, raised_bounds
from signsplit.methods.two_camps import effort
from signsplit.methods.two_camps.components import Components, Incumbent
from signsplit.model.clock import Clock

# After a memetic search, a small component's packing gets so many times the usual visits.
_LATE_VISITS = 3


def bounds_around(
    components: Components, best: Incumbent, visits: Floats, clock: Clock, spare: Int64s | int = 0
) -> Floats:
    """Lower bounds from visiting so many arcs, or fewer if time is short.

    They are tight only near an optimum. A packing that gains fast may have `spare` visits more.
    In an enumerable component, `best` must be an optimum: its value is the bound.
    """
    exact = components.enumerable
    visits = np.where(exact, 0, visits)
    laying_out = effort.SECONDS_PER_ARC * 2 * components.arc_counts[visits > 0].sum()
    affordable = (clock.seconds_left() - laying_out) / 2 * 1e9 / effort.WORK_PER_VISIT
    visits *= min(max(affordable / (visits.sum() + 1), 0), 1)
    if not visits.any():
        return np.where(exact, best.values, 0)
    given = components.couplings, components.starts, best.camps
    return np.where(exact, best.values, quick_bounds(*given, visits, clock, spare))


def late_bounds(
    components: Components,
    best: Incumbent,
    bounds: Floats,
    unproved: Flags,
    unpacked: Flags,
    clock: Clock,
) -> Floats:
    """`bounds`, raised after the default search. Where cycles may give a proof, they come first."""
    model, two = (components.couplings, components.starts), np.full(len(components), 2)
    beyond = beyond_cycles(*model, values := best.values * unproved)
    bounds = raised_bounds(*model, two, values * beyond, bounds, clock)
    if (chosen := unpacked & unproved & ~beyond_cycles(*model, bounds)).any():
        visits = effort.bound_visits(*components.counts)[chosen]
        visits = np.maximum(visits, np.minimum(_LATE_VISITS * visits, 1e7))
        given = components.select(chosen), best.select(components, chosen), visits
        bounds[chosen] = np.maximum(bounds[chosen], bounds_around(*given, clock))
    return raised_bounds(*model, two, values * ~beyond, bounds, clock)
