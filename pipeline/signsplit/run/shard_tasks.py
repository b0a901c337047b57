"""What a worker does: a whole shard, or one step in the search of a graph that workers share."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from signsplit.io.results import parts
from signsplit.io.results.parts import Part
from signsplit.model.solver_settings import SolverSettings
from signsplit.run import answers
from signsplit.run.answers import Answers, Assignment
from signsplit.run.job import Job, Shard
from signsplit.run.loading import LoadedShard, load
from signsplit.run.results import write_part

if TYPE_CHECKING:
    from signsplit.methods.two_camps.phases import Finding, Opening
    from signsplit.methods.two_camps.search import Search


@dataclass(frozen=True)
class Opened:
    """How a shared graph stands after its first task."""

    # None if its settings do not let workers share the search, and only null samples are spread.
    opening: "Opening | None"


@dataclass
class _Desk:
    """A shared graph that a thread keeps between tasks."""

    key: tuple[str, int]
    loaded: LoadedShard
    assignment: Assignment

    @cached_property
    def search(self) -> "Search":
        from signsplit.methods.two_camps.search import Search

        given = self.assignment
        return Search(given.graphs, given.settings, given.start, given.pins, answers.interrupted)


_desks: dict[int, _Desk] = {}


def solve_shard(job: Job, shard: Shard) -> Part:
    _desks.pop(threading.get_ident(), None)
    return _solve_whole(job, load(job, shard))


def open_graph(job: Job, shard: Shard) -> Part | Opened:
    """Start on a shared graph, and finish it too if there turns out to be nothing to share."""
    _desks.pop(threading.get_ident(), None)
    loaded = load(job, shard)
    assignments = answers.assignments(job, loaded)
    settings = job.settings
    if not assignments or not (_can_share(settings.search) or settings.null_samples):
        return _solve_whole(job, loaded)
    desk = _desks[threading.get_ident()] = _Desk((job.run_id, shard.first), loaded, assignments[0])
    if desk.assignment.reused or not _can_share(settings.search):
        return Opened(None)
    finding = desk.search.open()
    has_more = finding.blocks_left or settings.search.time_limit or settings.search.prove
    if settings.null_samples or (has_more and not finding.settled):
        return Opened(finding)
    return finish_graph(job, shard, [finding], np.empty((1, 0)))


def run_blocks(job: Job, shard: Shard, opening: "Finding", blocks: range) -> list["Finding"]:
    return _desk(job, shard).search.run_blocks(opening, blocks)


def explore(
    job: Job, shard: Shard, known: Sequence["Finding"], seconds: float, stream: int
) -> "Finding":
    return _desk(job, shard).search.explore(known, seconds, stream)


def prove(job: Job, shard: Shard, known: Sequence["Finding"], share: int, shares: int) -> "Finding":
    return _desk(job, shard).search.prove(known, job.settings.search.prove or 0.0, share, shares)


def sample_nulls(job: Job, shard: Shard, samples: range) -> NDArray[np.float64]:
    return _desk(job, shard).assignment.null_frustrations(samples)


def finish_graph(
    job: Job, shard: Shard, known: Sequence["Finding"], nulls: NDArray[np.float64]
) -> Part:
    desk = _desk(job, shard)
    solutions = desk.search.finish(known) if known else desk.assignment.solve()
    loaded, assignment = desk.loaded, desk.assignment
    del desk, _desks[threading.get_ident()]
    return _write(job, loaded, [answers.searched(job, assignment, solutions, nulls)])


def clear_desks(run_id: str) -> None:
    """Free the memory of a worker that outlives the run."""
    for thread, desk in list(_desks.items()):
        if desk.key[0] == run_id:
            _desks.pop(thread, None)


def _can_share(settings: SolverSettings) -> bool:
    if settings.solver != "auto":
        return False
    return settings.restarts is None if settings.time_limit else settings.target is None


def _desk(job: Job, shard: Shard) -> _Desk:
    key, thread = (job.run_id, shard.first), threading.get_ident()
    if thread in _desks and _desks[thread].key == key:
        return _desks[thread]
    _desks.pop(thread, None)
    # Threads share a graph, but not a search.
    other = next((desk for desk in list(_desks.values()) if desk.key == key), None)
    loaded = other.loaded if other else load(job, shard)
    desk = _desks[thread] = _Desk(key, loaded, answers.assignments(job, loaded)[0])
    return desk


def _solve_whole(job: Job, loaded: LoadedShard) -> Part:
    samples = range(job.settings.null_samples)
    found = [
        answers.searched(job, assignment, assignment.solve(), assignment.null_frustrations(samples))
        for assignment in answers.assignments(job, loaded)
    ]
    return _write(job, loaded, found)


def _write(job: Job, loaded: LoadedShard, found: Sequence[Answers]) -> Part:
    part = write_part(job, loaded, answers.completed(job, loaded, found))
    # A graph that failed gets another chance when the run is resumed.
    if not part.totals["failed"]:
        parts.record(part, job.scratch)
    return part
