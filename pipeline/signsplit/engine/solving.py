"""Solve a batch of graphs in this process."""

from collections.abc import Callable, Iterator
from itertools import pairwise

import numpy as np

from signsplit.methods.two_camps.gradient import solve_by_gradient
from signsplit.methods.two_camps.search import Search
from signsplit.model.clock import Clock
from signsplit.model.graph import Camps, GraphBatch
from signsplit.model.result import Result, joined
from signsplit.model.solver_settings import SolverSettings

# Rows solved together: enough to hide Python's share, and few enough to stay in the cache.
_CHUNK_ROWS = 100_000


def solve_batch(
    graphs: GraphBatch,
    settings: SolverSettings,
    *,
    start: Camps | None = None,
    pins: Camps | None = None,
    interrupted: Callable[[], bool] | None = None,
) -> Result:
    """Find each graph's best partition. The result for one does not depend on the others.

    No result is worse than `start`, in which 0 leaves a node open. Nonzero `pins` hold exactly.
    When `interrupted` returns true, `KeyboardInterrupt` is raised.
    """
    solved = []
    for first, stop in _chunks(graphs, settings):
        nodes, chunk = graphs.node_span(first, stop), graphs.between(first, stop)
        given = (None if start is None else start[nodes]), (None if pins is None else pins[nodes])
        if settings.solver == "gradient":
            clock = Clock(interrupted=interrupted).within(settings.time_limit)
            solved.append(solve_by_gradient(chunk, settings, *given, clock))
        else:
            solved.append(Search(chunk, settings, *given, interrupted).run())
    return joined(solved)


def _chunks(graphs: GraphBatch, settings: SolverSettings) -> Iterator[tuple[int, int]]:
    """Runs of graphs to solve together. A clock or a target needs each graph on its own."""
    one_by_one = bool(settings.time_limit or settings.prove) or settings.target is not None
    # The restarts' values are held by graph and restart, used or not.
    rows = max(_CHUNK_ROWS // (1 + (settings.restarts or 0) // 4096), 1)
    alone = (graphs.row_counts > rows) | one_by_one
    ends_chunk = alone[:-1] | alone[1:] | (np.diff(graphs.row_starts[:-1] // rows) > 0)
    return pairwise([0, *(np.flatnonzero(ends_chunk) + 1).tolist(), len(graphs)])
