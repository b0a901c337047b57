"""The table that fixes chosen nodes to a camp."""

import functools
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from signsplit.model.errors import InputError, SignsplitError
from signsplit.model.graph import Camps
from signsplit.tables import listing, store_files
from signsplit.tables.arrays import TEXT, joined, take, to_numpy
from signsplit.tables.columns import ALIASES, plain_type
from signsplit.tables.input_file import open_binary, open_parquet, stamp_of


@dataclass(frozen=True)
class Pins:
    """Pinned nodes, with ids as text. Without graph ids, each pin holds in every graph."""

    graph_ids: pa.Array | None
    node_ids: pa.Array
    camp: Camps

    def camps(
        self, graph_ids: pa.Array, node_ids: pa.Array, node_starts: NDArray[np.int64]
    ) -> Camps:
        """For graphs that lie end to end: each node's pinned camp, or 0."""
        return self.camps_at(self.rows_for(graph_ids, node_ids, node_starts))

    def camps_at(self, rows: NDArray[np.int64]) -> Camps:
        return np.append(self.camp, np.int8(0))[rows]

    def rows_for(
        self, graph_ids: pa.Array, node_ids: pa.Array, node_starts: NDArray[np.int64]
    ) -> NDArray[np.int64]:
        """The number of each node's pin, or -1."""
        # These load Numba, which checking the table does not need.
        from signsplit.tables.ids import find, find_by_graph, order_by_group

        if self.graph_ids is None:
            return find(self.node_ids, node_ids)
        graph = find(graph_ids, self.graph_ids)
        ours = np.flatnonzero(graph >= 0)
        order, starts = order_by_group(graph[ours].astype(np.int32), len(graph_ids))
        ours = ours[order]
        found = find_by_graph(take(self.node_ids, ours), starts, node_ids, node_starts)
        return np.append(ours, -1)[found]


@dataclass(frozen=True)
class PinsFile:
    """A checked table of pins, which each worker reads for itself."""

    url: str
    stamp: str
    rows: int

    def read(self) -> Pins:
        return _read(self.url, self.stamp)


def check_pins(url: str) -> PinsFile:
    url = store_files.absolute(url)
    try:
        stamp = stamp_of(url)
        return PinsFile(url, stamp, len(_read(url, stamp).camp))
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise InputError(f"cannot read the pins: {error}.") from error


def pins_from(table: pa.Table, where: str) -> Pins:
    """Check a table of `node`, `camp` and optionally `graph_id`. `where` names it in errors."""
    names = {name.lower().strip(): name for name in table.column_names}
    if not {"node", "camp"} <= names.keys():
        raise InputError(
            f"{where} needs the columns 'node' and 'camp', and may have 'graph_id'; "
            f"it has {', '.join(map(repr, table.column_names))}."
        )
    graph_column = next((names[name] for name in ALIASES["graph"] if name in names), None)
    nodes, camps = table[names["node"]], table[names["camp"]]
    plain_type("source", nodes.type, names["node"], where)
    graphs = joined([table[graph_column]], TEXT) if graph_column else None
    if any(column is not None and column.null_count for column in (graphs, nodes, camps)):
        raise InputError(f"{where} has an empty cell; each pin needs all its values.")
    try:
        camp = to_numpy(pc.utf8_trim_whitespace(camps.cast(TEXT)).cast(pa.float64()))
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        camp = np.zeros(1)
    if not (np.abs(camp) == 1).all():
        raise InputError(f"{where}: each camp must be +1 or -1.")
    node_ids = joined([nodes], TEXT)

    first_rows: dict[tuple[str | None, str], int] = {}
    graph_names = [None] * len(camp) if graphs is None else graphs.to_pylist()
    for row, (graph, node) in enumerate(zip(graph_names, node_ids.to_pylist(), strict=True)):
        if camp[first_rows.setdefault((graph, node), row)] != camp[row]:
            within = f" of graph {graph!r}" if graph else ""
            raise InputError(f"{where} pins node {node!r}{within} to both camps; keep one.")
    rows = np.fromiter(first_rows.values(), np.int64)
    graph_ids = None if graphs is None else take(graphs, rows)
    return Pins(graph_ids, take(node_ids, rows), camp[rows].astype(np.int8))


@functools.lru_cache(maxsize=1)
def _read(url: str, stamp: str) -> Pins:
    if listing.has_parquet_suffix(url) or listing.starts_like_parquet(url):
        with open_parquet(url) as file:
            table = file.read()
    else:
        table = _read_csv(url)
    if stamp_of(url) != stamp:
        raise SignsplitError(f"{url} changed during the run, so nothing was published.")
    return pins_from(table, url)


def _read_csv(url: str) -> pa.Table:
    from pyarrow import csv

    with open_binary(url) as file:
        content = file.read_buffer()
    try:
        # As text, so that an id such as 007 stays as typed.
        as_text = dict.fromkeys(csv.open_csv(pa.BufferReader(content)).schema.names, TEXT)
        options = csv.ConvertOptions(column_types=as_text)
        return csv.read_csv(pa.BufferReader(content), convert_options=options)
    except (pa.ArrowInvalid, UnicodeDecodeError) as error:
        raise InputError(f"{url} is neither Parquet nor comma-separated UTF-8: {error}.") from error
