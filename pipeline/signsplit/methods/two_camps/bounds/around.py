"""Bounds for the components of a search."""

import numpy as np

from signsplit.kernels.jit import Floats, Int64s
from signsplit.methods.bounds.quick import quick_bounds
from signsplit.methods.two_camps import effort
from signsplit.methods.two_camps.components import Components, Incumbent
from signsplit.model.clock import Clock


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
