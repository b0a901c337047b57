"""A method from outside runs through every interface, on the one engine."""

from pathlib import Path

import numpy as np
import pytest

import oracle
import signsplit
from processes import signsplit as command
from runs import camps_of, collection, table_of, write

TOY = "toy_method:Guessing"
# So many that a run shares them out among its workers.
RESTARTS = 64 * 2000
ROWS = collection(1, nodes=60, rows=400)


def best_guess():
    guesses = [np.random.default_rng(k).choice(np.int8([-1, 1]), 60) for k in range(2000)]
    source, target, weight = np.array([row[1:] for row in ROWS], int).T
    return min((weight * camps[source] * camps[target] < 0).sum() for camps in guesses)


@pytest.mark.parametrize("executor", [["--direct"], []], ids=["direct", "dask"])
def test_a_toy_method_gives_one_result_everywhere(tmp_path, prefect_api, executor):
    called = signsplit.partition(table_of(ROWS), solver=TOY, restarts=RESTARTS)
    assert called.frustration == best_guess()

    options = ["--solver", TOY, "--restarts", RESTARTS, "--workers", 2, *executor]
    env = {"PYTHONPATH": str(Path(oracle.__file__).parent), "PREFECT_API_URL": prefect_api}
    ran = command(
        "run", write(tmp_path / "e.parquet", ROWS), "--out", tmp_path / "out", *options, env=env
    )
    assert ran.status == 0, ran.err
    assert camps_of(signsplit.read_results(tmp_path / "out")) == {"g0": called.camps}


def test_the_engine_keeps_a_start_that_the_method_cannot_match():
    good = signsplit.partition(table_of(ROWS))
    assert signsplit.partition(table_of(ROWS), solver=TOY, previous=good.camps).camps == good.camps


@pytest.mark.parametrize("solver", ["os:getcwd", "no_such_module:Method", "fast"])
def test_what_is_no_method_is_refused(solver):
    with pytest.raises(signsplit.InputError, match="solver"):
        signsplit.partition(table_of(ROWS), solver=solver)
