"""Files whose meaning is easy to mistake are read rightly by `signsplit import`, or refused."""

import io
import os
import re
import shlex

import networkx as nx
import numpy as np
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner
from scipy.io import savemat

from signsplit.importing.importer import read_files
from signsplit.model.errors import InputError
from signsplit.model.import_options import ImportOptions
from signsplit_flows.commands import signsplit

TRIANGLE = [("a", "b", 2), ("a", "c", 1), ("b", "c", -3)]
SIGNS = [("a", "b", 1), ("a", "c", 1), ("b", "c", -1)]
WORDS = "TF\tTarget\tRegulation\na\tb\tActivation\nb\tc\tRepression\na\tc\tActivation\n"
MAP = "--map Activation=1,Repression=-1"
DUAL = "a\tb\t+\nb\tc\t-\na\tc\t+\nc\td\t+-\n"
FOUR_ROWS = "101\t1\t202\n202\t-1\t303\n101\t1\t303\n303\t-1\t404\n"
VERTICES = '*Vertices 3\n1 "a"\n2 "b"\n3 "c"\n'
EDGES = "*Edges\n1 2 2\n2 3 -3\n1 3\n"
RELATIONS = VERTICES + '*Arcs :1 "then"\n1 2 1\n*Arcs :2 "now"\n1 2 -1\n'
MARKET = "%%MatrixMarket matrix coordinate real general\n2 2 1\n"
SPINS = "1 1 0.2\n2 2 -0.1\n3 3 0\n1 2 -1\n1 3 1\n"
GRAPHML = """<graphml xmlns="http://graphml.graphdrawing.org/xmlns">
<key id="n" for="node" attr.name="name" attr.type="string"/>
<key id="k" for="node" attr.name="seen" attr.type="boolean"/>
<key id="w" for="edge" attr.name="weight" attr.type="double"><default>-1</default></key>
<graph edgedefault="undirected">
<node id="a"><data key="n">ash</data><data key="k">true</data></node>
<node id="b"><data key="n">elm</data></node><edge source="a" target="b"/></graph></graphml>"""
GEXF = """<?xml version="1.0"?><gexf xmlns="http://gexf.net/1.3" version="1.3"><graph>
<nodes><node id="a"/><node id="b"/><node id="c"/></nodes><edges>
<edge id="0" source="a" target="b" weight="2"/><edge id="1" source="b" target="c" weight="-3"/>
<edge id="2" source="a" target="c"/></edges></graph></gexf>"""
WEIGHT_ATTRIBUTE = """<attributes class="edge">
<attribute id="0" title="weight" type="double"/></attributes>"""
MINUS_TWO = '<attvalues><attvalue for="0" value="-2"/></attvalues></edge>'
GML = "# by hand\ngraph [ node [ id 0 ] node [ id 1 ]\n edge [ source 0 target 1 weight -1 ]\n"


def saved(write, value):
    write(buffer := io.BytesIO(), value)
    return buffer.getvalue()


def as_gml(rows):
    graph = nx.Graph()
    graph.add_weighted_edges_from(rows)
    return "\n".join(nx.generate_gml(graph))


