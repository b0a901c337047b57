"""How much work a graph gets, and what that costs."""

import numpy as np
from numpy.typing import NDArray

from signsplit.methods.method import RESTARTS_PER_BATCH

SECONDS_PER_ARC = 2.5e-8
"""Roughly what a step that cannot be cut short costs, such as a contraction or the last scoring."""
BOUND_WORK_PER_SECOND = 2e8
_SECONDS_PER_ARC_SWEEP = 6e-10
_FEWEST_SWEEPS = 16
# Beyond this, a component gets so few sweeps that merely setting up a packing would pass its share.
_MOST_BOUNDED_ARCS = 10_000_000

_Counts = NDArray[np.int64]


def broad_sweeps(nodes: _Counts, arcs: _Counts) -> _Counts:
    """Sweeps of a short anneal, which leaves much to recombination."""
    return _sweeps(np.minimum(nodes // 3, 300), 100_000_000 // np.maximum(arcs, 1))


def deep_sweeps(nodes: _Counts, arcs: _Counts) -> _Counts:
    """Sweeps of a long anneal. More nodes need slower cooling, until a sweep costs too much."""
    return _sweeps(nodes, 300_000_000 // np.maximum(arcs, 1))


def _sweeps(wanted: _Counts, affordable: _Counts) -> _Counts:
    return np.maximum(np.minimum(wanted, affordable), _FEWEST_SWEEPS)


def bound_work(arcs: _Counts, sweeps: _Counts) -> NDArray[np.float64]:
    """Arcs that the packing of cycles may visit after an anneal of so many sweeps.

    This comes to about a fifth of the search's time. Visits cost half as much within the cache.
    """
    work = arcs * (2 + sweeps / 40) + np.minimum(arcs * (4 + sweeps / 16), 7e5)
    return np.where(arcs <= _MOST_BOUNDED_ARCS, work, 0)


def estimated_seconds(nodes: _Counts, rows: _Counts, restarts: int) -> NDArray[np.float64]:
    arcs, deep_anneals = 2 * rows, 1 + restarts / RESTARTS_PER_BATCH
    sweeps = broad_sweeps(nodes, arcs) + deep_anneals * deep_sweeps(nodes, arcs)
    return arcs * (2 * SECONDS_PER_ARC + _SECONDS_PER_ARC_SWEEP * sweeps)
