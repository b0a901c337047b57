"""Population annealing: 512 lanes of every component, of which the better replace the worse."""

import functools

import numpy as np

from signsplit.kernels.anneal.annealing import scatter
from signsplit.kernels.anneal.multispin import Bytes, Products, Replicas, cool_replicas, noise_table
from signsplit.kernels.anneal.schedule import Schedule
from signsplit.kernels.anneal.terms import Terms, write_terms
from signsplit.kernels.jit import Flags, Words
from signsplit.kernels.simd.bitplanes import WIDE_LANES, WORDS
from signsplit.kernels.simd.cache_lines import aligned_zeros
from signsplit.methods.two_camps.annealer import Annealer
from signsplit.methods.two_camps.components import Components, Incumbent
from signsplit.methods.two_camps.cooling import (
    USUAL_HEATS,
    Heats,
    measured_heats,
    paced,
    steady,
)
from signsplit.methods.two_camps.effort import MOST_DEEP_ARCS
from signsplit.methods.two_camps.population import Population, in_every_lane
from signsplit.model.camps import Camps
from signsplit.model.clock import Clock, off_the_clock

# Weights are rounded to this share of the lowest temperature.
_ROUNDING = 0.2


@functools.cache
def _noise() -> Bytes:
    with off_the_clock():
        return noise_table()


class PopulationAnnealer:
    found_after = 1.0
    """The share of the last fresh anneal after which it added nothing to its best partition."""

    def __init__(
        self,
        components: Components,
        cold: float = USUAL_HEATS.cold,
        products: Products | None = None,
    ) -> None:
        self._products = products
        self.components, count, nodes = components, len(components), components.nodes
        terms = Terms(
            np.empty(0, np.int32),
            np.empty(count, np.int64),
            np.empty(count, np.int64),
            np.empty(nodes, np.int8),
            np.empty(nodes, np.int32),
            np.empty(nodes + count),
        )
        given = components.couplings, components.starts, _ROUNDING * cold
        self._terms = terms._replace(sums=np.empty(write_terms(*given, terms), np.int32))
        write_terms(*given, self._terms)
        self.sweep_work = 0.7 * (terms.edge_sums - terms.node_sums)

    def anneal(
        self, start: Incumbent | None, schedule: Schedule, clock: Clock, held: int = 0
    ) -> Population:
        """Cool copies of `start`, or random camps, and keep 64 lanes, the best among them."""
        words = self.cooled(start.camps if start else None, schedule, clock, held)
        return Population.scored(self.components, words)

    def cooled(self, start: Camps | None, schedule: Schedule, clock: Clock, held: int = 0) -> Words:
        """Lane 0 has the best partition that was seen.

        First the lanes stay at the hot end for `held` sweeps, each on its own. Where no slope
        leads to the optimum, selection would only narrow the search.
        """
        replicas, count = self._replicas(start, schedule.seed), len(self.components)
        if held:
            holding = steady(schedule.hot, count, ~schedule.seed)
            share = clock.share(held / (held + schedule.sweeps.max()))
            for first, stop in paced(np.full(count, held), self.sweep_work, share):
                self._run(replicas, holding, (first, min(stop, held)))
            replicas.found_at[:] = 0
        for chosen in paced(schedule.sweeps, self.sweep_work, clock):
            self._run(replicas, schedule, chosen)
        if start is None:
            self.found_after = float((replicas.found_at / schedule.sweeps.clip(1)).max())
        return replicas.words

    def heats(self, seed: np.uint64, clock: Clock, among: Flags) -> Heats:
        """Measured on the nodes `among`, which must be those that move."""
        replicas = self._replicas(None, seed)
        camps = replicas.camps.reshape(-1, WORDS)

        def changed(heat: float, chosen: tuple[int, int]) -> float:
            before = camps[among]
            self._run(replicas, steady(heat, len(self.components), seed), chosen)
            return int(np.bitwise_count(before ^ camps[among]).sum()) / WIDE_LANES / len(before)

        return measured_heats(changed, clock)

    def _replicas(self, start: Camps | None, seed: np.uint64) -> Replicas:
        components = self.components
        camps = aligned_zeros((WORDS * components.nodes,), np.uint64)
        if start is None:
            scatter(WORDS * components.starts, seed, camps)
        else:
            camps.reshape(-1, WORDS)[:] = in_every_lane(start)[:, None]
        least = np.full(len(components), 2**62)
        return Replicas(camps, camps[::WORDS].copy(), least, np.zeros_like(least))

    def _run(self, replicas: Replicas, schedule: Schedule, chosen: tuple[int, int]) -> None:
        model = self._terms, self._products, self.components.starts
        cool_replicas(*model, _noise(), replicas, schedule, chosen)


def deep_annealer(
    components: Components, cold: float = USUAL_HEATS.cold
) -> Annealer | PopulationAnnealer:
    """A giant graph gets 64 independent lanes instead."""
    if components.arc_counts.sum() > MOST_DEEP_ARCS:
        return Annealer(components)
    return PopulationAnnealer(components, cold)
