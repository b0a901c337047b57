"""Formats whose edges carry named attributes: GraphML, GML, GEXF and NetworkX's own edge list."""

import ast
import io
import re
import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from xml.etree import ElementTree

import networkx as nx
import numpy as np
import pyarrow as pa

from signsplit.importing.columns import Columns
from signsplit.importing.file_edges import FileEdges
from signsplit.model.errors import InputError
from signsplit.model.import_options import ImportOptions

_EDGE_LINE = re.compile(r"(.*?)([ \t,;|])(\{.*\})")
# Since NumPy 2, its scalars are written with their type.
_NUMPY_SCALAR = re.compile(r"\bnp\.\w+\(([^()]*)\)")
# NetworkX takes GML's 1e-05 for the number 1 and an attribute e.
_STRING_OR_BARE_EXPONENT = re.compile(r'"[^"]*"|(?<=\s)([+-]?\d+)(?=[eE][+-]?\d+[\s\]])')


def read_graphml(content: bytes, options: ImportOptions) -> FileEdges:
    """Read a file's one graph. Nodes go by their `id`."""
    with _parsing("GraphML"):
        root = ElementTree.fromstring(content.decode().lstrip())
        if (tag := root.tag.rpartition("}")[2]) != "graphml":
            raise InputError(f"it is XML of the kind <{tag}>; save it as an edge list or GraphML.")
        defaults: dict[str, dict[str, str]] = {"node": {}, "edge": {}}
        for key in root.iterfind("{*}key"):
            # As text, values are read like those of any other file, and unused ones cannot fail.
            key.set("attr.type", "string")
            name = key.attrib.setdefault("attr.name", key.get("id", ""))
            default = key.findtext("{*}default")
            for owner, values in defaults.items():
                if default is not None and key.get("for", "all") in (owner, "all"):
                    values[name] = default
        _prepare_edges(root, "directed")
        graph = nx.parse_graphml(ElementTree.tostring(root, "unicode"), force_multigraph=True)
    graph.graph.update(node_default=defaults["node"], edge_default=defaults["edge"])
    _require_all_edges(graph, root)
    return _edges_of(graph, "GraphML", options)


def read_gexf(content: bytes, options: ImportOptions) -> FileEdges:
    """Read a static graph. Nodes go by their `id`."""
    with _parsing("GEXF"):
        root = ElementTree.fromstring(content.decode().lstrip())
        if any(
            {"start", "end", "timestamp", "timestamps", "intervals"} & set(part.keys())
            for part in root.iter()
        ):
            raise InputError("it is a dynamic GEXF graph; save the graph of one moment.")
        if len({edge.get("kind") for edge in root.iterfind(".//{*}edge")}) > 1:
            raise InputError("its GEXF edges are of several kinds; save each kind by itself.")
        _prepare_edges(root, "type")
        _refuse_two_weights(root)
        graph = nx.read_gexf(io.BytesIO(ElementTree.tostring(root)))
    if any("weight" in attributes for *_, attributes in graph.edges(data=True)):
        graph.graph.setdefault("edge_default", {}).setdefault("weight", 1)  # Gephi leaves 1 out.
    _require_all_edges(graph, root)
    return _edges_of(graph, "GEXF", options)


def read_gml(content: bytes, options: ImportOptions) -> FileEdges:
    """Read a graph whose nodes go by their labels, if each has its own, or else by `id`."""
    text = _STRING_OR_BARE_EXPONENT.sub(
        lambda found: f"{found[1]}.0" if found[1] else found[0], content.decode()
    )
    # Without this word, NetworkX refuses parallel edges.
    text = re.sub(r'(?m)^(\w+ +"[^"\n]*")?\s*graph\s*\[', r"\g<0> multigraph 1 ", text, count=1)
    with _parsing("GML"):
        graph = nx.parse_gml(text, label=None)
    labels = {str(label).strip() for label in nx.get_node_attributes(graph, "label").values()}
    return _edges_of(graph, "GML", options, "label" if len(labels - {""}) == len(graph) else None)


