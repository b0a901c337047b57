"""What the stages do about faults, each scripted so that it strikes at a known point."""

import concurrent.futures
import errno

import pyarrow.parquet as pq
import pytest

from runs import (
    Remote,
    camps_of,
    collection,
    graphs_of,
    run,
    settings_for,
    shuffled,
    with_column,
    write,
)
from signsplit import read_results
from signsplit.io.results import parts
from signsplit.model.errors import InputError, SignsplitError
from signsplit.run import loading, shard_tasks
from signsplit.run.stages import dry_run, run_stages
from signsplit.runtime import pool as pool
from signsplit.runtime.executor import WorkerLostError
from signsplit.runtime.threads import ThreadExecutor

pytestmark = pytest.mark.usefixtures("small_pieces")

ROWS = collection(40)


@pytest.fixture
def edges(tmp_path):
    return write(tmp_path / "e.parquet", shuffled(ROWS), row_group_size=100)


@pytest.fixture
def undisturbed(edges, tmp_path):
    return camps_of(run(edges, tmp_path / "undisturbed"))


@pytest.fixture
def on_load(monkeypatch):
    """Call a function with the graph ids of each shard that is about to be read."""

    def install(hook):
        def load(job, shard):
            if not shard.refusal:
                hook(shard.ids.to_pylist())
            return loading.load(job, shard)

        monkeypatch.setattr(shard_tasks, "load", load)

    return install


def failing(error, when):
    """A hook that raises on the calls whose numbers, from 1, are in `when`."""

    def hook(ids):
        hook.calls.append(ids)
        if len(hook.calls) in when:
            raise error

    hook.calls = []
    return hook


def test_tasks_that_run_twice_give_each_row_once(edges, tmp_path, undisturbed):
    with Remote(2) as workers:
        assert camps_of(run(edges, tmp_path / "out", executor=workers)) == undisturbed


@pytest.mark.parametrize("error", [WorkerLostError("gone"), OSError(errno.EIO, "hiccup")])
def test_a_passing_fault_changes_nothing(edges, tmp_path, undisturbed, on_load, error):
    on_load(failing(error, when={2, 3}))
    assert camps_of(run(edges, tmp_path / "out")) == undisturbed


@pytest.mark.parametrize("error", [WorkerLostError("gone"), MemoryError()])
def test_a_graph_that_kills_every_worker_alone_fails(edges, tmp_path, undisturbed, on_load, error):
    def poison(ids):
        if "g7" in ids:
            raise error

    on_load(poison)
    result = run(edges, tmp_path / "out")
    assert graphs_of(result)["g7"]["status"] == "failed"
    assert "even when it ran alone" in graphs_of(result)["g7"]["error"]
    assert camps_of(result) == {name: camps for name, camps in undisturbed.items() if name != "g7"}


def test_workers_that_always_die_end_the_run(edges, tmp_path, on_load):
    on_load(failing(WorkerLostError("gone"), when=range(10**6)))
    with pytest.raises(SignsplitError, match="more than 20 graphs each killed its worker"):
        run(edges, tmp_path / "out")


@pytest.mark.parametrize("change", [None, "input", "settings"])
def test_a_resumed_run_keeps_finished_shards_of_the_same_work_only(
    edges, tmp_path, undisturbed, on_load, change
):
    on_load(crash := failing(KeyboardInterrupt(), when={4}))
    with pytest.raises(KeyboardInterrupt):
        run(edges, tmp_path / "out", workers=1)
    finished = {name for ids in crash.calls[:3] for name in ids}

    if change == "input":
        write(edges, shuffled(ROWS), row_group_size=100)
    on_load(watch := failing(None, when=()))
    result = run(edges, tmp_path / "out", workers=3, search={"seed": int(change == "settings")})
    solved = [name for ids in watch.calls for name in ids]
    assert sorted(solved) == sorted(undisturbed.keys() - (set() if change else finished))
    assert change == "settings" or camps_of(result) == undisturbed


def test_input_replaced_in_mid_run_publishes_nothing(tmp_path, on_load):
    edges = write(tmp_path / "e.parquet", ROWS, row_group_size=100)
    first = run(edges, tmp_path / "out")
    on_load(lambda ids: write(edges, collection(30, seed=1), row_group_size=300))
    with pytest.raises(SignsplitError, match=r"e\.parquet changed during the run"):
        run(edges, tmp_path / "out", workers=1)
    assert read_results(tmp_path / "out").run_id == first.run_id


def test_a_full_disk_is_not_retried(edges, tmp_path, monkeypatch):
    full = failing(OSError(errno.ENOSPC, "No space left on device"), when={1})
    monkeypatch.setattr(parts, "create_binary", full)
    with pytest.raises(OSError, match="No space"):
        run(edges, tmp_path / "out", workers=1)
    assert len(full.calls) == 1


@pytest.mark.parametrize("nodes", [50, 10**9], ids=["by its rows", "once its nodes are known"])
def test_a_graph_too_large_for_a_worker_is_refused(tmp_path, nodes):
    large = [("large", *row[1:]) for row in collection(1, nodes, 9000 if nodes == 50 else 2000)]
    edges = write(tmp_path / "e.parquet", shuffled(ROWS + large))
    graphs = graphs_of(run(edges, tmp_path / "out", memory=400_000))
    assert [name for name, row in graphs.items() if row["status"] != "ok"] == ["large"]
    assert graphs["large"]["status"] == "failed"
    assert "rows need about" in graphs["large"]["error"] and "0.4 MB" in graphs["large"]["error"]
    with ThreadExecutor(1, 400_000) as threads:
        assert dry_run(settings_for(edges, tmp_path / "out"), threads).refused == (nodes == 50)


