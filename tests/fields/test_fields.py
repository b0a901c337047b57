"""Fields through the Python calls and through runs, against brute force."""

import itertools
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import signsplit
from builders import random_rows
from runs import (
    COLUMNS,
    camps_of,
    forge,
    graphs_of,
    reused,
    run,
    settings_for,
    shuffled,
    with_column,
    write,
)
from signsplit.analysis.signed_degrees import rewired_samples
from signsplit.analysis.significance import null_samples
from signsplit.api.inputs import named_graph
from signsplit.report.page import write_report
from signsplit.run.stages import run_stages
from signsplit.run.verify import verify
from signsplit.runtime.threads import ThreadExecutor
from signsplit_flows.summary_text import run_lines

MARKED = (*COLUMNS, "is_field")
# The larger camp is -1, and c's self-loop is no field.
PULLED = [
    ("a", "b", 2, False),
    ("b", "c", 2, False),
    ("a", "a", -3, True),
    ("c", "c", 1, True),
    ("c", "c", -1, False),
]


def random_model(seed):
    rng = np.random.default_rng(seed)
    nodes, kind = int(rng.integers(1, 10)), ("signs", "integers", "reals")[seed % 3]
    edges = random_rows(rng, nodes, int(rng.integers(1, 25)), kind)
    fields = random_rows(rng, nodes + 1, int(rng.integers(6)), kind)
    return [(*row, False) for row in edges] + [(u, u, w, True) for u, _, w in fields]


def energy(rows, camps):
    return -sum(w * camps[u] * (1 if is_field else camps[v]) for u, v, w, is_field in rows)


def least_energy(rows, pins=None):
    nodes = sorted({end for row in rows for end in row[:2]})
    states = np.array(
        list(
            itertools.product(*([(pins or {})[n]] if n in (pins or {}) else [1, -1] for n in nodes))
        )
    )
    return energy(rows, dict(zip(nodes, states.T, strict=True))).min()


def frame_of(rows):
    return pd.DataFrame(rows, columns=MARKED[1:])


@pytest.mark.filterwarnings("ignore:Self-loops", "ignore:No edge is hostile")
@pytest.mark.parametrize("seed", range(60))
def test_scores_and_proofs_agree_with_brute_force(seed):
    rows = random_model(seed)
    pins = {rows[0][0]: -1} if seed % 2 else None
    previous = {row[1]: 1 for row in rows} if seed % 5 == 0 else None
    result = signsplit.partition(frame_of(rows), pins=pins, previous=previous)
    camps, total = result.camps, sum(abs(row[2]) for row in rows)
    assert result.optimal and result.nodes == sorted({end for row in rows for end in row[:2]})
    assert result.energy == pytest.approx(least_energy(rows, pins))
    assert result.energy == pytest.approx(energy(rows, camps))
    assert result.energy == pytest.approx(2 * result.frustration - total)
    assert result.cut == pytest.approx(-sum(w for u, v, w, _ in rows if camps[u] != camps[v]))
    rises = [(energy(rows, camps | {n: -camps[n]}) - result.energy) / 2 for n in result.nodes]
    assert result.margin == pytest.approx(rises)


@pytest.mark.parametrize("solver", ["auto", "gradient"])
def test_every_way_to_give_fields_gives_the_same_camps(solver):
    marked = nx.MultiGraph([(u, v, {"weight": w, "is_field": mark}) for u, v, w, mark in PULLED])
    edges = frame_of([row for row in PULLED if not row[3]]).drop(columns="is_field")
    for graph, fields in (frame_of(PULLED), None), (marked, None), (edges, {"a": -3, "c": 1}):
        result = signsplit.partition(graph, fields=fields, solver=solver, restarts=8)
        assert (result.camps, result.energy) == (dict.fromkeys("abc", -1), -5)
        assert (result.frustrated_edges, result.frustrated_fields) == ([("c", "c", -1)], [("c", 1)])


def test_a_start_swaps_only_components_without_fields_and_settles_ties():
    rows = [*PULLED, ("x", "y", 1, False), ("t", "t", 1, True), ("t", "a", 1, False)]
    for camp in (1, -1):
        result = signsplit.partition(frame_of(rows), previous=dict.fromkeys("abcxyt", camp))
        assert result.camps == dict.fromkeys("abc", -1) | dict.fromkeys("xyt", camp)


@pytest.mark.parametrize(
    ("rows", "fields", "message"),
    [
        ([("a", "b", -1, True)], None, "row 0 .* both source and target"),
        ([("a", "a", -1, "maybe")], None, "true or false"),
        (PULLED, {"z": 1}, "'z', which is not a node"),
        (PULLED, {"a": np.nan}, "NaN on the field of 'a'"),
    ],
)
def test_bad_fields_are_named(rows, fields, message):
    with pytest.raises(signsplit.InputError, match=message):
        signsplit.partition(frame_of(rows), fields=fields)


