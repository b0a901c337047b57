"""Saving, resuming, stopping and deadlines, with every interval a hundred times shorter."""

import os
import pickle
import threading
from collections import Counter

import numpy as np
import pytest

from processes import wait_until
from runs import camps_of, collection, graphs_of, run, settings_for, write
from signsplit import InputError, read_results
from signsplit.io.results import checkpoints
from signsplit.io.store.run_store import RunStore
from signsplit.run import shard_tasks
from signsplit.run.stages import dry_run, run_stages
from signsplit.runtime.threads import ThreadExecutor
from signsplit_flows.summary_text import run_lines


@pytest.fixture(autouse=True)
def brisk(monkeypatch):
    for name in (
        "engine.coordinator.TASK_SECONDS",
        "run.shared_search.TASK_SECONDS",
        "run.solving._LOOK_SECONDS",
        "run.plan._USUAL_SHARD_SECONDS",
    ):
        monkeypatch.setattr(f"signsplit.{name}", 0.04)
    monkeypatch.setattr("signsplit.run.shared_search._LEAST_SAVED_SECONDS", 0)


@pytest.fixture
def hard(tmp_path):
    edges = write(tmp_path / "e.parquet", collection(1, nodes=300, rows=2500))
    run(edges, tmp_path / "warm-up", search={"time_limit": 0.02, "prove": 0.05})
    return edges


@pytest.fixture
def tasks(monkeypatch):
    """The search tasks that have ended. The one after `fail_after` of them is interrupted."""

    class Tasks(list):
        fail_after = None

    ended, perform = Tasks(), shard_tasks.perform

    def watched(job, shard, task):
        if len(ended) == ended.fail_after:
            raise KeyboardInterrupt
        ended.append(perform(job, shard, task))
        return ended[-1]

    monkeypatch.setattr(shard_tasks, "perform", watched)
    return ended


def interrupt(tasks, after, edges, out, **options):
    tasks.clear()
    tasks.fail_after = after
    with pytest.raises(KeyboardInterrupt):
        run(edges, out, workers=1, **options)
    before, tasks.fail_after = list(tasks), None
    tasks.clear()
    return before


@pytest.mark.parametrize("method", [{}, {"solver": "gradient"}, {"max_camps": "any"}])
def test_resumed_restarts_give_the_undisturbed_result_and_repeat_nothing(
    hard, tmp_path, tasks, method
):
    search = {"restarts": 64 * 24, **method}
    whole = run(hard, tmp_path / "whole", workers=1, search=search)
    after = np.random.default_rng(0).integers(1, 4)
    before = interrupt(tasks, after, hard, tmp_path / "out", search=search)
    resumed = run(hard, tmp_path / "out", workers=2, search=search)
    assert sorted(batch for each in before + tasks for batch in each.task.batches) == list(
        range(24)
    )
    assert (resumed.nodes, resumed.restarts) == (whole.nodes, whole.restarts)


def test_a_timed_search_resumes_with_what_is_left_on_s3_too(hard, s3_bucket, tasks):
    search = {"time_limit": 1.0}
    before = interrupt(tasks, 4, hard, f"{s3_bucket}/out", search=search)
    graph = graphs_of(run(hard, f"{s3_bucket}/out", workers=1, search=search))["g0"]
    assert sum(each.seconds for each in before + tasks) <= graph["seconds"]
    assert tasks[0].marks[0].frustration <= before[-1].marks[-1].frustration
    assert graph["stop_reason"] == "time"


@pytest.mark.parametrize("max_camps", [2, "any"])
def test_a_resumed_proof_keeps_its_bound(hard, tmp_path, tasks, max_camps):
    search = {"prove": 1.0, "max_camps": max_camps}
    before = interrupt(tasks, 4, hard, tmp_path / "out", search=search)
    graph = graphs_of(run(hard, tmp_path / "out", workers=1, search=search))["g0"]
    bounds = [each.marks[-1].lower_bound[0] for each in before + tasks]
    assert bounds == sorted(bounds) and 0 < bounds[3] <= graph["lower_bound"]
    assert tasks[0].task.seconds <= 1 - sum(each.seconds for each in before) + 1e-9


