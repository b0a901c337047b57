"""A batch of restarts."""

import numpy as np

from signsplit.kernels.jit import Floats, Int32s
from signsplit.kernels.many_camps.level import Level
from signsplit.kernels.streams import stream
from signsplit.methods.many_camps import effort
from signsplit.methods.many_camps.annealer import COLD, Heat, fresh_anneal
from signsplit.methods.many_camps.cramped import CrampedChains
from signsplit.methods.many_camps.levels import sizes_of
from signsplit.methods.many_camps.multilevel import crossed, cycled
from signsplit.model.clock import Clock

_RESTART_HEATS = Heat(), Heat(), Heat(), COLD
# At those heats a cramped component stays melted, so it also gets a chain of this length.
_CRAMPED_LENGTH = 16.0


def restart_batch(
    level: Level, best: Int32s, seed: np.uint64, clock: Clock
) -> tuple[Int32s, Floats] | None:
    """64 restarts recombined with `best`, and by component the frustration of each restart."""
    sweeps, values = effort.restart_sweeps(*sizes_of(level)), []
    for each, heat in enumerate(_RESTART_HEATS):
        own = stream(seed, each)
        if not (found := fresh_anneal(level, best, sweeps, heat, own, clock, selecting=False)):
            return None
        best = crossed(level, best, found[0], stream(own, 0), clock)
        best = cycled(level, best, stream(own, 1), clock)
        values.append(found[1])
    chains, own = CrampedChains(level, best), stream(seed, len(values))
    best = chains.chained(best, np.full(len(sweeps), _CRAMPED_LENGTH), 1.0, own, clock)
    return best, np.hstack(values)
