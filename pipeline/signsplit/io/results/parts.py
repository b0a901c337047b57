"""The result files of a range of graphs, and the record that says they are whole."""

import json
import logging
import posixpath
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass

import pyarrow as pa
import pyarrow.parquet as pq

from signsplit.io import storage
from signsplit.io.arrays import TEXT
from signsplit.io.checksums import StoredFile, checksum_of
from signsplit.io.retries import retrying
from signsplit.io.shuffle.spill import create_binary

_ROW_GROUP_ROWS = 262_144
_NODE_ID_COLUMNS = ("node", "source", "target")
_log = logging.getLogger(__name__)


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


def write_tables(tables: Mapping[str, pa.Table], scratch: str) -> dict[str, StoredFile]:
    """Write under new names, so that two attempts at one task cannot mix their files."""
    attempt = uuid.uuid4().hex
    return {
        name: _write(table, f"{scratch}/parts/{attempt}-{name}.parquet")
        for name, table in tables.items()
    }


def record(part: Part, scratch: str) -> None:
    """Let a later attempt at the same run keep this part. The record's name is its checksum."""
    for file in part.files.values():
        storage.flush_to_disk(file.url)
    fields = asdict(part)
    for entry in fields["files"].values():  # The folder's URL may hold a password.
        entry["url"] = posixpath.basename(entry["url"])
    content = json.dumps(fields).encode()
    storage.write_whole(f"{scratch}/finished/{checksum_of(content)}.json", content)


def recorded(scratch: str) -> list[Part]:
    """The parts that earlier attempts finished. They may overlap, and are yet to be checked."""
    parts = []
    for name in storage.names_in(f"{scratch}/finished"):
        if name.startswith(".") or not name.endswith(".json"):
            continue
        try:
            fields = storage.read_json(f"{scratch}/finished/{name}")
        except ValueError:
            fields = None
        if name != f"{checksum_of(json.dumps(fields).encode())}.json":
            _log.warning("The record of a finished shard is damaged; the shard is solved again.")
            continue
        files = {
            table: StoredFile(**file | {"url": f"{scratch}/parts/{file['url']}"})
            for table, file in fields["files"].items()
        }
        parts.append(Part(**fields | {"files": files}))
    return parts


def without_overlaps(parts: Sequence[Part]) -> list[Part]:
    kept: list[Part] = []
    for part in sorted(parts, key=lambda part: (part.first, -part.stop)):
        if not kept or kept[-1].stop <= part.first:
            kept.append(part)
    return kept


@retrying
def _write(table: pa.Table, url: str) -> StoredFile:
    # Integer ids rise within a graph, so their differences pack better than a dictionary does.
    rising = [
        field.name
        for field in table.schema
        if field.name in _NODE_ID_COLUMNS and pa.types.is_integer(field.type)
    ]
    encoded = pa.BufferOutputStream()
    pq.write_table(
        table,
        encoded,
        row_group_size=_ROW_GROUP_ROWS,
        use_dictionary=[name for name in table.column_names if name not in rising],
        column_encoding=dict.fromkeys(rising, "DELTA_BINARY_PACKED"),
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
