"""What a run publishes is right, and does not depend on how the input or the work was cut."""

import itertools
import json
import os
import subprocess
import sys

import duckdb
import networkx as nx
import pandas as pd
import pyarrow as pa
import pytest

import signsplit
from runs import (
    camps_of,
    collection,
    forge,
    frustration,
    graphs_of,
    run,
    settings_for,
    shuffled,
    table_of,
    with_column,
    write,
)
from signsplit import read_results
from signsplit.model.errors import InputError, SignsplitError
from signsplit.run.stages import dry_run, run_stages
from signsplit.run.verify import verify
from signsplit.runtime.threads import ThreadExecutor
from signsplit_flows.summary_text import run_lines

FIVE_RIVALS = [("k5", u, v, -1.0) for u, v in itertools.combinations("abcde", 2)]
TABLES = ("graphs", "nodes", "frustrated_edges", "restarts", "changes")


def test_every_number_is_that_of_the_published_camps(tmp_path):
    rows = collection(6, nodes=8, rows=20, kind="reals")
    result = run(write(tmp_path / "e.parquet", shuffled(rows)), tmp_path / "out")
    for name, graph in graphs_of(result).items():
        own, camps = [row[1:] for row in rows if row[0] == name], camps_of(result)[name]
        least = min(
            frustration(own, dict(zip(camps, sides, strict=True)))
            for sides in itertools.product((1, -1), repeat=len(camps))
        )
        total = sum(abs(w) for *_, w in own)
        assert graph["frustration"] == pytest.approx(least) == frustration(own, camps)
        assert graph["energy"] == pytest.approx(2 * least - total)
        assert graph["balance"] == pytest.approx(1 - 2 * least / total)
        assert graph["cut"] == pytest.approx(sum(-w for u, v, w in own if camps[u] != camps[v]))
        assert (
            graph["size_plus"] == list(camps.values()).count(1) == len(camps) - graph["size_minus"]
        )
        for node in result.nodes.filter(pa.compute.field("graph_id") == name).to_pylist():
            moved = frustration(own, camps | {node["node"]: -node["camp"]})
            assert node["margin"] == pytest.approx(moved - least, abs=1e-12)
            assert 0 <= node["agreement"] <= 1
    camps = camps_of(result)
    frustrated = [(g, u, v, w) for g, u, v, w in rows if w * camps[g][u] * camps[g][v] < 0]
    assert sorted(tuple(row.values()) for row in result.frustrated_edges.to_pylist()) == sorted(
        frustrated
    )


def test_every_row_counts_once_as_listed(tmp_path):
    rows = [
        *[("arcs", *row) for row in (("a", "b", 3), ("b", "a", -1))],
        *[("loops", *row) for row in (("a", "a", -2), ("b", "b", 5), ("a", "b", -1))],
        *[
            ("cut", u, v, -w)
            for u, v, w in (("1", "2", 2), ("2", "3", 3), ("1", "3", 4), ("3", "4", -5))
        ],
        *FIVE_RIVALS,
    ]
    graphs = graphs_of(run(write(tmp_path / "e.parquet", rows), tmp_path / "out"))
    assert [graphs[name]["frustration"] for name in ("arcs", "loops", "cut", "k5")] == [1, 2, 2, 4]
    assert (graphs["cut"]["cut"], graphs["cut"]["energy"]) == (7, -10)


def test_plain_readers_open_every_table_even_an_empty_one(tmp_path):
    run(write(tmp_path / "e.parquet", [("g", "a", "b", 1)]), tmp_path / "out")
    for table, rows in zip(TABLES, (1, 2, 0, 0, 0), strict=True):
        folder = tmp_path / "out/latest" / table
        frame = pd.read_parquet(folder)
        assert len(frame) == rows and frame.columns[0] == "graph_id"
        assert not any(isinstance(kind, pd.CategoricalDtype) for kind in frame.dtypes)
        assert len(duckdb.read_parquet(f"{folder}/*.parquet").fetchall()) == rows
    manifest = json.loads((tmp_path / "out/latest/_manifest.json").read_text())
    assert manifest["inputs"] == [{"url": str(tmp_path / "e.parquet"), "rows": 1}]
    assert manifest["counts"]["ok"] == 1 and manifest["settings"]["search"]["seed"] == 0
    assert {"ingest", "plan", "solve"} <= manifest["timings"].keys()


