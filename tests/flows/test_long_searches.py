"""One long search in real processes: killed, resumed, stopped and watched."""

import json
import os
import random
import re
import signal
import time

import pytest

from processes import separate_cluster, signsplit, start_signsplit, wait_until
from runs import collection, graphs_of, run, write
from signsplit import read_results
from signsplit.io.results import checkpoints

LIMIT = 14


@pytest.fixture
def hard(tmp_path):
    edges = write(tmp_path / "e.parquet", collection(1, nodes=1000, rows=6000))
    run(edges, tmp_path / "warm-up", search={"time_limit": 0.1})
    return edges


def saved(out):
    """How much of the time limit is spent, by the saved state, and the best frustration in it."""
    for file in out.glob("_scratch/*/searches/0"):
        outcomes, _ = checkpoints.load(str(file), ["signsplit.engine", "signsplit.methods"])
        marks = [mark for each in outcomes for mark in each.marks]
        return outcomes[-1].elapsed, min(mark.frustration[0] for mark in marks)
    return 0, float("inf")


def test_a_search_outlives_its_worker_its_scheduler_and_its_driver(hard, tmp_path, prefect):
    out, moments = tmp_path / "out", random.Random(0)
    arguments = ["run", hard, "--out", out, "--time-limit", LIMIT]

    def await_saving(command, beyond=0):
        before = max(saved(out)[0], beyond)
        wait_until(lambda: command.has_ended() or saved(out)[0] > before)
        time.sleep(moments.uniform(0, 0.5))
        assert not command.has_ended(), command.err

    with (
        separate_cluster(tmp_path, workers=2) as cluster,
        start_signsplit(
            *arguments, "--scheduler", cluster.address, "--worker-timeout", 3, env=prefect.env
        ) as command,
    ):
        await_saving(command)
        cluster.workers[0].process.kill()
        # On a slow machine, the first state that is saved holds only the default search.
        await_saving(command, beyond=4)
        cluster.scheduler.process.kill()
        ended = command.finish()
    assert ended.status == 1 and "resume" in ended.err
    with start_signsplit(*arguments, "--direct", "--workers", 1) as command:
        wait_until(lambda: "Resuming graph 'g0'" in command.err)
        time.sleep(moments.uniform(0, 0.5))
        command.process.kill()
    spent, best = saved(out)
    assert spent > 4

    ended = signsplit(*arguments, "--direct", "--workers", 1)
    assert ended.status == 0, ended.err
    before = int(re.search(r"after (\d+) s of search", ended.err)[1])
    graph = graphs_of(read_results(out))["g0"]
    assert graph["stop_reason"] == "time" and graph["frustration"] <= best
    # The last run searched for what was left, and not for the whole limit again.
    assert graph["seconds"] - before < LIMIT - spent + 2
    assert signsplit("verify", hard, "--out", out).status == 0


@pytest.mark.parametrize("direct", [False, True], ids=["dask", "direct"])
def test_stop_publishes_the_best_so_far(hard, tmp_path, prefect, scheduler, direct):
    out, where = tmp_path / "out", ["--direct"] if direct else ["--scheduler", scheduler]
    arguments = ["run", hard, "--out", out, "--time-limit", 3600, "--json", *where]
    with start_signsplit(*arguments, env=prefect.env) as command:
        wait_until(lambda: command.has_ended() or "solving graphs" in command.err)
        assert signsplit("stop", out).status == 0
        ended = command.finish(60)
    summary = json.loads(ended.out)
    assert (ended.status, summary["ok"], summary["cut_short"]) == (0, 1, 1)
    assert graphs_of(read_results(out))["g0"]["stop_reason"] == "stopped"
    if not direct:
        by_run = {"flow_run_id": {"any_": [prefect.run_into(out)["id"]]}}
        log = "\n".join(line["message"] for line in prefect.find("logs", logs=by_run))
        assert "solving graphs: 0 of 1; about" in log and summary["path"] in log
        bars = [a for a in prefect.find("artifacts", artifacts=by_run) if a["type"] == "progress"]
        assert [bar["data"] for bar in bars] == [100]


def test_ctrl_c_says_how_to_get_the_best_so_far(hard, tmp_path):
    arguments = ["run", hard, "--out", tmp_path / "out", "--time-limit", 3600, "--direct"]
    with start_signsplit(*arguments) as command:
        wait_until(lambda: command.has_ended() or "solving graphs" in command.err)
        os.killpg(command.process.pid, signal.SIGINT)
        assert "--deadline 0" in command.finish().err
    assert signsplit(*arguments, "--deadline", 0).status == 0


def test_an_adaptive_cluster_grows_for_one_timed_graph(hard, tmp_path, prefect):
    out = tmp_path / "out"
    arguments = [
        "run",
        hard,
        "--out",
        out,
        "--time-limit",
        3600,
        "--workers",
        1,
        "--max-workers",
        2,
    ]
    with start_signsplit(*arguments, env=prefect.env) as command:
        wait_until(
            lambda: command.has_ended() or sum("spawn_main" in p for p in command.programs()) == 2
        )
        assert not command.has_ended(), command.err
