"""Work on the proof of one graph for a given time."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from signsplit.kernels.couplings import Couplings
from signsplit.kernels.jit import Floats, Int8s, Int64s
from signsplit.solve.bounds.quick import quick_bounds


@dataclass(frozen=True)
class Proof:
    """A partition no worse than the one given, and a lower bound for each independent block."""

    camps: Int8s
    bounds: Floats


def prove(
    couplings: Couplings,
    part_starts: Int64s,
    camps: Int8s,
    seconds: float,
    share: int = 0,
    shares: int = 1,
    interrupted: Callable[[], bool] | None = None,
) -> Proof:
    arcs = np.diff(couplings.starts[part_starts])
    mine = np.arange(len(arcs)) % shares == share
    work = mine * arcs * (1e8 * seconds / max(arcs.sum(), 1))
    return Proof(camps, quick_bounds(couplings, part_starts, camps, work))
