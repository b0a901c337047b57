"""Run as a program, this compiles the kernels that a search needs after its first anneal."""

import numpy as np

from signsplit.kernels.anneal.lanes import face_lane_zero, wander
from signsplit.kernels.graph.couplings import Couplings
from signsplit.methods.bounds.quick import bounds_in_masks
from signsplit.methods.two_camps.bounds.around import bounds_around
from signsplit.methods.two_camps.components import Components, Incumbent
from signsplit.methods.two_camps.population import Population, in_every_lane
from signsplit.model.clock import UNTIMED

# Too many for all partitions to be tried.
_NODES = 20


def warm_up() -> None:
    neighbours = np.nonzero(1 - np.eye(_NODES))[1].astype(np.uint32)
    enemies = Couplings(np.arange(_NODES + 1) * (_NODES - 1), neighbours, -np.ones(len(neighbours)))
    components = Components(enemies, np.array([0, _NODES]))
    best = Incumbent.descended_from(components, np.ones(_NODES, np.int8))
    bounds_around(components, best, np.ones(1), UNTIMED)
    bounds_in_masks(enemies, components.starts, best.camps, best.values, np.ones(1))
    words = Population.scored(components, in_every_lane(best.camps)).words
    wander(enemies, components.starts, words)
    face_lane_zero(components.starts, words)


if __name__ == "__main__":
    warm_up()
