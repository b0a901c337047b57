"""A graph and its camps as GEXF or GraphML, for Gephi, Cytoscape and the like."""

import io
from typing import Any

import networkx as nx
import numpy as np

from signsplit.export.network import Network
from signsplit.model.errors import InputError
from signsplit.model.wording import visible
from signsplit.report.labels import COLOURS, shown_ids

# NetworkX's GEXF writer gives node attributes with these names a meaning of their own.
_RESERVED = {"id", "pid", "start", "end", "viz", "parents", "spells", "slices"}
_SPACING = 25


def as_graphml(network: Network) -> bytes:
    file = io.BytesIO()
    nx.write_graphml(_graph(network, network.weight), file, named_key_ids=True)
    return file.getvalue()


def as_gexf(network: Network) -> bytes:
    """Gephi draws and lays out by `weight`, which must be positive, so `sign` stands apart."""
    graph, style = _graph(network, abs(network.weight)), network.style
    places = network.places() * _SPACING * np.sqrt(len(graph)) * 2
    for (_, data), place in zip(graph.nodes(data=True), places.tolist(), strict=True):
        colour = bytes.fromhex(COLOURS[style.colour(data["camp"])][1:])
        data["viz"] = {
            "color": dict(zip("rgb", colour, strict=True)) | {"a": 1.0},
            "position": {"x": place.real, "y": place.imag, "z": 0.0},
        }
    file = io.BytesIO()
    nx.write_gexf(graph, file)
    return file.getvalue()


def _graph(network: Network, weights: Any) -> Any:
    """Directed if some pair is listed both ways, and a multigraph if some edge is listed twice."""
    ids = shown_ids(network.nodes["node"])
    if len(set(ids)) < len(ids):
        raise InputError(
            "two ids differ only in control characters, which XML cannot hold; use CSV."
        )
    pairs = list(zip(network.source.tolist(), network.target.tolist(), strict=True))
    distinct = set(pairs)
    directed = any(u != v and (v, u) in distinct for u, v in distinct)
    classes = (nx.DiGraph, nx.MultiDiGraph) if directed else (nx.Graph, nx.MultiGraph)
    graph = classes[len(distinct) < len(pairs)](name=network.graph["name"])
    rows = network.nodes.drop_columns("node").to_pylist()
    for node, label, row in zip(ids, network.labels(), rows, strict=True):
        attributes = {
            visible(f"node_{name}" if name in _RESERVED else name): _plain(value)
            for name, value in row.items()
            if value is not None and value == value
        }
        graph.add_nodes_from([(node, attributes | {"label": label})])
    columns = weights.tolist(), np.sign(network.weight).tolist(), network.frustrated.tolist()
    graph.add_edges_from(
        (ids[u], ids[v], {"id": str(k), "weight": w, "sign": int(sign), "frustrated": frustrated})
        for k, ((u, v), w, sign, frustrated) in enumerate(zip(pairs, *columns, strict=True))
    )
    return graph


def _plain(value: object) -> object:
    return visible(value) if isinstance(value, str) else value
