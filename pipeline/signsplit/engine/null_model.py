"""Solving a graph's null samples."""

import numpy as np
from numpy.typing import NDArray

from signsplit.analysis.signed_degrees import rewired_samples
from signsplit.analysis.significance import null_samples
from signsplit.engine.solving import solve
from signsplit.methods.method import Method
from signsplit.model.clock import UNTIMED, Clock
from signsplit.model.problem import Problem
from signsplit.model.result import StopReason
from signsplit.model.run_settings import NullModel
from signsplit.model.segments import spans
from signsplit.model.solver_settings import Budget

_ROWS_PER_CALL = 500_000
_SAMPLERS = {"shuffle": null_samples, "signed-degree": rewired_samples}


def null_frustrations(
    problem: Problem,
    budget: Budget,
    method: Method,
    samples: range,
    clock: Clock = UNTIMED,
    model: NullModel = "shuffle",
) -> NDArray[np.float64]:
    """A row per graph, and a column for each of the numbered samples, which may be cut in any way.

    Sample 0 is the graph itself. It is solved again, so that all get the very same search: with
    no start, no proof and one worker. A sample that `clock` leaves no time for is NaN.
    """
    graphs, numbers = problem.graphs, np.asarray(samples, np.int64)
    frustrations = np.full(len(graphs) * len(samples), np.nan)
    graph_of, column_of = np.divmod(np.arange(len(frustrations)), len(samples) or 1)
    rows = graphs.row_counts[graph_of]
    firsts = np.flatnonzero(np.diff((rows.cumsum() - rows) // _ROWS_PER_CALL, prepend=-1))
    for call in map(slice, firsts, [*firsts[1:], None]):
        if clock.expired():
            break
        nulls = _SAMPLERS[model](graphs, graph_of[call], numbers[column_of[call]], budget.seed)
        pins = problem.pins[spans(graphs.node_starts, graph_of[call])]
        result = solve(Problem.of(nulls, pins=pins), budget.unproved, method, clock)
        whole = result.stop_reason != StopReason.DEADLINE
        frustrations[call] = np.where(whole, result.scores.frustration, np.nan)
    return frustrations.reshape(len(graphs), len(samples))
