"""The command line: options, exit statuses, messages and start-up."""

import os
import pty
from contextlib import suppress

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from processes import BIN, Command, start_signsplit
from signsplit.io.store.run_store import read_results
from signsplit_flows.commands import signsplit


def write(path, **columns):
    pq.write_table(pa.table({"source": ["a", "a"], "target": ["b", "b"], **columns}), path)


def test_from_a_csv_to_a_pruned_folder(call, tmp_path):
    (tmp_path / "ties.csv").write_text("from,to,sign\na,b,1\nb,c,1\nc,a,-1\n")
    assert call("import ties.csv --signs --out ties.parquet")[0] == 0
    status, out, _ = call("run ties.parquet --out results --direct --dry-run")
    assert (status, "shards" in out, (tmp_path / "results").exists()) == (0, True, False)
    for _ in range(2):
        status, out, _ = call("run ties.parquet --out results --direct --restarts 3 --seed 5")
    assert status == 0
    assert "1 of 1 ok, 1 reused" in out
    assert read_results("results").graphs["frustration"].to_pylist() == [1]
    assert read_results("results").manifest["settings"]["search"]["seed"] == 5
    assert call("verify ties.parquet --out results")[0] == 0
    assert call("report results --graph ties")[1].endswith("results/report.html\n")
    assert "runs: 1;" in call("prune results --keep 1")[1]
    assert call("generate --nodes 10 --degree 2 --out ties.parquet")[0] == 0
    assert call("verify ties.parquet --out results")[0] == 1


def test_the_demo_shows_a_result(call, tmp_path):
    status, out, _ = call("demo --direct")
    assert status == 0
    assert "200 of 200 ok" in out
    assert (tmp_path / "signsplit-demo" / "report.html").exists()


@pytest.mark.parametrize(("flag", "graphs"), [("--graph-per-file", 2), ("--one-graph", 1)])
def test_grouping_flags(call, flag, graphs):
    write("one.parquet", w2=[1, 2])
    write("two.parquet", w2=[1, -2])
    assert call(f"run one.parquet two.parquet {flag} --weight-column w2 --out o --direct")[0] == 0
    assert len(read_results("o").graphs) == graphs


def test_a_bad_graph_gives_status_3_and_its_id_stays_text(call):
    write("e.parquet", graph_id=["\x1b[2J[bold]", "good"], weight=[float("nan"), 1.0])
    status, out, err = call("run e.parquet --out o --direct")
    assert status == 3
    assert "\\x1b[2J[bold]" in out
    assert "\x1b" not in out + err
    assert call("run e.parquet --out strict --direct --max-invalid 0")[0] == 2


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("run absent.parquet --out o --direct", "absent.parquet"),
        ("run e --out o --restarts 0", "--restarts is 0; it should be greater than or equal to 1"),
        ("run e --out o --time-limit nan", "--time-limit is nan"),
        ("run e --out o --worker-memory lots", "--worker-memory is 'lots'"),
        ("run e --out o --worker-memory 4", "at least 500MB"),
        ("run e --out o --cluster-options [1]", "--cluster-options is wrong"),
        ("run e --out o --scheduler s --workers 2", "drop --workers"),
        ("run e --out o --scheduler s --direct", "drop it or --scheduler"),
        ("run e --out o --tls-cert c.pem", "both --tls-ca-file and --tls-cert"),
        ("run e --out o --one-graph --graph-per-file", "--graph-per-file or --one-graph is given"),
        ("run e --out o --cluster-options {", "--cluster-options"),
        ("run e --out o --restart 3", "--restarts"),
        ("run e", "--out"),
        ("run e --out memory://o --direct", "would vanish"),
        ("run e --out o --graph-column a --graph-column b", "--graph-column is given more"),
        ("import e --out o --header --no-header", "--header or --no-header is given more"),
        ("prune . --keep=1 --keep 2", "--keep is given more"),
        (
            "run e --out o --solver gradient --prove 5",
            "--solver is 'gradient'; the gradient solver proves",
        ),
        ("run e --out o --fresh --improve", "--improve builds on"),
        ("run e --out o --series --one-graph", "--series needs"),
        ("run e --out o --scheduler s --open-cluster", "drop --open-cluster"),
        ('run e --out o --workers 2 --cluster-options {"n_workers":1}', "n_workers in"),
        ('run e --out o --cluster-options {"security":null}', "add --open-cluster"),
        ("run e --out o --cluster-options @absent.json", "No such file"),
        ("generate --out g.parquet --noise 2", "--noise is 2"),
        ("prune . --keep 1", "holds no runs"),
        ("report .", "no published run"),
    ],
)
def test_a_wrong_call_gives_status_2_and_one_line(call, line, message):
    status, out, err = call(line)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err


def test_every_option_has_a_meaning():
    options = [option for command in signsplit.commands.values() for option in command.params]
    assert [o.name for o in options if o.param_type_name == "option" and not o.help] == []


def modules_loaded_by(*arguments):
    with start_signsplit(*arguments, env={"PYTHONPROFILEIMPORTTIME": "1"}) as command:
        result = command.finish()
    assert result.status == 0, result.err
    return {line.rpartition("|")[2].strip() for line in result.err.splitlines()}


def test_help_loads_nothing_heavy():
    heavy = {"numba", "numpy", "pyarrow", "dask", "distributed", "prefect"}
    assert modules_loaded_by("run", "--help") & {*heavy, "click"} == {"click"}


def test_a_direct_run_loads_neither_prefect_nor_dask(collection):
    pins = collection.folder / "pins.csv"
    pins.write_text("node,camp\n1,1\n")
    loaded = modules_loaded_by("run", *collection.arguments, "--direct", "--pins", pins)
    assert loaded & {"dask", "distributed", "prefect", "pandas", "numba"} == {"numba"}


def test_a_terminal_gets_a_progress_bar(collection):
    screen, terminal = pty.openpty()
    arguments = [BIN / "signsplit", "run", *collection.arguments, "--direct"]
    with Command(*arguments, stderr=terminal, env={"TERM": "xterm"}) as command:
        os.close(terminal)
        shown = b""
        with suppress(OSError):  # Linux ends a terminal's output with an error.
            while chunk := os.read(screen, 4096):
                shown += chunk
        assert command.finish().status == 0
    assert "━" in shown.decode()
