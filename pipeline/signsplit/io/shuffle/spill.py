"""Rows set aside between tasks: in memory, or in an Arrow file that every worker can read."""

import posixpath
import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from signsplit.io import storage
from signsplit.io.arrays import joined
from signsplit.io.input.columns import Role
from signsplit.io.input.input_file import open_binary, with_roles


@dataclass(frozen=True)
class Spill:
    """A table in sections, each of which can be read without the others."""

    content: pa.RecordBatch | str
    # Where its sections start, and where the last one stops.
    cuts: tuple[int, ...]
    first_section: int = 0

    @classmethod
    def of(cls, table: pa.Table, cuts: NDArray[np.int64], folder: str | None) -> Self:
        """Keep a table in a new file in `folder`, or else in memory."""
        batch = pa.RecordBatch.from_arrays(
            [joined([column], column.type) for column in table.columns], table.column_names
        )
        if folder is None:
            return cls(batch, tuple(cuts.tolist()))
        url = f"{folder}/{uuid.uuid4().hex}.arrow"
        with create_binary(url) as file, pa.ipc.new_file(file, batch.schema) as writer:
            for first, stop in pairwise(cuts.tolist()):
                writer.write_batch(batch.slice(first, stop - first))
        return cls(url, tuple(cuts.tolist()))

    def section(self, number: int) -> Self:
        """Just enough to read one section, which keeps the task that does so small."""
        return type(self)(self.content, self.cuts[number : number + 2], number)

    def read(self, first: int, stop: int, roles: tuple[Role, ...] = ()) -> Iterator[pa.Table]:
        """Rows `first` to `stop - 1`, with the columns that `InputFile.read` gives, or all."""
        if not isinstance(self.content, str):
            yield _picked(self.content.slice(first, stop - first), roles)
            return
        with open_binary(self.content) as file:
            reader = pa.ipc.open_file(file, options=pa.ipc.IpcReadOptions(use_threads=False))
            for section, (start, end) in enumerate(pairwise(self.cuts), self.first_section):
                if max(start, first) < min(end, stop):
                    batch = reader.get_batch(section)
                    yield _picked(batch[max(first - start, 0) : stop - start], roles)


def _picked(batch: pa.RecordBatch, roles: tuple[Role, ...]) -> pa.Table:
    table = pa.Table.from_batches([batch])
    return with_roles(table, roles) if roles else table


def create_binary(url: str) -> pa.NativeFile:
    """A new file for Arrow to write. It counts only once a record names it."""
    filesystem, path = storage.locate(url)
    if storage.is_local(filesystem):
        storage.make_folder(posixpath.dirname(path))
        return pa.output_stream(path, compression=None, buffer_size=2**16)
    return pa.PythonFile(filesystem.open(path, "wb"), mode="w")