def test_null_samples_are_saved_too(hard, tmp_path, monkeypatch):
    whole = run(hard, tmp_path / "whole", null_samples=15)
    sample, solved = shard_tasks.sample_nulls, []

    def failing_once(job, shard, samples):
        solved.append(samples)
        if len(solved) == 5:
            raise KeyboardInterrupt
        return sample(job, shard, samples)

    monkeypatch.setattr(shard_tasks, "sample_nulls", failing_once)
    with pytest.raises(KeyboardInterrupt):
        run(hard, tmp_path / "out", workers=1, null_samples=15)
    resumed = run(hard, tmp_path / "out", workers=1, null_samples=15)
    assert sorted(Counter(solved).values()) == [1] * (len(solved) - 2) + [2]
    assert resumed.graphs["z_score"] == whole.graphs["z_score"]


def test_a_deadline_of_0_publishes_what_an_interrupted_run_has_found(hard, tmp_path, tasks):
    search = {"time_limit": 3600}
    before = interrupt(tasks, 0, hard, tmp_path / "out", search=search)
    graph = graphs_of(run(hard, tmp_path / "out", search=search, deadline=0))["g0"]
    assert (graph["stop_reason"], before, tasks) == ("deadline", [], [])


def test_a_near_deadline_groups_graphs_but_loses_no_saved_search(hard, tmp_path, tasks):
    easy = [(f"easy{k}", 0, 1, -1.0) for k in range(200)]
    rows = easy[:30] + collection(1, nodes=300, rows=2500) + easy[30:]
    edges, search = write(tmp_path / "many.parquet", rows), {"time_limit": 8}
    with ThreadExecutor(2) as two:
        plans = [
            settings_for(edges, tmp_path / "dry", search=search, deadline=each)
            for each in (1, "1h")
        ]
        assert [dry_run(each, two).shards > 200 for each in plans] == [False, True]

    before = interrupt(tasks, 3, edges, tmp_path / "out", search=search)
    graph = graphs_of(run(edges, tmp_path / "out", search=search, deadline=0))["g0"]
    assert graph["seconds"] >= sum(outcome.seconds for outcome in before) > 0


def test_a_damaged_or_foreign_checkpoint_is_not_loaded(tmp_path, caplog):
    url = str(tmp_path / "state")
    checkpoints.save(url, [np.arange(3), range(2)])
    assert checkpoints.load(url, [])[0].tolist() == [0, 1, 2]
    (tmp_path / "state").write_bytes((tmp_path / "state").read_bytes()[:-9] + b"123456789")
    assert checkpoints.load(url, []) is None

    class Calling:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    assert b"mkdir" in pickle.dumps(Calling())
    checkpoints.save(url, Calling())
    assert checkpoints.load(url, ["signsplit.methods"]) is None
    assert not (tmp_path / "made").exists() and caplog.text.count("damaged") == 2


@pytest.mark.parametrize(
    "search",
    [
        {"time_limit": 3600},
        {"restarts": 10**8},
        {"prove": 3600},
        {"time_limit": 3600, "max_camps": 3},
    ],
)
def test_stop_publishes_the_best_and_the_next_run_searches_again(hard, tmp_path, search):
    store = RunStore(tmp_path / "out")

    def stop():
        wait_until(lambda: list((tmp_path / "out").glob("_scratch/*/searches/0")))
        store.ask_to_stop()

    threading.Thread(target=stop, daemon=True).start()
    stopped = run(hard, tmp_path / "out", search=search)
    assert graphs_of(stopped)["g0"]["stop_reason"] == "stopped"
    assert stopped.manifest["counts"]["cut_short"] == 1
    with pytest.raises(InputError, match=r"no run is in progress.*--deadline 0"):
        store.ask_to_stop()
    again = graphs_of(run(hard, tmp_path / "out", search=search, deadline="1s"))["g0"]
    assert (again["reused"], again["stop_reason"]) == (False, "deadline")
    assert again["frustration"] <= graphs_of(stopped)["g0"]["frustration"]


def test_graphs_that_a_stop_finds_waiting_still_get_a_search(hard, tmp_path):
    edges = write(tmp_path / "eight.parquet", collection(8, nodes=300, rows=2500))
    usual = graphs_of(run(edges, tmp_path / "usual"))

    def stop():
        wait_until(lambda: list((tmp_path / "out").glob("_scratch/*/searches/*")))
        RunStore(tmp_path / "out").ask_to_stop()

    threading.Thread(target=stop, daemon=True).start()
    with ThreadExecutor(1) as thread:
        run_stages(settings_for(edges, tmp_path / "out", search={"time_limit": 3600}), thread)
    for name, graph in graphs_of(read_results(tmp_path / "out")).items():
        assert graph["stop_reason"] == "stopped"
        assert graph["frustration"] <= 1.01 * usual[name]["frustration"]
        assert graph["lower_bound"] > 0.5 * usual[name]["lower_bound"]


