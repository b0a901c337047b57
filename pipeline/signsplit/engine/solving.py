"""From a problem to its result."""

import pkgutil
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from signsplit.engine.coordinator import Coordinator
from signsplit.engine.starts import better_of, moved_to
from signsplit.engine.tasks import Outcome
from signsplit.engine.trace import with_times
from signsplit.methods.method import Known, Method, Search
from signsplit.model.clock import UNTIMED, Clock, working_time
from signsplit.model.errors import InputError
from signsplit.model.graph import GraphBatch
from signsplit.model.problem import Problem
from signsplit.model.result import Result, StopReason, joined
from signsplit.model.solver_settings import Budget, SolverSettings

_METHODS = {
    "auto": "signsplit.methods.two_camps.method:TwoCamps",
    "gradient": "signsplit.methods.two_camps.method:Gradient",
}
_MANY_CAMPS = "signsplit.methods.many_camps.method:ManyCamps"
# Rows solved together: enough to hide Python's share, and few enough to stay in the cache.
_CHUNK_ROWS = 250_000
# A graph that is solved alone takes about this long, however small it is.
_LEAST_SECONDS_ALONE, _SMALL_ROWS = 0.002, 5_000
# Where a deadline leaves each less than this, graphs get further together.
_LEAST_SHARE_ALONE = 0.01
# Ties with an earlier result are settled beyond a limit, for so long or this share of the search.
_ALIGNING_SECONDS, _ALIGNING_SHARE = 0.05, 0.2
_ALIGNING_SECONDS_PER_ROW = 2e-6


def method_for(settings: SolverSettings) -> Method:
    methods = _METHODS if settings.labels.signs else {"auto": _MANY_CAMPS}
    try:
        found = pkgutil.resolve_name(methods.get(settings.solver, settings.solver))
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"cannot load the solver {settings.solver}: {error}.") from error
    if not (isinstance(found, type) and issubclass(found, Method)):
        raise InputError(f"the solver {settings.solver} is no subclass of signsplit's Method.")
    return found(settings)


def solve(problem: Problem, budget: Budget, method: Method, clock: Clock = UNTIMED) -> Result:
    """Search in this process. If `clock` has a deadline, the graphs share its time."""
    results, graphs = [], problem.graphs
    # What a graph needs is its time limit, or else follows its size.
    needs = np.arange(len(graphs) + 1) + (0 if budget.timed else graphs.row_starts)

    def seconds_for(graph: int) -> float:
        share = (needs[graph + 1] - needs[graph]) / (needs[-1] - needs[graph])
        return float(share * clock.seconds_left())

    for first, stop in _chunks(graphs, budget, seconds_for):
        own = clock.share((needs[stop] - needs[first]) / (needs[-1] - needs[first]))
        results.append(_solved(problem.between(first, stop), budget, method, clock, own))
    return joined(results)


def _solved(problem: Problem, budget: Budget, method: Method, clock: Clock, own: Clock) -> Result:
    """One chunk, within its `own` share of the clock."""
    count = len(problem.graphs)
    # Graphs that pool their time limits get the initial search, and no more.
    pooled = count * (budget.time_limit or 0) if count > 1 else 0
    if crowded := count > 1 and _needs_each_alone(budget):
        budget = budget.model_copy(update=dict.fromkeys(["prove", "target_cut", "target_energy"]))
    search = search_of(problem, budget, method)
    given = budget.model_copy(update={"time_limit": pooled}) if pooled else budget
    coordinator = Coordinator(given, len(problem.graphs.weight))
    coordinator.allow(own.seconds_left())
    while not ((pooled or crowded) and coordinator.outcomes) and (task := coordinator.take()):
        coordinator.accept(task.slot, task.perform(search, clock))
    cut_short = crowded or (coordinator.rushed if pooled else coordinator.cut_short)
    return conclude(search, coordinator.outcomes, method, own, cut_short)


