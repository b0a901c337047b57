"""Rows that were decoded during start-up give the result of rows that are decoded when needed."""

import subprocess
import sys

import pytest

from runs import collection, run, settings_for, shuffled, write
from signsplit import read_results
from signsplit.io.input.dataset import check_input
from signsplit.model.errors import InputError
from signsplit.run.reading_ahead import read_ahead
from signsplit.run.stages import run_stages
from signsplit.runtime.threads import ThreadExecutor

pytestmark = pytest.mark.usefixtures("small_pieces")


def held_rows(dataset):
    return sum(len(table) for file in dataset.files for table in file.ahead.values())


@pytest.mark.parametrize("order", [list, shuffled])
@pytest.mark.parametrize(("memory", "whole"), [(2**30, True), (300_000, False)])
def test_the_result_is_the_same(tmp_path, order, memory, whole):
    rows = collection(80)
    rows[100] = (*rows[100][:3], float("nan"))
    rows = order(rows)
    for name, own in (("a", rows[:1000]), ("b", rows[1000:])):
        write(tmp_path / "in" / f"{name}.parquet", own, row_group_size=250)
    settings = settings_for(tmp_path / "in", tmp_path / "ahead")
    dataset = check_input(settings)
    digest = dataset.digest()

    read_ahead(dataset, memory)
    held = held_rows(dataset)
    with ThreadExecutor(2) as threads:
        run_stages(settings, threads, dataset=dataset)

    assert held > 0
    assert (held == len(rows)) == whole
    assert held_rows(dataset) < held / 2, "rows that have been used are let go"
    assert dataset.digest() == digest, "or an interrupted run could not be resumed"
    ahead, plain = read_results(tmp_path / "ahead"), run(tmp_path / "in", tmp_path / "plain")
    assert ahead.graphs.drop_columns("seconds") == plain.graphs.drop_columns("seconds")
    assert (ahead.nodes, ahead.frustrated_edges) == (plain.nodes, plain.frustrated_edges)
    assert ahead.graphs["status"].to_pylist().count("invalid") == 1


def test_a_damaged_file_is_left_for_the_stages_to_report(tmp_path):
    path = write(tmp_path / "in.parquet", collection(80), write_page_checksum=True)
    content = bytearray(path.read_bytes())
    content[1500:1600] = bytes(100)
    path.write_bytes(content)
    settings = settings_for(path, tmp_path / "out")
    dataset = check_input(settings)

    read_ahead(dataset, 2**30)

    with ThreadExecutor(1) as threads, pytest.raises(InputError, match="damaged"):
        run_stages(settings, threads, dataset=dataset)


def test_it_does_not_wait_for_numba():
    code = "import sys, signsplit.run.reading_ahead; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
