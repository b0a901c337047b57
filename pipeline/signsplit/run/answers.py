"""Which of a shard's graphs are searched, and one answer for each from searches and reuse."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from signsplit.io.arrays import texts, to_numpy
from signsplit.io.canonical import select_graphs
from signsplit.io.ids import find
from signsplit.io.results.records import StoredResults
from signsplit.io.results.schemas import NULL_SAMPLE_COLUMNS, TRIANGLE_COLUMNS
from signsplit.methods.two_camps.scoring import score
from signsplit.model.graph import Camps, GraphBatch
from signsplit.model.result import Result, Scores, StopReason
from signsplit.model.segments import spans, starts_of
from signsplit.model.solver_settings import SolverSettings
from signsplit.run.job import Job
from signsplit.run.keys import null_key, search_key
from signsplit.run.loading import LoadedShard
from signsplit.runtime.executor import stop_requested

STOP_REASONS = texts([reason.name.lower() for reason in StopReason])

_SEARCH_FACTS = ("lower_bound", "optimal", "restarts", "stop_reason", "seconds")


def interrupted() -> bool:
    asked = stop_requested.get()
    return asked is not None and asked()


@dataclass(frozen=True)
class Assignment:
    """Some of a shard's good graphs, to be searched with the same settings."""

    picks: NDArray[np.int64]
    graphs: GraphBatch
    settings: SolverSettings
    start: Camps | None
    pins: Camps | None
    # The last run's answers, if these graphs need no search and only lack their null samples.
    reused: "Answers | None" = None

    def solve(self) -> Result | None:
        """None if the answers are reused."""
        if self.reused:
            return None
        # A shard that is reused whole never loads the solver.
        from signsplit.engine.solving import solve_batch

        return solve_batch(
            self.graphs, self.settings, start=self.start, pins=self.pins, interrupted=interrupted
        )

    def null_frustrations(self, samples: range) -> NDArray[np.float64]:
        if not samples:
            return np.empty((len(self.graphs), 0))
        from signsplit.analysis.significance import null_frustrations

        return null_frustrations(
            self.graphs, self.settings, samples, pins=self.pins, interrupted=interrupted
        )


@dataclass(frozen=True)
class Answers:
    """A partition of each of the graphs at `picks`, and what scoring it would not tell."""

    picks: NDArray[np.int64]
    camp: Camps
    agreement: NDArray[np.float32]
    # Columns of `graphs`, and `restart_rows`, each graph's share of `restart_frustration`.
    facts: dict[str, NDArray[Any]]
    restart_frustration: NDArray[np.float64]
    # The solver's own, which are good only while `camp` is still the array that they scored.
    scores: Scores | None = None


def assignments(job: Job, loaded: LoadedShard) -> list[Assignment]:
    """The graphs that need a search or null samples. A proved graph needs no search."""
    settings, recalled = job.settings, loaded.recalled
    if recalled is None:
        return _assigned(loaded, ~loaded.unchanged, settings.search)
    known = recalled.columns(("optimal", "search_key", "null_key"), loaded.good)
    proved = loaded.unchanged & known["optimal"]
    done = proved | (loaded.unchanged & (known["search_key"] == search_key(settings)))
    found = _assigned(loaded, ~done, settings.search)
    if settings.improve:
        entropy = [settings.search.seed, job.generation]
        seed = np.random.SeedSequence(entropy).generate_state(1, np.uint64)
        reseeded = settings.search.model_copy(update={"seed": int(seed[0]) >> 1})
        found += _assigned(loaded, done & ~proved, reseeded)
        done = proved
    if settings.null_samples:
        unsampled = done & (known["null_key"] != null_key(settings))
        for each in _assigned(loaded, unsampled, settings.search):
            found.append(replace(each, reused=_reused(job, loaded, recalled, each.picks)))
    return found


def _assigned(
    loaded: LoadedShard, chosen: NDArray[np.bool_], settings: SolverSettings
) -> list[Assignment]:
    picks = np.flatnonzero(chosen)
    if not len(picks):
        return []
    nodes = slice(None) if chosen.all() else spans(loaded.graphs.node_starts, picks)
    start, pins = loaded.previous[nodes], loaded.pins
    return [
        Assignment(
            picks,
            select_graphs(loaded.graphs, picks),
            settings,
            start if start.any() else None,
            pins[nodes] if pins is not None and pins[nodes].any() else None,
        )
    ]


def searched(
    job: Job, assignment: Assignment, solutions: Result | None, nulls: NDArray[np.float64]
) -> Answers:
    """An assignment's answers, compared with their null samples."""
    answers = _aligned(assignment, solutions) if solutions else assignment.reused
    assert answers is not None
    if job.settings.null_samples:
        from signsplit.analysis.significance import significance

        scores = solutions.scores if solutions else score(assignment.graphs, answers.camp)
        answers.facts.update(asdict(significance(scores.frustration, nulls)))
    return answers


