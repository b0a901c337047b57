"""Which of a shard's graphs are searched, and one answer for each from searches and reuse."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from signsplit.batch.executor import stop_requested
from signsplit.batch.job import Job
from signsplit.batch.loading import LoadedShard
from signsplit.model.graph import Camps, GraphBatch
from signsplit.model.solutions import Scores, Solutions, StopReason
from signsplit.model.solver_settings import SolverSettings
from signsplit.model.stretches import spans, starts_of
from signsplit.tables.arrays import take, texts, to_numpy
from signsplit.tables.canonical import select_graphs
from signsplit.tables.history import Recalled
from signsplit.tables.ids import find
from signsplit.tables.schemas import NULL_SAMPLE_COLUMNS, TRIANGLE_COLUMNS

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

    def solve(self) -> Solutions:
        # A shard that is reused whole never loads the solver.
        from signsplit.solve.solver import solve_batch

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
    # Columns of `graphs`.
    facts: dict[str, NDArray[Any]]
    restart_frustration: NDArray[np.float64]
    # The solver's own, which are good only while `camp` is still the array that they scored.
    scores: Scores | None = None


def assignments(job: Job, loaded: LoadedShard) -> list[Assignment]:
    """New and changed graphs; and with `improve`, unchanged ones that may yet get better."""
    search = job.settings.search
    wanted = [(~loaded.unchanged, search)]
    if job.settings.improve and loaded.recalled:
        unproved = ~to_numpy(loaded.recalled.graphs["optimal"])[loaded.good]
        seed = np.random.SeedSequence([search.seed, job.generation]).generate_state(1, np.uint64)
        reseeded = search.model_copy(update={"seed": int(seed[0]) >> 1})
        wanted.append((loaded.unchanged & unproved, reseeded))

    found = []
    for chosen, settings in wanted:
        if len(picks := np.flatnonzero(chosen)):
            nodes = slice(None) if chosen.all() else spans(loaded.graphs.node_starts, picks)
            start, pins = loaded.previous[nodes], loaded.pins
            found.append(
                Assignment(
                    picks,
                    select_graphs(loaded.graphs, picks),
                    settings,
                    start if start.any() else None,
                    pins[nodes] if pins is not None and pins[nodes].any() else None,
                )
            )
    return found


def searched(
    job: Job, assignment: Assignment, solutions: Solutions, nulls: NDArray[np.float64]
) -> Answers:
    """Align what a search found with the last good partitions, and add the analyses."""
    graphs, camp, agreement = assignment.graphs, solutions.scores.camp, solutions.agreement
    facts = {name: getattr(solutions, name) for name in _SEARCH_FACTS}
    facts["reused"] = np.zeros(len(graphs), bool)
    if assignment.start is not None:
        from signsplit.analysis.agreement import realigned_agreement
        from signsplit.analysis.continuity import align_camps

        found, camp = camp, align_camps(graphs, camp, assignment.start, pins=assignment.pins)
        agreement = realigned_agreement(graphs, agreement, found, camp, assignment.pins)
    if job.settings.null_samples:
        from signsplit.analysis.significance import significance

        facts |= asdict(significance(solutions.scores.frustration, nulls))
    if job.settings.triangles:
        from signsplit.analysis.triangles import count_triangles

        facts |= asdict(count_triangles(graphs))
    return Answers(
        assignment.picks, camp, agreement, facts, solutions.restart_frustration, solutions.scores
    )


def recalled_answers(
    job: Job, recalled: Recalled, places: NDArray[np.int64], picks: NDArray[np.int64]
) -> Answers:
    """The answers for `picks` that lie at `places` among the recalled graphs."""
    rows: pa.Table = take(recalled.graphs, places)
    names = {*_SEARCH_FACTS, "reused", *NULL_SAMPLE_COLUMNS, *TRIANGLE_COLUMNS} - {"stop_reason"}
    facts = {name: to_numpy(rows[name]) for name in job.schemas["graphs"].names if name in names}
    facts["stop_reason"] = find(STOP_REASONS, rows["stop_reason"]).astype(np.int8)
    nodes = spans(recalled.node_starts, places)
    restarts = recalled.restart_frustration[spans(recalled.restart_starts, places)]
    return Answers(picks, recalled.camp[nodes], recalled.agreement[nodes], facts, restarts)


def completed(job: Job, loaded: LoadedShard, found: Sequence[Answers]) -> Answers:
    """Answers for all good graphs: those that searches found, and the last run's for the rest."""
    everything = np.arange(len(loaded.good))
    groups = list(found)
    rest = np.delete(everything, np.concatenate([everything[:0], *(g.picks for g in groups)]))
    if loaded.recalled and len(rest):
        groups.append(recalled_answers(job, loaded.recalled, loaded.good[rest], rest))
        groups[-1].facts["reused"][:] = True
    if not groups:
        return Answers(everything, np.empty(0, np.int8), np.empty(0, np.float32), {}, np.empty(0))
    answers = groups[0] if len(groups) == 1 else _interleaved(groups, loaded.graphs)
    if loaded.recalled:
        # A bound holds for as long as the graph stays the same.
        known = to_numpy(loaded.recalled.graphs["lower_bound"])[loaded.good]
        bounds = answers.facts["lower_bound"]
        np.maximum(bounds, known, out=bounds, where=loaded.unchanged)
    return answers


def _interleaved(groups: Sequence[Answers], graphs: GraphBatch) -> Answers:
    picks = np.concatenate([group.picks for group in groups])
    order = np.argsort(picks)
    facts = {
        name: np.concatenate([group.facts[name] for group in groups]) for name in groups[0].facts
    }
    nodes = spans(starts_of(graphs.node_counts[picks]), order)
    restarts = np.concatenate([group.restart_frustration for group in groups])
    if len(restarts):
        restarts = restarts[spans(starts_of(facts["restarts"]), order)]
    return Answers(
        picks[order],
        np.concatenate([group.camp for group in groups])[nodes],
        np.concatenate([group.agreement for group in groups])[nodes],
        {name: values[order] for name, values in facts.items()},
        restarts,
    )
