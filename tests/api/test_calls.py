import itertools
import subprocess
import sys

import networkx as nx
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy import sparse

import signsplit
from builders import random_rows
from signsplit.model.errors import InputError
from signsplit.model.run_settings import RunSettings
from signsplit.run.stages import run_stages
from signsplit.runtime.threads import ThreadExecutor

EXAMPLE = [(1, 4, 1), (2, 3, -1), (3, 5, -1), (4, 5, 1), (4, 6, -1), (4, 7, -1)]


def network(rows, kind=nx.Graph, attribute="weight"):
    graph = kind()
    graph.add_weighted_edges_from(rows, attribute)
    return graph


def frame(rows, columns=("source", "target", "weight")):
    return pd.DataFrame(rows, columns=columns)


@pytest.mark.parametrize(
    "arguments",
    [
        {},
        {"lr": 0.01},
        {"step_size": 0.01, "decay": 0.5},
        {"steps": 3, "lr": 0.1, "alpha": 0.01, "beta": 0.5},
    ],
)
def test_balance_partition_sets_each_sign(arguments):
    graph = network(EXAMPLE)
    signsplit.balance_partition(graph, **arguments)
    signs = nx.get_node_attributes(graph, "sign")
    assert [signs[node] * signs[1] for node in range(1, 8)] == [1, 1, -1, 1, 1, -1, -1]


def test_lr_and_alpha_both_name_the_step_size():
    for name in ("lr", "alpha"):
        with pytest.raises(ValueError, match="step_size"):
            signsplit.balance_partition(network(EXAMPLE), **{name: -1})


def test_only_balance_partition_takes_a_missing_weight_as_friendly():
    graph = nx.Graph([(0, 1), (1, 2, {"weight": -1})])
    assert signsplit.balance_partition(graph, pins={0: 1}).camps == {0: 1, 1: 1, 2: -1}
    with pytest.raises(InputError, match=r"null on edge \(0, 1\)"):
        signsplit.partition(graph)


@pytest.mark.parametrize(
    ("kind", "frustration"),
    [(nx.Graph, 0), (nx.DiGraph, 1), (nx.MultiGraph, 2), (nx.MultiDiGraph, 2)],
)
def test_every_edge_of_each_networkx_class_counts_once(kind, frustration):
    one, other = ("x", 1), frozenset("y")
    graph = network([(one, other, -1), (one, other, 3), (other, one, -1)], kind, "sign")
    graph.add_node(7)
    result = signsplit.partition(graph)
    assert (result.frustration, set(result.camps)) == (frustration, {one, other, 7})
    assert sum(-weight for _, _, weight in result.frustrated_edges) == frustration


@pytest.mark.parametrize("kind", [np.array, np.float32, sparse.coo_array, sparse.lil_matrix])
def test_a_symmetric_matrix_counts_each_pair_once_and_any_other_each_entry(kind):
    hostile = np.eye(5) - 1
    assert signsplit.partition(kind(hostile)).frustration == 4
    assert signsplit.partition(kind(np.triu(hostile) + 2 * np.tril(hostile))).frustration == 12


def test_a_labelled_correlation_matrix():
    series = np.random.default_rng(0).normal(size=(50, 1)) * [1, -1, 1] + np.eye(50, 3)
    result = signsplit.partition(pd.DataFrame(series, columns=list("abc")).corr(), pins={"a": 1})
    assert (result.plus, result.minus) == (["a", "c"], ["b"])


def test_every_form_of_one_graph_gives_the_same_camps():
    rows = [(f"n{u}", f"n{v}", w) for u, v, w in random_rows(np.random.default_rng(0), 60, 200)]
    renamed = frame(rows[::-1], ["a", "b", "Rating"]).astype({"a": "category"})
    results = [
        signsplit.partition(frame(rows)),
        signsplit.partition(pa.table(frame(rows)).to_batches()[0]),
        signsplit.partition(renamed, source_column="a", target_column="b"),
        signsplit.partition(network(rows, nx.MultiGraph)),
    ]
    assert all(result.camps == results[0].camps for result in results)


def test_a_run_gives_the_same_camps(tmp_path):
    rng = np.random.default_rng(1)
    edges = frame([(f"n{u}", f"n{v}", w) for u, v, w in random_rows(rng, 150, 500)])
    edges.to_parquet(tmp_path / "edges.parquet")
    settings = RunSettings(inputs=[str(tmp_path / "edges.parquet")], out=str(tmp_path / "out"))
    with ThreadExecutor(1) as executor:
        run_stages(settings, executor)
    nodes = signsplit.read_results(settings.out).nodes.to_pydict()
    assert signsplit.partition(edges).camps == dict(zip(nodes["node"], nodes["camp"], strict=True))


