"""One graph's search, spread over workers."""

import threading
from collections import Counter

import pytest

from runs import camps_of, collection, graphs_of, run, write
from signsplit.run import shard_tasks
from signsplit.runtime.executor import WorkerLostError
from signsplit.runtime.threads import ThreadExecutor


@pytest.fixture
def hard(tmp_path):
    return write(tmp_path / "e.parquet", collection(1, nodes=300, rows=2500))


@pytest.fixture
def steps(monkeypatch):
    """Shares even a small graph, and lists the steps taken with the thread that took each."""
    monkeypatch.setattr("signsplit.run.plan._LEAST_SHARD_SECONDS", 1e-6)
    taken = []

    def watch(name):
        step = getattr(shard_tasks, name)

        def watched(job, shard, work):
            taken.append((getattr(work, "phase", name), threading.get_ident(), work))
            return step(job, shard, work)

        monkeypatch.setattr(shard_tasks, name, watched)

    watch("perform")
    watch("sample_nulls")
    return taken


@pytest.mark.parametrize(
    ("options", "step"),
    [
        ({"search": {"restarts": 400}}, "restart"),
        ({"search": {"restarts": 400, "solver": "gradient"}}, "restart"),
        ({"null_samples": 6}, "sample_nulls"),
        ({"null_samples": 6, "search": {"solver": "gradient"}}, "sample_nulls"),
    ],
)
def test_a_work_budget_gives_the_same_result_on_any_number_of_workers(
    hard, tmp_path, steps, options, step
):
    alone = run(hard, tmp_path / "alone", workers=1, **options)
    assert steps == []
    shared = run(hard, tmp_path / "shared", workers=3, **options)
    assert Counter(name for name, *_ in steps)[step] > 1
    assert shared.graphs.drop_columns("seconds") == alone.graphs.drop_columns("seconds")
    assert (shared.nodes, shared.restarts) == (alone.nodes, alone.restarts)


def test_a_worker_that_joins_late_gets_rounds(hard, tmp_path, steps):
    class Growing(ThreadExecutor):
        elastic = True

        def workers(self):
            return 2 if steps else 1

    run(hard, tmp_path / "warm-up", workers=1, search={"time_limit": 0.05})
    with Growing(2) as workers:
        result = run(hard, tmp_path / "out", executor=workers, search={"time_limit": 1.5})
    assert len({thread for name, thread, _ in steps if name == "improve"}) == 2
    assert graphs_of(result)["g0"]["stop_reason"] == "time"


def test_a_lost_round_does_not_lose_the_graph(hard, tmp_path, steps, monkeypatch):
    perform, lost = shard_tasks.perform, []

    def die_once(*arguments):
        if not lost:
            lost.append(arguments[-1].phase)
            raise WorkerLostError("gone")
        return perform(*arguments)

    run(hard, tmp_path / "warm-up", workers=1, search={"time_limit": 0.05})
    monkeypatch.setattr(shard_tasks, "perform", die_once)
    assert "g0" in camps_of(run(hard, tmp_path / "out", search={"time_limit": 1}))
    assert lost == ["improve"] and steps


def test_a_time_limit_ends_a_huge_number_of_restarts(hard, tmp_path):
    result = run(hard, tmp_path / "out", search={"restarts": 10**9, "time_limit": 0.2})
    graph = graphs_of(result)["g0"]
    assert graph["stop_reason"] == "time"
    assert result.restarts.num_rows == graph["restarts"] < 10**9


def test_each_worker_gets_a_share_of_the_proof(hard, tmp_path, steps):
    plain = graphs_of(run(hard, tmp_path / "plain"))["g0"]
    proved = graphs_of(run(hard, tmp_path / "out", search={"prove": 0.5}))["g0"]
    assert sorted((task.slot, task.shares) for *_, task in steps) == [(0, 2), (1, 2)]
    assert plain["lower_bound"] < proved["lower_bound"] <= proved["frustration"]
