"""Reading rows from one input file, with the same column names and types from all of them."""

import functools
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from signsplit.io import storage
from signsplit.io.arrays import take, texts, to_arrow, to_numpy, view_of
from signsplit.io.input.columns import Role
from signsplit.io.input.fields import IS_FIELD, between_two_nodes, field_flags
from signsplit.io.input.id_columns import as_ids
from signsplit.io.input.stamps import Stamp, stamp_of
from signsplit.io.input.weights import as_floats, rounded_places
from signsplit.model.errors import InputError, SignsplitError
from signsplit.model.redaction import without_secrets

EDGE_ROLES: tuple[Role, ...] = ("source", "target", "weight")
ALL_ROLES: tuple[Role, ...] = ("graph", *EDGE_ROLES)
# A column that only tables with a bad row have: that row's file, and null on the good rows.
FAULT = "fault"

BATCH_ROWS = 65_536
# Each batch of codes comes with a copy of its dictionary, and so is this many times as long.
_CODED_LENGTH = 4


@dataclass(frozen=True)
class InputFile:
    """A file as it was when the run began."""

    url: str
    stamp: Stamp
    # Where its row groups start, and where the last one stops.
    cuts: tuple[int, ...]
    # A role is read from a column, or has one value throughout, kept as text.
    columns: dict[Role, str]
    constants: dict[Role, str | None]
    types: dict[Role, pa.DataType]
    # The column that marks fields, or one mark for all rows. It is read with the weights.
    is_field: str | bool | None = None
    # Whether the graph column has few distinct texts. Read alone, it then stays a dictionary.
    few_graphs: bool = False
    # Rows that were decoded before anyone asked, by the place of their first.
    ahead: dict[int, pa.Table] = field(default_factory=dict, init=False, repr=False, compare=False)

    def read(self, first: int, stop: int, roles: tuple[Role, ...]) -> Iterator[pa.Table]:
        """Rows `first` to `stop - 1`, a few at a time, with a column named after each role."""
        for start, table in self.ahead.copy().items() if "weight" in roles else ():
            end = start + len(table)
            if start <= first < min(end, stop) and set(roles) <= set(table.column_names):
                if first == start and end <= stop:
                    self.ahead.pop(start, None)
                yield with_roles(table.slice(first - start, stop - first), roles)
                first = end
        if first < stop:
            yield from self._decoded(first, stop, roles)
        else:
            self.stamp.require_unchanged(self.url)

    def _decoded(self, first: int, stop: int, roles: tuple[Role, ...]) -> Iterator[pa.Table]:
        names = [self.columns[role] for role in roles if role not in self.constants]
        if "weight" in roles and isinstance(self.is_field, str):
            names.append(self.is_field)
        groups = [g for g, (a, b) in enumerate(pairwise(self.cuts)) if a < stop and first < b]
        place = self.cuts[groups[0]]
        coded = names if self.few_graphs and roles == ("graph",) else []
        try:
            with open_parquet(self.url, coded) as file:
                size = min(BATCH_ROWS * (_CODED_LENGTH if coded else 1), stop - place)
                for batch in file.iter_batches(size, groups, names, use_threads=False):
                    skipped = max(first - place, 0)
                    if skipped < len(batch):
                        rows = batch.slice(skipped, stop - place - skipped)
                        yield (
                            pa.table(rows.columns, roles)
                            if coded
                            else self._normalised(rows, roles)
                        )
                    place += len(batch)
                    if place >= stop:
                        break
        except (SignsplitError, OSError, LookupError):
            with suppress(OSError):  # Storage that is down cannot say, and the first fault counts.
                self.stamp.require_unchanged(self.url)
            raise
        self.stamp.require_unchanged(self.url)
        if place < stop:
            raise InputError(f"{self.url} is damaged: it has fewer rows than its footer says.")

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
                    where = f"{self.url}: column {self.columns[role]!r}"
                    kind = self.types[role]
                    column = as_floats(column) if role == "weight" else as_ids(column, kind, where)
                columns[role] = column
        table = pa.table(columns)
        if "weight" in roles:
            good = np.isfinite(weight := view_of(columns["weight"]))
            if (name := self.columns.get("weight")) and not pa.types.is_floating(batch[name].type):
                good[rounded_places(batch[name], weight)] = False
            for column in columns.values():
                if column.null_count:
                    good &= to_numpy(column.is_valid())
            if self.is_field is not None:
                is_field = (
                    field_flags(batch[self.is_field], self.url)
                    if isinstance(self.is_field, str)
                    else np.full(len(batch), self.is_field)
                )
                good &= ~between_two_nodes(is_field, table["source"], table["target"])
                # Bytes are shuffled several times as fast as bits.
                table = table.append_column(IS_FIELD, to_arrow(is_field.view(np.uint8)))
            if not good.all():
                name = "" if self.url.startswith(storage.MEMORY) else without_secrets(self.url)
                names = take(texts([name]), np.where(good, -1, 0))
                table = table.append_column(FAULT, names)
        return table


def with_roles(table: pa.Table, roles: tuple[Role, ...]) -> pa.Table:
    """The columns that `InputFile.read` gives for these roles."""
    return table.select([name for name in table.column_names if name in (*roles, IS_FIELD, FAULT)])


def open_binary(url: str) -> pa.NativeFile:
    """A file that Arrow reads by ranges."""
    filesystem, path = storage.locate(url)
    if storage.is_local(filesystem):
        return pa.OSFile(path)
    if url.startswith(storage.MEMORY):  # Its open files would share one position between threads.
        return pa.BufferReader(filesystem.cat_file(path))
    if storage.is_web(url) and not _serves_ranges(url, stamp := stamp_of(url)):
        return pa.BufferReader(_downloaded(url, stamp))
    return pa.PythonFile(filesystem.open(path, "rb", cache_type="none"), mode="r")


@functools.lru_cache(maxsize=1024)
def _serves_ranges(url: str, stamp: str) -> bool:
    filesystem, path = storage.locate(url)
    try:
        with filesystem.open(path, "rb", cache_type="none") as file:
            file.seek(1)
            file.read(1)
    except ValueError:
        return False
    return True


@functools.lru_cache(maxsize=1)
def _downloaded(url: str, stamp: str) -> bytes:
    filesystem, path = storage.locate(url)
    return bytes(filesystem.cat_file(path))


@contextmanager
def open_parquet(url: str, as_dictionaries: Sequence[str] = ()) -> Iterator[pq.ParquetFile]:
    """Open a file so that a huge row group is streamed, and damage is an `InputError`."""
    buffer_size = 2**23 if "://" in url else 2**18
    with open_binary(url) as file:
        try:
            yield pq.ParquetFile(
                file,
                read_dictionary=as_dictionaries,
                buffer_size=buffer_size,
                pre_buffer=False,
                page_checksum_verification=True,
            )
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError, OSError) as error:
            # Arrow reports bad bytes as a bare OSError. Faults of the storage have a number.
            if isinstance(error, OSError) and (error.errno or type(error) is not OSError):
                raise
            reason = " ".join(str(error).split()).rstrip(".")
            raise InputError(f"{url} is damaged or is not Parquet: {reason}.") from error
