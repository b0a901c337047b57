"""Fields and dimod models in the Python calls."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from signsplit.api.named import NamedGraph, floats, from_numbers, in_order, not_a_node
from signsplit.io.input.models import model_graph
from signsplit.io.input.weights import TOO_HEAVY, not_finite, too_heavy
from signsplit.model.errors import InputError


def named_model(bqm: Any) -> NamedGraph:
    """A dimod model as the graph whose energy is the model's, with its rows yet to be sorted."""
    variables = in_order(bqm.variables)
    if not variables and bqm.offset:
        raise InputError("the model has an offset but no variable to carry it.")
    linear, (one, other, quadratic), _ = bqm.to_numpy_vectors(variables)
    if bqm.dtype == object:  # Whole numbers of any size, which floats may not hold.
        terms = [*bqm.linear.values(), *bqm.quadratic.values(), bqm.offset]
        floats(terms, "the model", lambda _: "a term of the model")
    pairs, binary = (one, other, np.asarray(quadratic, float)), bqm.vartype.name == "BINARY"
    with np.errstate(over="ignore", invalid="ignore"):
        rows = model_graph(np.asarray(linear, float), pairs, float(bqm.offset), binary=binary)
    if not np.isfinite(rows.weight).all():
        raise InputError("the model has a bias or an offset that is not finite.")
    if too_heavy(rows.weight, rows.row_starts):
        raise InputError(f"the model: {TOO_HEAVY}.")
    return NamedGraph(rows, variables)


def with_fields(named: NamedGraph, fields: Mapping[Any, float]) -> NamedGraph:
    if not hasattr(fields, "keys"):
        raise TypeError("fields must map nodes to numbers.")
    given, graph = dict(fields), named.batch
    number = {node: place for place, node in enumerate(named.nodes)}
    if strays := given.keys() - number.keys():
        raise not_a_node("fields", strays, named.nodes)
    pulled = np.array([number[node] for node in given], np.int64)
    pulls = floats([*given.values()], "fields", lambda place: f"the field of {[*given][place]!r}")
    for node in pulled[~np.isfinite(pulls)]:
        name = named.nodes[node]
        raise InputError(f"{not_finite(given[name], f'the field of {name!r}')}.")
    marks = np.zeros(len(graph.weight), bool) if graph.is_field is None else graph.is_field
    source, target = np.hstack([(graph.source, graph.target), (pulled, pulled)])
    is_field = np.append(marks, np.ones(len(pulls), bool))
    return from_numbers(source, target, np.append(graph.weight, pulls), named.nodes, is_field)
