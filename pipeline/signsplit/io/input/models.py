"""Ising and QUBO models as signed rows whose energy is the model's value."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class ModelRows:
    source: NDArray[np.int64]
    target: NDArray[np.int64]
    weight: NDArray[np.float64]
    is_field: NDArray[np.bool_]


def model_rows(
    linear: NDArray[np.float64],
    pairs: tuple[NDArray[np.integer], NDArray[np.integer], NDArray[np.float64]],
    constant: float,
    *,
    binary: bool,
) -> ModelRows:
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
            linear += np.bincount(end, quadratic, len(linear))
    loop = variables[: int(constant != 0)]
    weight = np.concatenate([quadratic, linear, np.full(len(loop), constant)])
    is_field = np.zeros(len(weight), bool)
    is_field[len(quadratic) : len(quadratic) + len(linear)] = True
    source, target = (
        np.concatenate([end, variables, loop], dtype=np.int64) for end in (one, other)
    )
    return ModelRows(source, target, np.subtract(0, weight, out=weight), is_field)
