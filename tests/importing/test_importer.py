import gzip
import re
from types import SimpleNamespace

import networkx as nx
import pyarrow.parquet as pq
import pytest

from signsplit.importing.importer import import_files
from signsplit.model.errors import InputError
from signsplit.model.import_options import ImportOptions

PLAIN = "source,target,weight\na,b,1.5\nb,c,-2\nc,d,1\n"
ROWS = [("a", "b", 1.5), ("b", "c", -2), ("c", "d", 1)]
NUMBERED = [(1, 2, 1.5), (2, 3, -2), (3, 4, 1)]
MARKET = "%%MatrixMarket matrix coordinate "


@pytest.fixture
def rows_of(tmp_path):
    def rows_of(content, name="edges.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        out = str(tmp_path / "out.parquet")
        import_files([str(tmp_path / name)], out, ImportOptions(**options))
        return sorted(tuple(row.values())[1:] for row in pq.read_table(out).to_pylist())

    return rows_of


@pytest.mark.parametrize(
    "content",
    [
        PLAIN,
        PLAIN.rstrip(),
        PLAIN.encode("utf-8-sig"),
        PLAIN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
        PLAIN.replace("\n", "\r"),
        PLAIN.replace(",", ";").replace(".", ","),
        "sep=;\n" + PLAIN.replace(",", ";"),
        PLAIN.replace(",", " | "),
        PLAIN.replace(",", ", "),
        PLAIN.replace("\n", ",\n"),
        "Who likes whom,,\nExported,2024,\n,,\n" + PLAIN + ",,\n\n",
        "Friends and foes\n\n" + PLAIN.replace(",", " "),
        'a,b,"1,5"\nb,c,-2\nc,d,1\n',
        '"a", "b", "1.5"\n"b", "c", "\u22122"\n"c", "d", "+1"\n',
        "a,b,1.50\nb,c,(2.00)\nc,d,1E0\n",
        "  a    b\t1.5\n  b    c   -2  \n\n# a remark\n  c    d    1\n",
        'Rating,Note,To,From\n1.5,x;y;z,b,a\n-2,"two\nlines",c,b\n1,,d,c\n',
        "V1,V2,V3\na,b,1.5\nb,c,-2\nc,d,1\n",
        ",0,1,2\n0,a,b,1.5\n1,b,c,-2\n2,c,d,1\n",
        "a b {'weight': 1.5}\nb c {'weight': -2}\nc d {'weight': 1}\n",
        "# mine\na\tb\t{'weight': np.float64(1.5)}\nb\tc\t{'weight': -2}\nc\td\t{'weight': 1}\n",
        "a,b,{'weight': 1.5, 'note': 'x, y'}\nb,c,{'weight': -2}\n# x\nc,d,{'weight': 1}",
        "Person A,Person B,Feeling\na,b,1.5\nb,c,-2\nc,d,1\n",
        ",source,target,weight\n0,a,b,1.5\n1,b,c,-2\n2,c,d,1\n",
        '"from" "to" "weight"\n"1" "a" "b" 1.5\n"2" "b" "c" -2\n"3" "c" "d" 1\n',
        "# Nodes: 4\n# Sign\tFromNodeId\tToNodeId\n1.5\ta\tb\n-2\tb\tc\n1\tc\td\n",
        "source,target,weight\na,b,1.5\nsource,target,weight\nb,c,-2\nc,d,1\n",
        "u,v,weight,sign\na,b,1.5,1.5\nb,c,-2,-2\nc,d,1,1\n",
        ",a,b,c,d\na,0,1.5,0,0\nb,1.5,0,-2,0\nc,0,-2,0,1\nd,0,0,1,0\n",
        "name;d;c;b;a\na;;;1,5;\nb;;-2;;\nc;1;;;\nd;0;;;\n",
        ",A,B,C,D\na,NA,1.5,0,0\nb,1.5,NA,-2,0\nc,0,-2,-,1\nd,0,0,1,x\n",
        "a,b,c,d\n0,1.5,0,0\n1.5,0,-2,0\n0,-2,0,1\n0,0,1,0\n",
        "a b c d\na 0 1.5 0 0\nb 1.5 0 -2 0\nc 0 -2 0 1\nd 0 0 1 0\n",
        "a,0,1.5,0,0\nb,1.5,0,-2,0\nc,0,-2,0,1\nd,0,0,1,0\n",
        '*Vertices 4\n1 "a" 0 0\n2 b\n3 "c"\n4 "d"\n*Arcs\n1 2 1.5 c Red\n*Edges\n2 3 -2\n3 4\n',
    ],
)
def test_one_table_saved_in_many_ways_gives_the_same_rows(rows_of, content):
    assert rows_of(content) == ROWS


@pytest.mark.parametrize(
    "content",
    [
        "1,2,1.5\n2,3,-2\n3,4,1\n",
        "1,2,1.5,1407470400\n2,3,-2,1407470401\n3,4,1,1407470402\n",
        "% asym signed\n% 3 4 4\n1 2\t1.5\t99\n2 3\t-2\t99\n3 4\t1\t99\n",
        "0 1.5 0 0\n1.5 0 -2 0\n0 -2 0 1\n0 0 1 0\n",
        ",1,2,3,4\n1,0,1.5,0,0\n2,1.5,0,-2,0\n3,0,-2,0,1\n4,0,0,1,0\n",
        MARKET + "integer general\n% a remark\n4 4 3\n1 2 1.5\n2 3 -2\n3 4 +1\n",
        MARKET + "real symmetric\n4 4 3\n2 1 1.5\n3 2 -2\n4 3 1\n",
        "*Vertices 4\n*Edges\n1 2 1.5\n2 3 -2\n3 4 1\n",
        "*Vertices 4\n*Matrix\n0 1.5 0 0\n0 0 -2 0\n0 0 0 1\n0 0 0 0\n",
    ],
)
def test_numbered_nodes_in_many_formats(rows_of, content):
    assert rows_of(content) == NUMBERED


@pytest.mark.parametrize(
    ("content", "options", "rows"),
    [
        ("007,7,1\nNA,null,-1\n", {}, [("007", "7", 1), ("NA", "null", -1)]),
        ("9007199254740993,1,-1\n", {}, [(2**53 + 1, 1, -1)]),
        ("New York\tSan Jose\t-1\n", {}, [("New York", "San Jose", -1)]),
        ("#a,#b,1\n#b,c,-1\n", {}, [("#a", "#b", 1), ("#b", "c", -1)]),
        ("#a,b,1\nb,c,-1\n", {"comments": True}, [("b", "c", -1)]),
        ("a,b,+\nb,c,-\n", {}, [("a", "b", 1), ("b", "c", -1)]),
        ("a;b;-1.234,5\n", {}, [("a", "b", -1234.5)]),
        ("a;b;1.234\n", {"decimal": ","}, [("a", "b", 1234)]),
        ("é,b,-1\n".encode("cp1252"), {"encoding": "cp1252"}, [("é", "b", -1)]),
        ("a,b,5\nb,c,-3\n", {"signs": True}, [("a", "b", 1), ("b", "c", -1)]),
        (
            "a,b,9,1\n",
            {"source_column": "1", "target_column": "2", "weight_column": "4"},
            [("a", "b", 1)],
        ),
        ("u,v,weight,sign\na,b,3,-1\n", {"sign_column": "sign"}, [("a", "b", -3)]),
        ("3 1\n1 2 5\n", {"max_cut": True}, [(1, 2, -5), (3, 3, 0)]),
        ("3,1,\n1,2,5\n", {"max_cut": False}, [(1, 2, 5), (3, 3, 0)]),
        ("% sym signed\n% 1 3 3\n1 2 -1\n", {}, [(1, 2, -1), (3, 3, 0)]),
        ("# 3\n0\t1\t-1\n", {}, [(0, 1, -1), (2, 2, 0)]),
        ("# 2024\n0\t1\t-1\n", {}, [(0, 1, -1)]),
        (",V1,V2,V3\n1,0,1,0\n2,1,0,-1\n3,0,-1,0\n", {}, [(1, 2, 1), (2, 3, -1)]),
        ("% bip signed\n1 1 -1\n", {}, [("left-1", "right-1", -1)]),
        (",a,b\na,0,3\nb,-1,0\n", {}, [("a", "b", 3), ("b", "a", -1)]),
        (MARKET + "real symmetric\n3 3 1\n2 1 -1\n", {}, [(1, 2, -1), (3, 3, 0)]),
        ('*Vertices 3\n1 "x"\n2 "x"\n*Arcs\n1 2 -1\n', {}, [(1, 2, -1), (3, 3, 0)]),
    ],
)
def test_ids_weights_and_lone_nodes_are_kept(rows_of, content, options, rows):
    assert rows_of(content, **options) == rows


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("source,target,weight\n", "no edges"),
        ("a,b\nb,c\n", "no weights"),
        ("1 2\n2 3\n", "no weights"),
        ("source,target,year\na,b,1999\n", "--weight-column"),
        ("a,b,1999,1\nb,c,2000,-1\n", "--weight-column"),
        ("u,v,weight,sign\na,b,3,-1\n", "both 'weight' and 'sign'"),
        (PLAIN + "d,e,\n", "line 5 ('d,e')"),
        (PLAIN + "d,e,NaN\n", "line 5"),
        (PLAIN + "d,e,1e999\n", "finite"),
        (PLAIN + "d,e,-\n", "line 5"),
        (PLAIN + "d,e,0,5\n", "line 5 ('d,e,0,5') has 4 fields"),
        ("source,target,weight\n1,2,-1,1289\n1,3,1,1290\n2,3,-1,1291\n", "which column is which"),
        ("from,to,weight\nann,bo,1,5\nann,cy,-2,5\nbo,cy,-0,5\n", "which column is which"),
        (PLAIN + "Total,,0.5\n", "line 5"),
        ("a, b, 1\nb, c -1\nc, d, 1\n", "line 2"),
        ("a,b,NA\nc,d,-1\n", "line 1"),
        ("a,b,\nb,c,-1\nc,d,1\n", "a b"),
        ("a,b\nb,c,-1\nc,d,1\n", "a b"),
        ("a,b,high\nb,c,-1\n", "--header or --no-header"),
        ("0,1,2\n3,4,1\n", "--header or --no-header"),
        ("7,7,12\n" + "3,4,1\n4,5,-1\n" * 6, "sizes of a matrix"),
        ("a;b;1,234\nb;c;-2\n", "--decimal"),
        ("a;b;1,5\nb;c;-2.5\n", "not a number"),
        ("#a,b,1\nb,c,-1\n", "--no-comments"),
        ('u,v,weight,note\na,b,1,"open\nb,c,-1,x\nc,d,1,"y"\n', "line 2 opens a quote"),
        ("1.23457E+17,5,1\n", "spreadsheet"),
        ("é,b,-1\n".encode("cp1252"), "--encoding cp1252"),
        (b"PK\x03\x04", "save it as CSV"),
        ("3 1\n1 2 5\n", "--max-cut"),
        ("3 2\n1 2 5\n", "cut short"),
        ("0,1,1\n1,0,-1\n2,1,0\n", "--format matrix"),
        (",a,b,c\na,0,1,1\nb,1,0,-1\n", "square"),
        ("0,1,-1,1,1,1,1,1\n1,0,1,1,1,1,1,1\n", "--weight-column"),
        (MARKET + "integer symmetric\n2 1 -215\n3 1 114\n", "size line is missing"),
        (MARKET + "real general\n2 2 2\n1 2 1\n", "not valid Matrix Market"),
        (MARKET + "real general\n2 2 1\n1 2 0,5\n", "'1 2 0,5'"),
        (MARKET + "pattern general\n2 2 1\n1 2\n", "no weights"),
        ("*Vertices 2\n*Edges\n1 3 1\n", "vertex 3"),
        ("*Vertices 2\n*Edges\n1 2\n", "no weights"),
        ("*Vertices 2\n*Arcslist\n1 2\n", "*Arcslist"),
        ("*Vertices 9000000000\n*Edges\n1 2 1\n", "limit"),
        ("<?xml version='1.0'?><graphml>", "not valid GraphML"),
    ],
)
def test_a_damaged_or_ambiguous_file_is_refused_with_its_cause(rows_of, tmp_path, content, message):
    with pytest.raises(InputError, match=rf"edges\.csv: .*{re.escape(message)}"):
        rows_of(content)
    assert not (tmp_path / "out.parquet").exists()