def _aligned(assignment: Assignment, solutions: Result) -> Answers:
    """What a search found, aligned with the last good partitions."""
    graphs, camp, agreement = assignment.graphs, solutions.scores.camp, solutions.agreement
    facts = {name: getattr(solutions, name) for name in _SEARCH_FACTS}
    facts["reused"] = np.zeros(len(graphs), bool)
    facts["restart_rows"] = solutions.restarts * bool(assignment.settings.restarts)
    if assignment.start is not None:
        from signsplit.methods.two_camps.agreement import realigned_agreement
        from signsplit.methods.two_camps.alignment import align_camps

        found, camp = camp, align_camps(graphs, camp, assignment.start, pins=assignment.pins)
        agreement = realigned_agreement(graphs, agreement, found, camp, assignment.pins)
    return Answers(
        assignment.picks, camp, agreement, facts, solutions.restart_frustration, solutions.scores
    )


def recalled_answers(
    job: Job, recalled: StoredResults, places: NDArray[np.int64], picks: NDArray[np.int64]
) -> Answers:
    """The answers for `picks` that lie at `places` among the recalled graphs."""
    names = {*_SEARCH_FACTS, "reused", *NULL_SAMPLE_COLUMNS} - {"stop_reason"}
    facts = recalled.columns(names.intersection(job.schemas["graphs"].names), places)
    facts["stop_reason"] = find(STOP_REASONS, recalled.records["stop_reason"])[places].astype(
        np.int8
    )
    facts["restart_rows"] = np.diff(recalled.restart_starts)[places]
    nodes = spans(recalled.node_starts, places)
    restarts = recalled.restart_frustration[spans(recalled.restart_starts, places)]
    return Answers(picks, recalled.camp[nodes], recalled.agreement[nodes], facts, restarts)


def _reused(
    job: Job, loaded: LoadedShard, recalled: StoredResults, picks: NDArray[np.int64]
) -> Answers:
    answers = recalled_answers(job, recalled, loaded.good[picks], picks)
    answers.facts["reused"][:] = True
    return answers


def completed(job: Job, loaded: LoadedShard, found: Sequence[Answers]) -> Answers:
    """Answers for all good graphs: those that searches found, and the last run's for the rest."""
    everything = np.arange(len(loaded.good))
    groups = list(found)
    rest = np.delete(everything, np.concatenate([everything[:0], *(g.picks for g in groups)]))
    if loaded.recalled and len(rest):
        groups.append(_reused(job, loaded, loaded.recalled, rest))
    if not groups:
        return Answers(everything, np.empty(0, np.int8), np.empty(0, np.float32), {}, np.empty(0))
    answers = groups[0] if len(groups) == 1 else _interleaved(groups, loaded.graphs)
    if loaded.recalled:
        # A bound holds for as long as the graph stays the same.
        known = loaded.recalled.column("lower_bound")[loaded.good]
        bounds = answers.facts["lower_bound"]
        np.maximum(bounds, known, out=bounds, where=loaded.unchanged)
    if job.settings.triangles:
        answers.facts.update(_triangles(loaded))
    return answers


def _triangles(loaded: LoadedShard) -> dict[str, NDArray[Any]]:
    """They depend on the graph alone, so only those that the last run lacks are counted."""
    from signsplit.analysis.triangles import count_triangles

    if loaded.recalled is None:
        return asdict(count_triangles(loaded.graphs))
    facts = loaded.recalled.columns(TRIANGLE_COLUMNS, loaded.good)
    counted = to_numpy(loaded.recalled.records["triangles"].is_valid())[loaded.good]
    if len(picks := np.flatnonzero(~(loaded.unchanged & counted))):
        for name, values in asdict(count_triangles(select_graphs(loaded.graphs, picks))).items():
            facts[name][picks] = values
    return facts


def _interleaved(groups: Sequence[Answers], graphs: GraphBatch) -> Answers:
    picks = np.concatenate([group.picks for group in groups])
    order = np.argsort(picks)
    facts = {
        name: np.concatenate([group.facts[name] for group in groups]) for name in groups[0].facts
    }
    nodes = spans(starts_of(graphs.node_counts[picks]), order)
    restarts = np.concatenate([group.restart_frustration for group in groups])
    if len(restarts):
        restarts = restarts[spans(starts_of(facts["restart_rows"]), order)]
    return Answers(
        picks[order],
        np.concatenate([group.camp for group in groups])[nodes],
        np.concatenate([group.agreement for group in groups])[nodes],
        {name: values[order] for name, values in facts.items()},
        restarts,
    )
