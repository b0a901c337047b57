import pickle
import subprocess
import sys

import dask.dataframe as dd
import igraph
import networkx as nx
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from fsspec.implementations.memory import MemoryFileSystem

import signsplit
from runs import camps_of, collection, graphs_of, run, shuffled, table_of, write

EDGES = [("a", "b", 2.0), ("b", "c", -3.0), ("a", "c", 1.0), ("c", "d", 1.0)]


def test_it_gives_what_a_run_does_and_leaves_nothing(tmp_path):
    table = table_of(shuffled(collection(20)))
    options = {"series": True, "null_samples": 3, "triangles": True}
    published = run(write(tmp_path / "edges.parquet", table), tmp_path / "out", **options)
    held = set(MemoryFileSystem.store)
    result = pickle.loads(pickle.dumps(signsplit.partition_many(table.to_pandas(), **options)))
    assert set(MemoryFileSystem.store) == held
    ours, theirs = (each.graphs.drop_columns("seconds").to_pandas() for each in (result, published))
    pd.testing.assert_frame_equal(ours, theirs)
    for name in ("nodes", "frustrated_edges", "series_changes", "changes"):
        assert result.read(name) == published.read(name)
    few = ("nodes", ["node"], [("graph_id", "=", "g3")])
    assert result.read(*few) == published.read(*few)


def test_named_columns_pins_and_bad_graphs():
    rows = [(year, *edge) for year in (1, 2) for edge in EDGES] + [(3, "a", "b", None)]
    frame = pl.DataFrame(rows, ["year", "x", "y", "w"], orient="row").cast({"x": pl.Categorical})
    columns = {"graph_column": "year", "source_column": "x", "target_column": "y"}
    pins = pd.DataFrame({"year": [1, 2], "node": "a", "camp": [1, -1]})
    result = signsplit.partition_many(frame.lazy(), pins=pins, **columns)
    assert {year: camps["a"] for year, camps in camps_of(result).items()} == {1: 1, 2: -1}
    assert "weight is null on row (a, b);" in graphs_of(result)[3]["error"]
    with pytest.raises(signsplit.InputError, match=r"no graph column.*graph_column=\.\.\."):
        signsplit.partition_many(frame, source_column="x", target_column="y")
    with pytest.raises(TypeError, match="no option 'fresh'"):
        signsplit.partition_many(frame, fresh=True, **columns)


def test_tables_put_end_to_end_with_fields_and_ids_of_two_types():
    def graph(name, field):
        rows = [(name, 1, "2", -1, False), (name, 1, "1", field, True)]
        return table_of(rows, ["graph", "source", "target", "weight", "is_field"])

    result = signsplit.partition_many(pa.concat_tables([graph(7, 2), graph(8, -2), graph(9, 1)]))
    first, second = {"1": 1, "2": -1}, {"1": -1, "2": 1}
    assert camps_of(result) == {7: first, 8: second, 9: first}


def test_it_needs_neither_prefect_nor_dask():
    script = (
        "import sys, pyarrow, signsplit\n"
        "signsplit.partition_many(pyarrow.table(dict(graph=[1], u=[1], v=[2], w=[-1])))\n"
        "assert not {'prefect', 'dask'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize(
    "graph",
    [
        EDGES,
        igraph.Graph.TupleList(EDGES, weights=True),
        nx.Graph([(u, v, {"sign": w}) for u, v, w in EDGES]).edges(data=True),
        pl.LazyFrame(EDGES, ["source", "target", "weight"], orient="row"),
    ],
    ids=["tuples", "igraph", "edge view", "lazy"],
)
def test_other_kinds_of_one_graph(graph):
    nodes = signsplit.partition(graph, pins={"a": 1}).to_pandas()
    assert nodes[["node", "camp"]].to_numpy().tolist() == [["a", 1], ["b", 1], ["c", -1], ["d", -1]]


@pytest.mark.parametrize(
    ("graph", "advice"),
    [
        (table_of(collection(2)), "partition_many"),
        (dd.from_pandas(table_of(EDGES).to_pandas()), "dask DataFrame.*partition_graphs"),
        (pd.Index([1]), "a pandas Index"),
        ([("a", "b")], r"an edge is \(source, target, weight\)"),
        ([[0, 1, 1], [1, 0, -1], [1, -1, 0]], "edges or a matrix"),
        (igraph.Graph([(0, 1)], vertex_attrs={"name": ["a", "a"]}), "names repeat"),
    ],
)
def test_what_is_not_one_graph_is_told_where_to_go(graph, advice):
    with pytest.raises((TypeError, signsplit.InputError), match=advice):
        signsplit.partition(graph)


def test_a_type_that_arrow_lacks_is_an_input_error():
    weight = pl.Series([-1], dtype=pl.Int128)
    with pytest.raises(signsplit.InputError, match="cast that column"):
        signsplit.partition(pl.DataFrame({"source": [1], "target": [2], "weight": weight}))
