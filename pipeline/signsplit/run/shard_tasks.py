"""What a worker does: a whole shard, or one task in the search of a graph that workers share."""

import threading
import weakref
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from signsplit.engine.coordinator import Coordinator, SearchTask
from signsplit.engine.null_model import null_frustrations
from signsplit.engine.solving import conclude, solve
from signsplit.io.results import parts
from signsplit.io.results.parts import Part
from signsplit.methods.method import Known, PhaseResult, Search
from signsplit.model.result import Result
from signsplit.run.answers import Picks, assignments, completed, unsampled
from signsplit.run.job import Job, Shard
from signsplit.run.loading import LoadedShard, load
from signsplit.run.results import write_part
from signsplit.runtime.executor import interrupted

_Nulls = NDArray[np.float64]
_Key = tuple[str, int]


@dataclass(frozen=True)
class Begun:
    """How a shared graph stands after its first task."""

    # None if its partition is reused.
    initial: PhaseResult | None
    samples: range


# Searches that wait for their next task. Each task takes one out, so there is at most one a thread.
_idle: list[tuple[_Key, LoadedShard, Search | None]] = []
_idle_lock = threading.Lock()
# Threads share a graph, but not a search.
_loaded: weakref.WeakValueDictionary[_Key, LoadedShard] = weakref.WeakValueDictionary()


def solve_shard(job: Job, shard: Shard) -> Part:
    with _idle_lock:
        del _idle[:1]
    loaded = load(job, shard)
    found = [
        (each.picks, solve(each.problem, each.budget, job.method, interrupted))
        for each in assignments(job, loaded)
    ]
    return _write(job, loaded, found, _sampled(job, loaded, job.settings.samples))


def begin(job: Job, shard: Shard, task: SearchTask) -> Part | Begun:
    """Start on a shared graph, and finish it too if there turns out to be nothing to share."""
    with _prepared(job, shard) as (loaded, search):
        initial = task.perform(search, interrupted) if search else None
        samples = job.settings.samples if len(unsampled(job, loaded)) else range(0)
    known = [initial] if initial else []
    if samples or (known and Coordinator(job.settings.search, 0, known).due()):
        return Begun(initial, samples)
    return finish(job, shard, known, np.empty((0, len(job.settings.samples))))


def perform(job: Job, shard: Shard, task: SearchTask) -> PhaseResult:
    with _prepared(job, shard) as (_, search):
        assert search is not None
        return task.perform(search, interrupted)


def sample_nulls(job: Job, shard: Shard, samples: range) -> _Nulls:
    with _prepared(job, shard) as (loaded, _):
        return _sampled(job, loaded, samples)


def finish(job: Job, shard: Shard, known: Known, nulls: _Nulls) -> Part:
    with _prepared(job, shard, keep=False) as (loaded, search):
        found = [conclude(search, known, job.method, interrupted)] if search else []
    del search  # Writing needs its memory.
    return _write(job, loaded, [(np.zeros(1, np.int64), result) for result in found], nulls)


def forget_searches(run_id: str) -> None:
    """Free the memory of a worker that outlives the run."""
    with _idle_lock:
        _idle[:] = [entry for entry in _idle if entry[0][0] != run_id]


@contextmanager
def _prepared(
    job: Job, shard: Shard, keep: bool = True
) -> Iterator[tuple[LoadedShard, Search | None]]:
    """A shared graph and a search of it, as an earlier task on this worker left them."""
    key = job.run_id, shard.first
    with _idle_lock:
        _idle.sort(key=lambda entry: entry[0] != key)
        entry = _idle.pop(0) if _idle else None
    if entry is None or entry[0] != key:
        del entry
        loaded = _loaded[key] = _loaded.get(key) or load(job, shard)
        searches = (job.method.search(a.problem, a.budget) for a in assignments(job, loaded))
        entry = key, loaded, next(searches, None)
    yield entry[1:]
    with _idle_lock:
        _idle.extend([entry] if keep else [])


def _sampled(job: Job, loaded: LoadedShard, samples: range) -> _Nulls:
    problem = loaded.problem.select(unsampled(job, loaded))
    budget, model = job.settings.search, job.settings.null_model
    return null_frustrations(problem, budget, job.method, samples, interrupted, model)


def _write(
    job: Job, loaded: LoadedShard, found: Sequence[tuple[Picks, Result]], nulls: _Nulls
) -> Part:
    part = write_part(job, loaded, completed(job, loaded, found, nulls))
    # A graph that failed gets another chance when the run is resumed.
    if not part.totals["failed"]:
        parts.record(part, job.scratch)
    return part
