"""Formats whose edges carry named attributes: GraphML and NetworkX's own edge list."""

import ast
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

_EDGE_LINE = re.compile(r"(.*?)([ \t,;|])(\{.*\})")
# Since NumPy 2, its scalars are written with their type.
_NUMPY_SCALAR = re.compile(r"\bnp\.\w+\(([^()]*)\)")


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
    graph = nx.MultiDiGraph()
    for number, line in enumerate(map(str.strip, content.decode().split("\n")), 1):
        if not line or re.match("#" if options.comments else r"#[#\s]|#[^{]*$", line):
            continue
        if (edge := _edge_on(line)) is None:
            raise InputError(
                f"line {number} ({line[:60]!r}) is not two nodes and a dict of attributes; "
                "if names hold blanks, write the list with delimiter='\\t'."
            )
        graph.add_edges_from([edge])
    return _edges_of(graph, "NetworkX edge list", options)


def _edge_on(line: str) -> tuple[str, str, dict[str, Any]] | None:
    """NetworkX's own parser skips a line that was cut short, and refuses NumPy weights."""
    if not (found := _EDGE_LINE.fullmatch(line)):
        return None
    ends = [end.strip() for end in found[1].split(None if found[2] == " " else found[2])]
    try:
        attributes = ast.literal_eval(_NUMPY_SCALAR.sub(r"\1", found[3]))
    except (SyntaxError, ValueError, TypeError, RecursionError):
        return None
    if len(ends) != 2 or not all(ends) or not isinstance(attributes, dict):
        return None
    return ends[0], ends[1], {str(name): value for name, value in attributes.items()}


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
    places = columns.by_name(["weight", "graph"] if options.graph_column else ["weight"])
    if "weight" not in places:
        raise columns.missing("weight")
    roles = ", ".join(f"{role} = {columns.title(place)}" for role, place in places.items())
    source, target = (pa.array([row[end] for row in rows], pa.large_string()) for end in (0, 1))
    nodes = pa.array(list(graph), pa.large_string())
    graphs = columns.ids(places["graph"]) if "graph" in places else None
    return FileEdges(f"{kind}; {roles}", source, target, columns.weights(places), graphs, nodes)


def _text(values: list[object]) -> pa.Array:
    return pa.array([str(value).strip() for value in values], pa.large_string())