@contextmanager
def _parsing(kind: str) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except InputError:
        raise
    except Exception as error:  # NetworkX lets errors of many types escape from a damaged file.
        raise InputError(f"it is not valid {kind}: {str(error).rstrip('.')}.") from error


def _prepare_edges(root: ElementTree.Element, direction: str) -> None:
    """An edge counts once whatever its direction, but NetworkX would refuse or double some."""
    for edge in root.iterfind(".//{*}edge"):
        edge.attrib.pop(direction, None)
        if not {"source", "target"} <= edge.attrib.keys():
            raise InputError(f"the edge {edge.attrib} lacks its source or its target.")


def _refuse_two_weights(root: ElementTree.Element) -> None:
    """NetworkX would let an edge's own weight hide its attribute of that name."""
    declared = root.findall(".//{*}attributes[@class='edge']/{*}attribute[@title='weight']")
    ids = {attribute.get("id") for attribute in declared}
    for edge in root.iterfind(".//{*}edge[@weight]") if ids else ():
        for value in edge.iterfind(".//{*}attvalue"):
            own, other = edge.attrib["weight"], value.get("value", "")
            if value.get("for") in ids and float(own) != float(other):
                raise InputError(
                    f"an edge has the weight {own}, and {other} in the attribute 'weight'; "
                    "rename that attribute, and choose one with --weight-column."
                )


def _require_all_edges(graph: Any, root: ElementTree.Element) -> None:
    if graph.number_of_edges() < len(root.findall(".//{*}edge")):
        raise InputError(
            "some of its edges share an id or lie in a nested or second graph; "
            "save each graph flat, in a file of its own."
        )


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


def _edges_of(
    graph: Any, kind: str, options: ImportOptions, naming: str | None = None
) -> FileEdges:
    naming = options.node_names or naming
    node_names = _node_names(graph, naming)
    rows = list(graph.edges(data=True))
    defaults = graph.graph.get("edge_default", {})
    names = sorted({name for _, _, attributes in rows for name in attributes} | set(defaults))
    columns = Columns(
        names,
        [_text([row[2].get(name, defaults.get(name, "")) for row in rows]) for name in names],
        lambda row: f"the edge from {rows[row][0]!r} to {rows[row][1]!r}",
        options,
    )
    nodes = pa.array(node_names.values(), pa.large_string())
    if not rows:
        return FileEdges(kind, nodes[:0], nodes[:0], np.empty(0), declared=nodes)
    places = columns.by_name(["weight", "graph"])
    if "weight" not in places:
        raise columns.missing("weight")
    roles = ", ".join(f"{role} = {columns.title(place)}" for role, place in places.items())
    if naming:
        roles += f", nodes named by {naming!r}"
    source, target = (
        pa.array([node_names[row[end]] for row in rows], nodes.type) for end in (0, 1)
    )
    graphs = columns.ids(places["graph"]) if "graph" in places else None
    weight, is_field = columns.weights(places), columns.field_marks(places, source, target)
    return FileEdges(f"{kind}; {roles}", source, target, weight, graphs, nodes, is_field)


def _node_names(graph: Any, attribute: str | None) -> dict[Any, str]:
    if attribute is None:
        return {node: str(node) for node in graph}
    default = graph.graph.get("node_default", {}).get(attribute)
    names = {}
    for node, name in graph.nodes(data=attribute, default=default):
        names[node] = "" if name is None else str(name).strip()
        if not names[node]:
            raise InputError(
                f"node {node!r} has no {attribute!r} (found: {sorted(graph.nodes[node])}); "
                "give --node-names an attribute that every node has."
            )
    for name, count in Counter(names.values()).most_common(1):
        if count > 1:
            raise InputError(
                f"{count} nodes have the {attribute!r} {name!r}; rename them, or leave out "
                "--node-names."
            )
    return names


def _text(values: list[object]) -> pa.Array:
    return pa.array([str(value).strip() for value in values], pa.large_string())


READERS = {
    "graphml": read_graphml,
    "gml": read_gml,
    "gexf": read_gexf,
    "networkx": read_networkx_edges,
}