def test_large_ids_stay_exact_and_the_callers_table_is_untouched():
    table = frame([(2**53 + 1, 2**53, -0.5), (1, 2, 3.0)])
    before = table.copy()
    assert signsplit.partition(table).nodes == [1, 2, 2**53, 2**53 + 1]
    assert table.equals(before)


def test_pins_hold():
    result = signsplit.partition(frame([("a", "b", 2), ("b", "c", 1)]), pins={"a": 1, "c": -1})
    assert result.frustrated_edges == [("b", "c", 1)]
    assert repr(result) == (
        "Partition(frustration=1, optimal, balance=0.333, plus=['a', 'b'], minus=['c'])"
    )


def test_previous_camps_stay_wherever_they_tie():
    graph = network((u, v, -1) for u, v in itertools.combinations(range(5), 2))
    for plus in itertools.combinations(range(5), 2):
        previous = {node: 1 if node in plus else -1 for node in [*range(5), "gone"]}
        assert signsplit.partition(graph, previous=previous).plus == list(plus)


def test_significance_and_triangles():
    sides = [1, -1] * 6
    rows = [(u, v, sides[u] * sides[v]) for u, v in itertools.combinations(range(12), 2)]
    result = signsplit.partition(network(rows), null_samples=19, triangles=True)
    assert (result.p_value, result.triangles, result.balanced_triangles) == (0.05, 220, 1)
    assert result.z_score < -3


@pytest.mark.parametrize("graph", [nx.Graph(), nx.empty_graph(3), np.zeros((0, 0))])
def test_graphs_without_edges(graph):
    result = signsplit.partition(graph, null_samples=2, triangles=True)
    assert (result.frustration, result.balance, len(result.camps)) == (0, 1, len(graph))


@pytest.mark.parametrize(
    ("graph", "options", "message"),
    [
        (frame([("a", "b", np.nan)]), {}, r"null on edge \('a', 'b'\)"),
        (frame([("a", None, 1), ("a", "b", 1)]), {}, "row 0"),
        (frame([(1.5, 2.0, 1)]), {}, "integers or strings"),
        (frame([("a", 1, 1), (1, 2, 1)]), {}, "mixes types"),
        (frame([("a", "b")], ["u", "v"]), {}, "weight_column="),
        (frame([(1, 1, 2, 1), (2, 1, 2, 1)], ["graph_id", "u", "v", "w"]), {}, "several graphs"),
        (frame([(1, 2, 1e308), (2, 3, 1e308)]), {}, "scale them down"),
        (nx.path_graph(3), {}, "no edge has the attribute 'weight'"),
        (network([(1, 2, "friend")]), {}, "must hold numbers"),
        (network(EXAMPLE), {"pins": {"1": 1}}, "not a node"),
        (network(EXAMPLE), {"pins": {1: 0}}, r"\+1 or -1"),
        (network(EXAMPLE), {"restarts": 0}, "restarts is 0; it should be"),
        (np.ones((5, 3)), {}, "square"),
        (np.array([[0, np.inf], [1, 0]]), {}, r"inf at \[0, 1\]"),
    ],
)
def test_bad_input_is_named(graph, options, message):
    with pytest.raises(InputError, match=message):
        signsplit.partition(graph, **options)


@pytest.mark.parametrize(
    ("options", "message"),
    [({"time_limt": 1}, "no option 'time_limt'"), ({"pins": [1, 2]}, "must map nodes to camps")],
)
def test_a_wrong_call_is_named(options, message):
    with pytest.raises(TypeError, match=message):
        signsplit.partition(network(EXAMPLE), **options)


def test_a_networkx_graph_needs_no_other_heavy_library():
    script = (
        "import sys, networkx as nx, signsplit; signsplit.balance_partition(nx.path_graph(3));"
        "print(*{'pandas', 'dask', 'prefect', 'highspy'} & set(sys.modules))"
    )
    assert not subprocess.check_output([sys.executable, "-c", script]).strip()


def test_an_edge_with_only_a_sign_is_not_taken_for_friendly():
    graph = nx.Graph([(1, 2, {"weight": 2}), (2, 3, {"sign": -1})])
    with pytest.raises(ValueError, match="'sign' and 'weight'"):
        signsplit.balance_partition(graph)
