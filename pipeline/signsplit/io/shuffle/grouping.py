"""The tasks that bring each graph's rows together."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from signsplit.io.arrays import runs_of, take
from signsplit.io.ids import IdNumbering, find, hash_ids, order_by_group
from signsplit.io.input.columns import Role
from signsplit.io.input.input_file import ALL_ROLES
from signsplit.io.input.rows import Extent, RowSource, concatenated, narrowed
from signsplit.io.shuffle.census import Census, count
from signsplit.io.shuffle.spill import Spill
from signsplit.model.segments import spans, starts_of

# A task holds about this much of the input at a time, and a copy or two of it.
PIECE_BYTES = 48 * 2**20
_SECTION_ROWS = 65_536


def scatter(extents: Sequence[Extent], buckets: int, folder: str | None) -> list[Spill]:
    """Spill rows graph after graph, with one section per bucket. A graph's id decides its bucket.

    Buckets are ranges of a hash, so that their order stays the same when their number changes.
    """
    spills = []
    for ids, graph, rows in _pieces(extents):
        bucket = (hash_ids(ids)[0] >> np.uint64(32)) * np.uint64(buckets) >> np.uint64(32)
        by_bucket, bucket_starts = order_by_group(bucket.astype(np.int32), buckets)
        place = np.empty_like(by_bucket)
        place[by_bucket] = np.arange(len(ids))
        order, starts = order_by_group(place.take(graph), len(ids))
        piece = take(rows, order).append_column("graph", runs_of(take(ids, by_bucket), starts))
        spills.append(Spill.of(piece, starts[bucket_starts], folder))
    return spills


def gather(
    sections: Sequence[Extent], piece_rows: int, folder: str | None
) -> tuple[Census, list[RowSource]]:
    """One bucket's rows, graph after graph. The spills need no graph column."""
    tables = (table for section in sections for table in section.read(ALL_ROLES))
    if sum(section.stop - section.first for section in sections) <= 2 * piece_rows:
        return _grouped([_parted(concatenated(list(tables)))], folder)
    # Large graphs are copied a section at a time, as they may not fit in memory.
    census = count(sections)
    large = np.flatnonzero(census.rows > piece_rows // 2)
    large_ids = take(census.ids, large)
    spills_by_graph: list[list[RowSource]] = [[] for _ in large]
    rest = []
    for runs, rows in map(_parted, tables):
        owner, starts = find(large_ids, runs.ids), starts_of(runs.rows)
        for run in np.flatnonzero(owner >= 0):
            spills_by_graph[owner[run]].append(
                _sectioned(rows[starts[run] : starts[run + 1]], folder)
            )
        kept = np.flatnonzero(owner < 0)
        rest.append(
            (Census(take(runs.ids, kept), runs.rows[kept]), take(rows, spans(starts, kept)))
        )
    small, small_spills = _grouped(rest, folder)
    spills = [spill for spills in spills_by_graph for spill in spills]
    return Census.of([Census(large_ids, census.rows[large]), small]), spills + small_spills


def _parted(table: pa.Table) -> tuple[Census, pa.Table]:
    return Census.of_runs(table["graph"]), table.drop_columns("graph")


@dataclass(frozen=True)
class _Bucket:
    """Rows in runs, which are put graph after graph as they are read."""

    rows: pa.Table
    run_graphs: NDArray[np.int32]
    run_rows: NDArray[np.int64]

    @property
    def cuts(self) -> tuple[int, ...]:
        return 0, len(self.rows)

    def read(self, first: int, stop: int, roles: tuple[Role, ...] = ()) -> Iterator[pa.Table]:
        by_graph, _ = order_by_group(self.run_graphs, self.run_graphs.max() + 1)
        yield take(self.rows, spans(starts_of(self.run_rows), by_graph)[first:stop])


def _grouped(
    sections: Sequence[tuple[Census, pa.Table]], folder: str | None
) -> tuple[Census, list[RowSource]]:
    runs = Census.of([runs for runs, _ in sections])
    census, graph = runs.summed()
    bucket = _Bucket(concatenated([rows for _, rows in sections]), graph, runs.rows)
    if not len(graph):
        return census, []
    # In memory, a second copy of all rows is spared.
    return census, [
        _sectioned(next(bucket.read(0, len(bucket.rows))), folder) if folder else bucket
    ]


def _sectioned(table: pa.Table, folder: str | None) -> Spill:
    return Spill.of(table, np.append(np.arange(0, len(table), _SECTION_ROWS), len(table)), folder)


def _pieces(extents: Sequence[Extent]) -> Iterator[tuple[pa.Array, NDArray[np.int32], pa.Table]]:
    """The graph ids of a piece, each row's place among them, and the rows without them."""
    tables = (table for extent in extents for table in extent.read(ALL_ROLES))
    while True:
        graphs, numbers, held, size = IdNumbering(), [], [], 0
        for table in tables:
            numbers.append(graphs.numbers(table["graph"]))
            held.append(narrowed(table.drop_columns("graph")))
            if (size := size + table.nbytes) >= PIECE_BYTES:
                break
        if not held:
            return
        yield graphs.ids(), np.concatenate(numbers), concatenated(held)
