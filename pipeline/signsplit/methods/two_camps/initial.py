"""The search that every graph gets, all components of a batch at once."""

import numpy as np

from signsplit.kernels.jit import Floats
from signsplit.kernels.streams import stream
from signsplit.methods.two_camps.annealer import Annealer, enumerable
from signsplit.methods.two_camps.bounds.quick import quick_bounds
from signsplit.methods.two_camps.components import Components, Incumbent, best_of
from signsplit.methods.two_camps.effort import (
    BOUND_WORK_PER_SECOND,
    bound_work,
    broad_sweeps,
    deep_sweeps,
)
from signsplit.methods.two_camps.population import Population
from signsplit.methods.two_camps.recombination import recombine, recombine_lanes
from signsplit.model.clock import Clock

_REHEAT = 0.2


def first_pass(
    components: Components, guess: Incumbent, seed: np.uint64, clock: Clock
) -> tuple[Incumbent, Population, Floats]:
    """64 short, independent restarts; the best that can be made of them; and bounds."""
    sweeps = broad_sweeps(components.node_counts, components.arc_counts)
    restarts = Annealer(components).restart(
        sweeps, seed, clock.share(0.4), selecting=False, guess=guess
    )
    best = recombine_lanes(components, restarts, seed, clock, guess)
    # Where the restarts disagree, more search follows, and packing around its result does better.
    work = bound_work(components.arc_counts, sweeps) * restarts.concurs_with(best)
    return best, restarts, bounds_around(components, best, work, clock.share(0.3))


def second_pass(
    components: Components, first: Incumbent, seed: np.uint64, clock: Clock
) -> tuple[Incumbent, Floats]:
    """Where the first pass left doubt: a deep anneal, a reheat, and their cross."""
    annealer, sweeps = (
        Annealer(components),
        deep_sweeps(components.node_counts, components.arc_counts),
    )
    deep = recombine_lanes(
        components, annealer.restart(sweeps, seed, clock, selecting=True), seed, clock
    )
    best, seed = recombine(components, [first, deep], stream(seed, 0), clock), stream(seed, 1)
    reheated = annealer.reheat(best, _REHEAT, sweeps // 2, seed, clock)
    best = best_of(components, [best, recombine_lanes(components, reheated, seed, clock)])
    work = bound_work(
        components.arc_counts,
        broad_sweeps(components.node_counts, components.arc_counts) + 2 * sweeps,
    )
    return best, bounds_around(components, best, work, clock)


def bounds_around(components: Components, best: Incumbent, work: Floats, clock: Clock) -> Floats:
    """Lower bounds from so much work, or less if time is short. Tight only near an optimum."""
    exact = enumerable(components)
    work = np.where(exact, 0, work)
    work *= np.clip(clock.seconds_left() * BOUND_WORK_PER_SECOND / (work.sum() + 1), 0, 1)
    return np.where(
        exact, best.values, quick_bounds(components.couplings, components.starts, best.camps, work)
    )