@pytest.fixture
def imported(tmp_path):
    def imported(name, content, options=""):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        out = str(tmp_path / "out.parquet")
        arguments = ["import", str(tmp_path / name), "--out", out, *shlex.split(options)]
        result = CliRunner().invoke(signsplit, arguments, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return sorted(tuple(row.values()) for row in pq.read_table(out).to_pylist()), result.output

    return imported


READ = {
    "words.tsv": (WORDS, MAP, SIGNS),
    "headed_words.tsv": (WORDS, f"{MAP} --header", SIGNS),
    "bare_words.tsv": (WORDS.partition("\n")[2], MAP, SIGNS),
    "titled_words.csv": ("Genes, 2024\n" + WORDS.replace("\t", ";"), MAP, SIGNS),
    "correlations.csv": (
        "u,v,w\na,a,1\na,b,-0.5\nb,b,1\n",
        "",
        [("a", "a", 1), ("a", "b", -0.5), ("b", "b", 1)],
    ),
    "either_triangle.mtx": (
        "%%MatrixMarket matrix coordinate real symmetric\n3 3 2\n2 1 1\n1 3 -2\n",
        "",
        [(1, 2, 1), (1, 3, -2)],
    ),
    "genes.tsv": ("PAR1\tORC\t-1\n", "", [("PAR1", "ORC", -1)]),
    "second.csv": ("a,up,b\nb,down,c\na,up,c\n", "--map up=1,down=-1", SIGNS),
    "dual.tsv": (DUAL, "--map +-=0", [*SIGNS, ("c", "d", 0)]),
    "codes.csv": ("u,v,kind\n1,2,1\n2,3,2\n", "--map 1=1,2=-1", [(1, 2, 1), (2, 3, -1)]),
    "sign_words.csv": (
        "u,v,w,tie\na,b,3,foe\n",
        "--sign-column tie --map foe=-1",
        [("a", "b", -3)],
    ),
    "four_rows.sif": (
        FOUR_ROWS,
        "",
        [(101, 202, 1), (101, 303, 1), (202, 303, -1), (303, 404, -1)],
    ),
    "targets.sif": ("a\tpos\tb\tc\nb\tneg\tc\t\n", "", SIGNS),
    "chosen.sif": (
        "a\tpos\tb\tc\nb\tneg\tc\t\n",
        "--source-column 1 --weight-column 2 --target-column 3",
        SIGNS,
    ),
    "lone.sif": ("a up b c\nd\nb down c\n", "--map up=1,down=-1", [*SIGNS, ("d", "d", 0)]),
    "two_mode.net": ("*Vertices 3 1\n*Matrix\n1 -1\n", "", [(1, 2, 1), (1, 3, -1)]),
    "two_mode_square.net": ("*Vertices 4 2\n*Matrix\n1 0\n0 -1\n", "", [(1, 3, 1), (2, 4, -1)]),
    "project.paj": (
        f"*Network n\n{VERTICES}{EDGES}*Partition p\n*Vertices 3\n1\n2\n1\n",
        "",
        TRIANGLE,
    ),
    "one_node.net": ('*Vertices 1\n1 "x"\n', "", [("x", "x", 0)]),
    "title.txt": ("vertices: 3 edges: 2\n1 2 1\n2 3 -1\n", "", [(1, 2, 1), (2, 3, -1)]),
    "padded.graphml": (GRAPHML.replace("true", " true "), "", [("a", "b", -1)]),
    "for_all.graphml": (GRAPHML.replace('"edge"', '"all"'), "", [("a", "b", -1)]),
    "for_any.graphml": (GRAPHML.replace('for="edge"', ""), "", [("a", "b", -1)]),
    "names.graphml": (GRAPHML, "--node-names name", [("ash", "elm", -1)]),
    "comment.gml": (GML + "]", "", [(0, 1, -1)]),
    "parallel.gml": (
        GML + "edge [ source 0 target 1 weight 1e-05 ] ]",
        "",
        [(0, 1, -1), (0, 1, 1e-5)],
    ),
    "labels.gml": (as_gml(TRIANGLE), "", TRIANGLE),
    "small.gexf": (GEXF, "", TRIANGLE),
    "mixed.gexf": (
        GEXF.replace('id="0"', 'id="0" type="mutual"').replace('id="1"', 'id="1" type="directed"'),
        "",
        TRIANGLE,
    ),
    "one_line.gml": ('Creator "x" ' + " ".join(GML.split()[3:]) + " ]", "", [(0, 1, -1)]),
}

REFUSED = {
    "words.tsv": (WORDS, "--header", "line 2 .*--map Activation=WEIGHT,Repression=WEIGHT"),
    "bare_words.tsv": (WORDS.partition("\n")[2], "", "line 1 .*--map"),
    "dual.tsv": (DUAL, "", r"line 4 .*--map \+-=WEIGHT"),
    "codes.csv": ("u,v,sign\na,b,1\nb,c,3\n", "--map 1=1,2=-1", "line 3 .*codes of --map"),
    "map.csv": (WORDS, "--map Activation", "--map .* should be like"),
    "four_rows.txt": (FOUR_ROWS, "", "--format edges or --format matrix"),
    "cut.sif": ("a\t1\tb\nb\t-1\n", "", "line 2 .*a relation and targets"),
    "relations.net": (RELATIONS, "", "several Pajek relations .*--graph-column relation"),
    "timed_edge.net": (VERTICES + "*Edges\n1 2 -1 [1-3,7]\n", "", "time mark"),
    "timed_vertex.net": ('*Vertices 3\n1 "a" [5-*]\n' + EDGES, "", "time mark"),
    "short_matrix.net": ("*Vertices 3\n*Matrix\n0 1\n-1 0\n", "", "3 by 3"),
    "out.dynamic": ("% sym dynamic\n1 2 1 10\n1 2 -1 20\n", "", "dynamic KONECT"),
    "timed.gexf": (GEXF.replace('id="2"', 'id="2" end="3"'), "", "dynamic GEXF"),
    "be.sparse": ("2 2\n1 1 -100\n1 2 -24\n", "--max-cut", "line 2 .*QUBO"),
    "readr.csv": ("u,v,w\n2999,3000,1\n3e3,3001,-1\n", "", "'3e3' and '3000'"),
    "years.csv": ("graph,u,v,w\n2020,a,b,1\n2020.0,a,b,-1\n", "", "one graph"),
    "grouped.tsv": ("1\t1,003\t1\n2\t1003\t-1\n", "", "one node"),
    "no_id.csv": ("u,v,w\n1,NA,1\n2,NA,-1\n", "", "'NA' looks like a missing value"),
    "total.csv": ("u,v,w\n1,2,3\n2,3,-1\nTotal,5,2\n", "", "line 4 .*totals"),
    "tiny.csv": ("a,b,-1e-400\n", "", "too small"),
    "two_weights.gexf": (
        GEXF.replace("<nodes>", WEIGHT_ATTRIBUTE + "<nodes>").replace('"2"/>', '"2">' + MINUS_TWO),
        "",
        "the weight 2, and -2 in the attribute",
    ),
    "one_end.graphml": (GRAPHML.replace('source="a" ', ""), "", "lacks its source"),
    "cut.mtx": ("%%MatrixMarket matrix array real symmetric\n3 3\n0\n1\n-2\n0\n", "", "4 of the 6"),
    "fortran.mtx": (MARKET + "1 2 -2.5+100\n", "", r"'1 2 -2.5\+100'"),
    "fourth.mtx": (MARKET + "1 2 -2.5 7\n", "", "'1 2 -2.5 7'"),
    "mirrored.mtx": (
        "%%MatrixMarket matrix coordinate real symmetric\n3 3 3\n2 1 1\n3 1 -2\n1 2 1\n",
        "",
        "lists both '1 2' and '2 1'",
    ),
    "decimal.mtx": (MARKET + "1 2 -2.500\n", "--decimal ,", "--decimal does not apply"),
    "delimiter.net": (VERTICES + EDGES, "--delimiter ,", "--delimiter does not apply"),
    "comments.gexf": (GEXF, "--comments", "--comments does not apply"),
    "spins.txt": (SPINS, "", "most of its nodes.*--format ising.*--format edges"),
    "cover.csv": ("u,v,w\na,a,-1\nb,b,-1\na,b,2\n", "", "most of its nodes.*--format qubo"),
    "idle.mtx": (MARKET + "1 2 -2.5\n", "--sign-column 3", "--sign-column does not apply"),
    "twins.graphml": (GRAPHML.replace("elm", "ash"), "--node-names name", "2 nodes have"),
    "nameless.graphml": (GRAPHML, "--node-names label", "no 'label'.*name"),
    "labelled.dl": ("DL N=2\nDATA:\n0 -1\n-1 0\n", "", "UCINET"),
    "matrix.npy": (saved(np.save, np.eye(2)), "", "NumPy"),
    "matrix.mat": (saved(savemat, {"A": np.eye(2)}), "", "MATLAB"),
    "graph.dot": ("digraph G {\na -> b [weight=-1];\n}\n", "", "Graphviz"),
    "graph.xgmml": ('<?xml version="1.0"?><graph/>', "", "XML of the kind <graph>"),
    "graph.adjlist": ("1 2 3\n2 3 4\n", "", "adjacency list"),
    "graph.bin": (b"\x07\x01\x02\x03\x00 1 2\n", "", "unknown format"),
}


@pytest.mark.parametrize("name", READ)
def test_read(imported, name):
    content, options, expected = READ[name]
    rows, _ = imported(name, content, options)
    assert [row[1:] for row in rows] == expected


@pytest.mark.parametrize("name", REFUSED)
def test_refused_with_the_cause(imported, name):
    content, options, message = REFUSED[name]
    with pytest.raises(InputError, match=message):
        imported(name, content, options)


def test_each_pajek_relation_is_a_graph(imported):
    rows, _ = imported("two.net", RELATIONS, "--graph-column relation")
    lone = ("c", "c", 0)
    assert rows == [("now", "a", "b", -1), ("now", *lone), ("then", "a", "b", 1), ("then", *lone)]


def test_the_summary_counts_weighted_loops(imported):
    _, summary = imported("spins.txt", SPINS, "--format edges")
    assert re.search("Self-loops with a weight: 2.*fields", summary)


def test_a_pipe_is_read_whole(tmp_path):
    reading, writing = os.pipe()
    os.write(writing, b"a,b,-1\nb,c,1\n")
    os.close(writing)
    arguments = ["import", f"/dev/fd/{reading}", "--out", str(tmp_path / "out.parquet")]
    assert "rows: 2" in CliRunner().invoke(signsplit, arguments, catch_exceptions=False).output
    os.close(reading)


def test_a_triangle_above_an_empty_diagonal_is_not_shifted(tmp_path):
    def rows(diagonal):
        lines = (",".join([""] * k + [diagonal] + ["-1"] * (8 - k)) for k in range(9))
        (path := tmp_path / "m.csv").write_text("\n".join(lines))
        return read_files([str(path)], ImportOptions())[1]

    with pytest.raises(InputError, match="first column is empty"):
        rows("")
    assert (rows("0").nodes, rows("0").rows) == (9, 36)


@pytest.mark.parametrize(
    ("text", "header", "weights"),
    [
        (",-0.5,0.25,2\n-0.5,,3,4\n0.25,3,,5\n2,4,5,\n", None, [-0.5, 0.25, 2, 3, 4, 5]),
        (",1,-1\n1,,-1\n-1,-1,\n", None, [-1, -1, 1]),
        (",1,2,3\n1,,-1,4\n2,-1,,5\n3,4,5,\n", None, [-1, 4, 5]),
        (",70,12,33\n70,,-1,4\n12,-1,,5\n33,4,5,\n", None, [-1, 4, 5]),
        (",3,1,2\n3,,-1,4\n1,-1,,5\n2,4,5,\n", None, None),
        (",3,1,2\n3,,-1,4\n1,-1,,5\n2,4,5,\n", True, [-1, 4, 5]),
        (",3,1,2\n3,,-1,4\n1,-1,,5\n2,4,5,\n", False, [-1, 1, 2, 3, 4, 5]),
    ],
)
def test_an_empty_corner_may_lie_on_the_diagonal(tmp_path, text, header, weights):
    (path := tmp_path / "m.csv").write_text(text)
    if weights is None:
        with pytest.raises(InputError, match="--header or --no-header"):
            read_files([str(path)], ImportOptions())
    else:
        table = read_files([str(path)], ImportOptions(header=header))[0]
        assert sorted(table["weight"].to_pylist()) == weights
