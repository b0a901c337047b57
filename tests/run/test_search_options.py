"""`--keep`, `--start`, the targets and the trace, in a run and in the Python call."""

import itertools

import numpy as np
import pytest

import signsplit
from runs import camps_of, changes_of, collection, frustration, graphs_of, run, table_of, write

HARD = collection(1, nodes=200, rows=1200)
ALL_PAIRS = list(itertools.combinations(range(7), 2))


@pytest.mark.parametrize("series", [False, True])
def test_kept_partitions_are_good_distinct_and_no_mirror_images(tmp_path, series):
    enemies = [("k", u, v, -1.0) for u, v in itertools.combinations(range(4), 2)]
    rows = [*HARD, *enemies, ("pairs", 0, 1, -1.0), ("pairs", 2, 3, 1.0)]
    edges = write(tmp_path / "e.parquet", rows)
    result = run(edges, tmp_path / "out", keep=6, series=series)
    samples = result.samples.to_pandas()
    for name, own in samples.groupby("graph_id"):
        own_rows = [row for row in rows if row[0] == name]
        partitions = [dict(zip(s.node, s.camp, strict=True)) for _, s in own.groupby("sample")]
        values = own.groupby("sample").frustration.first().tolist()
        assert partitions[0] == camps_of(result)[name]
        assert values == sorted(values) == [frustration(own_rows, camps) for camps in partitions]
        cuts = {tuple(camps[u] == camps[v] for _, u, v, _ in own_rows) for camps in partitions}
        assert len(cuts) == len(partitions) == {"g0": 6, "k": 3, "pairs": 1}[name]
        assert values[-1] <= 1.03 * values[0]
    assert run(edges, tmp_path / "out", keep=6, series=series).samples == result.samples


def test_colourings_that_frustrate_the_same_rows_are_distinct():
    ring = [(node, (node + 1) % 7, -1) for node in range(7)]
    samples = signsplit.partition(ring, max_camps=3, keep=5).samples
    groups = {frozenset(p for p in ALL_PAIRS if camps[p[0]] == camps[p[1]]) for _, camps in samples}
    assert len(groups) == len(samples) > 1
    assert {value for value, _ in samples} == {0}


@pytest.mark.parametrize("series", [False, True])
def test_a_kept_partition_that_beats_the_answer_takes_its_place(tmp_path, series):
    edges = write(tmp_path / "e.parquet", collection(3, nodes=300, rows=2000))
    options = {"search": {"max_camps": 3}, "series": series}
    before = graphs_of(run(edges, tmp_path / "out", **options))
    result = run(edges, tmp_path / "out", keep=4, **options)
    gains = []
    for name, own in result.samples.to_pandas().groupby("graph_id"):
        graph, first = graphs_of(result)[name], own[own["sample"] == 0]
        assert dict(zip(first.node, first.camp, strict=True)) == camps_of(result)[name]
        assert graph["frustration"] == own.frustration.min() == first.frustration.max()
        gains.append(before[name]["frustration"] - graph["frustration"])
        assert graph["reused"] == (gains[-1] == 0)
    assert min(gains) >= 0 < max(gains)


def test_a_repeated_run_keeps_its_answers_and_the_trace_ends_at_them(night):
    rows, search = collection(4, nodes=300, rows=2000, kind="reals"), {"time_limit": 0.001}
    first = night(rows, keep=6, search=search)
    last_rows = {row["graph_id"]: row["frustration"] for row in first.trace.to_pylist()}
    assert last_rows == {name: row["frustration"] for name, row in graphs_of(first).items()}
    assert changes_of(night(rows, keep=6, search=search)) == []


def test_the_python_call_keeps_partitions_with_their_pins():
    result = signsplit.partition(table_of(HARD), keep=4, pins={0: -1, 1: 1})
    assert len(result.samples) == 4 and result.samples[0] == (result.frustration, result.camps)
    assert all((camps[0], camps[1]) == (-1, 1) for _, camps in result.samples)


def test_a_run_starts_from_the_nodes_of_another(tmp_path):
    edges, weak = write(tmp_path / "e.parquet", HARD), {"solver": "gradient"}
    good, poor = run(edges, tmp_path / "good"), run(edges, tmp_path / "out", search=weak)
    assert graphs_of(poor)["g0"]["frustration"] > graphs_of(good)["g0"]["frustration"]
    start = str(tmp_path / "good/latest/nodes")
    assert camps_of(run(edges, tmp_path / "new", search=weak, start=start)) == camps_of(good)
    # An unchanged graph is searched again for a better start, and keeps the last run's labels.
    started = run(edges, tmp_path / "out", search=weak, start=start)
    assert graphs_of(started)["g0"]["frustration"] <= graphs_of(good)["g0"]["frustration"]
    assert 0 < len(changes_of(started)) <= 100
    assert graphs_of(run(edges, tmp_path / "out", search=weak, start=start))["g0"]["reused"]


def test_a_start_that_names_no_node_is_reported(tmp_path, caplog):
    (tmp_path / "start.csv").write_text("node,camp\nnobody,1\n")
    run(write(tmp_path / "e.parquet", HARD), tmp_path / "out", start=str(tmp_path / "start.csv"))
    assert "had no effect" in caplog.text


def test_the_python_call_is_no_worse_than_its_start_or_its_previous_camps():
    table = table_of(HARD)
    good, poor = signsplit.partition(table), signsplit.partition(table, solver="gradient")
    for start, previous in itertools.permutations([good.camps, poor.camps]):
        result = signsplit.partition(table, solver="gradient", start=start, previous=previous)
        assert result.frustration <= good.frustration


@pytest.mark.parametrize("score", ["cut", "energy"])
def test_a_target_may_be_a_cut_or_an_energy(score):
    table = table_of([*HARD, ("g0", 5, 5, -3.0)])
    weak = {"solver": "gradient", "restarts": 200}
    best = signsplit.partition(table, **weak)
    by_frustration = signsplit.partition(table, target=best.frustration, **weak)
    by_score = signsplit.partition(table, **{f"target_{score}": getattr(best, score)}, **weak)
    assert (by_score.stop_reason, by_score.restarts) == ("target", by_frustration.restarts)
    beyond = {f"target_{score}": getattr(best, score) + (1 if score == "cut" else -1)}
    assert signsplit.partition(table, **beyond, **weak).stop_reason == "restarts"
    with pytest.raises(signsplit.InputError, match="another target"):
        signsplit.partition(table, target=1, **beyond)


@pytest.mark.parametrize("series", [False, True])
@pytest.mark.parametrize("search", [{"time_limit": 0.7}, {"restarts": 300, "solver": "gradient"}])
def test_the_trace_has_each_improvement_and_ends_at_the_result(tmp_path, search, series):
    edges = write(tmp_path / "e.parquet", collection(2, nodes=2000, rows=6000))
    result = run(edges, tmp_path / "out", search=search, series=series)
    trace = result.trace.to_pandas()
    for name, graph in graphs_of(result).items():
        seconds, values, bounds = trace[trace.graph_id == name].iloc[:, 1:].to_numpy().T
        assert (
            len(seconds) > 1 and (np.diff(seconds) >= 0).all() and seconds[-1] <= graph["seconds"]
        )
        assert (np.diff(values) <= 0).all() and (np.diff(bounds) >= 0).all()
        assert (np.diff(bounds - values) > 0).all()
        # Going back to the camps of the graph before may gain, and comes after the search.
        assert values[-1] >= graph["frustration"] if series else values[-1] == graph["frustration"]
        assert bounds[-1] == graph["lower_bound"]
    assert run(edges, tmp_path / "plain").trace.num_rows == 0
