"""A rerun reuses what is unchanged, keeps its labels, and lists only what really changed."""

import os
import shutil
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest

from builders import shared_data
from runs import (
    camps_of,
    changes_of,
    collection,
    frustration,
    graphs_of,
    reused,
    run,
    shuffled,
    write,
)
from signsplit import read_results
from signsplit.report.overview import Overview

PATH = [("g", "b", "c", 1.0), ("g", "c", "d", -1.0), ("g", "d", "e", 1.0)]
OTHER = [("other", "x", "y", -1.0)]
# Too large for the default search to prove.
HARD = [(g, str(u), str(v), w) for g, u, v, w in collection(1, nodes=120, rows=900)]
FIXTURES = Path(__file__).parents[1] / "fixtures"


def sorted_rows(table):
    return sorted(tuple(row.values()) for row in table.to_pylist())


@pytest.mark.parametrize("order", ["same", "rows shuffled"])
def test_unchanged_graphs_are_reused_and_the_run_is_complete(night, small_pieces, order):
    rows = collection(80, nodes=30, rows=60)
    options = {"search": {"restarts": 3}}
    first = night(rows, **options)
    before = {
        name: sorted_rows(first.read(name)) for name in ("nodes", "frustrated_edges", "restarts")
    }
    rows[61] = ("g1", 100, 101, 1.0)
    second = night(rows if order == "same" else shuffled(rows), **options)
    shutil.rmtree(first.url)

    assert reused(second) == set(graphs_of(second)) - {"g1"}
    for name, expected in before.items():
        found = sorted_rows(second.read(name))
        assert [row for row in found if row[0] != "g1"] == [
            row for row in expected if row[0] != "g1"
        ]
    assert {graph for graph, *_ in changes_of(second)} == {"g1"}


def test_new_settings_a_new_solver_and_fresh_each_search_an_unproved_graph_again(
    night, monkeypatch
):
    rows = HARD + PATH
    night(rows)
    assert reused(night(rows, max_invalid=0.1)) == {"g0", "g"}
    assert not reused(night(rows, fresh=True))
    assert reused(night(rows, search={"seed": 1})) == {"g"}
    monkeypatch.setattr("signsplit.run.keys.SOLVER_VERSION", -1)
    assert reused(night(rows, search={"seed": 1})) == {"g"}
    monkeypatch.setattr("signsplit.run.keys.BOUND_VERSION", -1)
    assert not reused(night(rows, search={"seed": 1}))


def test_a_proof_outlives_the_settings_that_found_it(night):
    rows = collection(3, nodes=24, rows=130)
    assert not all(night(rows).graphs["optimal"].to_pylist())
    proved = night(rows, search={"prove": 60})
    assert all(proved.graphs["optimal"].to_pylist())
    for search in ({}, {"solver": "gradient"}, {"restarts": 2, "seed": 3}):
        result = night(rows, search=search)
        assert reused(result) == {"g0", "g1", "g2"}
        assert result.graphs.drop_columns("reused") == proved.graphs.drop_columns("reused")


def test_a_weaker_search_loses_neither_the_partition_nor_the_bound(night):
    (before,) = night(HARD).graphs.to_pylist()
    (after,) = night(HARD, search={"solver": "gradient", "steps": 1}).graphs.to_pylist()
    assert not after["reused"] and after["frustration"] <= before["frustration"]
    assert after["lower_bound"] >= before["lower_bound"] > 0


@pytest.mark.parametrize("shared", [False, True])
def test_a_new_analysis_repeats_no_search(night, monkeypatch, shared):
    if shared:
        monkeypatch.setattr("signsplit.run.plan._LEAST_SHARD_SECONDS", 0)
    rows, search = HARD + PATH, {"restarts": 2}
    first = night(rows, search=search)
    for analyses in ({"triangles": True}, {"null_samples": 2}, {"null_samples": 3, "series": True}):
        result = night(rows, search=search, **{"triangles": True} | analyses)
        assert reused(result) == {"g0", "g"} and result.restarts == first.restarts
        assert result.graphs["seconds"] == first.graphs["seconds"]
    fresh = night(rows, search=search, triangles=True, fresh=True, **analyses)
    for column in ("triangles", "balanced_triangles", "null_mean", "p_value"):
        assert graphs_of(result)["g0"][column] == graphs_of(fresh)["g0"][column]