@pytest.mark.parametrize(
    ("name", "fake", "message"),
    [
        ("version", lambda: "0.0.1", "runs signsplit 0.0.1"),
        ("storage.exists", lambda url: "out" in url.split("/"), "cannot see the input"),
        ("storage.exists", lambda url: "out" not in url.split("/"), "cannot see the output"),
    ],
)
def test_an_unfit_worker_is_caught_before_any_work(edges, tmp_path, name, fake, message):
    class Unfit(Remote):
        def submit(self, task, follows=None):
            raise AssertionError("work was handed out")

        def on_every_worker(self, task, urgent=False):
            with pytest.MonkeyPatch.context() as patch:
                patch.setattr(f"{pool.__name__}.{name}", fake)
                return super().on_every_worker(task)

    with Unfit(1) as workers, pytest.raises(InputError, match=message):
        run_stages(settings_for(edges, tmp_path / "out"), workers)


def once_more_after_a_fault(name, stage):
    """Runs a stage as the flow does."""
    try:
        return stage()
    except OSError:
        return stage()


@pytest.mark.parametrize("when", ["in its first task", "in its last task", "after it is done"])
def test_each_stage_may_be_called_again(edges, tmp_path, when):
    class Failing(Remote):
        """Loses the connection as the driver takes the result of a chosen task of one stage."""

        countdown = 0

        def wait(self, futures, timeout):
            for future in super().wait(futures, timeout):
                self.countdown -= 1
                if not self.countdown:
                    raise OSError(errno.ECONNRESET, "reset")
                yield future

    def twice(name, stage):
        workers.countdown = {"in its first task": 1, "in its last task": tasks[name]}.get(when, 0)
        try:
            stage()
        except OSError:
            failed.append(name)
        workers.countdown = 0
        return stage()

    def counted(name, stage):
        workers.countdown = 0
        result = stage()
        tasks[name] = -workers.countdown
        return result

    tasks, failed = {}, []
    run(edges, tmp_path / "out", series=True)
    settings = settings_for(edges, tmp_path / "out", series=True)
    with Failing(2) as workers:
        run_stages(settings, workers, run_stage=counted)
        expected = read_results(tmp_path / "out").nodes
        run_stages(settings, workers, run_stage=twice)
    assert list(tasks) == ["ingest", "plan", "solve", "keep the best", "publish"]
    assert failed == ([] if when == "after it is done" else list(tasks)[:-1])
    assert read_results(tmp_path / "out").nodes == expected


def test_a_retried_stage_publishes_each_shared_graph_once(tmp_path, monkeypatch):
    """The last task of g0 fails, and that of g1 completes before the driver has seen it."""
    monkeypatch.setattr("signsplit.run.plan._LEAST_SHARD_SECONDS", 0)
    edges = write(tmp_path / "e.parquet", collection(2, nodes=120, rows=900))

    class Unlucky(ThreadExecutor):
        armed = False

        def submit(self, task, follows=None):
            if not self.armed:
                return super().submit(task)
            self.armed, self.doomed = False, concurrent.futures.Future()
            self.doomed.set_exception(OSError(errno.ECONNRESET, "reset"))
            return self.doomed

        def wait(self, futures, timeout):
            if getattr(self, "doomed", None) not in futures:
                return super().wait(futures, timeout)
            concurrent.futures.wait(futures)
            return [self.doomed]

    def run_stage(name, stage):
        workers.armed = name == "keep the best"
        return once_more_after_a_fault(name, stage)

    settings = settings_for(edges, tmp_path / "out", search={"restarts": 128})
    with Unlucky(2) as workers:
        run_stages(settings, workers, run_stage=run_stage)
    assert workers.doomed.done()
    assert read_results(tmp_path / "out").graphs["graph_id"].to_pylist() == ["g0", "g1"]


@pytest.mark.parametrize("spoil", [lambda p: p[1:], lambda p: p[:-1], lambda p: [p[0], *p]])
def test_parts_that_do_not_tile_the_collection_are_not_published(edges, tmp_path, spoil):
    def run_stage(name, stage):
        return spoil(stage()) if name == "keep the best" else stage()

    with ThreadExecutor(2) as workers, pytest.raises(SignsplitError, match="exactly once"):
        run_stages(settings_for(edges, tmp_path / "out"), workers, run_stage=run_stage)
    assert not (tmp_path / "out/latest").exists()


@pytest.mark.parametrize("deaths", [2, 5])
def test_chance_deaths_blame_no_graph(night, on_load, deaths):
    on_load(failing(WorkerLostError("preempted"), when=range(1, deaths + 1)))
    assert graphs_of(night(collection(1)))["g0"]["status"] == "ok"


@pytest.mark.parametrize("pattern", ["parts/*-nodes.parquet", "finished/*"])
def test_a_resumed_run_solves_damaged_shards_again(
    edges, tmp_path, undisturbed, on_load, caplog, pattern
):
    on_load(failing(KeyboardInterrupt(), when={4}))
    with pytest.raises(KeyboardInterrupt):
        run(edges, tmp_path / "out", workers=1)
    path = next(tmp_path.glob(f"out/_scratch/*/{pattern}"))
    if path.parent.name == "finished":
        path.write_bytes(path.read_bytes().replace(b"graphs", b"grapes"))
    else:
        write(path, with_column(pq.read_table(path), "camp", lambda camps: [1] * len(camps)))
    result = run(edges, tmp_path / "out")
    assert camps_of(result) == undisturbed and result.manifest["counts"]["ok"] == 40
    assert "damaged" in caplog.text
