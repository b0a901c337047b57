"""How much work a graph gets, and what that costs. Planning imports this without Numba."""

import numpy as np
from numpy.typing import NDArray

from signsplit.model.solver_settings import SolverSettings

SOLVER_VERSION = 2
"""Raised whenever the same graph and settings may give another result, which ends their reuse."""

RESTARTS_PER_BATCH = 64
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
    """Sweeps of a long anneal. Larger components need slower cooling, until a sweep costs too much."""
    return _sweeps(nodes, 300_000_000 // np.maximum(arcs, 1))


def _sweeps(wanted: _Counts, affordable: _Counts) -> _Counts:
    return np.maximum(np.minimum(wanted, affordable), _FEWEST_SWEEPS)


def bound_work(arcs: _Counts, sweeps: _Counts) -> NDArray[np.float64]:
    """Arcs that the packing of cycles may visit after an anneal of so many sweeps.

    This comes to about a fifth of the search's time. Visits cost half as much within the cache.
    """
    work = arcs * (2 + sweeps / 40) + np.minimum(arcs * (4 + sweeps / 16), 7e5)
    return np.where(arcs <= _MOST_BOUNDED_ARCS, work, 0)


def estimated_seconds(
    nodes: _Counts, rows: _Counts, settings: SolverSettings
) -> NDArray[np.float64]:
    """Rough solver time for each graph on one core, if no proof cuts it short."""
    nodes, rows = np.asarray(nodes), np.asarray(rows)
    if settings.solver == "gradient":
        seconds = (settings.restarts or 1) * (2e-9 * settings.steps + 1e-8) * rows
    else:
        arcs, deep_anneals = 2 * rows, 1 + (settings.restarts or 0) / RESTARTS_PER_BATCH
        sweeps = broad_sweeps(nodes, arcs) + deep_anneals * deep_sweeps(nodes, arcs)
        seconds = arcs * (2 * SECONDS_PER_ARC + _SECONDS_PER_ARC_SWEEP * sweeps)
    if settings.time_limit is not None:
        limit = np.full(seconds.shape, settings.time_limit)
        seconds = np.minimum(seconds, limit) if settings.restarts else limit
    return seconds + (settings.prove or 0.0)


def memory_needed(nodes: _Counts, rows: _Counts) -> _Counts:
    """Bytes that solving a graph takes at its peak, beyond the graph itself."""
    return 72 * np.asarray(rows) + 130 * np.asarray(nodes)