def test_null_samples_leave_fields_and_the_constant_in_place():
    rows = [*PULLED, *((f"n{k}", "a", 10 + k, False) for k in range(9))]
    graph = named_graph(frame_of(rows), {}, None).batch
    sample = null_samples(graph, np.array([0]), np.array([1]), seed=0)
    loops = graph.source == graph.target
    assert sample.is_field.tolist() == graph.is_field.tolist()
    assert sample.weight[loops].tolist() == graph.weight[loops].tolist()
    assert (
        sorted(sample.weight)
        == sorted(graph.weight)
        != sample.weight.tolist()
        != graph.weight.tolist()
    )


def test_rewiring_leaves_each_field_on_its_node():
    rows = [(*row, row[0] == row[1]) for row in random_rows(np.random.default_rng(0), 9, 40)]
    graph = named_graph(frame_of(rows), {}, None).batch
    sample = rewired_samples(graph, np.array([0]), np.array([1]), seed=0)
    assert graph.is_field.any() and sample.target.tolist() != graph.target.tolist()
    for before, after in zip(graph.rows, sample.rows, strict=True):
        assert before[graph.is_field].tolist() == after[sample.is_field].tolist()


def test_a_run_of_interleaved_models_agrees_with_brute_force_and_with_partition(tmp_path):
    models = {f"g{seed}": random_model(seed) for seed in range(40)}
    rows = shuffled([(name, *row) for name, model in models.items() for row in model])
    bad = ("bad", 1, 2, 1.0, True)
    result = run(
        write(tmp_path / "in.parquet", [*rows, bad], MARKED),
        tmp_path / "out",
        null_samples=2,
        triangles=True,
    )
    graphs, camps = graphs_of(result), camps_of(result)
    assert "is_field is true on row (1, 2)" in graphs["bad"]["error"]
    for name, model in models.items():
        assert graphs[name]["energy"] == pytest.approx(least_energy(model))
        if any(row[3] for row in model):
            assert camps[name] == signsplit.partition(frame_of(model)).camps


def test_kept_partitions_are_scored_with_their_fields():
    rows = [(*row, row[0] == row[1]) for row in random_rows(np.random.default_rng(0), 20, 90)]
    samples = signsplit.partition(frame_of(rows), keep=4).samples
    assert len(samples) == 4
    for frustration, camps in samples:
        assert energy(rows, camps) == 2 * frustration - len(rows)


def test_partition_many_keeps_the_marks():
    result = signsplit.partition_many(frame_of(PULLED).assign(graph_id="g"))
    assert result.graphs["energy"].to_pylist() == [-5]


def test_only_a_changed_mark_ends_reuse(tmp_path):
    plain = [("plain", "a", "b", -1), ("plain", "a", "a", 1), ("marked", "a", "a", -1)]
    run(write(tmp_path / "in.parquet", plain), tmp_path / "out")
    marked = [(*row, row[0] == "marked" or None) for row in plain]
    result = run(write(tmp_path / "in.parquet", marked, MARKED), tmp_path / "out")
    assert (reused(result), camps_of(result)["marked"]) == ({"plain"}, {"a": -1})
    assert reused(run(tmp_path / "in.parquet", tmp_path / "out")) == {"plain", "marked"}


@pytest.mark.parametrize("hive", [False, True])
def test_fields_may_lie_in_a_file_of_their_own(tmp_path, hive):
    write(tmp_path / "in/edges.parquet", [("g", *row[:3]) for row in PULLED if not row[3]])
    fields = [("g", *row) for row in PULLED if row[3]]
    if hive:
        write(tmp_path / "in/is_field=true/part.parquet", [row[:4] for row in fields])
    else:
        write(tmp_path / "in/fields.parquet", fields, MARKED)
    settings = settings_for(tmp_path / "in", tmp_path / "out")
    with ThreadExecutor(1) as threads:
        lines = run_lines(run_stages(settings, threads))
        assert "energy       -5" in lines and not any("self-loops" in line for line in lines)
        result = signsplit.read_results(tmp_path / "out")
        listed = result.frustrated_edges
        assert listed.select(["weight", "is_field"]).to_pydict() == {
            "weight": [-1, 1],
            "is_field": [False, True],
        }
        forge(
            result, "frustrated_edges", with_column(listed, "is_field", lambda marks: marks[::-1])
        )
        with pytest.raises(signsplit.SignsplitError, match="frustrated_edges"):
            verify(settings, threads)


def test_the_report_counts_a_field_as_conflict_but_not_the_constant(tmp_path):
    run(write(tmp_path / "in.parquet", PULLED, MARKED[1:]), tmp_path / "out")
    page = Path(write_report(str(tmp_path / "out"), ())).read_text(encoding="utf-8")
    assert "Fields among those: 1." in page and "c: conflict 1, margin 1" in page


def test_a_series_never_swaps_a_graph_with_fields(tmp_path):
    rows = [
        (day, *row)
        for day, pull in enumerate([1, -1, 1])
        for row in [("a", "b", 1, False), ("a", "a", pull, True)]
    ]
    result = run(write(tmp_path / "in.parquet", rows, MARKED), tmp_path / "out", series=True)
    assert [camps_of(result)[day]["b"] for day in range(3)] == [1, -1, 1]