def test_restarts_are_listed_and_none_beats_the_result(tmp_path):
    edges = write(tmp_path / "e.parquet", collection(3, nodes=80, rows=500))
    result = run(edges, tmp_path / "out", search={"restarts": 70})
    restarts = result.restarts.to_pandas()
    for name, graph in graphs_of(result).items():
        own = restarts[restarts.graph_id == name]
        assert own.restart.tolist() == list(range(graph["restarts"])) != []
        assert own.frustration.min() >= graph["frustration"]


@pytest.mark.parametrize(
    "layout", ["grouped", "one row group", "shuffled", "spilled", "ends swapped", "one worker"]
)
def test_order_and_cuts_do_not_change_the_result(tmp_path, request, layout):
    large = [("large", str(u), str(v), w) for _, u, v, w in collection(1, 200, 900)]
    rows = FIVE_RIVALS + [(g, str(u), str(v), w) for g, u, v, w in collection(60)] + large
    expected = run(write(tmp_path / "plain.parquet", rows), tmp_path / "expected")

    request.getfixturevalue("small_pieces")
    if layout == "ends swapped":
        rows = [(g, v, u, w) for g, u, v, w in rows]
    if layout not in ("grouped", "one row group"):
        rows = shuffled(rows)
    size, group = (10**6, 10**6) if layout == "one row group" else (237, 100)
    for first in range(0, len(rows), size):
        write(
            tmp_path / f"in/part-{first}.parquet", rows[first : first + size], row_group_size=group
        )
    options = {"spilled": {"memory": 300_000}, "one worker": {"workers": 1}}.get(layout, {})
    result = run(tmp_path / "in", tmp_path / "out", **options)

    assert len(result.files("graphs")) > 5
    assert camps_of(result) == camps_of(expected)
    with ThreadExecutor(2) as threads:
        plan = dry_run(settings_for(tmp_path / "in", tmp_path / "dry"), threads)
    assert (plan.graphs, plan.rows, plan.largest_graph_rows) == (62, len(rows), 900)
    assert plan.regrouped == (layout != "grouped")
    assert not (tmp_path / "dry").exists()


def test_another_process_gives_the_same_camps_without_importing_pandas(tmp_path):
    rows = shuffled(FIVE_RIVALS + [(g, str(u), str(v), w) for g, u, v, w in collection(3)])
    edges = write(tmp_path / "e.parquet", rows)
    script = """
import sys
from signsplit.run.stages import RunSettings, run_stages
from signsplit.runtime.threads import ThreadExecutor
for _ in range(2):
    run_stages(RunSettings(inputs=sys.argv[1:2], out=sys.argv[2]), ThreadExecutor(1))
assert not {"pandas", "dask", "prefect", "pyarrow.dataset"} & set(sys.modules)
"""
    expected = camps_of(run(edges, tmp_path / "here"))
    command = [sys.executable, "-c", script, edges, tmp_path / "there"]
    subprocess.run(command, check=True, env=os.environ | {"PYTHONHASHSEED": "7"})
    assert camps_of(read_results(tmp_path / "there")) == expected


@pytest.mark.parametrize(
    ("table", "column", "change", "complaint"),
    [
        ("graphs", "frustration", lambda values: [v + 1 for v in values], "published frustration"),
        ("graphs", "lower_bound", lambda values: [v + 1 for v in values], "lower bound above"),
        ("nodes", "camp", lambda values: [1] * len(values), "published frustration"),
        ("nodes", "camp", lambda values: [0, *values[1:]], "other nodes"),
        ("nodes", "node", lambda values: ["z", *values[1:]], "other nodes"),
        ("nodes", "margin", lambda values: [9.0, *values[1:]], "rows in nodes"),
        ("frustrated_edges", "target", lambda values: ["a", *values[1:]], "frustrated_edges"),
        ("nodes", "component", lambda values: [1, *values[1:]], "rows in nodes"),
    ],
)
def test_verify_notices_a_wrong_result(tmp_path, table, column, change, complaint):
    edges = write(tmp_path / "e.parquet", FIVE_RIVALS)
    result = run(edges, tmp_path / "out")
    forge(result, table, with_column(result.read(table), column, change))
    with ThreadExecutor(1) as threads, pytest.raises(SignsplitError, match=f"'k5'.*{complaint}"):
        verify(settings_for(edges, tmp_path / "out"), threads)


def with_a_stray_row(table):
    stray = pa.Table.from_pylist([table.to_pylist()[0] | {"graph_id": "other"}], table.schema)
    return pa.concat_tables([table, stray])


def called_optimal_without_a_bound(table):
    rows = [row | {"optimal": True, "lower_bound": 0} for row in table.to_pylist()]
    return pa.Table.from_pylist(rows, table.schema)


