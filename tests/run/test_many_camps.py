"""Runs and Python calls with more than two camps."""

import itertools

import networkx as nx
import numpy as np
import pyarrow as pa
import pytest

import signsplit
from runs import (
    COLUMNS,
    camps_of,
    changes_of,
    collection,
    forge,
    graphs_of,
    reused,
    settings_for,
    table_of,
    with_column,
    write,
)
from signsplit.model.errors import InputError, SignsplitError
from signsplit.model.solver_settings import SolverSettings
from signsplit.run.stages import run_stages
from signsplit.run.verify import verify
from signsplit.runtime.threads import ThreadExecutor
from signsplit_flows.summary_text import run_lines

ANY, THREE = SolverSettings(max_camps="any"), SolverSettings(max_camps=3)


def blocs(graph, *members):
    """Friends within each bloc, which is a string of one-letter nodes, and enemies between."""
    bloc = {node: number for number, nodes in enumerate(members) for node in nodes}
    pairs = itertools.combinations(bloc, 2)
    return [(graph, u, v, 1 if bloc[u] == bloc[v] else -1) for u, v in pairs]


def numbers(**camps):
    return {node: camp for nodes, camp in camps.items() for node in nodes}


def test_the_tables_of_a_first_run(night):
    result = night([*blocs("g", "a", "bcd", "ef"), ("bad", "a", "b", None)], search=ANY)
    assert camps_of(result) == {"g": numbers(bcd=0, ef=1, a=2)}
    row = graphs_of(result)["g"]
    assert (row["frustration"], row["optimal"], row["camp_count"], row["cut"]) == (0, True, 3, 11)
    assert row["size_plus"] is row["size_minus"] is None
    assert result.nodes["margin"].to_pylist() == [0, 2, 2, 2, 1, 1]
    assert result.nodes["agreement"].null_count == 6
    assert result.nodes["camp"].type == result.read("changes")["camp"].type == pa.int32()


def test_camps_keep_their_numbers_from_night_to_night(night):
    same, gone = blocs("same", "ab", "c", "d"), blocs("gone", "ab", "c", "d")
    night(blocs("g", "a", "bcd", "ef") + same + gone, search=ANY)
    second = night(blocs("g", "acdx", "b", "ef", "y") + same, search=ANY)
    assert camps_of(second)["g"] == numbers(acdx=0, ef=1, b=3, y=4)
    assert reused(second) == {"same"}
    moved = [(node, change) for graph, node, change in changes_of(second) if graph == "g"]
    assert moved == [("a", "switched"), ("b", "switched"), ("x", "joined"), ("y", "joined")]
    assert second.read("changes")["camp"].type == pa.int32()
    assert camps_of(night(gone, search=ANY))["gone"] == numbers(ab=0, c=1, d=2)


def test_another_limit_reuses_neither_camps_nor_bounds_that_it_rules_out(night):
    rows = blocs("g", "abc", "de", "f", "g")
    expected = [
        (SolverSettings(), 2, 5),
        (ANY, 4, 0),
        (THREE, 3, 1),
        (ANY, 4, 0),
        (SolverSettings(), 2, 5),
    ]
    for search, count, frustration in expected:
        row = graphs_of(night(rows, search=search))["g"]
        assert (row["camp_count"], row["frustration"], row["reused"]) == (count, frustration, False)


def test_a_series_follows_its_blocs(night):
    rows = blocs(1, "abc", "de", "f") + blocs(2, "a", "bcdex", "f") + blocs(3, "a", "bcdex", "fy")
    result = night(rows, search=ANY, series=True)
    camps = camps_of(result)
    assert camps[1] == numbers(abc=0, de=1, f=2)
    assert camps[2]["f"] == 2 and camps[3] == camps[2] | {"y": 2}
    assert [change for *_, change in changes_of(result, "series_changes")].count("joined") == 2
    assert camps_of(night(rows[15:], search=ANY, series=True)) == {2: camps[2], 3: camps[3]}


@pytest.mark.parametrize("max_camps", [2, 3, "any"])
@pytest.mark.parametrize("later", [[], blocs(3, "abc")])
def test_a_graph_that_turns_invalid_leaves_the_rest_of_its_series_alone(night, max_camps, later):
    rows = [*blocs(1, "abc"), *blocs(2, "a", "b", "c"), *later]
    options = {"search": {"max_camps": max_camps}, "series": True}
    before = camps_of(night(rows, **options))
    result = night([*rows, (2, "a", "b", None)], **options)
    assert camps_of(result) == {graph: camps for graph, camps in before.items() if graph != 2}
    assert graphs_of(result)[1]["frustration"] == 0
    assert camps_of(night(rows, **options)) == before


@pytest.mark.parametrize("max_camps", [2, 3])
@pytest.mark.parametrize("middle", [[], [(2, "a", "b", None)]], ids=["gone", "invalid"])
def test_graphs_that_become_neighbours_in_a_series_are_aligned(night, max_camps, middle):
    def week(graph, *ties):
        rows = ("a", "b", 1), ("b", "c", 1), ("c", "d", -1), ("x", "y", 1), *ties
        return [(graph, *row) for row in rows]

    options = {"search": {"max_camps": max_camps}, "series": True}
    night(week(1, ("a", "x", 1)) + week(2, ("a", "x", -1)) + week(3), **options)
    result = night(week(1, ("a", "x", 1)) + middle + week(3), **options)
    assert changes_of(result, "series_changes") == []


