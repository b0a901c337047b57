"""The rows that are exported, in the order of their graphs' ids."""

import numpy as np
import pyarrow as pa

from signsplit.export.attributes import NodeAttributes
from signsplit.io.arrays import TEXT, encode, take, to_arrow, to_numpy
from signsplit.io.id_order import id_order
from signsplit.io.ids import Ids, find
from signsplit.io.results.published import PublishedRun
from signsplit.io.results.schemas import TABLES
from signsplit.model.errors import InputError
from signsplit.model.export_options import ExportOptions
from signsplit.report.by_graph import rows_of
from signsplit.report.labels import places_of, shown_ids

_MOST_WIDE_CELLS = 100_000_000


def chosen_graphs(run: PublishedRun, names: tuple[str, ...]) -> pa.Table:
    """Rows of the graphs table: those that are named, or else all."""
    graphs = run.graphs
    if names:
        graphs = take(graphs, np.array(places_of(names, graphs["graph_id"])))
    return take(graphs, id_order(graphs["graph_id"]))


def sheets(
    run: PublishedRun, options: ExportOptions, attributes: NodeAttributes | None
) -> dict[str, pa.Table]:
    """One table for CSV, and for a workbook each that has rows."""
    public = [name for name in TABLES if run.files(name) and not name.startswith("_")]
    names = ["nodes", *(name for name in public if name != "nodes")]
    if options.table not in (None, *names):
        raise InputError(f"--table is {options.table!r}; this run has {', '.join(names)}.")
    if options.table or options.format == ".csv":
        names = [options.table or "nodes"]
    ids = chosen_graphs(run, options.graph)["graph_id"] if options.graph else None
    tables = {name: _in_id_order(run, name, ids) for name in names}
    if options.wide:
        tables["nodes"] = _wide(tables["nodes"])
    if attributes:
        name = names[0]
        if "node" not in tables[name].column_names:
            raise InputError(f"the {name} table has no node column; drop --node-attributes.")
        tables[name] = attributes.added_to(tables[name]) if len(tables[name]) else tables[name]
    return {name: table for name, table in tables.items() if len(table) or name == names[0]}


def _in_id_order(run: PublishedRun, name: str, ids: Ids | None) -> pa.Table:
    # The changes hold graphs that are gone, whose ids may be of another type.
    table = run.read(name) if ids is None or name == "changes" else rows_of(run, name, ids)
    if ids is None:
        ids = table["graph_id"].unique()
        ids = take(ids, id_order(ids))
    place = find(ids, table["graph_id"])
    return take(table, np.argsort(place, kind="stable")[np.count_nonzero(place < 0) :])


def _wide(nodes: pa.Table) -> pa.Table:
    (graph_ids, graph), (node_ids, node) = encode(nodes["graph_id"]), encode(nodes["node"])
    if len(graph_ids) * len(node_ids) > _MOST_WIDE_CELLS:
        raise InputError(
            f"{len(node_ids):,} nodes by {len(graph_ids):,} graphs are too many cells; "
            "drop --wide, or choose graphs with --graph."
        )
    camp = to_numpy(nodes["camp"])
    camps = np.zeros((len(graph_ids), len(node_ids)), camp.dtype)
    present = np.zeros(camps.shape, bool)
    camps[graph, node], present[graph, node] = camp, True
    node_ids = node_ids if pa.types.is_integer(node_ids.type) else node_ids.cast(TEXT)
    table = pa.table([node_ids, *map(to_arrow, camps, present)], ["node", *shown_ids(graph_ids)])
    return take(table, id_order(node_ids))
