"""Small weight matrices for the tests of bounds, with their optimum by brute force."""

import numpy as np
from scipy import sparse

from builders import WEIGHT_KINDS
from signsplit.kernels.graph.couplings import Couplings

KINDS = WEIGHT_KINDS | {
    "halves": lambda rng, count: rng.choice([-1.5, -1.0, -0.5, 0.5, 1.0, 1.5], count),
    "thirds": lambda rng, count: rng.choice([-3.0, 3.0, 9.0], count),
    "hostile": lambda rng, count: -np.ones(count),
    "extremes": lambda rng, count: (
        rng.normal(size=count) * 10.0 ** rng.choice([-150, 0, 12], count)
    ),
}


def random_matrix(rng, nodes, density, kind):
    upper = np.triu(rng.random((nodes, nodes)) < density, 1)
    matrix = np.zeros((nodes, nodes))
    matrix[upper] = KINDS[kind](rng, upper.sum())
    return matrix + matrix.T


def as_couplings(*matrices):
    whole = sparse.block_diag([sparse.csr_array(matrix) for matrix in matrices], format="csr")
    return Couplings(whole.indptr.astype(np.int64), whole.indices.astype(np.uint32), whole.data)


def frustration_of(matrix, camps):
    """Of one partition, or of each row of `camps`."""
    lower, upper = np.triu(matrix).nonzero()
    return np.maximum(-matrix[lower, upper] * (camps[..., lower] * camps[..., upper]), 0).sum(-1)


def ranked_partitions(matrix):
    """Every partition, best first, and the least frustration."""
    choices = np.arange(2 ** (len(matrix) - 1))[:, None] >> np.arange(len(matrix))
    camps = (1 - 2 * (choices & 1)).astype(np.int8)
    values = frustration_of(matrix, camps)
    return camps[np.argsort(values)], values.min()
