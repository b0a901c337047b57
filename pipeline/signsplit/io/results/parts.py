"""The result files of a range of graphs, and the record that says they are whole."""

import posixpath
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import pyarrow as pa
import pyarrow.parquet as pq

from signsplit.io import storage
from signsplit.io.arrays import TEXT
from signsplit.io.checksums import StoredFile, checksum_of
from signsplit.io.results import checkpoints
from signsplit.io.retries import retrying
from signsplit.io.shuffle.spill import create_binary

_ROW_GROUP_ROWS, _BATCH_ROWS = 262_144, 16_384
# Integers that rise within a graph or stay small: their differences pack sooner than a dictionary.
_DELTA_COLUMNS = ("node", "source", "target", "camp")
# Values that are all distinct, or mostly alike: looking them up in a dictionary gains nothing.
_PLAIN_COLUMNS = ("fingerprint_high", "fingerprint_low", "component", "agreement")


@dataclass(frozen=True)
class Part:
    """The results of graphs `first` to `stop - 1` of a collection."""

    first: int
    stop: int
    # Its file of each table.
    files: dict[str, StoredFile]
    totals: dict[str, float]
    # The first few.
    errors: list[str]
    # The numbers of the pins that hold one of its nodes.
    pins: list[int]

    def is_whole(self) -> bool:
        return all(file.is_whole() for file in self.files.values())

    def moved_to(self, folder: str) -> Self:
        urls = {table: f"{folder}/{posixpath.basename(f.url)}" for table, f in self.files.items()}
        return replace(self, files={t: replace(f, url=urls[t]) for t, f in self.files.items()})


def write_tables(tables: Mapping[str, pa.Table], scratch: str) -> dict[str, StoredFile]:
    """Write under new names, so that two attempts at one task cannot mix their files."""
    attempt = uuid.uuid4().hex
    return {
        name: _write(table, f"{scratch}/parts/{attempt}-{name}.parquet")
        for name, table in tables.items()
    }


def record(part: Part, scratch: str) -> None:
    """Let a later attempt at the same run keep this part."""
    storage.for_each(storage.flush_to_disk, [file.url for file in part.files.values()])
    # The folder's URL may hold a password.
    checkpoints.save(f"{scratch}/finished/{uuid.uuid4().hex}", part.moved_to(""))


def recorded(scratch: str) -> list[Part]:
    """The parts that earlier attempts finished. They may overlap, and are yet to be checked."""
    names = (name for name in storage.names_in(f"{scratch}/finished") if not name.startswith("."))
    saved = (checkpoints.load(f"{scratch}/finished/{name}", ["signsplit.io"]) for name in names)
    return [part.moved_to(f"{scratch}/parts") for part in saved if part]


def without_overlaps(parts: Sequence[Part]) -> list[Part]:
    kept: list[Part] = []
    for part in sorted(parts, key=lambda part: (part.first, -part.stop)):
        if not kept or kept[-1].stop <= part.first:
            kept.append(part)
    return kept


@retrying
def _write(table: pa.Table, url: str) -> StoredFile:
    delta = [
        field.name
        for field in table.schema
        if field.name in _DELTA_COLUMNS and pa.types.is_integer(field.type)
    ]
    encoded = pa.BufferOutputStream()
    pq.write_table(
        table,
        encoded,
        row_group_size=_ROW_GROUP_ROWS,
        write_batch_size=_BATCH_ROWS,
        use_dictionary=[
            name for name in table.column_names if name not in (*delta, *_PLAIN_COLUMNS)
        ],
        column_encoding=dict.fromkeys(delta, "DELTA_BINARY_PACKED"),
        write_statistics=["graph_id"],
        # For readers that take a few columns or rows, and so cannot check the whole file.
        write_page_checksum=True,
        # Text is written from dictionaries, and is to be read as plain strings.
        store_schema=False,
    )
    content = encoded.getvalue()
    with create_binary(url) as file:
        file.write(content)
    return StoredFile(url, checksum_of(content))


def repeated(values: pa.Array, picks: pa.Array) -> pa.Array:
    """`values.take(picks)`. Text stays a dictionary, which is quicker to write."""
    if values.type == TEXT and not values.null_count:
        return pa.DictionaryArray.from_arrays(picks, values, safe=False)
    return values.take(picks)
