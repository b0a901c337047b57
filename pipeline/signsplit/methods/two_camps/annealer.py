"""Anneal 64 independent lanes of every component."""

import functools

import numpy as np

from signsplit.kernels.anneal.annealing import (
    MOST_SPREAD_NODES,
    RoundedCouplings,
    cool,
    levels_of,
    limit_table,
    round_couplings,
    scatter,
)
from signsplit.kernels.anneal.lanes import enumerate_components
from signsplit.kernels.anneal.schedule import Schedule
from signsplit.kernels.jit import Floats, Words
from signsplit.kernels.simd.cache_lines import aligned_zeros
from signsplit.kernels.simd.vectors import LANES
from signsplit.methods.two_camps.components import Components, Incumbent
from signsplit.methods.two_camps.cooling import USUAL_HEATS, Heats, measured_heats, paced, steady
from signsplit.methods.two_camps.effort import lane_sweep_work
from signsplit.methods.two_camps.population import Population, in_every_lane, nodes_apart
from signsplit.model.clock import UNTIMED, Clock

_limits = functools.cache(limit_table)


class Annealer:
    def __init__(self, components: Components) -> None:
        self.components = components
        self.sweep_work = lane_sweep_work(*components.counts)
        self._rounded = RoundedCouplings(
            np.empty(len(components.couplings.weights), np.int32),
            np.empty(components.nodes, np.int32),
            np.empty(components.nodes, np.int8),
            np.empty(components.nodes, np.int32),
        )
        round_couplings(components.couplings, components.starts, self._rounded)
        spread = min(components.node_counts.max(initial=0), MOST_SPREAD_NODES)
        self._room = aligned_zeros((spread * LANES,), np.int8)

    def scale_heats(self, scales: Floats) -> None:
        """By component."""
        self._rounded.levels[:] += self.components.per_node(levels_of(scales))

    def anneal(self, start: Incumbent | None, schedule: Schedule, clock: Clock) -> Population:
        """Cool copies of `start`, or random camps."""
        components = self.components
        words = in_every_lane(start.camps) if start else self._scattered(schedule.seed)
        enumerate_components(components.couplings, components.starts, components.enumerable, words)
        schedule = schedule._replace(sweeps=np.where(components.enumerable, 0, schedule.sweeps))
        for chosen in paced(schedule.sweeps, self.sweep_work, clock):
            self._run(words, schedule, chosen)
        return Population.scored(components, words)

    def heats(self, seed: np.uint64, clock: Clock, scale: float = 1.0) -> Heats:
        words = self._scattered(seed)

        def changed(heat: float, chosen: tuple[int, int]) -> float:
            before = words.copy()
            self._run(words, steady(heat, len(self.components), seed), chosen)
            return int(np.bitwise_count(before ^ words).sum()) / LANES / len(words)

        def apart() -> float:
            return float(nodes_apart(self.components, words).sum()) / len(words)

        return measured_heats(changed, clock, apart=apart, scale=scale)

    def _scattered(self, seed: np.uint64) -> Words:
        words = np.empty(self.components.nodes, np.uint64)
        scatter(self.components.starts, seed, words)
        return words

    def _run(self, words: Words, schedule: Schedule, chosen: tuple[int, int]) -> None:
        model = self.components.couplings, self._rounded, self.components.starts
        cool(*model, _limits(), words, self._room, schedule, chosen)


def without_annealing(components: Components) -> Incumbent:
    """A descent from one camp for all, and an optimum of each enumerable component."""
    descended = Incumbent.descended_from(components, np.ones(components.nodes, np.int8))
    if not (exact := components.enumerable).any():
        return descended
    tiny = components.select(exact)
    unswept = Schedule(np.zeros(len(tiny), np.int64), *USUAL_HEATS, np.uint64(0))
    optima = Annealer(tiny).anneal(None, unswept, UNTIMED).best(tiny)
    return descended.replacing(components, exact, optima)