@pytest.mark.parametrize(
    ("one", "other"), [("2", "2.0"), ("13", "1.30E+01"), ("\u00e9", "e\u0301"), ("a b", "a\u00a0b")]
)
def test_one_node_in_two_spellings_is_not_split_in_silence(rows_of, one, other):
    content = f"u,v,sign\nx,{one},1\n{other},y,-1\n"
    with pytest.raises(InputError, match="look like one node"):
        rows_of(content)
    assert rows_of(content, exact_ids=True) == sorted([("x", one, 1), (other, "y", -1)])


@pytest.mark.parametrize("line", ["c", "c d {'wei", "Ann Lee d {'weight': 1}"])
def test_a_damaged_line_of_a_networkx_list_is_named(rows_of, line):
    with pytest.raises(InputError, match="line 2"):
        rows_of("a b {'weight': -1}\n" + line)


def test_an_edge_attribute_may_name_the_graph(rows_of, tmp_path):
    rows_of("a b {'weight': -1, 'year': 1}\na b {'weight': 1, 'year': 2}", graph_column="year")
    assert pq.read_table(tmp_path / "out.parquet")["graph_id"].to_pylist() == [1, 2]


def test_gzip_whole_and_cut_short(rows_of):
    assert rows_of(gzip.compress(PLAIN.encode()), "edges.csv.gz") == ROWS
    with pytest.raises(InputError, match="cannot read"):
        rows_of(gzip.compress(PLAIN.encode())[:-9], "edges.csv.gz")


