"""Whether a graph is less frustrated than the same edges with their weights shuffled."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from signsplit.engine.solving import solve_batch
from signsplit.kernels.analysis.shuffling import write_null_samples
from signsplit.model.graph import Camps, GraphBatch
from signsplit.model.segments import spans, starts_of
from signsplit.model.solver_settings import SolverSettings

_ROWS_PER_CALL = 500_000
# Sums of the same real weights in another order differ by far less than this share.
_TIED = 1e-12


@dataclass(frozen=True)
class Significance:
    """One value per graph. A spread needs two samples and a z-score a spread; else they are NaN."""

    null_mean: NDArray[np.float64]
    null_std: NDArray[np.float64]
    z_score: NDArray[np.float64]
    p_value: NDArray[np.float64]


def null_frustrations(
    graphs: GraphBatch,
    settings: SolverSettings,
    samples: range,
    *,
    pins: Camps | None = None,
    interrupted: Callable[[], bool] | None = None,
) -> NDArray[np.float64]:
    """Solve the numbered null samples of each graph: a row per graph, a column per sample.

    A sample follows from the graph, the seed and its number alone, so `samples` may be cut up in
    any way. It gets the search that the real graph gets, but no time for a proof.
    """
    search = settings.model_copy(update={"prove": None})
    frustrations = np.empty(len(graphs) * len(samples))
    graph_of, column_of = np.divmod(np.arange(len(frustrations)), len(samples))
    rows = graphs.row_counts[graph_of]
    call_of = (rows.cumsum() - rows) // _ROWS_PER_CALL
    numbers = np.asarray(samples, np.int64)
    firsts = np.flatnonzero(np.diff(call_of, prepend=-1))
    for call in map(slice, firsts, [*firsts[1:], None]):
        nulls = null_samples(graphs, graph_of[call], numbers[column_of[call]], settings.seed)
        null_pins = None if pins is None else pins[spans(graphs.node_starts, graph_of[call])]
        solutions = solve_batch(nulls, search, pins=null_pins, interrupted=interrupted)
        frustrations[call] = solutions.scores.frustration
    return frustrations.reshape(len(graphs), len(samples))


def null_samples(
    graphs: GraphBatch, chosen: NDArray[np.int64], numbers: NDArray[np.int64], seed: int
) -> GraphBatch:
    """Make sample `numbers[k]` of graph `chosen[k]`, for each k."""
    node_starts = starts_of(graphs.node_counts[chosen])
    row_starts = starts_of(graphs.row_counts[chosen])
    rows = row_starts[-1]
    copies = np.empty(rows, np.int32), np.empty(rows, np.int32), np.empty(rows)
    places = np.empty(np.diff(row_starts).max(), np.int64)
    write_null_samples(graphs.row_starts, graphs.rows, chosen, numbers, seed, places, copies)
    return GraphBatch(node_starts, row_starts, *copies)


def significance(observed: NDArray[np.float64], nulls: NDArray[np.float64]) -> Significance:
    """Compare each graph's frustration with its row of `nulls`.

    The p-value is one-sided and counts the graph among its samples, so it is never below
    1 / (samples + 1).
    """
    samples = nulls.shape[1]
    mean = nulls.mean(axis=1)
    spread = nulls.std(axis=1, ddof=1) if samples > 1 else np.full(len(nulls), np.nan)
    spread[spread <= _TIED * mean] = 0
    z_score = (observed - mean) / np.where(spread > 0, spread, np.nan)
    as_balanced = (nulls <= (observed * (1 + _TIED))[:, None]).sum(axis=1)
    return Significance(mean, spread, z_score, (as_balanced + 1) / (samples + 1))
