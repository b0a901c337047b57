"""Gradient descent on the L1 loss of the directed energy, with RMSProp."""

import math

import numpy as np

from signsplit.kernels.jit import Floats, Int8s, Int32s, Int64s, kernel, leaf
from signsplit.kernels.streams import scramble

_EPSILON = 1e-15


@leaf
def loss_and_gradient(
    rows: tuple[Int32s, Int32s, Floats],
    span: tuple[int, int],
    unit: float,
    state: Floats,
    gradient: Floats,
) -> float:
    """Return |W - s'Js| in `unit`s of weight, and add its gradient, -sign × (J + J')s."""
    source, target, weight = rows
    energy = 0.0
    for row in range(np.uint64(span[0]), np.uint64(span[1])):
        one, other, size = np.uint32(source[row]), np.uint32(target[row]), weight[row] * unit
        gradient[one] += size * state[other]
        gradient[other] += size * state[one]
        energy += abs(size) - size * state[one] * state[other]
    sign = np.sign(energy)
    for node in range(len(gradient)):
        gradient[node] *= -sign
    return abs(energy)


@kernel
def descend_gradient(
    node_starts: Int64s,
    row_starts: Int64s,
    rows: tuple[Int32s, Int32s, Floats],
    optimiser: tuple[int, float, float],
    first_restart: int,
    seed: np.uint64,
    camps: Int8s,
) -> None:
    """Fill each row of `camps` with one restart's signs. Restart 0 starts from a tiny constant."""
    steps, step_size, decay = optimiser
    weight = rows[2]
    scratch = np.empty((3, node_starts[-1]))
    for graph in range(len(node_starts) - 1):
        first, nodes = node_starts[graph], node_starts[graph + 1] - node_starts[graph]
        span = row_starts[graph], row_starts[graph + 1]
        state, gradient, mean_square = scratch[0, :nodes], scratch[1, :nodes], scratch[2, :nodes]
        # RMSProp's epsilon would stall tiny weights. On ±1 graphs the unit is 1.
        total = 0.0
        for row in range(span[0], span[1]):
            total += abs(weight[row])
        unit = (span[1] - span[0]) / max(total, 1e-290)
        for turn in range(len(camps)):
            restart = first_restart + turn
            stream = scramble(seed, restart)
            for node in range(nodes):
                uniform = np.int64(scramble(stream, node)) * 2.0**-63
                state[node] = _EPSILON * (uniform if restart else 1.0)
                gradient[node] = mean_square[node] = 0
            for _ in range(steps):
                loss_and_gradient(rows, span, unit, state, gradient)
                for node in range(nodes):
                    slope = gradient[node]
                    mean_square[node] = decay * mean_square[node] + (1 - decay) * slope * slope
                    state[node] -= step_size / math.sqrt(mean_square[node] + _EPSILON) * slope
                    gradient[node] = 0
            for node in range(nodes):
                camps[turn, first + node] = -1 if state[node] < 0 else 1
