"""Population annealing: 512 lanes of every component, of which the better replace the worse."""

import functools

import numpy as np

from signsplit.kernels.anneal.annealing import scatter
from signsplit.kernels.anneal.multispin import Bytes, Replicas, cool_replicas, noise_table
from signsplit.kernels.anneal.schedule import Schedule
from signsplit.kernels.anneal.terms import Terms, write_terms
from signsplit.kernels.simd.bitplanes import WORDS
from signsplit.methods.two_camps.annealer import Annealer
from signsplit.methods.two_camps.components import Components, Incumbent
from signsplit.methods.two_camps.cooling import USUAL_HEATS, aligned_zeros, paced
from signsplit.methods.two_camps.effort import MOST_DEEP_ARCS
from signsplit.methods.two_camps.population import Population, in_every_lane
from signsplit.model.clock import Clock, off_the_clock

# Weights are rounded to this share of the lowest temperature.
_ROUNDING = 0.2


@functools.cache
def _noise() -> Bytes:
    with off_the_clock():
        return noise_table()


class PopulationAnnealer:
    def __init__(self, components: Components, cold: float = USUAL_HEATS.cold) -> None:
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

    def anneal(self, start: Incumbent | None, schedule: Schedule, clock: Clock) -> Population:
        """Cool copies of `start`, or random camps, and keep 64 lanes, the best among them."""
        components = self.components
        camps = aligned_zeros((WORDS * components.nodes,), np.uint64)
        if start:
            camps.reshape(-1, WORDS)[:] = in_every_lane(start.camps)[:, None]
        else:
            scatter(WORDS * components.starts, schedule.seed, camps)
        replicas = Replicas(camps, camps[::WORDS].copy(), np.full(len(components), 2**62))
        for chosen in paced(schedule.sweeps, self.sweep_work, clock):
            cool_replicas(self._terms, components.starts, _noise(), replicas, schedule, chosen)
        return Population.scored(components, replicas.words)


def deep_annealer(
    components: Components, cold: float = USUAL_HEATS.cold
) -> Annealer | PopulationAnnealer:
    """A giant graph gets 64 independent lanes instead."""
    if components.arc_counts.sum() > MOST_DEEP_ARCS:
        return Annealer(components)
    return PopulationAnnealer(components, cold)
