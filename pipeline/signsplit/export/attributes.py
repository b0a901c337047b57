"""The user's own columns for the nodes."""

import logging
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from signsplit.importing.spellings import plain_spelling
from signsplit.importing.text_table import read_text_table
from signsplit.io.arrays import TEXT, encode, joined, take, to_numpy
from signsplit.io.ids import Ids, find
from signsplit.io.input import listing
from signsplit.io.input.columns import candidates
from signsplit.io.input.id_columns import plain_ids
from signsplit.io.input.input_file import open_parquet
from signsplit.model.errors import InputError

_USUAL_KEYS = ("node", "node_id", "id")
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class NodeAttributes:
    """Ids are text. Without `graph_ids`, a row holds in every graph that has its node."""

    url: str
    node_ids: pa.Array
    graph_ids: pa.Array | None
    columns: pa.Table

    @classmethod
    def read(cls, url: str, node_column: str | None) -> Self:
        keys = [node_column.lower()] if node_column else _USUAL_KEYS
        table = _read(url, [[key] for key in keys])
        names = table.column_names
        if repeated := [name for name, uses in Counter(names).items() if uses > 1]:
            raise InputError(f"{url} has two columns named {repeated[0]!r}; rename one.")
        key = next((name for key in keys for name in names if name.lower() == key), None)
        if key is None:
            raise InputError(f"{url} has no column {keys[0]!r}; name it with --node-column.")
        graph = candidates("graph", names, None, [key])[:1]
        if len(names) == 1 + len(graph):
            raise InputError(f"{url} has ids, and no other column to add.")
        node_ids, *graph_ids = (
            joined([plain_ids(table[name], f"{url}: {name!r}")], TEXT) for name in (key, *graph)
        )
        others = {name: _plain(table[name]) for name in names if name not in (key, *graph)}
        return cls(url, node_ids, next(iter(graph_ids), None), pa.table(others))

    def added_to(self, nodes: pa.Table) -> pa.Table:
        """`nodes` with these columns after its `node`."""
        rows = self._rows_for(nodes)
        if len(lacking := nodes["node"].filter(rows < 0).unique()):
            if (rows < 0).all():
                raise InputError(
                    f"{self.url} names none of the nodes, such as {lacking[0].as_py()!r}; "
                    "choose its column of ids with --node-column."
                )
            message = "Nodes that are not in %s: %s, such as %r."
            _log.warning(message, self.url, f"{len(lacking):,}", lacking[0].as_py())
        place = nodes.column_names.index("node") + 1
        for name in reversed(self.columns.column_names):
            values = take(self.columns[name], rows)
            while name.lower() in map(str.lower, nodes.column_names):
                name = f"node_{name}"
            nodes = nodes.add_column(place, name, values)
        return nodes

    def _rows_for(self, nodes: pa.Table) -> NDArray[np.int64]:
        ours, theirs = self.node_ids, nodes["node"]
        if pa.types.is_integer(theirs.type):
            ours = plain_spelling(ours)
        elif pc.count_distinct(composed := _composed(theirs)) == pc.count_distinct(theirs):
            ours, theirs = _composed(ours), composed
        ids, codes = encode(ours)
        keys, wanted = codes.astype(np.int64), find(ids, theirs)
        if self.graph_ids is not None:
            if "graph_id" not in nodes.column_names:
                raise InputError(f"{self.url} has a graph column, and --wide has one row per node.")
            graphs, graph = encode(self.graph_ids)
            keys |= graph.astype(np.int64) << 32
            wanted |= find(graphs, nodes["graph_id"]) << 32
        firsts, named = find(pa.array(keys), pa.array(keys)), to_numpy(self.node_ids.is_valid())
        for name in self.columns.column_names:
            _, values = encode(self.columns[name])
            for row in np.flatnonzero((values != values[firsts]) & named)[:1]:
                node = self.node_ids[row].as_py()
                raise InputError(
                    f"{self.url} gives node {node!r} two values of {name!r}; keep one."
                )
        return find(pa.array(keys), pa.array(wanted))


def _composed(ids: Ids) -> Ids:
    """A Mac may save a letter and its accent as two characters."""
    return pc.utf8_normalize(ids, "NFC")


def _read(url: str, headers: list[list[str]]) -> pa.Table:
    try:
        if not listing.is_parquet(url):
            return read_text_table(url, *headers)
        with open_parquet(url) as file:
            return file.read()
    except OSError as error:
        raise InputError(f"cannot read the node attributes: {error}.") from error


def _plain(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Numbers where each of them reads back as it was typed, flags, or else text."""
    types, kind = pa.types, column.type
    if types.is_integer(kind) or types.is_floating(kind) or types.is_boolean(kind):
        return column
    if types.is_nested(kind) or types.is_binary(kind):
        return pa.chunked_array([[(v and str(v)) or None for v in column.to_pylist()]], TEXT)
    column = column.cast(TEXT)
    digits = pc.replace_substring_regex(column, r"\.0$", "")
    for kind in (pa.int64(), pa.float64()):
        with suppress(pa.ArrowInvalid):
            numbers = column.cast(kind)
            if numbers.cast(TEXT).equals(digits) and pc.all(pc.is_finite(numbers)).as_py():
                return numbers
    return column
