"""Run as a program, this compiles the kernels that a search needs after its reductions."""

import numpy as np

from signsplit.kernels.anneal.schedule import Schedule
from signsplit.kernels.graph.couplings import Couplings
from signsplit.methods.bounds.quick import bounds_in_masks
from signsplit.methods.two_camps.annealer import Annealer
from signsplit.methods.two_camps.bounds.around import bounds_around
from signsplit.methods.two_camps.components import Components
from signsplit.methods.two_camps.cooling import USUAL_HEATS
from signsplit.model.clock import UNTIMED

# Too many for all partitions to be tried.
_NODES = 20


def warm_up() -> None:
    neighbours = np.nonzero(1 - np.eye(_NODES))[1].astype(np.uint32)
    enemies = Couplings(np.arange(_NODES + 1) * (_NODES - 1), neighbours, -np.ones(len(neighbours)))
    components = Components(enemies, np.array([0, _NODES]))
    schedule = Schedule(np.array([1]), *USUAL_HEATS, np.uint64(0))
    best = Annealer(components).anneal(None, schedule, UNTIMED).best(components)
    bounds_in_masks(enemies, components.starts, best.camps, best.values, np.ones(1))
    bounds_around(components, best, np.ones(1), UNTIMED)


if __name__ == "__main__":
    warm_up()
