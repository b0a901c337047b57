"""Each fault ends in the undisturbed result, or in a clear failure with the last run whole."""

import os
import signal

import pytest

from processes import signsplit, start_signsplit, wait_until
from signsplit.io.results import parts
from signsplit.io.store.run_store import read_results

LOAD = "run.loading:load"
WRITE = "run.results:write_part"
INTERRUPTED = (
    "error: interrupted; run the same command again to resume, "
    "or add --deadline 0 to a run to publish the best so far."
)


@pytest.fixture
def second_night(collection):
    """The collection after a first run, which `.check_untouched` checks, with changed input."""
    collection.write(first_weight=-3.0)
    collection.run_here()
    first = collection.result()

    def check_untouched():
        assert collection.result() == first
        assert len(list((collection.out / "runs").iterdir())) == 1

    collection.write()
    collection.arguments.append("--fresh")
    collection.check_untouched = check_untouched
    return collection


def finished_parts(collection):
    folders = map(str, collection.out.glob("_scratch/*"))
    return [part for folder in folders for part in parts.recorded(folder)]


def stalled_run(collection, *options, env=None):
    """A run that has finished one shard, and is busy with the next."""
    env = {**(env or {}), **collection.sabotage("stall_after_the_first", LOAD)}
    return start_signsplit("run", *collection.arguments, *options, env=env)


def await_stall(collection, command):
    stalled = collection.notes / "stalled"
    wait_until(lambda: command.has_ended() or (stalled.exists() and finished_parts(collection)))
    assert command.process.poll() is None, command.err


def test_workers_killed_before_and_after_writing(collection, prefect):
    env = prefect.env | collection.sabotage("die_before_and_after_work", WRITE)
    result = signsplit("run", *collection.arguments, "--workers", 2, env=env)
    assert result.status == 0, result.err
    assert "A task was lost" in result.err
    assert collection.result() == collection.undisturbed()


def test_a_graph_that_kills_every_worker_fails_alone(collection, prefect):
    collection.write(first_weight=666.0)
    env = prefect.env | collection.sabotage("die_of_poison", LOAD)
    result = signsplit("run", *collection.arguments, "--workers", 1, env=env)
    assert result.status == 3, result.err
    graphs, expected = collection.result()[0], collection.undisturbed()[0]
    assert graphs["status"][0].as_py() == "failed"
    assert graphs[1:] == expected[1:]


@pytest.mark.parametrize(
    "place",
    [
        "run.ingest:ingest",
        "run.plan:plan",
        "run.publish:publish",
        "io.storage:create_only",
    ],
)
def test_the_driver_killed_in_a_stage(second_night, place):
    env = second_night.sabotage("die_at_once", place)
    result = signsplit("run", *second_night.arguments, "--direct", env=env)
    assert result.status == -signal.SIGKILL
    assert read_results(second_night.out).manifest["previous_run"] is None
    second_night.run_here(fresh=True)
    assert second_night.result() == second_night.undisturbed()
    assert len(list((second_night.out / "runs").iterdir())) == 2


def test_the_driver_killed_while_solving_takes_its_processes_along_and_resumes(
    second_night, prefect_home
):
    with stalled_run(second_night, "--workers", 1) as command:
        await_stall(second_night, command)
        command.process.kill()
        command.finish()
    second_night.check_untouched()
    result = signsplit("run", *second_night.arguments, "--direct")
    assert "Resuming" in result.err
    assert second_night.result() == second_night.undisturbed()


@pytest.mark.parametrize("change", ["input", "settings"])
def test_shards_of_other_input_or_settings_are_not_resumed(collection, change, caplog):
    if change == "input":
        collection.write(first_weight=-3.0)
    with stalled_run(collection, "--direct", "--seed", int(change == "settings")) as command:
        await_stall(collection, command)
        command.process.kill()
    if change == "input":
        collection.write()
    caplog.set_level("INFO", "signsplit")
    collection.run_here()
    assert "Resuming" not in caplog.text
    assert collection.result() == collection.undisturbed()


