"""The second stage: cut the collection into shards of about equal work."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from signsplit.engine.coordinator import estimated_seconds
from signsplit.engine.solving import seconds_to_align
from signsplit.io.ids import order_by_group
from signsplit.io.input.dataset import Dataset
from signsplit.io.results import history
from signsplit.io.results.history import Places
from signsplit.io.results.parts import Part
from signsplit.io.results.published import PublishedRun
from signsplit.io.shuffle.spill import Spill
from signsplit.model.errors import InputError
from signsplit.model.summary import PlanSummary
from signsplit.model.wording import as_size
from signsplit.run.ingest import FILES_PER_TASK, Collection, piece_rows
from signsplit.run.job import Job, Shard
from signsplit.run.last_run import Departures, LastRun, with_room_for
from signsplit.runtime.dispatch import run_all
from signsplit.runtime.pool import WorkerPool

# Shorter tasks are not worth their scheduling and their files.
_LEAST_SHARD_SECONDS = 0.25
# A crash loses about this much of each worker's work, until there would be too many files.
_USUAL_SHARD_SECONDS = 8.0
# A search that a deadline leaves less than this would make the run late by its own tasks and files.
_LEAST_SPREAD_SECONDS = 0.5
_MOST_SHARDS = 5_000
_SHARDS_PER_WORKER = 4
_PUBLISHING_SECONDS, _SECONDS_PER_PART = 0.7, 0.004
_HANDLING_SECONDS_PER_ROW = 1.5e-7
# Nodes are not counted until a graph is loaded.
_USUAL_ROWS_PER_NODE = 4


@dataclass(frozen=True)
class Plan:
    job: Job
    collection: Collection
    earlier: Places | None
    # Shard k has graphs `cuts[k]` to `cuts[k + 1] - 1`.
    cuts: NDArray[np.int64]
    # Estimates, per graph.
    seconds: NDArray[np.float64]
    memory: NDArray[np.int64]
    # Graphs whose search is saved and shared. Each is a shard by itself, as is a refused one.
    spread: NDArray[np.bool_]
    refusals: dict[int, str]
    departures: Departures

    def shard(self, first: int, stop: int) -> Shard:
        census, row_starts = self.collection.census, self.collection.row_starts
        return Shard(
            first,
            stop,
            # A copy, since a slice would carry all ids to the worker.
            pa.concat_arrays([census.ids[first:stop]]),
            census.rows[first:stop],
            self.collection.rows.extents(int(row_starts[first]), int(row_starts[stop])),
            self.earlier and self.earlier.between(first, stop),
            self.refusals.get(first) if stop == first + 1 else None,
        )

    def ranges(
        self, finished: Sequence[Part] = (), saved: Sequence[int] = ()
    ) -> list[tuple[int, int]]:
        """The shards that are left to do, longest first. Each `saved` search is one."""
        done = np.zeros(len(self.collection), bool)
        cuts = {*self.cuts.tolist(), *saved, *(graph + 1 for graph in saved)}
        for part in finished:
            done[part.first : part.stop] = True
            cuts |= {part.first, part.stop}
        ranges = [(first, stop) for first, stop in pairwise(sorted(cuts)) if not done[first]]
        return sorted(ranges, key=lambda span: -self.seconds[slice(*span)].sum())

    def seconds_to_publish(self) -> float:
        """What a deadline must leave for all that follows the search."""
        graphs, rows = len(self.collection), int(self.collection.row_starts[-1])
        aligning = (2e-3 * graphs + 1e-6 * rows) * self.job.settings.series
        last_shard = _HANDLING_SECONDS_PER_ROW * (largest := int(self.collection.census.rows.max()))
        if self.earlier or self.job.start:
            last_shard += seconds_to_align(largest, float(self.job.settings.deadline or 0))
        return float(
            _PUBLISHING_SECONDS + _SECONDS_PER_PART * len(self.cuts) + aligning + last_shard
        )

    def summary(self, dataset: Dataset, workers: int) -> PlanSummary:
        deadline, timed = self.job.settings.deadline, self.job.settings.search.timed
        # Workers that share a timed search make it better, not shorter.
        seconds = max(self.seconds.sum() / workers, self.seconds.max() * timed)
        return PlanSummary(
            files=len(dataset.files),
            rows=dataset.rows,
            graphs=len(self.collection),
            shards=len(self.cuts) - 1,
            largest_graph_rows=int(self.collection.census.rows.max()),
            refused=len(self.refusals),
            regrouped=self.collection.regrouped,
            workers=workers,
            memory_needed=int(np.add.reduceat(self.memory, self.cuts[:-1]).max()),
            memory_per_worker=self.job.memory_per_worker,
            seconds=min(seconds, math.inf if deadline is None else float(deadline)),
        )


def plan(
    job: Job,
    dataset: Dataset,
    collection: Collection,
    previous: PublishedRun | None,
    pool: WorkerPool,
) -> Plan:
    settings, rows = job.settings, collection.census.rows
    nodes = rows // _USUAL_ROWS_PER_NODE + 1
    memory = job.memory_needed(nodes, rows)
    all_at_once = 2 * int(memory.sum())
    if settings.series and all_at_once > job.memory_per_worker:
        raise InputError(
            f"--series aligns all graphs on one worker, which needs about "
            f"{as_size(all_at_once)} of memory and has {as_size(job.memory_per_worker)}."
        )
    refusals = job.refusals(np.ones_like(rows), rows)
    seconds = (
        estimated_seconds(nodes, rows, settings.search, job.method)
        + _HANDLING_SECONDS_PER_ROW * rows
    )
    if settings.null_samples:
        each = estimated_seconds(nodes, rows, settings.search.unproved, job.method)
        seconds += len(settings.samples) * each
    seconds[list(refusals)] = 0

    total = float(seconds.sum())
    longest, savable = _shard_seconds(total, pool.size)
    spread = seconds > (longest if pool.size > 1 or pool.executor.elastic else savable)
    most_rows, load = piece_rows(dataset), seconds / longest
    if settings.deadline is not None:
        allowed = max(float(settings.deadline), _LEAST_SPREAD_SECONDS / 2) * pool.size
        given = seconds * (allowed / max(total, allowed))
        brief = (given < seconds) & (given < _LEAST_SPREAD_SECONDS)
        spread[brief], load[brief] = False, given[brief] / _shard_seconds(allowed, pool.size)[0]
    load = np.maximum(load, rows / (1.25 * most_rows))
    load[list(refusals)] = 1
    cheap_starts = collection.rows.cuts(most_rows // 2, FILES_PER_TASK)
    cuts = _cuts(load, collection.row_starts.searchsorted(cheap_starts))
    earlier, departures = None, Departures()
    if previous:
        last_run, ids = LastRun.read(previous, pool), collection.census.ids
        gone = last_run.gone(ids, settings.max_gone)
        job = with_room_for(job, gone)
        departures = last_run.set_aside(job, gone, ids, pool)
        earlier = _refiled_if_scattered(job, last_run.places(ids), cuts, pool)
    return Plan(job, collection, earlier, cuts, seconds, memory, spread, refusals, departures)


def _shard_seconds(total: float, workers: int) -> tuple[float, float]:
    """The most that a shard should take, and the most that may go unsaved."""
    share = max(total / (_SHARDS_PER_WORKER * workers), _LEAST_SHARD_SECONDS)
    savable = max(_USUAL_SHARD_SECONDS, total / _MOST_SHARDS)
    return min(share, savable), savable


def _refiled_if_scattered(
    job: Job, places: Places, cuts: NDArray[np.int64], pool: WorkerPool
) -> Places:
    """Spare each shard from reading all of the last run, when the graphs come in a new order."""
    present = np.flatnonzero(places.part >= 0)
    shard = cuts.searchsorted(present, "right")
    reads = len(np.unique(places.part[present] + shard * len(places.parts)))
    if reads <= 2 * (len(cuts) + len(places.parts)):
        return places
    node_type = job.past_node_type
    order, starts = order_by_group(places.part[present], len(places.parts))
    row = places.row.copy()
    calls = {}
    for number, files in places.parts.items():
        members = order[starts[number] : starts[number + 1]]
        if len(members) and not isinstance(files, Spill):
            sections = np.flatnonzero(np.diff(shard[members], prepend=-1, append=-1))
            rows, folder = places.row[present[members]], f"{job.scratch}/spill/earlier"
            calls[number] = partial(history.refile, files, rows, sections, node_type, folder)
            row[present[members]] = np.arange(len(members))
    spills = run_all(pool, list(calls.values()), "reordering the last run")
    return Places(dict(zip(calls, spills, strict=True)), places.part, row)


def _cuts(load: NDArray[np.float64], given: NDArray[np.intp]) -> NDArray[np.int64]:
    """Add to the given cuts until each shard's load is about 1 at most, or it is one graph."""
    heavy = np.flatnonzero(load >= 1)
    cuts = {*given.tolist(), *heavy.tolist(), *(heavy + 1).tolist()}
    before = np.append(0, load.cumsum())
    for first, stop in pairwise(sorted(cuts)):
        pieces = min(math.ceil(before[stop] - before[first]), stop - first)
        marks = np.linspace(before[first], before[stop], pieces + 1)[1:-1]
        cuts.update(before.searchsorted(marks).tolist())
    return np.array(sorted(cuts))
