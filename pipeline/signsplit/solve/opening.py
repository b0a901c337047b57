"""The search that every graph gets, all parts of a batch at once."""

import numpy as np

from signsplit.kernels.jit import Floats
from signsplit.kernels.streams import stream
from signsplit.solve.annealer import Annealer, enumerable
from signsplit.solve.bounds.quick import quick_bounds
from signsplit.solve.clock import Clock
from signsplit.solve.effort import BOUND_WORK_PER_SECOND, bound_work, broad_sweeps, deep_sweeps
from signsplit.solve.parts import Partition, Parts, best_of
from signsplit.solve.population import Population
from signsplit.solve.recombination import distil, recombine

_REHEAT = 0.2


def first_pass(
    parts: Parts, guess: Partition, seed: np.uint64, clock: Clock
) -> tuple[Partition, Population, Floats]:
    """64 short, independent restarts; the best that can be made of them; and bounds."""
    sweeps = broad_sweeps(parts.node_counts, parts.arc_counts)
    restarts = Annealer(parts).restart(sweeps, seed, clock.share(0.4), selecting=False, guess=guess)
    best = distil(parts, restarts, seed, clock, guess)
    # Where the restarts disagree, more search follows, and packing around its result does better.
    work = bound_work(parts.arc_counts, sweeps) * restarts.concurs_with(best)
    return best, restarts, bounds_around(parts, best, work, clock.share(0.3))


def second_pass(
    parts: Parts, first: Partition, seed: np.uint64, clock: Clock
) -> tuple[Partition, Floats]:
    """For parts that the first pass left in doubt: a deep anneal, a reheat, and their cross."""
    annealer, sweeps = Annealer(parts), deep_sweeps(parts.node_counts, parts.arc_counts)
    deep = distil(parts, annealer.restart(sweeps, seed, clock, selecting=True), seed, clock)
    best, seed = recombine(parts, [first, deep], stream(seed, 0), clock), stream(seed, 1)
    reheated = annealer.reheat(best, _REHEAT, sweeps // 2, seed, clock)
    best = best_of(parts, [best, distil(parts, reheated, seed, clock)])
    work = bound_work(
        parts.arc_counts, broad_sweeps(parts.node_counts, parts.arc_counts) + 2 * sweeps
    )
    return best, bounds_around(parts, best, work, clock)


def bounds_around(parts: Parts, best: Partition, work: Floats, clock: Clock) -> Floats:
    """Lower bounds from so much work, or less if time is short. Tight only near an optimum."""
    exact = enumerable(parts)
    work = np.where(exact, 0, work)
    work *= np.clip(clock.seconds_left() * BOUND_WORK_PER_SECOND / (work.sum() + 1), 0, 1)
    return np.where(
        exact, best.values, quick_bounds(parts.couplings, parts.starts, best.camps, work)
    )