def test_an_unchanged_series_does_not_go_back_and_forth_between_ties(night):
    rng = np.random.default_rng(0)
    for _ in range(2):
        u, v = rng.integers(30, size=(2, 156))
        w = np.where((u % 3 == v % 3) ^ (rng.random(156) < 0.25), 1.0, -1.0)
    windows = [(graph, row) for graph in range(8) for row in range(12 * graph, 12 * graph + 60)]
    rows = [(graph, u[row], v[row], w[row]) for graph, row in windows if u[row] != v[row]]
    first = night(rows, search=THREE, series=True)
    assert camps_of(night(rows, search=THREE, series=True)) == camps_of(first)


def test_pins_name_and_join_camps(night, tmp_path):
    pins = tmp_path / "pins.csv"
    pins.write_text("node,camp\na,700\nb,0\nz,700\n")
    rows = [*blocs("g", "abc", "de"), ("g", "z", "z", 0), ("g", "b", "c", 1)]
    assert camps_of(night(rows, search=ANY, pins=str(pins)))["g"] == numbers(az=700, bc=0, de=1)
    with pytest.raises(
        InputError, match="camp '700'; with --max-camps 3 each camp must be a whole"
    ):
        night(rows, search=THREE, pins=str(pins))


def test_workers_share_restarts_and_null_samples_and_get_the_same(night):
    rows = collection(1, nodes=200, rows=1000)
    options = {
        "search": SolverSettings(max_camps=3, restarts=200),
        "null_samples": 3,
        "fresh": True,
    }
    alone, shared = (night(rows, workers=workers, **options) for workers in (1, 3))
    assert alone.nodes == shared.nodes and alone.read("restarts") == shared.read("restarts")
    assert len(shared.read("restarts")) == 200
    assert graphs_of(alone)["g0"]["null_mean"] == graphs_of(shared)["g0"]["null_mean"] > 0


def test_workers_share_a_timed_search_and_a_proof(night):
    rows = collection(1, nodes=200, rows=1000)
    default = graphs_of(night(rows, search=ANY))["g0"]
    search = SolverSettings(max_camps="any", time_limit=0.3, prove=0.3)
    timed = graphs_of(night(rows, search=search))["g0"]
    assert (
        default["lower_bound"]
        <= timed["lower_bound"]
        < timed["frustration"]
        <= default["frustration"]
    )


def test_a_start_a_trace_and_kept_partitions(night, tmp_path):
    rows, search = collection(1, nodes=200, rows=1000), SolverSettings(max_camps=3, restarts=64)
    first = night(rows, search=search, keep=3)
    assert first.read("trace")["frustration"][-1].as_py() == first.graphs["frustration"][0].as_py()
    assert first.read("samples")["camp"].type == pa.int32() and len(first.read("samples")) == 600
    started = night(rows, search=THREE, fresh=True, start=first.files("nodes")[0])
    assert camps_of(started) == camps_of(first)


def test_a_graph_with_fields_is_invalid(night):
    rows = [(*row, False) for row in blocs("g", "ab", "c")] + [("pulled", "a", "a", 1, True)]
    graphs = graphs_of(night(table_of(rows, (*COLUMNS, "is_field")), search=ANY))
    assert graphs["g"]["status"] == "ok" and "need two camps" in graphs["pulled"]["error"]


def test_verify_refuses_a_camp_beyond_the_limit(night, tmp_path):
    result = night(blocs("g", "ab", "c", "d"), search=THREE)
    forge(result, "nodes", with_column(result.nodes, "camp", lambda camps: [*camps[:-1], 3]))
    with ThreadExecutor(1) as threads, pytest.raises(SignsplitError, match="does not match"):
        verify(settings_for(tmp_path / "e.parquet", tmp_path / "out"), threads)


def test_the_summary_of_two_camps_mentions_more_if_something_is_frustrated(tmp_path):
    def mentions(rows, search):
        settings = settings_for(
            write(tmp_path / "e.parquet", rows), tmp_path / "out", search=search
        )
        with ThreadExecutor(1) as threads:
            lines = run_lines(run_stages(settings, threads), settings)
        return sum("--max-camps any" in line for line in lines)

    assert mentions(blocs("g", "ab", "c"), SolverSettings()) == 0
    assert mentions(blocs("g", "a", "b", "c"), SolverSettings()) == 1
    assert mentions(blocs("g", "a", "b", "c", "d"), THREE) == 0


def test_partition_in_python():
    graph = nx.Graph((u, v, {"weight": w}) for _, u, v, w in blocs("g", "a", "bcd", "ef"))
    result = signsplit.partition(graph, max_camps="any")
    assert result.members == {0: ["b", "c", "d"], 1: ["e", "f"], 2: ["a"]}
    assert (result.camp_count, result.size_plus, result.agreement) == (3, None, None)
    assert "camp_count=3" in repr(result)
    again = signsplit.partition(graph, max_camps=4, previous={"b": 3, "e": 9}, pins={"a": 0})
    assert again.camps == numbers(a=0, ef=1, bcd=3)
    assert signsplit.partition(graph).camp_count == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_camps": 1}, "max_camps is 1; it should be 'any', or a whole number from 2 up"),
        ({"max_camps": "all"}, "it should be 'any'"),
        ({"max_camps": 3, "solver": "gradient"}, "gradient descent finds two camps"),
        ({"max_camps": 3, "fields": {0: 1}}, "they need two camps"),
        ({"max_camps": 3, "pins": {0: -1}}, "a camp is a whole number from 0 to 2"),
        ({"max_camps": "any", "pins": {0: 0.5}}, "a camp is a whole number"),
    ],
)
def test_wrong_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        signsplit.partition(nx.Graph([(0, 1, {"weight": -1})]), **options)
