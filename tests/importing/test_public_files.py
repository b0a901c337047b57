"""Files as their makers saved them, against their published frustration."""

import pyarrow.parquet as pq
import pytest

import signsplit
from builders import shared_data
from signsplit.importing.importer import import_files
from signsplit.model.errors import InputError
from signsplit.model.import_options import ImportOptions


def imported(name, folder, **options):
    out = str(folder / "edges.parquet")
    import_files([str(shared_data(f"raw/{name}"))], out, ImportOptions(**options))
    return pq.read_table(out)


@pytest.mark.parametrize(
    ("name", "options", "frustration"),
    [
        ("out.ucidata-gama", {}, 7),
        ("highlandtribes.txt", {}, 7),
        ("H97.csv", {}, 280),
        ("G11.txt", {"max_cut": True}, 253),
        ("soc-sign-bitcoinalpha.csv", {"signs": True}, 1098),
    ],
)
def test_published_optima(name, options, frustration, tmp_path):
    assert signsplit.partition(imported(name, tmp_path, **options)).frustration == frustration


def test_ratings_are_kept_and_are_far_more_balanced_than_chance(tmp_path):
    result = signsplit.partition(imported("soc-sign-bitcoinalpha.csv", tmp_path), null_samples=9)
    assert 1098 < result.frustration <= 4350
    assert result.p_value == 0.1


@pytest.mark.parametrize(
    ("name", "rows"),
    [("T2.csv", 104), ("convote.txt", 764), ("ccs_1.graphml", 120), ("signed-unweighted.net", 190)],
)
def test_every_row_is_read(name, rows, tmp_path):
    assert len(imported(name, tmp_path)) == rows


def test_a_damaged_matrix_market_file(tmp_path):
    with pytest.raises(InputError, match="size line is missing"):
        imported("Stranke94.mtx", tmp_path)
