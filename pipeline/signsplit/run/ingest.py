"""The first stage: count each graph's rows, and see to it that they lie together."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import pairwise

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from signsplit.io import storage
from signsplit.io.input.dataset import Dataset
from signsplit.io.input.rows import Extent, Rows
from signsplit.io.shuffle import grouping
from signsplit.io.shuffle.census import Census, count, count_if_grouped, merged
from signsplit.io.shuffle.grouping import PIECE_BYTES
from signsplit.io.shuffle.spill import Spill
from signsplit.model.segments import starts_of
from signsplit.runtime.dispatch import run_all, run_in_waves
from signsplit.runtime.pool import WorkerPool

# Opening a file costs as much as reading thousands of rows.
FILES_PER_TASK = 500
# Sorting a bucket of this size stays in the processor's cache.
_BUCKET_ROWS = 250_000
_USUAL_BUCKETS = 128


@dataclass(frozen=True)
class Collection:
    """The input's graphs, whose rows lie end to end. The order depends on the input alone."""

    census: Census
    rows: Rows
    regrouped: bool

    def __len__(self) -> int:
        return len(self.census.rows)

    @cached_property
    def row_starts(self) -> NDArray[np.int64]:
        return starts_of(self.census.rows)


def piece_rows(dataset: Dataset) -> int:
    """How many rows a task should hold at a time."""
    return PIECE_BYTES // dataset.row_bytes


def ingest(dataset: Dataset, pool: WorkerPool, scratch: str) -> Collection:
    if collection := _in_place(dataset, pool):
        return collection
    fits = 4 * dataset.rows * dataset.row_bytes < pool.executor.memory_per_worker()
    folder = f"{scratch}/spill"
    storage.remove_tree(folder)
    collection = _regrouped(dataset, pool, None if pool.executor.shares_memory and fits else folder)
    storage.remove_tree(f"{folder}/1")
    pa.default_memory_pool().release_unused()
    return collection


def survey(dataset: Dataset, pool: WorkerPool) -> Collection:
    """Count as `ingest` does, but write nothing: interleaved rows are left where they are."""
    if collection := _in_place(dataset, pool):
        return collection
    calls = [partial(count, chunk) for chunk in _chunks(dataset)]
    census = merged(run_in_waves(pool, calls, "counting graphs"))
    return Collection(census, Rows(dataset.files), regrouped=True)


def _chunks(dataset: Dataset) -> list[tuple[Extent, ...]]:
    rows = Rows(dataset.files)
    cuts = rows.cuts(piece_rows(dataset) // 2, FILES_PER_TASK)
    return [rows.extents(first, stop) for first, stop in pairwise(cuts)]


def _in_place(dataset: Dataset, pool: WorkerPool) -> Collection | None:
    """The input as it lies, if shards can read their graphs straight from it."""
    calls = [partial(count_if_grouped, chunk) for chunk in _chunks(dataset)]
    parts = []
    for part in run_in_waves(pool, calls, "counting graphs"):
        if part is None:
            return None
        parts.append(part)
    census = Census.of(parts).totals_if_grouped()
    if census is None:
        return None
    collection = Collection(census, Rows(dataset.files), regrouped=False)
    # A row group is decoded from its start, so many shards in a huge one would repeat that work.
    groups = np.array(collection.rows.cuts(1, 1))
    graphs_within = np.diff(collection.row_starts.searchsorted(groups))
    shards_within = np.minimum(graphs_within, np.diff(groups) / piece_rows(dataset))
    return collection if shards_within.max() <= 4 else None


def _regrouped(dataset: Dataset, pool: WorkerPool, folder: str | None) -> Collection:
    """Without a folder, the rows stay in memory."""
    scattered, gathered = folder and f"{folder}/1", folder and f"{folder}/2"
    most_rows = piece_rows(dataset)
    buckets = max(
        min(math.ceil(dataset.rows / _BUCKET_ROWS), _USUAL_BUCKETS),
        math.ceil(dataset.rows / most_rows),
    )
    scatters = [partial(grouping.scatter, c, buckets, scattered) for c in _chunks(dataset)]
    by_chunk = run_all(pool, scatters, "reading rows")
    pieces = [piece for pieces in by_chunk for piece in pieces]
    sections = (_section(pieces, bucket) for bucket in range(buckets))
    gathers = [partial(grouping.gather, each, most_rows, gathered) for each in sections if each]
    results = run_all(pool, gathers, "grouping rows")
    census = Census.of([census for census, _ in results])
    spills = [spill for _, spills in results for spill in spills]
    return Collection(census, Rows(spills), regrouped=True)


def _section(pieces: Sequence[Spill], bucket: int) -> list[Extent]:
    return [
        Extent(piece.section(bucket), piece.cuts[bucket], piece.cuts[bucket + 1])
        for piece in pieces
        if piece.cuts[bucket] < piece.cuts[bucket + 1]
    ]
