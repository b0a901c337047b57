"""Whether a graph is less frustrated than the same edges with their weights shuffled."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from signsplit.kernels.analysis.shuffling import write_null_samples
from signsplit.model.graph import GraphBatch
from signsplit.model.segments import spans, starts_of

# Sums of the same real weights in another order differ by far less than this share.
_TIED = 1e-12


@dataclass(frozen=True)
class Significance:
    """One value per graph. A spread needs two samples and a z-score a spread; else they are NaN."""

    null_mean: NDArray[np.float64]
    null_std: NDArray[np.float64]
    z_score: NDArray[np.float64]
    p_value: NDArray[np.float64]


def null_samples(
    graphs: GraphBatch, chosen: NDArray[np.int64], numbers: NDArray[np.int64], seed: int
) -> GraphBatch:
    """Make sample `numbers[k]` of graph `chosen[k]`, for each k. Sample 0 is the graph itself.

    Fields and a model's constant stay as they are.
    """
    if graphs.is_field is not None:
        held, origin = graphs.model_terms(), spans(graphs.row_starts, chosen)
        edges = replace(graphs, weight=np.where(held, 0, graphs.weight), is_field=None)
        samples = null_samples(edges, chosen, numbers, seed)
        weight = np.where(held[origin], graphs.weight[origin], samples.weight)
        return replace(samples, weight=weight, is_field=graphs.is_field[origin])
    node_starts = starts_of(graphs.node_counts[chosen])
    row_starts = starts_of(graphs.row_counts[chosen])
    rows = row_starts[-1]
    copies = np.empty(rows, np.int32), np.empty(rows, np.int32), np.empty(rows)
    places = np.empty(np.diff(row_starts).max(), np.int64)
    write_null_samples(graphs.row_starts, graphs.rows, chosen, numbers, seed, places, copies)
    return GraphBatch(node_starts, row_starts, *copies)


def significance(frustrations: NDArray[np.float64]) -> Significance:
    """Compare each graph's frustration, in column 0, with its samples' in the other columns.

    The p-value is one-sided and counts the graph among its samples, so it is never below
    1 / (samples + 1).
    """
    observed, nulls = frustrations[:, 0], frustrations[:, 1:]
    samples = nulls.shape[1]
    mean = nulls.mean(axis=1)
    spread = nulls.std(axis=1, ddof=1) if samples > 1 else np.full(len(nulls), np.nan)
    spread[spread <= _TIED * mean] = 0
    z_score = (observed - mean) / np.where(spread > 0, spread, np.nan)
    as_balanced = (nulls <= (observed * (1 + _TIED))[:, None]).sum(axis=1)
    p_value = np.where(np.isnan(mean + observed), np.nan, (as_balanced + 1) / (samples + 1))
    return Significance(mean, spread, z_score, p_value)
