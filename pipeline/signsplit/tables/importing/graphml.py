"""GraphML, through NetworkX."""

import re
import warnings
from typing import Any
from xml.etree.ElementTree import ParseError

import networkx as nx
import pyarrow as pa

from signsplit.model.errors import InputError
from signsplit.model.import_options import ImportOptions
from signsplit.tables.importing.columns import Columns
from signsplit.tables.importing.file_edges import FileEdges


def read_graphml(content: bytes, options: ImportOptions) -> FileEdges:
    """Read a file's one graph. Nodes go by their `id`, and edge attributes serve as columns."""
    graph = _parse(content)
    rows = list(graph.edges(data=True))
    if len(rows) != len(re.findall(rb"<(?:\w+:)?edge\s", re.sub(rb"(?s)<!--.*?-->", b"", content))):
        raise InputError(
            "some of its edges share an id or lie in a nested or second graph; "
            "save each graph flat, in a file of its own."
        )
    defaults = graph.graph["edge_default"]
    names = sorted({name for _, _, attributes in rows for name in attributes} | set(defaults))
    columns = Columns(
        names,
        [_text([row[2].get(name, defaults.get(name, "")) for row in rows]) for name in names],
        lambda row: f"the edge from {rows[row][0]!r} to {rows[row][1]!r}",
        options,
    )
    places = columns.by_name(["weight", "sign"])
    if "weight" not in places:
        raise columns.missing("weight")
    roles = ", ".join(f"{role} = {columns.title(place)}" for role, place in places.items())
    source, target = (pa.array([row[end] for row in rows], pa.large_string()) for end in (0, 1))
    nodes = pa.array(list(graph), pa.large_string())
    return FileEdges(f"GraphML; {roles}", source, target, columns.weights(places), declared=nodes)


def _parse(content: bytes) -> Any:
    try:
        with warnings.catch_warnings(action="ignore"):
            return nx.parse_graphml(content.decode().lstrip(), force_multigraph=True)
    except (ParseError, nx.NetworkXError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"it is not valid GraphML: {error}.") from error


def _text(values: list[object]) -> pa.Array:
    return pa.array([str(value).strip() for value in values], pa.large_string())
