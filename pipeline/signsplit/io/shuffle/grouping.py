"""The tasks that find where each graph's rows are, and bring them together if they are apart."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from signsplit.io.arrays import encode, joined, take, texts, to_arrow, to_numpy
from signsplit.io.ids import find, hash_ids, order_by_group
from signsplit.io.input.input_file import ALL_ROLES, InputFile
from signsplit.io.input.rows import Extent, concatenated, narrowed, read_all
from signsplit.io.shuffle.spill import Spill

# A task holds about this much of the input at a time, and a copy or two of it.
PIECE_BYTES = 48 * 2**20
_SECTION_ROWS = 65_536


@dataclass(frozen=True)
class Census:
    """Graph ids, and a count of rows for each."""

    ids: pa.Array
    rows: NDArray[np.int64]

    @staticmethod
    def of(parts: Sequence["Census"]) -> "Census":
        ids = joined([part.ids for part in parts], parts[0].ids.type)
        return Census(ids, np.concatenate([part.rows for part in parts]))

    def totals(self) -> "Census":
        """Each graph once, in order of appearance."""
        ids, codes = encode(self.ids)
        return Census(ids, np.bincount(codes, self.rows).astype(np.int64))

    def totals_if_grouped(self) -> "Census | None":
        """As `totals`, unless some graph comes back after another one."""
        ids, codes = encode(self.ids)
        if (np.diff(codes) < 0).any():
            return None
        return Census(ids, np.bincount(codes, self.rows).astype(np.int64))


def count_if_grouped(extents: Sequence[Extent]) -> Census | None:
    """The graphs in these rows, in order; None at the first sign that they are interleaved."""
    parts = []
    for runs in _runs(extents):
        if len(runs.ids) > 1 and len(pc.unique(runs.ids)) < len(runs.ids):
            return None
        parts.append(runs)
    return Census.of(parts).totals_if_grouped()


def count(extents: Sequence[Extent]) -> Census:
    """The graphs in these rows, whatever their order."""
    return merged(_runs(extents))


def merged(parts: Iterator[Census]) -> Census:
    """The totals of many counts, in memory that grows with the graphs and not with the parts."""
    held: list[Census] = []
    waiting = 0
    for part in parts:
        held.append(part)
        waiting += len(part.rows)
        if waiting > max(2 * len(held[0].rows), 1_000_000):
            held, waiting = [Census.of(held).totals()], 0
    return Census.of(held).totals()


def scatter(
    extents: Sequence[Extent], buckets: int, piece_bytes: int, folder: str | None
) -> list[Spill]:
    """Spill rows with one section per bucket. A graph's id decides its bucket.

    Buckets are ranges of a hash, so that their order stays the same when their number changes.
    """
    spills = []
    for piece in _pieces(extents, piece_bytes):
        hashes = hash_ids(piece["graph"])
        hashes >>= np.uint64(32)
        hashes *= np.uint64(buckets)
        hashes >>= np.uint64(32)
        order, starts = order_by_group(hashes.astype(np.int32), buckets)
        spills.append(Spill.of(take(piece, order), starts, folder))
    return spills


def gather(
    extents: Sequence[Extent], piece_rows: int, folder: str | None
) -> tuple[Census, list[Spill]]:
    """One bucket's rows, graph after graph. The spills need no graph column."""
    if sum(extent.stop - extent.first for extent in extents) <= 2 * piece_rows:
        return _grouped(read_all(extents, ALL_ROLES), folder)
    # Large graphs are copied a piece at a time, as they may not fit in memory.
    census = count(extents)
    large = np.flatnonzero(census.rows > piece_rows // 2)
    large_ids = take(census.ids, large)
    spills_by_graph: list[list[Spill]] = [[] for _ in large]
    rest = []
    for piece in _pieces(extents, PIECE_BYTES):
        owner = find(large_ids, piece["graph"])
        rest.append(piece.filter(to_arrow(owner < 0)))
        for graph in np.unique(owner[owner >= 0]):
            rows = piece.drop_columns("graph").filter(to_arrow(owner == graph))
            spills_by_graph[graph].append(_sectioned(rows, folder))
    small, small_spills = _grouped(concatenated(rest), folder)
    spills = [spill for spills in spills_by_graph for spill in spills]
    return Census.of([Census(large_ids, census.rows[large]), small]), spills + small_spills


def _grouped(table: pa.Table, folder: str | None) -> tuple[Census, list[Spill]]:
    ids, codes = encode(table["graph"])
    order, starts = order_by_group(codes, len(ids))
    spills = [_sectioned(take(table.drop_columns("graph"), order), folder)] if len(ids) else []
    return Census(ids, np.diff(starts)), spills


def _sectioned(table: pa.Table, folder: str | None) -> Spill:
    return Spill.of(table, np.append(np.arange(0, len(table), _SECTION_ROWS), len(table)), folder)


def _runs(extents: Sequence[Extent]) -> Iterator[Census]:
    for extent in extents:
        file = extent.file
        if isinstance(file, InputFile) and "graph" in file.constants:
            ids = texts([file.constants["graph"]]).cast(file.types["graph"])
            yield Census(ids, np.array([extent.stop - extent.first]))
            continue
        for table in extent.read(("graph",)):
            runs = pc.run_end_encode(table["graph"].chunk(0))
            yield Census(runs.values, np.diff(to_numpy(runs.run_ends), prepend=0).astype(np.int64))


def _pieces(extents: Sequence[Extent], piece_bytes: int) -> Iterator[pa.Table]:
    held: list[pa.Table] = []
    size = 0
    for extent in extents:
        for table in extent.read(ALL_ROLES):
            size += table.nbytes
            held.append(narrowed(table))
            if size >= piece_bytes:
                yield concatenated(held)
                held, size = [], 0
    if held:
        yield concatenated(held)
