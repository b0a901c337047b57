"""Ising and QUBO models as signed graphs whose energy is the model's value."""

import numpy as np
from numpy.typing import NDArray

from signsplit.model.graph import GraphBatch


def model_graph(
    linear: NDArray[np.float64],
    pairs: tuple[NDArray[np.integer], NDArray[np.integer], NDArray[np.float64]],
    constant: float,
    *,
    binary: bool,
) -> GraphBatch:
    """A row for each pair, a field for each variable, and a self-loop for the constant.

    Variables are numbered from 0. They are spins or, if `binary`, 0 and 1.
    """
    one, other, quadratic = pairs
    variables = np.arange(len(linear))
    if binary:
        # From x = (1 + s) / 2.
        linear, quadratic = linear / 2, quadratic / 4
        constant += linear.sum() + quadratic.sum()
        for end in (one, other):
            np.add.at(linear, end, quadratic)
    loop = variables[: int(constant != 0)]
    weight = np.concatenate([quadratic, linear, np.full(len(loop), constant)])
    np.subtract(0, weight, out=weight)
    is_field = np.zeros(len(weight), bool)
    is_field[len(quadratic) : len(quadratic) + len(linear)] = True
    source, target = (np.concatenate([e, variables, loop], dtype=np.int32) for e in (one, other))
    starts = np.array([0, len(linear)]), np.array([0, len(weight)])
    return GraphBatch(*starts, source, target, weight, is_field)
