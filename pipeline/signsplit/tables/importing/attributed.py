"""Formats whose edges carry named attributes: GraphML and NetworkX's own edge list."""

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
    """Read a file's one graph. Nodes go by their `id`."""
    try:
        with warnings.catch_warnings(action="ignore"):
            graph = nx.parse_graphml(content.decode().lstrip(), force_multigraph=True)
    except (ParseError, nx.NetworkXError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"it is not valid GraphML: {error}.") from error
    listed = re.findall(rb"<(?:\w+:)?edge\s", re.sub(rb"(?s)<!--.*?-->", b"", content))
    if graph.number_of_edges() != len(listed):
        raise InputError(
            "some of its edges share an id or lie in a nested or second graph; "
            "save each graph flat, in a file of its own."
        )
    return _edges_of(graph, "GraphML", options)


def read_networkx_edges(content: bytes, options: ImportOptions) -> FileEdges:
    """Read lines such as `a b {'weight': -1}`, as `networkx.write_edgelist` writes them."""
    try:
        lines = content.decode().split("\n")
        graph = nx.parse_edgelist(lines, comments=None, create_using=nx.MultiDiGraph)
    except TypeError as error:
        raise InputError(f"it is not a valid NetworkX edge list: {error}") from error
    return _edges_of(graph, "NetworkX edge list", options)


def _edges_of(graph: Any, kind: str, options: ImportOptions) -> FileEdges:
    rows = list(graph.edges(data=True))
    defaults = graph.graph.get("edge_default", {})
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
    return FileEdges(f"{kind}; {roles}", source, target, columns.weights(places), declared=nodes)


def _text(values: list[object]) -> pa.Array:
    return pa.array([str(value).strip() for value in values], pa.large_string())
