"""How much work a graph gets, and what that costs. Planning imports this without Numba."""

import numpy as np
from numpy.typing import NDArray

from signsplit.model.solver_settings import SolverSettings

SOLVER_VERSION = 1
"""Raised whenever the same graph and settings may give another result, which ends their reuse."""

RESTARTS_PER_BLOCK = 64

_Counts = NDArray[np.int64]


def block_sweeps(nodes: _Counts, arcs: _Counts) -> _Counts:
    """Large parts need slower cooling, until a sweep costs too much."""
    affordable = 200_000_000 // np.maximum(arcs, 1)
    return np.maximum(np.minimum(np.minimum(nodes // 2, 600), affordable), 16)


def default_rounds(nodes: _Counts, arcs: _Counts) -> _Counts:
    """The most blocks that a part gets by default, while its restarts disagree."""
    return np.clip(800_000_000 // (block_sweeps(nodes, arcs) * np.maximum(arcs, 1)), 1, 4)


def bound_work(nodes: _Counts, arcs: _Counts) -> NDArray[np.float64]:
    return arcs * np.clip(block_sweeps(nodes, arcs) / 2, 8.0, 300.0)


def estimated_seconds(
    nodes: _Counts, rows: _Counts, settings: SolverSettings
) -> NDArray[np.float64]:
    """Rough solver time for each graph on one core, if no proof cuts it short."""
    nodes, rows = np.asarray(nodes), np.asarray(rows)
    if settings.solver == "gradient":
        seconds = (settings.restarts or 1) * (2e-9 * settings.steps + 1e-8) * rows
    else:
        blocks = -(-(settings.restarts or 2 * RESTARTS_PER_BLOCK) // RESTARTS_PER_BLOCK)
        seconds = 1.2e-7 * rows + 1.5e-9 * blocks * rows * block_sweeps(nodes, 2 * rows)
    if settings.time_limit is not None:
        limit = np.full(seconds.shape, settings.time_limit)
        seconds = np.minimum(seconds, limit) if settings.restarts else limit
    return seconds + (settings.prove or 0.0)


def memory_needed(nodes: _Counts, rows: _Counts) -> _Counts:
    """Bytes that solving a graph takes at its peak, beyond the graph itself."""
    return 72 * np.asarray(rows) + 130 * np.asarray(nodes)