@pytest.mark.parametrize(
    ("table", "change", "suffix", "complaint"),
    [
        ("nodes", lambda table: table[1:], "", "nodes/part.*damaged"),
        ("nodes", with_a_stray_row, "", "nodes/part.*damaged"),
        ("nodes", lambda table: table, " copy", "no part of the run"),
        ("frustrated_edges", with_a_stray_row, "", "unlisted graph"),
        ("graphs", called_optimal_without_a_bound, "", "called optimal"),
    ],
)
def test_verify_notices_lost_and_added_rows(tmp_path, table, change, suffix, complaint):
    edges = write(tmp_path / "e.parquet", FIVE_RIVALS)
    result = run(edges, tmp_path / "out")
    if suffix:
        write(result.files(table)[0] + suffix, result.read(table))
    else:
        forge(result, table, change(result.read(table)))
    with ThreadExecutor(1) as threads, pytest.raises(SignsplitError, match=complaint):
        verify(settings_for(edges, tmp_path / "out"), threads)


def test_verify_notices_an_optimum_that_one_move_improves(tmp_path):
    (tmp_path / "pins.csv").write_text("node,camp\na,1\nb,-1\n")
    edges = write(tmp_path / "e.parquet", [("g", "a", "b", 1.0)])
    result = run(edges, tmp_path / "out", pins=str(tmp_path / "pins.csv"))
    result.manifest["settings"]["pins"] = None
    forge(result, "graphs", result.graphs)
    with ThreadExecutor(1) as threads, pytest.raises(SignsplitError, match="a node would gain"):
        verify(settings_for(edges, tmp_path / "out"), threads)


@pytest.mark.parametrize(
    ("rows", "complaint"),
    [
        (FIVE_RIVALS, "2 graphs and the input 1"),
        ([*FIVE_RIVALS, ("h", "a", "b", 1.0)], "'h' is in the input but not in the run"),
        ([*FIVE_RIVALS, ("g", "a", "b", -1.0)], "'g' has a published frustration"),
        ([*FIVE_RIVALS[1:], ("g", "a", "b", 1.0)], "another number of rows"),
        ([*FIVE_RIVALS, ("g", "a", "b", None)], "'g' is listed as ok"),
    ],
)
def test_verify_notices_other_input_and_finds_columns_as_the_run_did(tmp_path, rows, complaint):
    names = ("graph_id", "source", "target", "score")
    edges = write(tmp_path / "e.parquet", [*FIVE_RIVALS, ("g", "a", "b", 1.0)], names)
    run(edges, tmp_path / "out", weight_column="score")
    write(edges, rows, names)
    with ThreadExecutor(1) as threads, pytest.raises(SignsplitError, match=complaint):
        verify(settings_for(edges, tmp_path / "out"), threads)


@pytest.mark.parametrize("form", ["parquet", "csv"])
def test_pins_hold_through_reruns(tmp_path, form):
    rows = [(g, *row) for g in ("007", "7") for row in (("a", "b", 2), ("b", "c", 1))]
    edges, pins = write(tmp_path / "in/e.parquet", rows), tmp_path / f"in/pins.{form}"
    for side in (1, -1):
        pinned = [("007", "a", side), ("007", "c", -side)]
        if form == "csv":
            lines = ["\ufeffGraph_ID,node,camp", *(f"{g},{n}, {c:+}" for g, n, c in pinned)]
            pins.write_text("\r\n".join(lines))
        else:
            write(pins, pinned, ("graph_id", "node", "camp"))
        result = run(edges, tmp_path / "out", pins=str(pins))
        assert camps_of(result)["007"] == {"a": side, "b": side, "c": -side}
        graphs = graphs_of(result)
        assert (graphs["007"]["frustration"], graphs["7"]["frustration"]) == (1, 0)
    assert (graphs["007"]["reused"], graphs["7"]["reused"]) == (False, True)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Graph Id, Node, Camp\n7, Ann Lee , \u22121\n", "utf-8"),
        ("sep=;\r\nPins;;\r\nyear;node;camp\r\n;;\r\n7;Ann Lee;-1\r\n  \r\n", "utf-8-sig"),
        ("node\tcamp\tgraph_id\tnote\rAnn Lee\t-1.0\t7\r", "utf-16"),
    ],
)
def test_pins_as_people_save_them_hold_in_their_own_graph_alone(tmp_path, text, encoding):
    rows = [(year, "Ann Lee", "bo", 1) for year in (7, 8)]
    edges = write(tmp_path / "e.parquet", rows, ("year", "source", "target", "weight"))
    (pins := tmp_path / "pins.csv").write_bytes(text.encode(encoding))
    camps = camps_of(run(edges, tmp_path / "out", graph_column="year", pins=str(pins)))
    assert (camps[7]["Ann Lee"], camps[8]["Ann Lee"]) == (-1, 1)


