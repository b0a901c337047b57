"""Ising and QUBO text: after an import, the energy is the model's own value."""

import dimod
import pyarrow.parquet as pq
import pytest
from dimod.serialization import coo

import signsplit
from builders import shared_data
from runs import camps_of, graphs_of, run
from signsplit.importing.importer import import_files
from signsplit.model.import_options import ImportOptions

QBSOLV = "c small\np qubo 0 4 3 2\n0 0 -2\n1 1 3\n2 2 -1\nc pairs\n0 1 -4\n1 2 2\n"
BIQ_MAC = "3 3\n1 1 2\n2 2 3\n1 2 -4\n"
OR_LIBRARY = " 2\n 3 3\n 1 1 2\n 2 2 3\n 1 2 -4\n 2 2\n 1 1 -1\n 1 2 5\n"
QUBO, ISING = {"format": "qubo"}, {"format": "ising"}


@pytest.fixture
def imported(tmp_path):
    def imported(*texts, **options):
        paths = [tmp_path / f"m{number or ''}.txt" for number in range(len(texts))]
        for path, text in zip(paths, texts, strict=True):
            path.write_text(text)
        return import_files(
            list(map(str, paths)), str(tmp_path / "m.parquet"), ImportOptions(**options)
        )

    return imported


@pytest.mark.parametrize(
    ("text", "options", "energy", "nodes"),
    [
        (QBSOLV, {}, -3, 4),
        (QBSOLV, {"maximise": True}, -4, 4),
        (QBSOLV.replace(" ", ";").replace("\n", "\r\n"), QUBO, -3, 4),
        (BIQ_MAC, QUBO | {"symmetric": True}, -3, 3),
        (BIQ_MAC, QUBO | {"symmetric": False}, 0, 3),
        (BIQ_MAC, ISING, -9, 3),
        ("0 0 3\n0 1 -1\n1 1 -3\n1 2 -1\n2 2 1\n", ISING, -5, 3),
        ("i,j,value\nx,x,1\nx,x,-3\nx,y,-1\ny,x,-1\n", QUBO, -4, 2),
        ("i j value\n1 2 3\n1 1 2\n2 3 1\n", ISING, -6, 3),
        ("1 1 -2\n", QUBO, -2, 1),
        ("from,to,weight,Is_Field\na,a,-3,TRUE\na,b,1,\nb,b,1,false\n", {}, -5, 2),
    ],
)
def test_the_energy_is_the_models_value(imported, text, options, energy, nodes):
    summary = imported(text, **options)
    result = signsplit.partition(pq.read_table(summary.out))
    assert (result.energy, len(result.nodes), summary.weighted_loops) == (energy, nodes, 0)


@pytest.mark.parametrize("vartype", ["SPIN", "BINARY"])
def test_what_dimod_writes_gives_its_ground_state(imported, vartype):
    bqm = dimod.generators.gnp_random_bqm(9, 0.5, vartype, random_state=2)
    text = coo.dumps(bqm, vartype_header=True)
    result, bqm = signsplit.partition(pq.read_table(imported(text).out)), coo.loads(text)
    state = {v: camp if vartype == "SPIN" else int(camp > 0) for v, camp in result.camps.items()}
    least = dimod.ExactSolver().sample(bqm).first.energy
    assert (result.energy, bqm.energy(state)) == pytest.approx((least, least))


def test_each_problem_of_an_or_library_file_is_a_graph(imported, tmp_path):
    summary = imported(OR_LIBRARY, **QUBO, symmetric=True, maximise=True)
    assert "counts twice; maximised" in summary.lines()[0]
    result = run(summary.out, tmp_path / "out")
    assert {name: row["energy"] for name, row in graphs_of(result).items()} == {
        "m-1": -3,
        "m-2": -9,
    }
    assert camps_of(result)["m-2"] == {1: 1, 2: 1}


def test_a_graph_column_names_models(imported, tmp_path):
    summary = imported("graph,u,v,w\np,1,1,-2\nq,1,1,-5\np,1,2,-1\n", **QUBO)
    graphs = graphs_of(run(summary.out, tmp_path / "out"))
    assert (graphs["p"]["energy"], graphs["q"]["energy"], graphs["q"]["nodes"]) == (-3, -5, 1)


def test_a_model_and_a_graph_are_imported_together(imported, tmp_path):
    summary = imported(QBSOLV, "u,v,w\n1,1,-2\n1,2,1\n")
    graphs = graphs_of(run(summary.out, tmp_path / "out"))
    assert (graphs["m"]["energy"], graphs["m1"]["energy"], summary.weighted_loops) == (-3, 1, 1)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (BIQ_MAC, {}, "--format qubo or --format ising"),
        (BIQ_MAC, QUBO, "--symmetric.*--no-symmetric"),
        (OR_LIBRARY, {}, "--format qubo"),
        (OR_LIBRARY, QUBO | {"symmetric": True}, "--maximise.*--no-maximise"),
        (OR_LIBRARY[:-7], ISING, r"line 6 \('2 2'\) promises 2 lines"),
        (OR_LIBRARY[:-20], ISING, "line 1 .*problems"),
        (QBSOLV[:-6], {}, "promises 5 lines"),
        (QBSOLV.replace("1 2 2", "1 4 2"), {}, "4 numbered variables"),
        (QBSOLV, ISING, "its format is qubo"),
        (QBSOLV, {"max_cut": True}, "--maximise negates"),
        ("1 1 2\n1 2 3\n2 3\n3 4 1\n", ISING, "line 3"),
        ("1 2 3 -1\n2 3 4 -1\n", ISING, "line 1 .*not 'i j value'"),
        ("value,j,i\n3,2,1\n2,1,1\n", ISING, "--weight-column"),
        ("# vartype=INTEGER\n0 0 1\n", {}, "SPIN or BINARY"),
        ("u,v,w\na,b,-1\n", {"maximise": True}, "--maximise does not apply"),
        ("u,v,w,is_field\na,b,-1,true\n", {}, "line 2 .*both source and target"),
    ],
)
def test_refused_with_the_cause(imported, text, options, message):
    with pytest.raises(signsplit.InputError, match=message):
        imported(text, **options)


@pytest.mark.parametrize(
    ("name", "options", "energy"),
    [
        ("bqp100_1.qubo", {"maximise": True}, -7970),
        ("be100.1.sparse", QUBO | {"symmetric": True}, -19412),
        ("chimera128_001.txt", ISING, -210.933333),
    ],
)
def test_published_optima(imported, name, options, energy):
    table = pq.read_table(imported(shared_data(f"raw/{name}").read_text(), **options).out)
    assert signsplit.partition(table).energy == pytest.approx(energy, abs=1e-4)
