"""The real flow: a Prefect server, Dask worker processes, and what each shows afterwards."""

import socket
import sqlite3
import sys
from functools import partial

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from distributed import Client

from processes import Command, signsplit, start_signsplit, wait_until
from signsplit import partition
from signsplit.io.store.run_store import read_results
from signsplit.model.errors import InputError

STAGES = ["ingest", "plan", "solve", "keep the best", "publish"]

# It has no `if __name__ == "__main__"`, as many scripts do not.
SCRIPT = """
import sys
from pathlib import Path

import psutil
from signsplit.run import stages
from signsplit_flows import partition_graphs

def fail_once(*_, run_stages=stages.run_stages, **__):
    stages.run_stages = run_stages
    raise RuntimeError

stages.run_stages = fail_once
flow = partition_graphs.with_options(retries=1)
summary = flow(Path(sys.argv[1]), sys.argv[2], prove=float(sys.argv[3]), workers=1)
left = [" ".join(child.cmdline()) for child in psutil.Process().children(recursive=True)]
print(summary.ok, summary.invalid, [name for name in left if "resource_tracker" not in name])
"""


def test_with_nothing_configured_it_runs_on_loopback_and_leaves_nothing(collection, tmp_path):
    env = collection.sabotage("stall_after_the_first", "run.loading:load")
    env["PREFECT_HOME"] = str(tmp_path / "prefect")
    with start_signsplit("run", *collection.arguments, "--workers", 2, env=env) as command:
        wait_until(lambda: (collection.notes / "stalled").exists() or command.has_ended())
        programs = command.programs()
        hosts = command.listening_hosts()
        (collection.notes / "go").touch()
        result = command.finish()
    assert result.status == 0, result.err
    assert sum("spawn_main" in program for program in programs) == 2
    assert set(hosts) == {"127.0.0.1"}
    assert collection.result() == collection.undisturbed()
    assert read_results(collection.out).url in result.out
    with sqlite3.connect(tmp_path / "prefect" / "prefect.db") as database:
        tasks = database.execute("select name, state_name from task_run order by start_time")
        assert [(n.rpartition("-")[0], s) for n, s in tasks] == [(n, "Completed") for n in STAGES]


def test_called_from_python_with_options_it_retries_and_stops_what_it_started(
    collection, prefect_home
):
    collection.write(first_weight=float("nan"))
    script = collection.folder / "script.py"
    script.write_text(SCRIPT)
    with Command(sys.executable, script, *collection.arguments[::2]) as command:
        result = command.finish()
    assert (result.status, result.out) == (0, "7 1 []\n"), result.err


def test_on_a_separate_scheduler_bad_graphs_show_in_prefect(collection, scheduler, prefect):
    collection.write(first_weight=float("nan"))
    result = signsplit("run", *collection.arguments, "--scheduler", scheduler, env=prefect.env)
    assert result.status == 3, result.err
    assert collection.result() == collection.undisturbed()
    run = prefect.run_into(collection.out)
    assert (run["state_type"], run["state_name"]) == ("COMPLETED", "CompletedWithBadGraphs")
    artifacts = prefect.find("artifacts", flow_runs={"id": {"any_": [run["id"]]}})
    (artifact,) = (each for each in artifacts if each["type"] == "markdown")
    assert "7 of 8 ok, 1 invalid" in artifact["data"]
    assert "graph 'g0'" in artifact["data"]
    with Client(scheduler, set_as_default=False) as client:
        assert len(client.nthreads()) == 2


def test_bad_input_is_a_failed_run_on_a_configured_server(collection, prefect):
    """Twenty thousand paths would also be too large a record for the server."""
    inputs = [f"a-folder-that-is-not-there/{number}.parquet" for number in range(20_000)]
    result = signsplit("run", *inputs, "--out", collection.out, env=prefect.env)
    assert result.status == 2
    assert result.err.count("\n") == 1
    assert "a-folder-that-is-not-there" in prefect.run_into(collection.out)["state"]["message"]


def test_bad_input_is_refused_before_a_server_starts(collection, tmp_path):
    collection.edges.write_bytes(b"PAR1 and then nothing of the kind")
    result = signsplit("run", *collection.arguments, env={"PREFECT_HOME": str(tmp_path / "home")})
    assert result.status == 2
    assert result.err.count("\n") == 1
    assert "edges.parquet" in result.err
    assert not (tmp_path / "home" / "signsplit-server.lock").exists()


def test_a_server_that_does_not_answer_is_named(collection, closed_port):
    env = {"PREFECT_API_URL": f"http://127.0.0.1:{closed_port}/api"}
    result = signsplit("run", *collection.arguments, env=env)
    assert result.status == 1
    assert result.err.count("\n") == 1
    assert "check PREFECT_API_URL" in result.err


@pytest.fixture
def closed_port():
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


def test_the_form_in_the_ui_has_each_parameters_type_limits_and_meaning():
    from signsplit_flows import partition_graphs

    schema = partition_graphs.parameters
    assert schema.required == ["inputs", "out"]
    assert schema.properties["grouping"]["enum"] == ["column", "graph-per-file", "one-graph"]
    assert schema.properties["max_invalid"]["maximum"] == 1
    assert all(field["description"] for field in schema.properties.values())


@pytest.mark.parametrize("graph", [pd.DataFrame({"source": ["a"]}), nx.Graph(["ab"]), np.eye(2)])
def test_a_graph_in_memory_is_told_what_the_flow_takes(graph, tmp_path):
    from signsplit_flows import partition_graphs

    with pytest.raises(InputError, match="the flow takes paths"):
        partition_graphs(graph, tmp_path)


def test_the_flow_and_the_python_call_refuse_an_idle_option_alike(tmp_path):
    from signsplit_flows import partition_graphs

    for call in (partial(partition, np.eye(2)), partial(partition_graphs, "edges", tmp_path)):
        with pytest.raises(
            InputError, match="solver is 'gradient'; the gradient solver proves nothing"
        ):
            call(solver="gradient", prove=5)
