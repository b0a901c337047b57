"""The check that a symmetric matrix has no negative eigenvalue: a Cholesky factorisation."""

import threading

import numpy as np
from scipy.linalg.lapack import dpotrf
from threadpoolctl import ThreadpoolController

from signsplit.kernels.jit import Floats

_BLAS = ThreadpoolController()
_BLAS_LOCK = threading.Lock()  # The thread limit is one setting for the whole process.


def rounding_share(size: int, terms: int) -> float:
    """A share that covers the rounding in sums of `terms` and in factorising a matrix of `size`.

    A factorisation that ends is exact for a matrix that differs by at most about
    `(size + 1) * 2**-53 * sqrt(a[i, i] * a[j, j])` in each cell.
    """
    return 2.0**-50 * ((size + 2) ** 2 + terms)


def diagonal_from(pulls: Floats) -> Floats:
    """The pulls on a relaxation's vectors, with none so small that stretching would not help."""
    return pulls.clip(0.01 * pulls.mean() + 1e-30)


def is_positive_definite(matrix: Floats) -> bool:
    """Only the upper triangle is read, and it is overwritten."""
    with _BLAS_LOCK, _BLAS.limit(limits=1, user_api="blas"):
        factor, failure = dpotrf(matrix.T, lower=True, clean=False, overwrite_a=True)
    return not failure and bool(np.isfinite(factor.diagonal()).all())
