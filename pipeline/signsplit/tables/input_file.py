"""Reading rows from one input file, with the same column names and types from all of them."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from signsplit.model.errors import InputError, SignsplitError
from signsplit.tables import store_files
from signsplit.tables.arrays import take, texts, to_numpy
from signsplit.tables.columns import Role
from signsplit.tables.weights import as_floats

EDGE_ROLES: tuple[Role, ...] = ("source", "target", "weight")
ALL_ROLES: tuple[Role, ...] = ("graph", *EDGE_ROLES)
# A column that only tables with a bad row have: that row's file, and null on the good rows.
FAULT = "fault"

_BATCH_ROWS = 65_536


@dataclass(frozen=True)
class InputFile:
    """A file as it was when the run began."""

    url: str
    stamp: str
    # Where its row groups start, and where the last one stops.
    cuts: tuple[int, ...]
    # A role is read from a column, or has one value throughout, kept as text.
    columns: dict[Role, str]
    constants: dict[Role, str | None]
    types: dict[Role, pa.DataType]

    def read(self, first: int, stop: int, roles: tuple[Role, ...]) -> Iterator[pa.Table]:
        """Rows `first` to `stop - 1`, a few at a time, with a column named after each role."""
        names = [self.columns[role] for role in roles if role not in self.constants]
        groups = [g for g, (a, b) in enumerate(pairwise(self.cuts)) if a < stop and first < b]
        place = self.cuts[groups[0]]
        try:
            with open_parquet(self.url) as file:
                size = min(_BATCH_ROWS, stop - place)
                for batch in file.iter_batches(size, groups, names, use_threads=False):
                    skipped = max(first - place, 0)
                    if skipped < len(batch):
                        yield self._normalised(batch.slice(skipped, stop - place - skipped), roles)
                    place += len(batch)
                    if place >= stop:
                        break
        except (SignsplitError, OSError, LookupError):
            self.require_unchanged()
            raise
        self.require_unchanged()
        if place < stop:
            raise InputError(f"{self.url} is damaged: it has fewer rows than its footer says.")

    def require_unchanged(self) -> None:
        try:
            unchanged = stamp_of(self.url) == self.stamp
        except FileNotFoundError:
            unchanged = False
        if not unchanged:
            raise SignsplitError(
                f"{self.url} changed during the run, so nothing was published. "
                "Run again once the input is complete."
            )

    def _normalised(self, batch: pa.RecordBatch, roles: tuple[Role, ...]) -> pa.Table:
        columns = {}
        for role in roles:
            if role in self.constants:
                value = texts([self.constants[role]]).cast(self.types[role])
                columns[role] = pa.repeat(value[0], len(batch))
            else:
                column = batch[self.columns[role]]
                if pa.types.is_dictionary(column.type):
                    column = column.dictionary_decode()
                if column.type != self.types[role]:
                    column = (
                        as_floats(column) if role == "weight" else column.cast(self.types[role])
                    )
                columns[role] = column
        table = pa.table(columns)
        if "weight" in roles:
            good = np.isfinite(to_numpy(table["weight"]))
            for column in columns.values():
                if column.null_count:
                    good &= to_numpy(column.is_valid())
            if not good.all():
                names = take(texts([without_secrets(self.url)]), np.where(good, -1, 0))
                table = table.append_column(FAULT, names)
        return table


def without_secrets(url: str) -> str:
    """A URL fit to be stored: without its password, or the query that signs a web address."""
    url = re.sub(r"(://[^/:@]*):[^/]*@", r"\1@", url)
    return url.partition("?")[0] if url.startswith(("http://", "https://")) else url


def stamp_of(url: str) -> str:
    """Text that changes whenever the file does."""
    filesystem, path = store_files.locate(url)
    if store_files.is_local(filesystem):
        # Unlike the modification time, the change time cannot be set back.
        status = Path(path).stat()
        return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
    details = filesystem.info(path)
    keys = ("size", "ETag", "etag", "generation", "mtime", "created")
    return " ".join(str(details[key]) for key in keys if key in details)


@contextmanager
def open_binary(url: str) -> Iterator[pa.NativeFile]:
    """A file that Arrow reads by ranges."""
    filesystem, path = store_files.locate(url)
    if store_files.is_local(filesystem):
        file = pa.OSFile(path)
    else:
        file = pa.PythonFile(filesystem.open(path, "rb", cache_type="none"), mode="r")
    with file:
        yield file


@contextmanager
def open_parquet(url: str) -> Iterator[pq.ParquetFile]:
    """Open a file so that a huge row group is streamed, and damage is an `InputError`."""
    buffer_size = 2**23 if "://" in url else 2**18
    with open_binary(url) as file:
        try:
            yield pq.ParquetFile(
                file, buffer_size=buffer_size, pre_buffer=False, page_checksum_verification=True
            )
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError, OSError) as error:
            # Arrow reports bad bytes as a bare OSError. Faults of the storage have a number.
            if isinstance(error, OSError) and (error.errno or type(error) is not OSError):
                raise
            reason = " ".join(str(error).split()).rstrip(".")
            raise InputError(f"{url} is damaged or is not Parquet: {reason}.") from error
