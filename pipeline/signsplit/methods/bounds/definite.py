"""The check that a symmetric matrix has no negative eigenvalue: a Cholesky factorisation."""

import functools
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np

from signsplit.kernels.jit import Floats

BYTES_PER_CELL = 24
"""The matrix, and the two copies that NumPy makes."""


def rounding_share(size: int, terms: int) -> float:
    """A share that covers the rounding in sums of `terms` and in factorising a matrix of `size`.

    A factorisation that ends is exact for a matrix that differs by at most about
    `(size + 1) * 2**-53 * sqrt(a[i, i] * a[j, j])` in each cell.
    """
    return 2.0**-50 * ((size + 2) ** 2 + terms)


def is_positive_definite(matrix: Floats) -> bool:
    """Only the upper triangle is read."""
    with _BLAS.on_one_thread():
        try:
            return bool(np.isfinite(np.linalg.cholesky(matrix.T).diagonal()).all())
        except np.linalg.LinAlgError:
            return False


class _Blas:
    """Its number of threads is one setting for the process, which the last to leave restores."""

    def __init__(self) -> None:
        self._lock, self._users, self._limit = threading.Lock(), 0, ExitStack()

    @functools.cached_property
    def _controller(self) -> Any:
        from threadpoolctl import ThreadpoolController

        return ThreadpoolController()

    @contextmanager
    def on_one_thread(self) -> Iterator[None]:
        with self._lock:
            if not self._users:
                self._limit.enter_context(self._controller.limit(limits=1, user_api="blas"))
            self._users += 1
        try:
            yield
        finally:
            with self._lock:
                self._users -= 1
                if not self._users:
                    self._limit.close()


_BLAS = _Blas()