@pytest.mark.parametrize(
    ("options", "stop"),
    [
        (["--workers", 1], lambda pid: os.killpg(pid, signal.SIGINT)),
        (["--direct"], lambda pid: os.kill(pid, signal.SIGTERM)),
    ],
    ids=["ctrl-c-on-the-flow", "sigterm-on-direct"],
)
def test_an_interruption_stops_everything(second_night, prefect, options, stop):
    with stalled_run(second_night, *options, env=prefect.env) as command:
        await_stall(second_night, command)
        stop(command.process.pid)
        result = command.finish(seconds=30)
    assert result.status == 1
    assert result.err.endswith(f"{INTERRUPTED}\n")
    assert "Traceback" not in result.err
    second_night.check_untouched()


def test_ctrl_c_while_the_workers_and_the_server_start(collection):
    with start_signsplit("run", *collection.arguments, "--workers", 1) as command:
        wait_until(lambda: any("spawn_main" in program for program in command.programs()))
        os.killpg(command.process.pid, signal.SIGINT)
        result = command.finish(seconds=60)
    assert result.status == 1
    assert result.err.strip() == INTERRUPTED


def test_cancelling_in_prefect_stops_everything(second_night, prefect):
    with stalled_run(second_night, "--workers", 1, env=prefect.env) as command:
        await_stall(second_night, command)
        run_id = prefect.run_into(second_night.out)["id"]
        prefect.client.post(
            f"/flow_runs/{run_id}/set_state", json={"state": {"type": "CANCELLING"}}
        )
        result = command.finish(seconds=30)
    assert result.status == 1
    assert "cancelled in Prefect" in result.err
    assert prefect.run_into(second_night.out)["state_type"] == "CANCELLED"
    second_night.check_untouched()


def test_a_full_disk(second_night):
    env = second_night.sabotage("fill_the_disk", WRITE)
    result = signsplit("run", *second_night.arguments, "--direct", "--workers", 1, env=env)
    assert result.status == 1
    assert "out of disk space" in result.err.splitlines()[-1]
    second_night.check_untouched()
    second_night.run_here(fresh=True)
    assert second_night.result() == second_night.undisturbed()


def test_a_passing_storage_error_is_retried_by_the_task_and_then_by_the_stage(collection, prefect):
    env = prefect.env | collection.sabotage("drop_the_connection", WRITE)
    result = signsplit("run", *collection.arguments, "--workers", 1, env=env)
    assert result.status == 0, result.err
    assert collection.result() == collection.undisturbed()
    by_run = {"id": {"any_": [prefect.run_into(collection.out)["id"]]}}
    wait_until(
        lambda: 2 in [t["run_count"] for t in prefect.find("task_runs", flow_runs=by_run)], 30
    )


def test_an_input_file_replaced_in_mid_run(second_night):
    with stalled_run(second_night, "--direct") as command:
        await_stall(second_night, command)
        second_night.write(first_weight=5.0)
        (second_night.notes / "go").touch()
        result = command.finish()
    assert result.status == 1
    assert "edges.parquet" in result.err.splitlines()[-1]
    second_night.check_untouched()


def test_two_runs_into_one_folder_at_once(collection):
    with stalled_run(collection, "--direct") as first:
        await_stall(collection, first)
        with start_signsplit("run", *collection.arguments, "--direct") as second:
            wait_until(lambda: "Waiting for the run" in second.err)
            (collection.notes / "go").touch()
            assert first.finish().status == 0
            assert "8 reused" in second.finish().out
    assert collection.result() == collection.undisturbed()


def test_a_compile_cache_that_is_cold_and_shared_and_then_read_only(collection, prefect, tmp_path):
    """The gradient solver has the fewest kernels to compile."""

    def run(*options, env):
        env = {**env, "SIGNSPLIT_CACHE_DIR": str(tmp_path / "cache")}
        arguments = [*collection.arguments[:3], "--solver", "gradient", "--fresh", *options]
        result = signsplit("run", *arguments, env=env)
        assert result.status == 0, result.err
        return collection.result(), result.err.count("Compiling")

    cold, announcements = run("--workers", 2, env=prefect.env)
    assert announcements == 1
    # Permissions do not bind root, so the fault is planted.
    read_only = collection.sabotage("refuse_to_write_in_the_cache", "kernels.jit:_cache_folder")
    assert run("--direct", env=read_only) == (cold, 0)
    assert (collection.notes / "refused-1").exists()
    assert signsplit("verify", *collection.arguments[:3]).status == 0
