"""Where a search's time went, and what it had reached when."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from signsplit.engine.tasks import Outcome
from signsplit.model.graph import GraphBatch
from signsplit.model.result import Result


def with_times(
    result: Result, outcomes: Sequence[Outcome], finishing: float, graphs: GraphBatch, traced: bool
) -> Result:
    """Add each graph's seconds, summed over workers, and its improvements against those."""
    seconds, rows = np.zeros(len(graphs)), []
    for outcome in outcomes:
        work = graphs.row_counts if outcome.result.work is None else outcome.result.work
        share = work / (work.sum() or 1)
        rows += [(seconds + time * share, *values) for time, *values in outcome.marks]
        seconds = seconds + outcome.seconds * share
    seconds += finishing * graphs.row_counts / max(len(graphs.weight), 1)
    if not traced:
        return replace(result, seconds=seconds)
    least, bound = result.scores.frustration, result.lower_bound
    times, values, bounds = np.array([*rows, (seconds, least, bound)]).transpose(1, 2, 0)
    values = np.minimum.accumulate(_snapped(values, least).clip(min=least[:, None]), axis=1)
    bounds = np.maximum.accumulate(_snapped(bounds, bound).clip(max=bound[:, None]), axis=1)
    new = (np.diff(values, prepend=np.inf) < 0) | (np.diff(bounds, prepend=-1) > 0)
    trace = np.column_stack([times[new], values[new], bounds[new]])
    return replace(result, seconds=seconds, trace=trace, trace_rows=new.sum(axis=1))


def ended_at_its_answer(result: Result) -> Result:
    """With one more row in each trace whose graph has gained since."""
    traced = np.flatnonzero(result.trace_rows)
    stops = result.trace_rows.cumsum()[traced]
    gained = result.scores.frustration[traced] < result.trace[stops - 1, 1]
    graphs, counts = traced[gained], result.trace_rows.copy()
    rows = np.column_stack([result.seconds, result.scores.frustration, result.lower_bound])[graphs]
    counts[graphs] += 1
    return replace(result, trace=np.insert(result.trace, stops[gained], rows, 0), trace_rows=counts)


def _snapped(values: NDArray[np.float64], last: NDArray[np.float64]) -> NDArray[np.float64]:
    """The same partition, added up in another order, is no improvement."""
    return np.where(np.abs(values - last[:, None]) <= 1e-13 * last[:, None], last[:, None], values)
