"""What a worker does: a whole shard, or one task in the search of a graph that workers share."""

import math
import threading
import weakref
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from signsplit.engine.coordinator import Coordinator
from signsplit.engine.null_model import null_frustrations
from signsplit.engine.solving import conclude, search_of, solve
from signsplit.engine.tasks import Outcome, SearchTask
from signsplit.io.results import parts
from signsplit.io.results.parts import Part
from signsplit.methods.method import Search
from signsplit.model.clock import Clock
from signsplit.model.result import Result
from signsplit.run.answers import Picks, assignments, completed, unsampled
from signsplit.run.hurry import clock_for, with_reason
from signsplit.run.job import Job, Shard
from signsplit.run.loading import LoadedShard, load
from signsplit.run.results import write_part
from signsplit.run.search_tables import with_samples_table
from signsplit.runtime.executor import interrupted

_Nulls = NDArray[np.float64]
_Key = tuple[str, int]


@dataclass(frozen=True)
class SearchState:
    """How a shared graph stands."""

    # Empty if its partition is reused.
    outcomes: list[Outcome]
    # One row, with NaN for the samples that are yet to be solved; none if it needs no samples.
    nulls: _Nulls


@dataclass
class _Prepared:
    """A shared graph and a search of it, as the last task in `slot` left them."""

    key: _Key
    slot: int
    loaded: LoadedShard
    search: Search | None


# Those that wait for their next task. Each task takes one out, so there is at most one a thread.
_idle: list[_Prepared] = []
_idle_lock = threading.Lock()
# Threads share a graph, but not a search.
_loaded: weakref.WeakValueDictionary[_Key, LoadedShard] = weakref.WeakValueDictionary()


def solve_shard(job: Job, shard: Shard, seconds: float = math.inf) -> Part:
    """`seconds` is what a deadline leaves for it."""
    with _idle_lock:
        del _idle[:1]
    clock = clock_for(job, seconds)
    loaded, found = load(job, shard), []
    wanted = assignments(job, loaded)
    for number, each in enumerate(wanted):
        own = clock.share(1 / (len(wanted) - number))
        found.append((each.picks, solve(each.problem, each.budget, job.method, own)))
    return _write(job, loaded, found, _sampled(job, loaded, job.settings.samples, clock))


def begin(job: Job, shard: Shard, seconds: float) -> Part | SearchState:
    """Start on a shared graph, and finish it too if there turns out to be nothing to share."""
    coordinator = Coordinator(job.settings.search, int(shard.rows[0]), shared=True)
    with _prepared(job, shard) as graph:
        coordinator.allow(seconds)
        if graph.search and (task := coordinator.take()):
            coordinator.accept(task.slot, task.perform(graph.search, clock_for(job)))
        shape = len(unsampled(job, graph.loaded)), len(job.settings.samples)
    del graph
    state = SearchState(coordinator.outcomes, np.full(shape, np.nan))
    more = state.nulls.size or (coordinator.outcomes and not coordinator.finished)
    return state if more and not clock_for(job).is_hurried() else finish(job, shard, state)


def perform(job: Job, shard: Shard, task: SearchTask) -> Outcome:
    with _prepared(job, shard, task.slot) as graph:
        assert graph.search is not None
        return task.perform(graph.search, clock_for(job))


def sample_nulls(job: Job, shard: Shard, samples: range) -> _Nulls:
    with _prepared(job, shard) as graph:
        return _sampled(job, graph.loaded, samples, clock_for(job))


def finish(job: Job, shard: Shard, state: SearchState) -> Part:
    found, outcomes = [], state.outcomes
    with _prepared(job, shard, keep=False) as graph:
        if graph.search:
            cut_short = Coordinator(
                job.settings.search, int(shard.rows[0]), outcomes, shared=True
            ).cut_short
            result = conclude(
                graph.search, outcomes, job.method, Clock(interrupted=interrupted), cut_short
            )
            found.append((np.zeros(1, np.int64), result))
    graph.search = None  # Writing needs its memory.
    return _write(job, graph.loaded, found, state.nulls)


def forget_searches(run_id: str) -> None:
    """Free the memory of a worker that outlives the run."""
    with _idle_lock:
        _idle[:] = [graph for graph in _idle if graph.key[0] != run_id]


@contextmanager
def _prepared(job: Job, shard: Shard, slot: int = 0, keep: bool = True) -> Iterator[_Prepared]:
    key = job.run_id, shard.first
    with _idle_lock:
        _idle.sort(key=lambda graph: (graph.key != key, graph.slot != slot))
        graph = _idle.pop(0) if _idle else None
    if graph is None or graph.key != key:
        del graph
        loaded = _loaded[key] = _loaded.get(key) or load(job, shard)
        searches = (search_of(a.problem, a.budget, job.method) for a in assignments(job, loaded))
        graph = _Prepared(key, slot, loaded, next(searches, None))
    graph.slot = slot
    yield graph
    with _idle_lock:
        _idle.extend([graph] if keep else [])


def _sampled(job: Job, loaded: LoadedShard, samples: range, clock: Clock) -> _Nulls:
    problem = loaded.problem.select(unsampled(job, loaded))
    budget, model = job.settings.search, job.settings.null_model
    return null_frustrations(problem, budget, job.method, samples, clock, model)


def _write(
    job: Job, loaded: LoadedShard, found: Sequence[tuple[Picks, Result]], nulls: _Nulls
) -> Part:
    answers = completed(job, loaded, [(picks, with_reason(job, r)) for picks, r in found], nulls)
    part = write_part(job, loaded, *with_samples_table(job, loaded, answers))
    # A graph that failed or was cut short gets another chance when the run is resumed.
    if not (part.totals["failed"] or part.totals["cut_short"] or np.isnan(nulls).any()):
        parts.record(part, job.scratch)
    return part
