"""Which of a shard's graphs are searched, and one answer for each from searches and reuse."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from signsplit.analysis.significance import significance
from signsplit.analysis.triangles import count_triangles
from signsplit.engine.starts import started_from, with_bounds
from signsplit.io.arrays import texts, to_numpy
from signsplit.io.ids import find
from signsplit.io.results.records import StoredResults
from signsplit.model.problem import Problem
from signsplit.model.result import SEARCH_FACTS, Result, StopReason
from signsplit.model.segments import spans, starts_of
from signsplit.model.solver_settings import Budget
from signsplit.run.job import Job
from signsplit.run.keys import null_key, search_key
from signsplit.run.loading import LoadedShard

STOP_REASONS = texts([reason.name.lower() for reason in StopReason])

Picks = NDArray[np.int64]
"""Places among a shard's good graphs."""


@dataclass(frozen=True)
class Assignment:
    picks: Picks
    problem: Problem
    budget: Budget


@dataclass(frozen=True)
class Answers:
    """Of all of a shard's good graphs."""

    result: Result
    reused: NDArray[np.bool_]
    analyses: dict[str, NDArray[Any]]
    series_keys: NDArray[np.int64] | int = 0


def assignments(job: Job, loaded: LoadedShard) -> list[Assignment]:
    """The graphs that need a search. A proved graph needs none."""
    budget, proved = job.settings.search, loaded.carried("optimal")
    done = proved | (loaded.carried("search_key") == search_key(job.settings))
    problem = started_from(loaded.problem, loaded.start, job.method)
    if loaded.start and done.any():
        start = job.method.score(loaded.graphs, problem.start.camp).frustration
        done &= proved | (start >= loaded.carried("frustration"))
    wanted = [(~done, budget)]
    if job.settings.improve:
        seed = np.random.SeedSequence([budget.seed, job.generation]).generate_state(1, np.uint64)
        wanted.append((done & ~proved, budget.model_copy(update={"seed": int(seed[0]) >> 1})))
    picked = [(np.flatnonzero(chosen), own) for chosen, own in wanted if chosen.any()]
    return [Assignment(picks, problem.select(picks), own) for picks, own in picked]


def unsampled(job: Job, loaded: LoadedShard) -> Picks:
    """The graphs that need null samples."""
    stale = loaded.carried("null_key") != null_key(job.settings)
    return np.flatnonzero(stale & bool(job.settings.null_samples))


def completed(
    job: Job, loaded: LoadedShard, found: Sequence[tuple[Picks, Result]], nulls: NDArray[np.float64]
) -> Answers:
    """What searches have found and the samples of the `unsampled`, and the rest as it is stored."""
    graphs, stored, reused = loaded.graphs, loaded.stored, np.ones(len(loaded.good), bool)
    for picks, _ in found:
        reused[picks] = False
    if len(found) == 1 and not reused.any():
        result = found[0][1]
    elif stored and len(graphs):
        result = _merged(job, loaded, stored, found)
    else:
        result = Result.plain(job.method.score(graphs, loaded.previous.camp))

    analyses = {}

    def add(picks: Picks, fresh: object) -> None:
        for name, values in vars(fresh).items():
            analyses[name] = loaded.carried(name).astype(values.dtype)
            analyses[name][picks] = values

    if job.settings.null_samples:
        add(unsampled(job, loaded), significance(nulls))
    if job.settings.triangles:
        counted = to_numpy(stored.records["triangles"].is_valid())[loaded.good] if stored else False
        picks = np.flatnonzero(~(loaded.unchanged & counted))
        add(picks, count_triangles(graphs.select(picks)))
    # A bound holds for as long as the graph stays the same.
    return Answers(with_bounds(result, loaded.carried("lower_bound")), reused, analyses)


def _merged(
    job: Job, loaded: LoadedShard, stored: StoredResults, found: Sequence[tuple[Picks, Result]]
) -> Result:
    kind = np.result_type(stored.camp, *(result.scores.camp for _, result in found))
    camp = loaded.previous.camp.astype(kind)
    agreement = np.append(stored.agreement, np.float32(0))[loaded.earlier_nodes]
    facts = {name: loaded.carried(name) for name in SEARCH_FACTS if name != "stop_reason"}
    reasons = find(STOP_REASONS, stored.records["stop_reason"])
    facts["stop_reason"] = reasons[loaded.good].astype(np.int8)
    # Each graph's restarts are a segment of the stored ones, followed by those that were found.
    segment, counts = loaded.good.copy(), np.diff(stored.restart_starts)
    for picks, result in found:
        nodes = spans(loaded.graphs.node_starts, picks)
        camp[nodes], agreement[nodes] = result.scores.camp, result.agreement
        for name, values in facts.items():
            values[picks] = getattr(result, name)
        segment[picks] = len(counts) + np.arange(len(picks))
        counts = np.append(counts, result.listed_restarts)
    restarts = np.concatenate(
        [stored.restart_frustration, *(r.restart_frustration for _, r in found)]
    )
    # The trace is of this run's searches alone.
    traced = [(picks, result) for picks, result in found if len(result.trace)]
    graph = np.concatenate([np.empty(0, np.int64), *(p.repeat(r.trace_rows) for p, r in traced)])
    trace = np.vstack([np.empty((0, 3)), *(result.trace for _, result in traced)])
    return Result(
        job.method.score(loaded.graphs, camp),
        agreement,
        listed_restarts=counts[segment],
        restart_frustration=restarts[spans(starts_of(counts), segment)],
        trace=trace[graph.argsort(kind="stable")],
        trace_rows=np.bincount(graph, minlength=len(segment)),
        **facts,
    )
