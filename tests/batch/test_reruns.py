"""A rerun reuses what is unchanged, keeps its labels, and lists only what really changed."""

import os
import shutil
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest

from builders import shared_data
from runs import camps_of, changes_of, collection, frustration, graphs_of, run, shuffled, write
from signsplit import read_results
from signsplit.model.errors import InputError

PATH = [("g", "b", "c", 1.0), ("g", "c", "d", -1.0), ("g", "d", "e", 1.0)]
OTHER = [("other", "x", "y", -1.0)]
FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.fixture
def night(tmp_path):
    def run_night(rows, **options):
        return run(write(tmp_path / "e.parquet", rows), tmp_path / "out", **options)

    return run_night


def reused(result):
    return {name for name, row in graphs_of(result).items() if row["reused"]}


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


def test_settings_the_solver_and_fresh_each_end_reuse(night, monkeypatch):
    night(PATH)
    assert reused(night(PATH, max_invalid=0.1)) == {"g"}
    assert not reused(night(PATH, fresh=True))
    assert not reused(night(PATH, search={"seed": 1}))
    monkeypatch.setattr("signsplit.batch.job.SOLVER_VERSION", -1)
    assert not reused(night(PATH, search={"seed": 1}))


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
    ]
    camp = {row["node"]: row["camp"] for row in result.changes.to_pylist()}
    assert (camp["e"], camp["z"]) == (-before["e"], before["z"])
    assert set(graphs_of(result)) == set(camps_of(result)) == {"g", "new"}


def test_ties_are_never_switches(night):
    rows = collection(20, nodes=16, rows=30)
    before = camps_of(night(rows))
    result = night(rows, search={"seed": 5})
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
def test_improve_searches_unproved_graphs_again_and_never_loses(night, solver):
    rows = [*collection(4, nodes=300, rows=2000), ("easy", 1, 2, -1.0)]
    options = {"search": {"restarts": 4, "solver": solver}}
    results = [night(rows, **options), *(night(rows, improve=True, **options) for _ in range(3))]
    values = np.array([result.graphs["frustration"].to_pylist() for result in results])
    assert (np.diff(values, axis=0) <= 0).all()
    # The full search leaves next to nothing to gain on graphs this small.
    assert solver == "auto" or values[-1].sum() < values[0].sum()
    assert all(reused(result) == {"easy"} for result in results[1:])
    assert len({tuple(result.restarts["frustration"].to_pylist()) for result in results}) == 4
    assert camps_of(night(rows, **options)) == camps_of(results[-1])


def test_a_damaged_last_run_is_named_with_the_remedy(night):
    Path(night(PATH).files("nodes")[0]).unlink()
    with pytest.raises(InputError, match=r"nodes/part.*--fresh"):
        night(PATH)
    assert night(PATH, fresh=True).nodes.num_rows == 4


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
