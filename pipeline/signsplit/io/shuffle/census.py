"""The tasks that count each graph's rows, and find out whether those lie together."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from signsplit.io.arrays import TEXT, encode, joined, take, texts, to_numpy, view_of
from signsplit.io.input.input_file import InputFile
from signsplit.io.input.rows import Extent


@dataclass(frozen=True)
class Census:
    """Graph ids, and a count of rows for each."""

    ids: pa.Array
    rows: NDArray[np.int64]

    @staticmethod
    def of(parts: Sequence["Census"]) -> "Census":
        ids = joined([part.ids for part in parts], parts[0].ids.type)
        return Census(ids, np.concatenate([part.rows for part in parts]))

    @staticmethod
    def of_runs(ids: pa.ChunkedArray) -> "Census":
        """Each chunk's runs of equal ids. Chunks may be run-end encoded, if cut between runs."""
        if pa.types.is_dictionary(ids.type):
            (coded,) = ids.chunks
            # Arrow finds runs several times as slowly. Null gets a code of its own.
            codes = view_of(coded.indices.fill_null(-1) if coded.null_count else coded.indices)
            firsts = np.append(0, np.flatnonzero(codes[1:] != codes[:-1]) + 1)
            names = take(coded.dictionary, codes[firsts]).cast(TEXT)
            return Census(names, np.diff(firsts, append=len(codes)))
        encoded = ids if pa.types.is_run_end_encoded(ids.type) else pc.run_end_encode(ids)
        values, ends, shifts, before = [], [], [], 0
        for runs in encoded.chunks:
            own = runs.find_physical_offset(), runs.find_physical_length()
            values.append(runs.values.slice(*own))
            ends.append(runs.run_ends.slice(*own))
            shifts.append(before - runs.offset)
            before += len(runs)
        stops = to_numpy(pa.chunked_array(ends), np.int64) + np.repeat(shifts, [*map(len, ends)])
        return Census(pa.concat_arrays(values), np.diff(stops, prepend=0))

    def totals(self) -> "Census":
        """Each graph once, in order of appearance."""
        return self.summed()[0]

    def totals_if_grouped(self) -> "Census | None":
        """As `totals`, unless some graph comes back after another one."""
        totals, places = self.summed()
        return None if (np.diff(places) < 0).any() else totals

    def summed(self) -> tuple["Census", NDArray[np.int32]]:
        """The totals, and each count's place among them."""
        ids, places = encode(self.ids)
        return Census(ids, np.bincount(places, self.rows).astype(np.int64)), places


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


def _runs(extents: Sequence[Extent]) -> Iterator[Census]:
    for extent in extents:
        file = extent.file
        if isinstance(file, InputFile) and "graph" in file.constants:
            ids = texts([file.constants["graph"]]).cast(file.types["graph"])
            yield Census(ids, np.array([extent.stop - extent.first]))
            continue
        for table in extent.read(("graph",)):
            yield Census.of_runs(table["graph"])
