"""The leading eigenvector of a component, roughly: how far each node leans to either camp."""

import math

import numpy as np

from signsplit.kernels.graph.couplings import Couplings
from signsplit.kernels.jit import Floats, lean_kernel, signed, unsigned
from signsplit.kernels.streams import scramble

_SWEEPS = 20
# Added to each node's weight, as a share of the mean. Without it, small knots of nodes lead.
_DAMPING = 0.5


@lean_kernel
def lean(couplings: Couplings, seed: np.uint64, leanings: Floats, loads: Floats) -> None:
    """Power iteration, in place. `loads` is room for a number by node."""
    (starts, neighbours, weights), mean = couplings, 0.0
    for node in range(len(leanings)):
        leanings[node], loads[node] = signed(scramble(seed, node)) * 2.0**-63, 0
        for arc in range(unsigned(starts[node]), unsigned(starts[node + 1])):
            loads[node] += abs(weights[arc])
        mean += loads[node] / len(loads)
    gain = 2.0
    for _ in range(_SWEEPS):
        squares = 0.0
        for node in range(len(leanings)):
            pull = 0.0
            for arc in range(unsigned(starts[node]), unsigned(starts[node + 1])):
                pull += weights[arc] * leanings[neighbours[arc]]
            leanings[node] = pull / (loads[node] + _DAMPING * mean) * gain
            squares += leanings[node] ** 2
        size = math.sqrt(squares / len(leanings))
        gain /= math.sqrt(size)
        for node in range(len(leanings)):
            leanings[node] /= size