def test_content_decides_and_not_path_size_or_time(tmp_path):
    edges = write(tmp_path / "e.parquet", [("g", "a", "b", 1.0)], compression="none")
    status = edges.stat()
    assert len(set(camps_of(run(edges, tmp_path / "out"))["g"].values())) == 1
    write(edges, [("g", "a", "b", -1.0)], compression="none")
    os.utime(edges, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert edges.stat().st_size == status.st_size
    assert len(set(camps_of(run(edges, tmp_path / "out"))["g"].values())) == 2
    assert reused(run(edges.rename(tmp_path / "moved.parquet"), tmp_path / "out")) == {"g"}


def test_a_newcomer_does_not_swap_the_labels(night):
    first = night(PATH)
    assert changes_of(first) == []
    second = night([*PATH, ("g", "a", "d", 1.0)])
    assert changes_of(second) == [("g", "a", "joined")]
    assert camps_of(second)["g"].items() >= camps_of(first)["g"].items()


def test_changes_list_who_joined_left_and_switched(night):
    before = camps_of(night([*PATH, ("g", "b", "z", 1.0), *OTHER]))["g"]
    result = night([*PATH[:2], ("g", "d", "e", -1.0), ("new", "p", "p", 0.0)])
    assert changes_of(result) == [
        ("g", "e", "switched"),
        ("g", "z", "left"),
        ("new", "p", "joined"),
        ("other", "x", "left"),
        ("other", "y", "left"),
    ]
    camp = {row["node"]: row["camp"] for row in result.changes.to_pylist()}
    assert (camp["e"], camp["z"]) == (-before["e"], before["z"])
    assert set(graphs_of(result)) == set(camps_of(result)) == {"g", "new"}


def test_ties_are_never_switches(night):
    rows = collection(20, nodes=16, rows=30)
    before = camps_of(night(rows))
    # A second row between the same nodes, of weight 0, changes each graph but none of its ties.
    repeats = {graph: (graph, u, v, 0.0) for graph, u, v, _ in rows}
    result = night([*rows, *repeats.values()], search={"seed": 5})
    assert not reused(result) and changes_of(result) == [] and camps_of(result) == before


def test_bad_nights_report_no_departures_and_keep_the_last_good_partition(night):
    night(PATH + OTHER)
    good = [*PATH, ("g", "a", "d", 1.0), *OTHER]
    before = camps_of(night(good))
    for _ in range(2):
        result = night([("g", "b", "c", None), *OTHER])
        assert changes_of(result) == [] and list(camps_of(result)) == ["other"]
    result = night([*good, ("g", "f", "b", 1.0)])
    assert changes_of(result) == [("g", "f", "joined")]
    assert camps_of(result)["g"].items() >= before["g"].items()


def test_nodes_are_recognised_when_their_ids_change_type(night):
    night([("g", 9, 10, -1.0)])
    assert changes_of(night([("g", "9", "10", -1.0), ("g", "9", "x", 1.0)])) == [
        ("g", "x", "joined")
    ]
    assert changes_of(night([("g", 9, 10, -1.0)])) == [("g", "x", "left")]
    assert changes_of(night([("g", 9, 11, -1.0)])) == [("g", 10, "left"), ("g", 11, "joined")]


@pytest.mark.parametrize("solver", ["auto", "gradient"])
def test_improve_searches_unproved_graphs_again_and_never_loses(night, monkeypatch, solver):
    rows = [*collection(4, nodes=300, rows=2000), ("easy", 1, 2, -1.0)]
    options = {"search": {"restarts": 4, "solver": solver}}
    # The full search leaves next to nothing to gain on graphs this small, so it starts weak.
    if solver == "auto":
        monkeypatch.setattr(
            "signsplit.methods.two_camps.effort._sweeps", lambda wanted, _: np.ones_like(wanted)
        )
        monkeypatch.setattr("signsplit.methods.two_camps.effort.MOST_DEFAULT_WORK", -1)
    results = [night(rows, **options), *(night(rows, improve=True, **options) for _ in range(3))]
    values = np.array([result.graphs["frustration"].to_pylist() for result in results])
    assert (np.diff(values, axis=0) <= 0).all()
    assert values[-1].sum() < values[0].sum()
    assert all(reused(result) == {"easy"} for result in results[1:])
    assert len({tuple(result.restarts["frustration"].to_pylist()) for result in results}) == 4
    assert camps_of(night(rows, **options)) == camps_of(results[-1])


def test_a_series_is_aligned_in_id_order(night, small_pieces):
    path = [row[1:] for row in PATH]
    years = {
        9: path,
        10: [*path, ("a", "d", 1.0)],
        11: [("b", "c", None)],
        100: [*path[:2], ("d", "e", -1.0)],
    }
    rows = [(year, *row) for year in (100, 10, 11, 9) for row in years[year]]
    for _ in range(2):
        result = night(rows, series=True)
        camps = camps_of(result)
        assert camps[9]["b"] == camps[10]["b"] == camps[100]["b"]
        expected = [(10, "a", "joined"), (100, "a", "left"), (100, "e", "switched")]
        assert changes_of(result, "series_changes") == expected
        assert changes_of(result) == []
    assert reused(result) == {9, 10, 100}


@pytest.mark.parametrize(
    "names",
    [
        ["house_9", "house_97", "house_100", "house_115"],
        ["2020-9-30", "2020-10-1", "2020-10-02", "2021-1-1"],
        ["-2", "-1", "0.25", "0.5"],
        ["2020.1", "2020.2", "2020.10", "2021.1"],
    ],
)
def test_numbers_in_the_ids_of_a_series_count_as_numbers(night, names):
    rows = [(name, 0, node, 1.0) for step, name in enumerate(names) for node in range(1, step + 2)]
    result = night(rows[::-1], series=True)
    expected = [(name, step + 1, "joined") for step, name in enumerate(names) if step]
    assert changes_of(result, "series_changes") == sorted(expected)
    assert Overview.of(result.graphs, series=True).solved["graph_id"].to_pylist() == names


def test_changes_are_true_of_the_published_camps_of_a_series(night):
    rivals = [("b", "c", -1.0), ("b", "d", -1.0)]
    reinforced = [*rivals, ("a", "b", 1.0), ("e", "b", 1.0)]
    rows = [*((2, *row) for row in rivals), *((3, *row) for row in reinforced)]
    before = camps_of(night(rows))
    assert before[2]["b"] != before[3]["b"]

    result = night(rows, series=True)
    camps = camps_of(result)
    switched = [(g, n, "switched") for g in camps for n in camps[g] if camps[g][n] != before[g][n]]
    assert switched and changes_of(result) == sorted(switched)

    # Whichever labels a new first graph would have had alone, the others keep theirs.
    for year, graph in ((1, reinforced), (0, rivals)):
        rows += [(year, *row) for row in graph]
        result = night(rows, series=True)
        assert {(graph, change) for graph, _, change in changes_of(result)} == {(year, "joined")}
        assert camps_of(result).items() >= camps.items()


def test_correlates_of_war_as_51_nights_of_one_graph(tmp_path, night):
    edges = shared_data("collections/correlates_of_war.parquet")
    fresh = graphs_of(run(edges, tmp_path / "fresh"))
    rows = [tuple(row.values()) for row in pq.read_table(edges).to_pylist()]
    before = {}
    for period in sorted(fresh):
        tonight = [("world", *row[1:]) for row in rows if row[0] == period]
        result = night(tonight)
        camps = camps_of(result)["world"]
        assert frustration(tonight, camps) == fresh[period]["frustration"]
        stayed = camps.keys() & before.keys()
        switched = {node for node in stayed if camps[node] != before[node]}
        assert switched == {node for _, node, change in changes_of(result) if change == "switched"}
        assert 2 * len(switched) <= len(stayed)
        before = camps
    assert len(fresh) == 51


def test_results_of_format_1_still_open_and_are_built_on(tmp_path, night):
    """The fixture is two nights of: `g`, which was invalid on the second, and `other`."""
    shutil.copytree(FIXTURES / "results_format_1", tmp_path / "out")
    stored = read_results(tmp_path / "out")
    assert [row["status"] for row in stored.graphs.to_pylist()] == ["invalid", "ok"]
    assert camps_of(stored) == {"other": {"x": -1, "y": 1, "z": 1}}
    assert changes_of(stored) == [("other", "z", "joined")]
    assert (stored.restarts.num_rows, stored.frustrated_edges.num_rows) == (2, 1)

    result = night([*PATH, ("g", "a", "d", 1.0), *OTHER])
    assert changes_of(result) == [("g", "a", "joined"), ("other", "z", "left")]
    assert camps_of(result)["g"] == {"a": 1, "b": -1, "c": -1, "d": 1, "e": 1}


def test_graphs_of_format_1_may_be_gone_and_come_back(tmp_path, night):
    shutil.copytree(FIXTURES / "results_format_1", tmp_path / "out")
    result = night([("new", "p", "q", 1.0)])
    assert result.manifest["counts"]["gone"] == 2
    assert {node for _, node, change in changes_of(result) if change == "left"} == set("bcdexyz")
    assert camps_of(night(OTHER))["other"] == {"x": -1, "y": 1}


def test_a_copy_that_lacks_the_commit_records_is_reported(tmp_path, caplog):
    edges = write(tmp_path / "e.parquet", collection(1))
    run(edges, tmp_path / "out")
    shutil.rmtree(tmp_path / "out/_commits")
    run(edges, tmp_path / "out")
    assert "_commits is missing" in caplog.text
