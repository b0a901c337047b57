import csv
import re
import shutil
from pathlib import Path
from xml.etree import ElementTree

import networkx as nx
import openpyxl
import pytest

from runs import square, write
from signsplit.export import exporter, spreadsheets

TIES = "from,to,sign\nann,bo,2\nbo,cy,-3\nann,cy,1\ncy,di,1\n"
ODD_IDS = ["007", "=2+3", "<r>$x$ & é</r>", "'@a\x01"]


@pytest.fixture
def ties(call):
    Path("ties.csv").write_text(TIES)


@pytest.fixture
def published(call):
    """Two periods, in which the last node changes camp."""
    write("e.parquet", square("week_10", -1.0, ODD_IDS) + square("week_9", 1.0, ODD_IDS))
    status, out, _ = call("run e.parquet --out out --direct --series")
    assert status == 0
    return out


def rows_in(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def test_split_shows_the_camps_and_leaves_nothing(call, ties, tmp_path):
    status, out, _ = call("split ties.csv --null-samples 9 --triangles")
    assert status == 0
    assert set(re.findall(r"camp [+-]1 +2 nodes: (.+)", out)) == {"ann, bo", "cy, di"}
    assert "triangles    1, of which 0.0% are balanced" in out
    assert "chance       p = 1" in out
    assert [path.name for path in tmp_path.iterdir()] == ["ties.csv"]


def test_split_takes_import_and_search_options(call, ties):
    status, out, _ = call("split ties.csv --max-cut --solver gradient --steps 50")
    assert (status, "cut          4\n" in out) == (0, True)
    Path("years.csv").write_text("year,u,v,w\n1,a,b,1\n2,a,b,-1\n")
    Path("pins.csv").write_text("year,node,camp\n1,a,-1\n2,a,1\n")
    assert call("split years.csv --graph-column year --pins pins.csv --wide --to o.csv")[0] == 0
    assert rows_in("o.csv") == [["node", "1", "2"], ["a", "-1", "1"], ["b", "-1", "-1"]]


def test_more_camps_are_suggested_shown_and_saved(call):
    Path("foes.csv").write_text("from,to,sign\na,b,-1\nb,c,-1\nc,a,-1\nc,d,1\n")
    assert "--max-camps any" in call("split foes.csv")[1]
    status, out, _ = call("split foes.csv --max-camps any --to o.gexf")
    assert (status, "--max-camps" in out, "camps        3\n" in out) == (0, False, True)
    assert "camp 0       2 nodes: c, d\n" in out
    colours = {str(viz["color"]) for _, viz in nx.read_gexf("o.gexf").nodes(data="viz")}
    assert len(colours) == 3


def test_split_reads_parquet_and_names_bad_graphs(call):
    write("e.parquet", [*square("good", 1.0), ("bad", "a", "b", None)])
    status, out, _ = call("split e.parquet")
    assert status == 3
    assert "graph bad: not solved\ngraph good: frustration 1\ncamp +1      4 nodes" in out


def test_the_summary_tells_of_a_series_of_graphs_that_are_gone_and_of_what_is_next(call, published):
    assert "series       0 joined, 0 left, 1 switched" in published
    assert "signsplit report out" in published
    assert "compile or load kernels" in published
    write("e.parquet", square("week_9", 1.0))
    _, out, _ = call("run e.parquet --out out --direct --report --solver gradient")
    assert "gone         'week_10'" in out
    assert "not known; this is the best found, at most" in out
    assert "week_10" in Path("out/report.html").read_text(encoding="utf-8")


def test_ids_stay_text_in_a_workbook(call, published):
    assert call("export out --wide --to o.xlsx")[0] == 0
    book = openpyxl.load_workbook("o.xlsx")
    assert book.sheetnames == ["nodes", "graphs", "frustrated_edges", "series_changes"]
    heading, *rows = book["nodes"].values
    assert heading == ("node", "week_9", "week_10")
    assert {openpyxl.utils.escape.unescape(row[0]): row[1] * row[2] for row in rows} == dict(
        zip(ODD_IDS, [1, 1, 1, -1], strict=True)
    )
    assert {cell.data_type for cell in book["nodes"]["A"]} == {"s"}
    write("long.parquet", [(2**62 + 1, 2**62 + 2, -1)])
    assert call("split long.parquet --to o.xlsx")[0] == 0
    assert openpyxl.load_workbook("o.xlsx")["nodes"]["B2"].value == str(2**62 + 1)


def test_attributes_match_as_programs_save_them(call):
    Path("e.csv").write_text("u,v,w\nZo\u00eb,bo,-1\n", "utf-8")
    Path("names.csv").write_text("node,age,zip\nZoe\u0308,30.0,01067\nbo,2.5,80331\n", "utf-16")
    assert call("split e.csv --node-attributes names.csv --to o.xlsx")[0] == 0
    rows = [row[1:4] for row in openpyxl.load_workbook("o.xlsx")["nodes"].values]
    assert rows == [("node", "age", "zip"), ("Zo\u00eb", 30, "01067"), ("bo", 2.5, "80331")]


def test_no_cell_of_a_csv_file_is_a_formula(call, published):
    Path("names.csv").write_text("Node names\nID;=name;camp\n007;+Bond;-1.50\n=2+3;five;x\n")
    status, _, err = call("export out --graph week_9 --node-attributes names.csv --to o.csv")
    assert (status, "Nodes that are not in names.csv: 2" in err) == (0, True)
    assert [row[1:4] for row in rows_in("o.csv")] == [
        ["node", "'=name", "node_camp"],
        ["''@a\x01", "", ""],
        ["007", "'+Bond", "-1.50"],
        [ODD_IDS[2], "", ""],
        ["'=2+3", "five", "x"],
    ]


@pytest.mark.parametrize(
    ("name", "read"), [("o.gexf", nx.read_gexf), ("o.graphml", nx.read_graphml)]
)
def test_a_network_file_has_every_edge_and_can_be_split_again(call, published, name, read):
    Path("names.csv").write_text("node,name\n007,Bond\n")
    assert call(f"export out --graph week_10 --node-attributes names.csv --to {name}")[0] == 0
    graph = read(name)
    assert [data["label"] for _, data in graph.nodes(data=True)].count("Bond") == 1
    assert sorted(sign for *_, sign in graph.edges(data="sign")) == [-1, -1, 1, 1]
    for u, v, data in graph.edges(data=True):
        assert data["frustrated"] == (
            data["sign"] * graph.nodes[u]["camp"] * graph.nodes[v]["camp"] < 0
        )
    signs = "--sign-column sign" * (name == "o.gexf")
    assert "frustration  1 " in call(f"split {name} {signs}")[1]


def test_parallel_and_opposite_rows_and_fields_reach_a_network_file(call):
    rows = [("a", "b", 1, False), ("a", "b", 2, False), ("b", "a", -1, False), ("a", "a", -4, True)]
    write("e.parquet", rows, ["source", "target", "weight", "is_field"])
    assert call("split e.parquet --to o.graphml")[0] == 0
    graph = nx.read_graphml("o.graphml")
    assert sorted(graph.edges(data="weight")) == [row[:3] for row in rows[:3]]
    assert (graph.nodes["a"]["field"], graph.nodes["a"]["camp"]) == (-4, -1)


def test_a_figure_names_nodes_and_camps(call, published):
    assert call("export out --graph week_10 --to o.svg")[0] == 0
    texts = {element.text for element in ElementTree.parse("o.svg").findall(".//{*}text")}
    assert {*ODD_IDS[:3], "camp -1 (1 node)", "frustrated: hostile within a camp (1)"} <= texts


def test_edges_come_from_the_input_as_it_was(call, published):
    Path("e.parquet").rename("moved.parquet")
    assert "--input" in call("export out --graph week_9 --to o.gexf")[2]
    write("e.parquet", square("week_9", -1.0, ODD_IDS))
    assert "has changed since the run" in call("export out --graph week_9 --to o.gexf")[2]
    assert call("export out --graph week_9 --to o.gexf --input moved.parquet")[0] == 0


def test_a_result_of_format_1_is_exported(call):
    shutil.copytree(Path(__file__).parents[1] / "fixtures/results_format_1", "old")
    assert call("export old --to o.xlsx")[0] == 0
    assert {"nodes", "graphs", "changes"} <= set(openpyxl.load_workbook("o.xlsx").sheetnames)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("split ties.csv --to ties.csv", "would replace the input"),
        ("split ties.csv --wide", "add --to FILE"),
        ("split e.parquet --max-cut", "--max-cut does not apply to Parquet"),
        ("split ties.csv --keep 2 --to o.csv", "--table samples"),
        ("split ties.csv --graph tie", "ids look like 'ties'"),
        ("split missing.csv", "missing.csv"),
        ("export out --to o.pdf", "should end in one of .csv"),
        ("export out --to o.gexf", "choose one with --graph"),
        ("export out --to o.gexf --wide", "--wide is for .csv or .xlsx"),
        ("export out --to o.csv --graph week_1", "ids look like 'week_"),
        ("export out --to o.csv --table edges", "this run has nodes, graphs"),
        ("export out --to o.csv --node-attributes ties.csv", "needs the columns 'node' or"),
        ("export out --to o.csv --node-attributes ties.csv --node-column from", "two values"),
        ("export out --to o.xlsx", "the nodes table has 8 rows.*export to .csv"),
        ("export out --to o.svg", "need matplotlib; install signsplit with its 'export' extra"),
    ],
)
def test_a_refusal_names_its_cause_and_writes_nothing(
    call, ties, published, monkeypatch, line, cause
):
    monkeypatch.setattr(spreadsheets, "_MOST_ROWS", 7)
    monkeypatch.setattr(exporter, "find_spec", lambda name: name != "matplotlib")
    status, _, err = call(line)
    assert status == 2
    assert re.search(cause, err)
    assert (list(Path().glob("o.*")), Path("ties.csv").read_text()) == ([], TIES)
