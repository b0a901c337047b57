"""What a stored result must share with this run to be reused, in four keys that stand apart.

The graph's fingerprint decides whether its bound and its triangles still hold, the search key
whether searching again would add anything, the null key whether its null samples are these, and
the series key whether it is aligned with the graph before it.
"""

import hashlib

import numpy as np
from numpy.typing import NDArray

from signsplit.methods.method import SOLVER_VERSION
from signsplit.model.camps import Camps
from signsplit.model.run_settings import RunSettings

BOUND_VERSION = 2
"""Raised when stored bounds may be false. Every graph then counts as changed."""


def fingerprint_salt(settings: RunSettings) -> bytes:
    """A bound holds for one limit on the camps."""
    described = f"bounds {BOUND_VERSION} {settings.search.max_camps}"
    return hashlib.sha256(described.encode()).digest()[:16]


def search_key(settings: RunSettings) -> int:
    return _key(settings.search.model_dump_json())


def null_key(settings: RunSettings) -> int:
    search = settings.search.model_dump_json(exclude={"prove"})
    return _key(f"{settings.null_samples} {settings.null_model} {search}")


def series_key(fingerprints: NDArray[np.uint64], camps: Camps) -> int:
    """Of a graph and the one before it. While that stays the same, they need no aligning."""
    return _key(hashlib.sha256(fingerprints.tobytes() + camps.tobytes()).hexdigest())


def _key(described: str) -> int:
    return int.from_bytes(hashlib.sha256(f"{SOLVER_VERSION} {described}".encode()).digest()[:7])
