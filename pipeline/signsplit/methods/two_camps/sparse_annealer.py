"""Anneal one chain of each sparse component. On a large one, lanes would add next to nothing."""

import numpy as np

from signsplit.kernels.anneal.annealing import scatter
from signsplit.kernels.anneal.chain import noise_for
from signsplit.kernels.anneal.schedule import Schedule
from signsplit.kernels.anneal.sparse_chain import BLOCK, SparseChain, scale_pulls, walk_sparsely
from signsplit.methods.two_camps.components import Components, Incumbent
from signsplit.methods.two_camps.cooling import paced
from signsplit.methods.two_camps.effort import chain_sweep_work
from signsplit.methods.two_camps.population import camps_in
from signsplit.model.clock import Clock


class SparseAnnealer:
    def __init__(self, components: Components) -> None:
        self.components, self.sweep_work = components, chain_sweep_work(*components.counts)
        self._pulls = np.empty(len(components.couplings.weights), np.float32)
        units = np.empty(components.nodes)
        scale_pulls(components.couplings, components.starts, units, self._pulls)

    def anneal(self, schedule: Schedule, clock: Clock) -> Incumbent:
        """Cool random camps."""
        components, nodes = self.components, self.components.nodes
        chain = SparseChain(self._pulls, *np.zeros((2, nodes + BLOCK), np.float32))
        scatter(components.starts, schedule.seed, words := np.empty(nodes, np.uint64))
        chain.spins[:nodes] = camps_in(words)
        for chosen in paced(schedule.sweeps, self.sweep_work, clock):
            given = components.couplings, components.starts, noise_for(BLOCK)
            walk_sparsely(*given, chain, schedule, chosen)
        return Incumbent.descended_from(components, chain.spins[:nodes].astype(np.int8))
