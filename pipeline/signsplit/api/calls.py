"""`signsplit.partition` and `signsplit.balance_partition`."""

from collections.abc import Hashable, Mapping
from typing import Any, Literal, TypedDict, Unpack

import numpy as np

from signsplit.analysis.significance import null_frustrations, significance
from signsplit.analysis.triangles import count_triangles
from signsplit.api.inputs import ChosenColumns, is_instance, named_graph
from signsplit.api.result import Partition
from signsplit.engine.solving import solve_batch
from signsplit.methods.two_camps.agreement import realigned_agreement
from signsplit.methods.two_camps.alignment import align_camps
from signsplit.methods.two_camps.scoring import score
from signsplit.model.errors import InputError
from signsplit.model.graph import Camps
from signsplit.model.result import StopReason
from signsplit.model.run_settings import AnalysisSettings
from signsplit.model.solver_settings import SolverSettings


class Options(TypedDict, total=False):
    """The keyword arguments that both calls take."""

    pins: Mapping[Any, int] | None
    previous: Mapping[Any, int] | None
    null_samples: int
    triangles: bool
    source_column: str | None
    target_column: str | None
    weight_column: str | None
    solver: Literal["auto", "gradient"]
    restarts: int | None
    seed: int
    time_limit: float | None
    target: float | None
    prove: float | None


class _PartitionOptions(Options, total=False):
    steps: int
    step_size: float
    decay: float


def partition(graph: Any, **options: Unpack[_PartitionOptions]) -> Partition:
    """Split a signed graph into the two camps with the least frustration that can be found.

    Args:
        graph: A NetworkX graph of any class, a square NumPy or SciPy matrix, or a pandas or Arrow
            table of edges. Each edge or row counts once, and so does each pair of a symmetric
            matrix.
        pins: Camps, +1 or -1, that chosen nodes must have.
        previous: An earlier result's `camps`, to start from and to keep wherever that ties.
        null_samples: How many shuffles of the weights to compare the frustration with.
        triangles: Whether to find the share of balanced triangles.
        source_column, target_column, weight_column: Columns whose names are not the usual ones.
            For NetworkX, `weight_column` names the edge attribute.
        solver, restarts, seed, time_limit, target, prove, steps, step_size, decay: As for a run.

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
    **options: Unpack[Options],
) -> Partition:
    """Partition a NetworkX graph, and set each node's "sign" attribute to its camp.

    `steps`, the step size and the decay `beta` steer the gradient descent that the search starts
    from; `solver="gradient"` stops there. `lr` and `alpha` both name the step size, and `alpha`
    wins. An edge without a weight counts as +1. Other options are those of `partition`.
    """
    if not is_instance(G, "networkx", "Graph"):
        raise TypeError(f"G must be a NetworkX graph; for a {type(G).__name__}, call partition.")
    step_size = lr if alpha is None else alpha
    result = _solve(G, 1.0, steps=steps, step_size=step_size, decay=beta, **options)
    for node, attributes in G.nodes(data=True):
        attributes["sign"] = result.camps[node]
    return result


def _solve(
    graph: Any,
    usual_weight: float | None,
    /,
    *,
    pins: Mapping[Any, int] | None = None,
    previous: Mapping[Any, int] | None = None,
    source_column: str | None = None,
    target_column: str | None = None,
    weight_column: str | None = None,
    **options: Any,
) -> Partition:
    for name in options.keys() - {*SolverSettings.model_fields, *AnalysisSettings.model_fields}:
        raise TypeError(f"there is no option {name!r}; see help(signsplit.partition).")
    settings, analyses = SolverSettings.pick(options, str), AnalysisSettings.pick(options, str)
    chosen: ChosenColumns = {
        "source": source_column,
        "target": target_column,
        "weight": weight_column,
    }
    named = named_graph(graph, chosen, usual_weight)
    batch, nodes = named.batch, named.nodes
    held, start = _camps_of(pins, nodes, "pins"), _camps_of(previous, nodes, "previous")
    if pins is not None and held is not None and np.count_nonzero(held) < len(pins):
        known = set(nodes)
        stranger = next(node for node in dict(pins) if node not in known)
        raise InputError(f"pins has {stranger!r}, which is not a node of the graph.")

    solved = solve_batch(batch, settings, start=start, pins=held)
    scores, agreement = solved.scores, solved.agreement
    if start is not None:
        scores = score(batch, align_camps(batch, scores.camp, start, pins=held))
        agreement = realigned_agreement(batch, agreement, solved.scores.camp, scores.camp, held)
    per_graph = {
        **{name: getattr(scores, name) for name in ("frustration", "energy", "cut", "balance")},
        **{
            name: getattr(solved, name)
            for name in ("lower_bound", "optimal", "restarts", "seconds")
        },
    }
    if analyses.null_samples:
        nulls = null_frustrations(batch, settings, range(analyses.null_samples), pins=held)
        per_graph |= vars(significance(scores.frustration, nulls))
    if analyses.triangles:
        per_graph |= vars(count_triangles(batch))
    return Partition(
        nodes,
        scores.camp,
        scores.margin,
        agreement,
        stop_reason=StopReason(solved.stop_reason[0]).name.lower(),
        _graph=batch,
        _frustrated=scores.frustrated,
        **{name: values.item() for name, values in per_graph.items()},
    )


def _camps_of(given: Mapping[Any, int] | None, nodes: list[Hashable], name: str) -> Camps | None:
    if given is None:
        return None
    if not hasattr(given, "keys"):
        raise TypeError(f"{name} must map nodes to camps, as a result's `camps` does.")
    camps = dict(given)
    for node, camp in camps.items():
        if camp not in (1, -1):
            raise InputError(f"{name} gives node {node!r} the camp {camp!r}; a camp is +1 or -1.")
    return np.array([camps.get(node, 0) for node in nodes], np.int8)