def test_pins_without_a_graph_hold_in_every_graph_and_strays_are_reported(tmp_path, caplog):
    edges = write(tmp_path / "e.parquet", [("g", 1, 2, -1), ("h", 2, 3, 1)])
    pins = write(tmp_path / "pins.parquet", [(2, -1), (99, 1)], ("node", "camp"))
    camps = camps_of(run(edges, tmp_path / "out", pins=str(pins)))
    assert camps == {"g": {1: 1, 2: -1}, "h": {2: -1, 3: -1}}
    assert "1 of the 2 pins" in caplog.text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("node,side\na,1", "needs the columns"),
        ("node,camp\na,left", "must be [+]1 or -1"),
        ("node,camp\na,0", "node 'a' the camp '0'"),
        ("node,camp\n,1", "empty cell"),
        ("node,camp\nLee, Ann,1", "line 2 .* has 3 fields"),
        ('node,camp\n"a,1\nb,1', "line 2 opens a quote"),
        ("", "needs the columns"),
        ("node,camp\na,1\na,-1", "pins node 'a' to two camps"),
    ],
)
def test_unusable_pins_are_refused(tmp_path, text, message):
    (tmp_path / "pins.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        run(
            write(tmp_path / "e.parquet", FIVE_RIVALS),
            tmp_path / "out",
            pins=str(tmp_path / "pins.csv"),
        )


def test_components_are_those_of_rows_with_a_weight_in_node_order(night):
    rows = [("a", "e", 1.0), ("b", "d", 1.0), ("b", "d", -1.0), ("c", "a", 0.0), ("f", "e", -1.0)]
    nodes = night([(graph, *row) for graph in "gh" for row in rows]).nodes
    assert nodes["node"].to_pylist() == list("abcdef") * 2
    assert nodes["component"].to_pylist() == [0, 1, 2, 1, 0, 0] * 2
    alone = signsplit.partition(table_of(rows))
    assert dict(zip(alone.nodes, alone.component, strict=True)) == dict(
        zip("abcdef", [0, 1, 2, 1, 0, 0], strict=True)
    )


def test_components_are_those_that_networkx_finds(night):
    rows = collection(1, nodes=400, rows=260)
    found = {}
    for row in night(rows).nodes.to_pylist():
        found.setdefault(row["component"], set()).add(row["node"])
    graph = nx.Graph((u, v) for _, u, v, _ in rows)
    assert [found[k] for k in range(len(found))] == sorted(nx.connected_components(graph), key=min)


def test_the_summary_counts_self_loops_with_a_weight(tmp_path):
    edges = write(tmp_path / "e.parquet", [(1, 2, -1.0), (1, 1, 2.0), (2, 2, -3.0), (3, 3, 0.0)])
    with ThreadExecutor(1) as threads:
        summary = run_stages(settings_for(edges, tmp_path / "out"), threads)
    assert any(line.startswith("self-loops   2 ") for line in run_lines(summary))


def test_analyses_add_columns_that_reuse_keeps(tmp_path):
    camps = [
        ("camps", str(u), str(v), (-1.0) ** (u + v)) for u, v in itertools.combinations(range(9), 2)
    ]
    edges = write(tmp_path / "e.parquet", [*FIVE_RIVALS, *camps, ("bad", "a", "b", None)])
    for reused in (False, True):
        graphs = graphs_of(run(edges, tmp_path / "out", null_samples=19, triangles=True))
        assert graphs["camps"]["reused"] == reused
        assert [graphs[name]["p_value"] for name in ("k5", "camps", "bad")] == [1, 1 / 20, None]
        assert [graphs[name]["balanced_triangles"] for name in ("k5", "camps")] == [0, 1]


@pytest.mark.parametrize("encoding", [None, "PLAIN", "DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY"])
def test_long_runs_of_graph_ids_are_counted_in_any_encoding(tmp_path, encoding):
    rows = [(name, node, node + 1, -1.0) for name in ("b", "a", None) for node in range(500)]
    options = {"use_dictionary": False, "column_encoding": {"graph_id": encoding}}
    write(tmp_path / "e.parquet", rows, **(options if encoding else {}))
    graphs = graphs_of(run(tmp_path / "e.parquet", tmp_path / "out"))
    counted = {name: (row["edges"], row["status"]) for name, row in graphs.items()}
    assert counted == {"b": (500, "ok"), "a": (500, "ok"), None: (500, "invalid")}
