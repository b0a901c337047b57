"""The first stage: count each graph's rows, and see to it that they lie together."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import pairwise

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from signsplit.batch.crew import Crew
from signsplit.batch.dispatch import run_all, run_in_waves
from signsplit.model.stretches import starts_of
from signsplit.tables import grouping, store_files
from signsplit.tables.grouping import PIECE_BYTES, Census
from signsplit.tables.rows import Extent, Rows
from signsplit.tables.source import Source
from signsplit.tables.spill import Spill

# Opening a file costs as much as reading thousands of rows.
FILES_PER_TASK = 500
# Sorting a bucket of this size stays in the processor's cache.
_BUCKET_ROWS = 250_000
_USUAL_BUCKETS = 128
_USUAL_PIECES = 64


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


def piece_rows(source: Source) -> int:
    """How many rows a task should hold at a time."""
    return PIECE_BYTES // source.row_bytes


def ingest(source: Source, crew: Crew, scratch: str) -> Collection:
    if collection := _in_place(source, crew):
        return collection
    fits = 4 * source.rows * source.row_bytes < crew.executor.memory_per_worker()
    folder = f"{scratch}/spill"
    store_files.remove_tree(folder)
    scattered, gathered = (
        (None, None) if crew.executor.shares_memory and fits else (f"{folder}/1", f"{folder}/2")
    )
    collection = _regrouped(source, crew, scattered, gathered)
    store_files.remove_tree(f"{folder}/1")
    pa.default_memory_pool().release_unused()
    return collection


def survey(source: Source, crew: Crew) -> Collection:
    """Count as `ingest` does, but write nothing: interleaved rows are left where they are."""
    if collection := _in_place(source, crew):
        return collection
    calls = [partial(grouping.count, chunk) for chunk in _chunks(source)]
    census = grouping.merged(run_in_waves(crew, calls, "counting graphs"))
    return Collection(census, Rows(source.files), regrouped=True)


def _chunks(source: Source) -> list[tuple[Extent, ...]]:
    rows = Rows(source.files)
    cuts = rows.cuts(piece_rows(source) // 2, FILES_PER_TASK)
    return [rows.extents(first, stop) for first, stop in pairwise(cuts)]


def _in_place(source: Source, crew: Crew) -> Collection | None:
    """The input as it lies, if shards can read their graphs straight from it."""
    calls = [partial(grouping.count_if_grouped, chunk) for chunk in _chunks(source)]
    parts = []
    for part in run_in_waves(crew, calls, "counting graphs"):
        if part is None:
            return None
        parts.append(part)
    census = Census.of(parts).totals_if_grouped()
    if census is None:
        return None
    collection = Collection(census, Rows(source.files), regrouped=False)
    # A row group is decoded from its start, so many shards in a huge one would repeat that work.
    groups = np.array(collection.rows.cuts(1, 1))
    graphs_within = np.diff(collection.row_starts.searchsorted(groups))
    shards_within = np.minimum(graphs_within, np.diff(groups) / piece_rows(source))
    return collection if shards_within.max() <= 4 else None


def _regrouped(
    source: Source,
    crew: Crew,
    scattered: str | None,
    gathered: str | None,
) -> Collection:
    most_rows = piece_rows(source)
    buckets = max(
        min(math.ceil(source.rows / _BUCKET_ROWS), _USUAL_BUCKETS),
        math.ceil(source.rows / most_rows),
    )
    # Small pieces are sorted within the cache, but each bucket has to visit every one of them.
    size = min(max(source.rows * source.row_bytes // _USUAL_PIECES, PIECE_BYTES // 4), PIECE_BYTES)
    scatters = [partial(grouping.scatter, c, buckets, size, scattered) for c in _chunks(source)]
    by_chunk = run_all(crew, scatters, "reading rows")
    pieces = [piece for pieces in by_chunk for piece in pieces]
    gathers = [
        partial(grouping.gather, extents, most_rows, gathered)
        for bucket in range(buckets)
        if (extents := _section(pieces, bucket))
    ]
    results = run_all(crew, gathers, "grouping rows")
    census = Census.of([census for census, _ in results])
    spills = [spill for _, spills in results for spill in spills]
    return Collection(census, Rows(spills), regrouped=True)


def _section(pieces: Sequence[Spill], bucket: int) -> list[Extent]:
    return [
        Extent(piece.section(bucket), piece.cuts[bucket], piece.cuts[bucket + 1])
        for piece in pieces
        if piece.cuts[bucket] < piece.cuts[bucket + 1]
    ]
