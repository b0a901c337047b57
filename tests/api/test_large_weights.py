"""A weight that float64 would round is refused everywhere, as the rounding may hide the optimum."""

from decimal import Decimal

import dimod
import networkx as nx
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy import sparse

import signsplit
from runs import graphs_of, run, write
from signsplit.importing.importer import read_files
from signsplit.model.import_options import ImportOptions

ODD = 2**53 + 1
ROWS = [(0, 1, -(2**53)), (1, 2, -ODD), (0, 2, -(2**60))]
MATRIX = np.array([[0, -1, 0], [0, 0, -ODD], [0, 0, 0]])
MARKET = "%%MatrixMarket matrix coordinate integer general\n2 2 1\n1 2 {}\n"


@pytest.mark.parametrize(
    ("kind", "weight"),
    [
        (pa.int64(), -ODD),
        (pa.int64(), 2**63 - 1),
        (pa.uint64(), 2**64 - 1),
        (pa.decimal128(30, 2), Decimal(2**53) + Decimal("0.25")),
    ],
)
@pytest.mark.parametrize("order", [[0, 1, 2], [0, 2, 1]], ids=["grouped", "interleaved"])
def test_only_its_own_graph_is_invalid(tmp_path, kind, weight, order):
    weights = pa.array([1, weight, 2**60], kind)
    table = pa.table({"graph": list("aab"), "u": [0, 1, 1], "v": [1, 2, 2], "w": weights})
    table = table.take(order)
    edges = write(tmp_path / "e.parquet", table)
    for result in (run(edges, tmp_path / "out"), signsplit.partition_many(table)):
        bad, good = graphs_of(result)["a"], graphs_of(result)["b"]
        assert bad["status"] == "invalid"
        assert "row (1, 2)" in bad["error"] and "2^53" in bad["error"]
        assert good["energy"] == -(2**60)


@pytest.mark.parametrize(
    "graph",
    [
        ROWS,
        [(u, v, np.int64(w)) for u, v, w in ROWS],
        [(u, v, Decimal(w)) for u, v, w in ROWS],
        nx.Graph([(u, v, {"weight": w}) for u, v, w in ROWS]),
        pd.DataFrame(ROWS, columns=list("uvw")),
        MATRIX,
        sparse.csr_array(MATRIX),
        pd.DataFrame(MATRIX.astype(object), list("abc"), list("abc")),
    ],
    ids=lambda graph: type(graph).__name__,
)
def test_partition_names_the_edge(graph):
    with pytest.raises(signsplit.InputError, match=r"[(\[]1, 2[)\]] is above 2\^53"):
        signsplit.partition(graph)


def test_fields_are_checked_and_floats_are_taken_as_given():
    with pytest.raises(signsplit.InputError, match=r"field of 1 is above 2\^53"):
        signsplit.partition([(0, 1, -1)], fields={0: 1, 1: ODD})
    assert signsplit.partition([(0, 1, -1e23), (2, 3, -(2**70))]).cut == 1e23 + 2.0**70


@pytest.mark.parametrize(
    ("text", "place"),
    [("u,v,w\na,b,-1\nb,c,{}\n", "line 3"), (MARKET, "line '1 2 ")],
    ids=["edges", "Matrix Market"],
)
def test_an_import_names_the_line(tmp_path, text, place):
    def last_weight(weight, **options):
        (path := tmp_path / "e.txt").write_text(text.format(weight))
        return read_files([str(path)], ImportOptions(**options))[0]["weight"][-1].as_py()

    for weight in (ODD, f"-{ODD}.0"):
        with pytest.raises(signsplit.InputError, match=rf"{place}.*above 2\^53"):
            last_weight(weight)
    assert [last_weight(2**60), last_weight("1e23"), last_weight(ODD, signs=True)] == [
        2**60,
        1e23,
        1,
    ]


def test_a_model_of_python_integers_is_refused_too():
    model = dimod.BQM({"a": 1}, {("a", "b"): 2**60}, 0, "SPIN", dtype=object)
    assert signsplit.partition(model).optimal
    model.set_quadratic("a", "b", ODD)
    with pytest.raises(signsplit.InputError, match=r"above 2\^53"):
        signsplit.partition(model)
