"""Batches of 64 restarts, recombined in a fixed tree so that it does not matter who ran which."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from signsplit.kernels.anneal.schedule import Schedule
from signsplit.kernels.jit import Floats
from signsplit.kernels.streams import stream
from signsplit.methods.two_camps.annealer import Annealer
from signsplit.methods.two_camps.components import Components, Incumbent
from signsplit.methods.two_camps.cooling import USUAL_HEATS
from signsplit.methods.two_camps.effort import BATCH_LENGTH, deep_sweeps
from signsplit.methods.two_camps.population_annealer import PopulationAnnealer, deep_annealer
from signsplit.methods.two_camps.recombination import recombine, recombine_lanes
from signsplit.model.clock import Clock

_BRANCHES = 4


@dataclass(frozen=True)
class Subtree:
    batches: range
    best: Incumbent


class RestartTree:
    """Holds the largest complete subtrees of the batches added so far, which must come in order."""

    def __init__(self, components: Components, seed: np.uint64, clock: Clock) -> None:
        self._components, self._seed, self._clock = components, seed, clock
        self.subtrees: list[Subtree] = []
        self._annealer: Annealer | PopulationAnnealer | None = None

    def run_batch(self, batch: int) -> Floats:
        """Add one batch, and return its restarts' frustration by component and lane."""
        components, seed, clock = self._components, stream(self._seed, batch), self._clock
        sweeps = BATCH_LENGTH * deep_sweeps(*components.counts)
        annealer = self._annealer = self._annealer or deep_annealer(components)
        restarts = annealer.anneal(None, Schedule(sweeps, *USUAL_HEATS, seed), clock.share(0.9))
        self.add(
            [Subtree(range(batch, batch + 1), recombine_lanes(components, restarts, seed, clock))]
        )
        return restarts.values

    def add(self, subtrees: Iterable[Subtree]) -> None:
        for subtree in subtrees:
            self.subtrees.append(subtree)
            while len(siblings := self.subtrees[-_BRANCHES:]) == _BRANCHES:
                batches = range(siblings[0].batches.start, siblings[-1].batches.stop)
                alike = all(len(each.batches) * _BRANCHES == len(batches) for each in siblings)
                if not alike or batches.start % len(batches):
                    break
                seed = stream(self._seed, batches.start, batches.stop)
                best = recombine(
                    self._components, [each.best for each in siblings], seed, self._clock
                )
                self.subtrees[-_BRANCHES:] = [Subtree(batches, best)]
