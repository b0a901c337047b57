"""`signsplit.partition` and `signsplit.balance_partition`."""

import warnings
from collections.abc import Hashable, Mapping
from numbers import Real
from typing import Any

import numpy as np

from signsplit.analysis.significance import significance
from signsplit.analysis.triangles import count_triangles
from signsplit.api.inputs import named_graph
from signsplit.api.named import not_a_node
from signsplit.api.result import Partition
from signsplit.api.tables import ChosenColumns, is_instance
from signsplit.engine.null_model import null_frustrations
from signsplit.engine.samples import with_samples
from signsplit.engine.solving import method_for, solve
from signsplit.engine.starts import started_from
from signsplit.io.input.fields import FIELDS_NEED_TWO_CAMPS
from signsplit.io.input.unicode_forms import about_other_forms
from signsplit.model.camps import CampLabels, PartialCamps
from signsplit.model.clock import UNTIMED
from signsplit.model.errors import InputError
from signsplit.model.problem import Problem
from signsplit.model.result import StopReason
from signsplit.model.run_settings import AnalysisSettings
from signsplit.model.solver_settings import SolverSettings


def partition(graph: Any, **options: Any) -> Partition:
    """Split a signed graph into the camps with the least frustration that can be found.

    Args:
        graph: A NetworkX or igraph graph, a square NumPy or SciPy matrix, a pandas, polars or Arrow
            table of edges, or (source, target, weight) tuples. Each edge or row counts once, and
            so does each pair of a symmetric matrix. Or a dimod model, whose value is the energy.
        fields: For chosen nodes, a pull toward camp +1, or toward -1 if it is negative.
        max_camps: The most camps to use, or "any". Two camps, the default, are +1 and -1. More are
            numbered from 0.
        pins: Camps that chosen nodes must have.
        previous: An earlier result's `camps`, to start from and to keep wherever that ties.
        start: Other camps to start from. The result is no worse than either.
        keep: How many distinct good partitions to give in `samples`, at most.
        null_samples: How many random graphs to compare the frustration with.
        null_model: "shuffle" for the weights, or "signed-degree" to keep each node's degrees.
        triangles: Whether to find the share of balanced triangles.
        source_column, target_column, weight_column: Columns whose names are not the usual ones.
            For NetworkX, `weight_column` names the edge attribute.
        solver, restarts, seed, time_limit, target, target_cut, target_energy, prove, steps,
            step_size, decay: As for a run.

    >>> partition(np.array([[0, 1, -1], [1, 0, -1], [-1, -1, 0]])).frustration
    0.0
    """
    return _solve(graph, None, **options)


def balance_partition(
    G: Any,  # noqa: N803 - NetworkX's usual name, which callers may pass by keyword.
    steps: int = 10,
    lr: float = 0.001,
    alpha: float | None = None,
    beta: float = 0.9,
    **options: Any,
) -> Partition:
    """Partition a NetworkX graph, and set each node's "sign" attribute to its camp.

    `steps`, the step size and the decay `beta` steer the gradient descent that the search starts
    from; `solver="gradient"` stops there. `lr` and `alpha` both name the step size, and `alpha`
    wins. An edge without a weight counts as +1. Other options are those of `partition`.
    """
    if not is_instance(G, "networkx", "Graph"):
        raise TypeError(f"G must be a NetworkX graph; for a {type(G).__name__}, call partition.")
    if options.get("max_camps", 2) != 2:
        raise InputError("a sign has two values; for more camps, call partition.")
    descent: dict[str, Any] = {
        "steps": steps,
        "step_size": lr if alpha is None else alpha,
        "decay": beta,
    }
    result = _solve(G, 1.0, **descent | options)
    for node, attributes in G.nodes(data=True):
        attributes["sign"] = result.camps[node]
    return result


def _solve(
    graph: Any,
    usual_weight: float | None,
    /,
    *,
    fields: Mapping[Any, float] | None = None,
    pins: Mapping[Any, int] | None = None,
    previous: Mapping[Any, int] | None = None,
    start: Mapping[Any, int] | None = None,
    source_column: str | None = None,
    target_column: str | None = None,
    weight_column: str | None = None,
    **options: Any,
) -> Partition:
    if unknown := options.keys() - {*SolverSettings.model_fields, *AnalysisSettings.model_fields}:
        raise TypeError(f"there is no option {min(unknown)!r}; see help(signsplit.partition).")
    settings, analyses = SolverSettings.pick(options, str), AnalysisSettings.pick(options, str)
    chosen: ChosenColumns = {
        "source": source_column,
        "target": target_column,
        "weight": weight_column,
    }
    named = named_graph(graph, chosen, usual_weight, fields)
    graphs, nodes, method = named.batch, named.nodes, method_for(settings)
    if not settings.labels.signs and graphs.is_field is not None and graphs.is_field.any():
        raise InputError(f"{FIELDS_NEED_TWO_CAMPS}; drop them or max_camps.")
    problem = Problem(
        graphs,
        _camps_of(pins, nodes, "pins", settings.labels),
        # An earlier result may have had more camps.
        _camps_of(previous, nodes, "previous", CampLabels(2 if settings.labels.signs else None)),
    )
    if pins is not None and problem.pins.known.sum() < len(pins):
        raise not_a_node("pins", dict(pins).keys() - nodes, nodes)
    problem = started_from(problem, _camps_of(start, nodes, "start", settings.labels), method)
    result = solve(problem, settings, method)
    kept = None
    if analyses.keep:
        result, kept = with_samples(problem, result, analyses.keep, settings.seed, method, UNTIMED)
    columns = result.columns()
    if analyses.null_samples:
        samples, model = analyses.samples, analyses.null_model
        nulls = null_frustrations(problem, settings, method, samples, model=model)
        columns |= vars(significance(nulls))
    if analyses.triangles:
        columns |= vars(count_triangles(graphs))
    values = {name: column.item() for name, column in columns.items()}
    values["stop_reason"] = StopReason(values["stop_reason"]).name.lower()
    values["trace"], scores = list(map(tuple, result.trace.tolist())), result.scores
    values["_samples"] = kept
    by_node = nodes, scores.camp, scores.margin, result.agreement if settings.labels.signs else None
    return Partition(*by_node, _graph=graphs, _frustrated=scores.frustrated, **values)


def _camps_of(
    given: Mapping[Any, int] | None, nodes: list[Hashable], name: str, labels: CampLabels
) -> PartialCamps:
    if given is None:
        return PartialCamps.none(len(nodes))
    if not hasattr(given, "keys") or is_instance(given, "pandas", "DataFrame"):
        raise TypeError(f"{name} must map nodes to camps, as a result's `camps` does.")
    camps = dict(given)
    numbers = np.array(
        [camp if isinstance(camp, Real) else np.nan for camp in camps.values()], float
    )
    for bad in np.flatnonzero(~labels.admit(numbers))[:1]:
        node, camp = list(camps.items())[bad]
        raise InputError(f"{name} gives node {node!r} the camp {camp!r}; a camp is {labels}.")
    known = np.array([node in camps for node in nodes], bool)
    if name != "pins" and known.sum() < len(camps):
        # Nodes may well have left the graph.
        if cause := about_other_forms(camps.keys() - nodes, set(nodes) - camps.keys()):
            warnings.warn(f"In {name}, {cause}", stacklevel=4)
        elif not known.any():
            warnings.warn(f"{name} names no node of the graph, so it has no effect.", stacklevel=4)
    return PartialCamps(np.array([camps.get(node, 0) for node in nodes], labels.dtype), known)
