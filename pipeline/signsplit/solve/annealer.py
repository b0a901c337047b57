"""Anneal 64 restarts of every part."""

import functools
import time

import numpy as np

from signsplit.kernels.annealing import (
    RoundedCouplings,
    cool,
    limit_table,
    round_couplings,
    scatter,
)
from signsplit.kernels.jit import Flags, Floats, Int64s, Words
from signsplit.kernels.lanes import enumerate_parts
from signsplit.solve.clock import Clock
from signsplit.solve.parts import Parts
from signsplit.solve.population import Population

_HUB_HEAT = 0.0
FROM_HOT = np.array([0.42, 0.04])
# Trying every partition of a part may visit this many arcs: about the cost of annealing it.
_ENUMERATION_ARCS = 8192
# Arcs between two looks at the clock: about half a millisecond.
_STRETCH_ARCS = 2**20

_limits = functools.cache(limit_table)


def enumerable(parts: Parts) -> Flags:
    """The parts so small that the annealer tries all their partitions instead."""
    return parts.arc_counts << np.clip(parts.node_counts - 7, 0, 20) <= _ENUMERATION_ARCS


class Annealer:
    def __init__(self, parts: Parts) -> None:
        self.parts = parts
        self._rounded = RoundedCouplings(
            np.empty(len(parts.couplings.weights), np.int32),
            np.empty(parts.nodes, np.int32),
            np.empty(parts.nodes, np.int8),
            np.empty(parts.nodes, np.int32),
        )
        round_couplings(parts.couplings, parts.starts, _HUB_HEAT, self._rounded)

    def scattered(self, seed: np.uint64) -> Words:
        words = np.empty(self.parts.nodes, np.uint64)
        scatter(self.parts.starts, seed, words)
        return words

    def anneal(
        self, words: Words, sweeps: Int64s, seed: np.uint64, clock: Clock, heats: Floats = FROM_HOT
    ) -> Population:
        """Cool `words` in place. Short of time, skip sweeps evenly rather than stop while hot."""
        parts, exact = self.parts, enumerable(self.parts)
        enumerate_parts(parts.couplings, parts.starts, exact, words)
        sweeps = np.where(exact, 0, sweeps)
        last, stride = int(sweeps.max(initial=0)), 1 + _STRETCH_ARCS // (parts.arc_counts.sum() + 1)
        began, allowed, done = time.perf_counter(), clock.seconds_left(), 0
        while done < last:
            stretch = done, int(done + stride)
            arguments = parts.starts, _limits(), words, sweeps, heats, stretch, seed
            cool(parts.couplings, self._rounded, *arguments)
            spent = (time.perf_counter() - began) / allowed if not clock.expired() else 1
            done = max(stretch[1], min(int(spent * last), last - 1))
        return Population.scored(parts, words)
