"""The result files of a range of graphs, and the record that says they are whole."""

import json
import uuid
from collections.abc import Mapping
from dataclasses import asdict, dataclass

import pyarrow as pa
import pyarrow.parquet as pq

from signsplit.tables import store_files
from signsplit.tables.arrays import TEXT
from signsplit.tables.retries import retrying
from signsplit.tables.spill import create_binary

_ROW_GROUP_ROWS = 262_144
_NODE_ID_COLUMNS = ("node", "source", "target")


@dataclass(frozen=True)
class Part:
    """The results of graphs `first` to `stop - 1` of a collection."""

    first: int
    stop: int
    # The URL of its file of each table.
    files: dict[str, str]
    totals: dict[str, float]
    # The first few.
    errors: list[str]
    # The numbers of the pins that hold one of its nodes.
    pins: list[int]


def write_tables(tables: Mapping[str, pa.Table], scratch: str) -> dict[str, str]:
    """Write under new names, so that two attempts at one task cannot mix their files."""
    attempt = uuid.uuid4().hex
    files = {name: f"{scratch}/parts/{attempt}-{name}.parquet" for name in tables}
    for name, table in tables.items():
        _write(table, files[name])
    return files


def record(part: Part, scratch: str) -> None:
    """Let a later attempt at the same run keep this part."""
    for url in part.files.values():
        store_files.flush_to_disk(url)
    url = f"{scratch}/finished/{part.first}-{part.stop}.json"
    store_files.write_whole(url, json.dumps(asdict(part)).encode())


def recorded(scratch: str) -> list[Part]:
    """The parts that earlier attempts finished, in order, without overlaps."""
    present = {f"{scratch}/parts/{name}" for name in store_files.names_in(f"{scratch}/parts")}
    parts = []
    for name in store_files.names_in(f"{scratch}/finished"):
        try:
            part = Part(**store_files.read_json(f"{scratch}/finished/{name}"))
        except ValueError:  # Cut short by a crash.
            continue
        if name.endswith(".json") and present.issuperset(part.files.values()):
            parts.append(part)
    kept: list[Part] = []
    for part in sorted(parts, key=lambda part: (part.first, -part.stop)):
        if not kept or kept[-1].stop <= part.first:
            kept.append(part)
    return kept


@retrying
def _write(table: pa.Table, url: str) -> None:
    # Integer ids rise within a graph, so their differences pack better than a dictionary does.
    rising = [
        field.name
        for field in table.schema
        if field.name in _NODE_ID_COLUMNS and pa.types.is_integer(field.type)
    ]
    with create_binary(url) as file:
        pq.write_table(
            table,
            file,
            row_group_size=_ROW_GROUP_ROWS,
            use_dictionary=[name for name in table.column_names if name not in rising],
            column_encoding=dict.fromkeys(rising, "DELTA_BINARY_PACKED"),
            write_statistics=["graph_id"],
            # Text is written from dictionaries, and is to be read as plain strings.
            store_schema=False,
        )


def repeated(values: pa.Array, picks: pa.Array) -> pa.Array:
    """`values.take(picks)`. Text stays a dictionary, which is quicker to write."""
    if values.type == TEXT and not values.null_count:
        return pa.DictionaryArray.from_arrays(picks, values, safe=False)
    return values.take(picks)