def search_of(problem: Problem, budget: Budget, method: Method) -> Search:
    """A method's search, which sees any target as a frustration."""
    if budget.targeted and budget.target is None:
        # Cut and energy are linear in the frustration, so any one partition gives the offset.
        scores = method.score(problem.graphs, np.ones(problem.graphs.node_starts[-1], np.int8))
        if budget.target_energy is not None:
            rise = (budget.target_energy - scores.energy[0]) / 2
        elif problem.graphs.is_field is not None and problem.graphs.is_field.any():
            raise InputError("with fields, a larger cut is not better; use --target-energy.")
        else:
            rise = scores.cut[0] - (budget.target_cut or 0)
        budget = budget.model_copy(update={"target": max(float(scores.frustration[0] + rise), 0)})
    return method.search(problem, budget)


def conclude(
    search: Search, outcomes: Sequence[Outcome], method: Method, clock: Clock, cut_short: bool
) -> Result:
    """The result of a search whose tasks have run, here or on workers."""
    began, problem, budget = working_time(), search.problem, search.budget
    known = [each.result for each in outcomes if not each.superseded]
    # A proof comes after the time limit, and its shares may each have improved the partition.
    if budget.time_limit and not budget.prove:
        spent = sum(each.seconds for each in outcomes)
        clock = clock.within(budget.time_limit * len(problem.graphs) - spent)
    result = search.finish(known, clock)
    if problem.start:
        camps = better_of(problem, result.scores, problem.start, method)
        kept = replace(problem, start=problem.previous or problem.start)
        left = 0 if cut_short else clock.seconds_left()
        fits = seconds_to_align(len(problem.graphs.weight), outcomes[-1].elapsed, left) > 0
        align = method.align if fits else method.relabel
        result = moved_to(align(kept, camps), result, problem, method)
    if not budget.restarts:
        forgotten = sum(each.result.restarts for each in outcomes if each.superseded)
        result = replace(result, restarts=result.restarts + forgotten)
    result = replace(result, stop_reason=_stop_reasons(result, known, budget, cut_short))
    return with_times(result, outcomes, working_time() - began, problem.graphs, budget.traced)


def seconds_to_align(rows: int, searching: float, left: float = 0) -> float:
    """After so many seconds of search, with some `left`; 0 if that would take too long."""
    needed = _ALIGNING_SECONDS_PER_ROW * rows
    return needed if needed <= max(left, _ALIGNING_SECONDS, _ALIGNING_SHARE * searching) else 0.0


def _stop_reasons(
    result: Result, known: Known, budget: Budget, cut_short: bool
) -> NDArray[np.int8]:
    reached = budget.target is not None and result.scores.frustration <= budget.target * (1 + 1e-12)
    timed = budget.time_limit and not any(each.settled for each in known)
    reasons = {
        StopReason.OPTIMAL: result.optimal,
        StopReason.TARGET: reached,
        StopReason.DEADLINE: cut_short,
        StopReason.TIME: bool(timed) & (result.restarts < (budget.restarts or np.inf)),
    }
    otherwise = StopReason.RESTARTS if budget.restarts else StopReason.EFFORT
    return np.select(list(reasons.values()), list(reasons), otherwise).astype(np.int8)


def _chunks(
    graphs: GraphBatch, budget: Budget, seconds_for: Callable[[int], float]
) -> Iterator[tuple[int, int]]:
    """Runs of graphs to solve together. Each is chosen when the one before is done."""
    # The restarts' values are held by graph and restart, used or not.
    rows = max(_CHUNK_ROWS // (1 + (budget.restarts or 0) // 4096), 1)
    alone = graphs.row_counts > (rows if not budget.time_limit else _SMALL_ROWS)
    # Even chunks leave no small rest, which would cost as much Python as a whole one.
    even = len(graphs.weight) // max(round(len(graphs.weight) / rows), 1) + 1
    ends_chunk = alone[:-1] | alone[1:] | (np.diff(graphs.row_starts[:-1] // even) > 0)
    for first, stop in pairwise([0, *(np.flatnonzero(ends_chunk) + 1).tolist(), len(graphs)]):
        singly = _needs_each_alone(budget)
        while singly and stop - first > 1 and seconds_for(first) >= _LEAST_SHARE_ALONE:
            yield first, (first := first + 1)
        yield first, stop


def _needs_each_alone(budget: Budget) -> bool:
    """Whether each graph has an end of its own, after the initial search or as a frustration."""
    if budget.targeted and budget.target is None:
        return True
    if budget.restarts:
        return budget.timed or budget.targeted
    return bool(budget.prove) or (budget.time_limit or 0) > _LEAST_SECONDS_ALONE