@pytest.mark.parametrize("most_shards", [5000, 3], ids=["a shard each", "few shards"])
def test_a_deadline_answers_every_graph_and_gives_its_time_to_the_open_ones(
    hard, tmp_path, monkeypatch, most_shards
):
    monkeypatch.setattr("signsplit.run.plan._MOST_SHARDS", most_shards)
    rows = collection(6, nodes=300, rows=2500) + [(f"easy{k}", 0, 1, -1.0) for k in range(6)]
    edges = write(tmp_path / "many.parquet", rows)
    result = run(edges, tmp_path / "out", search={"time_limit": 3600}, deadline=2, null_samples=3)
    for name, graph in graphs_of(result).items():
        assert graph["stop_reason"] == ("optimal" if "easy" in name else "deadline")
        assert "easy" in name or np.isnan(graph["p_value"])
    assert len(camps_of(result)) == 12


def test_the_summary_counts_the_graphs_that_a_deadline_leaves_untested(hard, tmp_path):
    with ThreadExecutor(1) as threads:
        settings = settings_for(hard, tmp_path / "out", deadline=0, null_samples=99)
        summary = run_stages(settings, threads)
    text = "\n".join(run_lines(summary))
    assert summary.untested == summary.ok == 1
    assert "1 got no p-value" in text and "chance" not in text


def test_a_deadline_that_is_far_off_changes_nothing(hard, tmp_path):
    plain = run(hard, tmp_path / "plain", search={"restarts": 300})
    timed = run(hard, tmp_path / "out", search={"restarts": 300}, deadline="1h30m")
    assert timed.manifest["settings"]["deadline"] == 5400
    assert (timed.nodes, timed.graphs["stop_reason"]) == (plain.nodes, plain.graphs["stop_reason"])
    assert graphs_of(run(hard, tmp_path / "out", search={"restarts": 300}))["g0"]["reused"]


def test_a_target_ends_shared_restarts_where_it_ends_them_in_place(hard, tmp_path, monkeypatch):
    search = {"solver": "gradient", "restarts": 10**5}
    some = run(hard, tmp_path / "some", search=search | {"restarts": 3000})
    search["target"] = graphs_of(some)["g0"]["frustration"]
    shared = run(hard, tmp_path / "shared", search=search)
    monkeypatch.setattr("signsplit.run.plan._USUAL_SHARD_SECONDS", 1e9)
    in_place = run(hard, tmp_path / "in place", workers=1, search=search)
    assert (shared.nodes, shared.restarts) == (in_place.nodes, in_place.restarts)


def test_a_dry_run_estimates_the_time(tmp_path):
    edges = write(tmp_path / "e.parquet", collection(10))
    with ThreadExecutor(2) as two:
        for options, seconds in [({}, 300), ({"deadline": "90s"}, 90)]:
            settings = settings_for(edges, tmp_path / "out", search={"time_limit": 60}, **options)
            assert dry_run(settings, two).seconds == pytest.approx(seconds, abs=1)


@pytest.mark.parametrize("deadline", ["soon", "", "-5", "2h2h"])
def test_a_deadline_that_is_no_duration_is_refused(deadline):
    with pytest.raises(ValueError, match="such as 90s"):
        settings_for("edges", "out", deadline=deadline)


def test_progress_shows_the_time_left_and_the_best_so_far(hard, tmp_path):
    details = []
    with ThreadExecutor(1) as one:
        settings = settings_for(hard, tmp_path / "out", search={"time_limit": 1.3})
        run_stages(settings, one, progress=lambda *told: details.append(told[-1]))
    assert any("left" in str(detail) and "g0: best" in detail for detail in details)


def test_an_earlier_run_is_read_by_its_id(tmp_path):
    first = run(write(tmp_path / "e.parquet", collection(2)), tmp_path / "out")
    run(write(tmp_path / "e.parquet", collection(1)), tmp_path / "out")
    assert read_results(tmp_path / "out", run=first.run_id).graphs.num_rows == 2
    with pytest.raises(InputError, match=f"no run '../x'.*{first.run_id}"):
        read_results(tmp_path / "out", run="../x")