def test_a_file_too_large_for_memory_is_refused(rows_of, monkeypatch):
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(total=100))
    with pytest.raises(InputError, match="split it"):
        rows_of(PLAIN)


def test_graphml_keeps_parallel_edges_defaults_and_lone_nodes(rows_of):
    graph = nx.MultiDiGraph([("a", "b", {"Sign": -1}), ("a", "b", {})], edge_default={"Sign": 2})
    graph.add_node("007")
    text = "\n".join(nx.generate_graphml(graph))
    assert rows_of(text) == [("007", "007", 0), ("a", "b", -1), ("a", "b", 2)]
    with pytest.raises(InputError, match="share an id"):
        rows_of(text.replace('id="1"', 'id="0"'))


def test_graphs_are_named_by_file_or_by_column(tmp_path):
    files = {
        "x/net.csv": "1,2,-1\n",
        "y/net.csv": PLAIN,
        "y/years.csv": "graph_id,u,v,sign\n007,a,b,1\n7,a,b,-1\n",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    out = str(tmp_path / "out.parquet")
    summary = import_files([f"{tmp_path}/*/*.csv"], out, ImportOptions())
    table = pq.read_table(out)
    assert table["graph_id"].to_pylist() == ["x/net", *["y/net"] * 3, "007", "7"]
    assert table["source"][0].as_py() == "1"
    assert "graphs: 4, nodes: 10, rows: 6, hostile: 50.0%" in summary.lines()
    assert "weight = 'sign'" in summary.lines()[2]


@pytest.mark.parametrize(
    ("content", "name"),
    [
        ('{"nodes": [], "edges": []}', "JSON"),
        ('[{"source": 1, "target": 2, "weight": 1}]', "JSON"),
        ("c a remark\np edge 3 2\ne 1 2\ne 2 3\n", "DIMACS"),
    ],
)
def test_formats_with_no_reader_are_named(rows_of, content, name):
    with pytest.raises(InputError, match=f"looks like {name}"):
        rows_of(content)
