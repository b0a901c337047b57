"""Turns a Python object into the canonical graph that a run would make of the same rows.

No library is imported to recognise its objects: whoever holds one has imported it already.
"""

import sys
from collections.abc import Hashable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from signsplit.model.errors import InputError
from signsplit.model.graph import GraphBatch
from signsplit.tables.arrays import joined, to_arrow, to_numpy
from signsplit.tables.canonical import canonical_graphs
from signsplit.tables.columns import (
    ALIASES,
    Role,
    common_type,
    find_column,
    missing_column,
    plain_type,
)

ChosenColumns = Mapping[Role, str | None]


@dataclass(frozen=True)
class NamedGraph:
    """A batch of one graph, and its nodes as the caller knows them."""

    batch: GraphBatch
    nodes: list[Hashable]


def named_graph(graph: Any, chosen: ChosenColumns, usual_weight: float | None) -> NamedGraph:
    """`usual_weight` stands in for a NetworkX edge's missing weight; None makes that an error."""
    if is_instance(graph, "networkx", "Graph"):
        return _from_networkx(graph, chosen["weight"], usual_weight)
    if isinstance(graph, np.ndarray) or hasattr(graph, "tocsr"):
        return _from_matrix(graph, None)
    if is_instance(graph, "pandas", "DataFrame"):
        if len(graph.index) and graph.index.equals(graph.columns):
            return _from_matrix(graph.to_numpy(), graph.index.tolist())
        return _from_table(graph.rename(columns=str), list(map(str, graph.columns)), chosen)
    if hasattr(graph, "__arrow_c_stream__"):
        table = graph if isinstance(graph, pa.Table) else pa.table(graph)
        return _from_table(table, table.column_names, chosen)
    raise TypeError(
        f"cannot partition a {type(graph).__name__}; pass a NetworkX graph, a NumPy or SciPy "
        "matrix, or a pandas or Arrow table of edges."
    )


def is_instance(value: object, module: str, name: str) -> bool:
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], name))


def _from_networkx(graph: Any, attribute: str | None, usual_weight: float | None) -> NamedGraph:
    nodes = list(graph)
    with suppress(TypeError):
        nodes = sorted(nodes)
    number = {node: place for place, node in enumerate(nodes)}
    sources, targets, attributes = list(zip(*graph.edges(data=True), strict=True)) or [(), (), ()]
    names = sorted(name for name in set().union(*attributes) if isinstance(name, str))
    # NetworkX's own name wins: graphs often carry a weight and its sign side by side.
    default = "weight" if "weight" in names else None
    found = find_column("weight", names, attribute or default, "the graph")
    if attributes and found is None and (attribute or usual_weight is None):
        raise InputError(
            f"no edge has the attribute {attribute or 'weight'!r} (found: {names}); "
            "name the one that holds the signed weights with --weight-column."
        )
    weights = [values.get(found, usual_weight) for values in attributes]
    if usual_weight is not None:
        # An edge with only a `sign` among edges with a `weight` is no plain friendly edge.
        signs = {name for name in names if name.lower() in ALIASES["weight"]}
        for edge, values in enumerate(attributes):
            if found not in values and not signs.isdisjoint(values):
                raise _bad_weight(None, sources[edge], targets[edge])
    try:
        weight = np.array(weights, np.float64).reshape(len(weights))
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"the attribute {found!r} must hold numbers: {error}") from error
    for edge in np.flatnonzero(~np.isfinite(weight))[:1]:
        raise _bad_weight(weights[edge], sources[edge], targets[edge])
    source, target = (
        np.fromiter(map(number.__getitem__, ends), np.int64, len(ends))
        for ends in (sources, targets)
    )
    return _from_numbers(source, target, weight, nodes)


def _from_matrix(matrix: Any, labels: list[Hashable] | None) -> NamedGraph:
    from signsplit.tables.matrices import matrix_rows

    rows = matrix_rows(matrix.filled(0) if np.ma.isMaskedArray(matrix) else matrix)
    if labels is not None and len(set(labels)) < len(labels):
        raise InputError("the matrix's labels repeat; give each node its own.")
    return _from_numbers(rows.source, rows.target, rows.weight, labels or list(range(rows.nodes)))


def _from_numbers(
    source: NDArray[np.int64],
    target: NDArray[np.int64],
    weight: NDArray[np.float64],
    nodes: list[Hashable],
) -> NamedGraph:
    is_lone = np.ones(len(nodes), bool)
    is_lone[source] = is_lone[target] = False
    lone = np.flatnonzero(is_lone)
    ends = to_arrow(np.append(source, lone)), to_arrow(np.append(target, lone))
    batch, _ = _canonical(*ends, np.append(weight, np.zeros(len(lone))))
    return NamedGraph(batch, nodes)


def _from_table(table: Any, names: list[str], chosen: ChosenColumns) -> NamedGraph:
    taken = [name for name in chosen.values() if name]
    columns: dict[Role, Any] = {}
    for role, choice in {**chosen, "graph": None}.items():
        name = find_column(role, names, choice, "the table", taken)
        if name is not None:
            columns[role] = _plain_column(table[name], role, name)
        elif role != "graph":
            raise missing_column(role, names, choice, "the table")
    if "graph" in columns and len(columns["graph"].unique()) > 1:
        raise InputError(
            "the table holds several graphs; pass one at a time, or use `signsplit run` for all."
        )
    kind = common_type([columns["source"].type, columns["target"].type])
    source, target = joined([columns["source"]], kind), joined([columns["target"]], kind)
    weights = columns["weight"].cast(pa.float64(), safe=False)
    weight = to_numpy(weights)
    if source.null_count or target.null_count:
        row = np.argmax(to_numpy(source.is_null()) | to_numpy(target.is_null()))
        raise InputError(f"row {row} of the table lacks a node id; fill it in or drop the row.")
    if weights.null_count or not np.isfinite(weight).all():
        row = np.argmax(to_numpy(weights.is_null()) | ~np.isfinite(weight))
        raise _bad_weight(weights[row].as_py(), source[row].as_py(), target[row].as_py())
    batch, node_ids = _canonical(source, target, weight)
    return NamedGraph(batch, node_ids.to_pylist())


def _plain_column(column: Any, role: Role, name: str) -> Any:
    if not isinstance(column, pa.ChunkedArray):
        try:
            column = pa.array(column)
        except (pa.ArrowInvalid, pa.ArrowTypeError, OverflowError) as error:
            raise InputError(f"column {name!r} mixes types ({error}); cast it to one.") from error
    return column.cast(plain_type(role, column.type, name, "the table"))


def _canonical(source: Any, target: Any, weight: NDArray[np.float64]) -> tuple[GraphBatch, Any]:
    if np.abs(weight * 1e-300).sum() > 1:
        raise InputError("the weights add up to more than 1e300; scale them down.")
    return canonical_graphs(source, target, weight, np.array([0, len(weight)]))


def _bad_weight(weight: object, source: object, target: object) -> InputError:
    shown = "missing" if weight is None else weight
    return InputError(
        f"the weight of edge ({source!r}, {target!r}) is {shown}; weights must be finite numbers."
    )
