"""From a problem to its result."""

import pkgutil
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from signsplit.engine.coordinator import Coordinator, Interrupted
from signsplit.methods.method import Known, Method, Search
from signsplit.model.camps import Camps, PartialCamps
from signsplit.model.clock import Clock, working_time
from signsplit.model.errors import InputError
from signsplit.model.graph import GraphBatch
from signsplit.model.problem import Problem
from signsplit.model.result import Result, StopReason, joined
from signsplit.model.solver_settings import Budget, SolverSettings

_METHODS = {
    "auto": "signsplit.methods.two_camps.method:TwoCamps",
    "gradient": "signsplit.methods.two_camps.method:Gradient",
}
# Rows solved together: enough to hide Python's share, and few enough to stay in the cache.
_CHUNK_ROWS = 100_000
_TIED_PARTITIONS = 64


def method_for(settings: SolverSettings) -> Method:
    try:
        found = pkgutil.resolve_name(_METHODS.get(settings.solver, settings.solver))
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"cannot load the solver {settings.solver}: {error}.") from error
    if not (isinstance(found, type) and issubclass(found, Method)):
        raise InputError(f"the solver {settings.solver} is no subclass of signsplit's Method.")
    return found(settings)


def solve(
    problem: Problem, budget: Budget, method: Method, interrupted: Interrupted = None
) -> Result:
    """Search in this process. Once `interrupted` is true, `KeyboardInterrupt` is raised."""
    results = []
    for first, stop in _chunks(problem.graphs, budget):
        search = method.search(problem.between(first, stop), budget)
        coordinator = Coordinator(budget, len(search.problem.graphs.weight))
        while tasks := coordinator.due():
            for task in tasks:
                coordinator.accept(task.perform(search, interrupted))
        results.append(conclude(search, coordinator.known, method, interrupted))
    return joined(results)


def conclude(search: Search, known: Known, method: Method, interrupted: Interrupted) -> Result:
    """The result of a search whose tasks have all run, here or on workers."""
    began, problem, budget = working_time(), search.problem, search.budget
    clock = Clock(interrupted=interrupted)
    # A proof comes after the time limit, and its shares may each have improved the partition.
    if budget.time_limit and not budget.prove:
        clock = clock.within(budget.time_limit - sum(each.seconds for each in known))
    result = search.finish(known, clock)
    if problem.start:
        camps = result.scores.camp
        start = method.score(problem.graphs, problem.pins.over(problem.start.over(camps)))
        better = (start.frustration < result.scores.frustration).repeat(problem.graphs.node_counts)
        camps = method.align(problem, np.where(better, start.camp, camps))
        result = moved_to(camps, result, problem, method)

    rows, seconds = problem.graphs.row_counts, np.zeros(len(problem.graphs))
    for spent, work in [*((e.seconds, e.work) for e in known), (working_time() - began, None)]:
        shares = rows if work is None else work
        seconds += spent * shares / max(shares.sum(), 1)
    return replace(result, stop_reason=_stop_reasons(result, known, budget), seconds=seconds)


def moved_to(camps: Camps, result: Result, problem: Problem, method: Method) -> Result:
    """`result` with other camps, which are no worse."""
    if np.array_equal(camps, result.scores.camp):
        return result
    wanted = replace(problem, start=PartialCamps(camps, np.ones(len(camps), bool)))
    moved = method.relabel(wanted, result.scores.camp) != camps
    # The new camps take the place of the old among the tied partitions.
    agreement = np.where(moved, 1 + 1 / _TIED_PARTITIONS - result.agreement, result.agreement)
    result = replace(result, scores=method.score(problem.graphs, camps), agreement=agreement)
    return with_bounds(result, result.lower_bound)


def with_bounds(result: Result, bounds: NDArray[np.float64]) -> Result:
    """`result` with these lower bounds too, which may prove it."""
    frustration, bounds = result.scores.frustration, np.maximum(result.lower_bound, bounds)
    optimal = result.optimal | (bounds >= frustration)
    return replace(result, lower_bound=np.where(optimal, frustration, bounds), optimal=optimal)


def _stop_reasons(result: Result, known: Known, budget: Budget) -> NDArray[np.int8]:
    reached = budget.target is not None and result.scores.frustration <= budget.target * (1 + 1e-12)
    timed = budget.time_limit and not any(each.settled for each in known)
    late = bool(timed) & (result.restarts < (budget.restarts or np.inf))
    reasons = [StopReason.OPTIMAL, StopReason.TARGET, StopReason.TIME]
    otherwise = StopReason.RESTARTS if budget.restarts else StopReason.EFFORT
    return np.select([result.optimal, reached, late], reasons, otherwise).astype(np.int8)


def _chunks(graphs: GraphBatch, budget: Budget) -> Iterator[tuple[int, int]]:
    """Runs of graphs to solve together. A clock or a target needs each graph on its own."""
    # The restarts' values are held by graph and restart, used or not.
    rows = max(_CHUNK_ROWS // (1 + (budget.restarts or 0) // 4096), 1)
    alone = (graphs.row_counts > rows) | budget.timed | (budget.target is not None)
    ends_chunk = alone[:-1] | alone[1:] | (np.diff(graphs.row_starts[:-1] // rows) > 0)
    return pairwise([0, *(np.flatnonzero(ends_chunk) + 1).tolist(), len(graphs)])
