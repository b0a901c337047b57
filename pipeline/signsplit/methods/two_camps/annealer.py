"""Anneal 64 restarts of every component."""

import functools

import numpy as np

from signsplit.kernels.anneal.annealing import (
    RoundedCouplings,
    Schedule,
    cool,
    limit_table,
    round_couplings,
    scatter,
)
from signsplit.kernels.anneal.lanes import enumerate_components
from signsplit.kernels.jit import Flags, Int64s, Words
from signsplit.methods.two_camps.components import Components, Incumbent
from signsplit.methods.two_camps.population import Population, in_every_lane, with_lanes
from signsplit.model.clock import Clock, working_time

# Temperatures as a share of a node's typical field, the root of its summed squared weights.
_HOT, _COLD = 0.40, 0.06
# Trying every partition of a component may visit this many arcs: about the cost of annealing it.
_ENUMERATION_ARCS = 8192
# Arcs between two looks at the clock: about half a millisecond.
_ARCS_PER_CALL = 2**20

_limits = functools.cache(limit_table)


def enumerable(components: Components) -> Flags:
    """The components so small that the annealer tries all their partitions instead."""
    return components.arc_counts << np.clip(components.node_counts - 7, 0, 20) <= _ENUMERATION_ARCS


class Annealer:
    def __init__(self, components: Components) -> None:
        self.components = components
        self._exact = enumerable(components)
        self._rounded = RoundedCouplings(
            np.empty(len(components.couplings.weights), np.int32),
            np.empty(components.nodes, np.int32),
            np.empty(components.nodes, np.int8),
            np.empty(components.nodes, np.int32),
        )
        round_couplings(components.couplings, components.starts, self._rounded)

    def restart(
        self,
        sweeps: Int64s,
        seed: np.uint64,
        clock: Clock,
        *,
        selecting: bool,
        guess: Incumbent | None = None,
    ) -> Population:
        """Cool from random camps, but for lane 0, which starts from `guess`."""
        words = np.empty(self.components.nodes, np.uint64)
        scatter(self.components.starts, seed, words)
        if guess is not None:
            words = with_lanes(words, [guess.camps])
        return self._cool(words, Schedule(sweeps, _HOT, _COLD, selecting, seed), clock)

    def reheat(
        self, partition: Incumbent, heat: float, sweeps: Int64s, seed: np.uint64, clock: Clock
    ) -> Population:
        """Melt copies of a partition partly, and cool them again."""
        return self._cool(
            in_every_lane(partition.camps), Schedule(sweeps, heat, _COLD, True, seed), clock
        )

    def _cool(self, words: Words, schedule: Schedule, clock: Clock) -> Population:
        """Short of time, skip sweeps evenly rather than stop while hot."""
        components, couplings = self.components, self.components.couplings
        enumerate_components(couplings, components.starts, self._exact, words)
        schedule = schedule._replace(sweeps=np.where(self._exact, 0, schedule.sweeps))
        last = int(schedule.sweeps.max(initial=0))
        began, allowed, done = working_time(), clock.seconds_left(), 0
        while done < last:
            arcs = int(components.arc_counts[schedule.sweeps > done].sum())
            chosen = done, done + 1 + _ARCS_PER_CALL // arcs
            cool(couplings, self._rounded, components.starts, _limits(), words, schedule, chosen)
            spent = 1 if clock.expired() else (working_time() - began) / allowed
            done = max(chosen[1], min(int(spent * last), last - 1))
        return Population.scored(components, words)
