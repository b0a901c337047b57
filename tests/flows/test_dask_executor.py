"""The executor's promises, on real worker processes."""

import logging
import os
import sys
import time
from functools import partial

import psutil
import pytest
from distributed import Client, Security

from processes import separate_cluster, wait_until
from signsplit.model.errors import InputError, SignsplitError
from signsplit.runtime.executor import WorkerLostError
from signsplit_flows.cluster import dask_executor
from signsplit_flows.cluster_settings import ClusterSettings


@pytest.fixture(autouse=True)
def tasks_travel_by_value():
    """Workers cannot import a test module."""
    import cloudpickle

    cloudpickle.register_pickle_by_value(sys.modules[__name__])


def opened(**settings):
    return dask_executor(ClusterSettings(**settings))


def result_of(executor, task):
    future = executor.submit(task)
    wait_until(lambda: executor.wait([future], 1))
    return future.result()


def run_until_stopped(folder):
    from signsplit.runtime.executor import stop_requested

    (folder / "started").touch()
    while not stop_requested.get()():
        time.sleep(0.01)
    (folder / "stopped").touch()
    raise KeyboardInterrupt


def test_results_errors_and_log_lines_come_home(scheduler, caplog):
    caplog.set_level(logging.INFO, "signsplit")
    with opened(scheduler=scheduler) as executor:
        assert result_of(executor, os.getpid) != os.getpid()
        with pytest.raises(ValueError, match="'x'"):
            result_of(executor, partial(int, "x"))
        result_of(executor, lambda: logging.getLogger("signsplit.any").info("100% news"))
        wait_until(lambda: "100% news" in caplog.messages, 10)


def test_a_task_that_fails_hands_dask_no_password_to_log(scheduler):
    with opened(scheduler=scheduler) as executor, pytest.raises(SignsplitError) as failure:
        result_of(executor, partial(int, "ftp://me:hush@host"))
    assert "ftp://me@host" in str(failure.value)


def test_cancelling_stops_a_running_task_and_spares_its_worker(scheduler, tmp_path):
    with opened(scheduler=scheduler) as executor:
        wait_until(lambda: executor.workers() == 2)
        workers = executor.on_every_worker(os.getpid)
        future = executor.submit(partial(run_until_stopped, tmp_path))
        wait_until((tmp_path / "started").exists)
        executor.cancel([future])
        wait_until((tmp_path / "stopped").exists, 20)
        assert result_of(executor, os.getpid) in workers.values()
        assert executor.on_every_worker(os.getpid) == workers


def test_leaving_stops_its_tasks_and_leaves_the_cluster_running(scheduler, tmp_path):
    with opened(scheduler=scheduler) as executor:
        wait_until(lambda: executor.workers() == 2)
        executor.submit(partial(run_until_stopped, tmp_path))
        wait_until((tmp_path / "started").exists)
    wait_until((tmp_path / "stopped").exists, 20)
    with Client(scheduler, set_as_default=False) as client:
        assert len(client.nthreads()) == 2


def test_an_urgent_question_does_without_a_worker_that_hangs(scheduler, tmp_path, monkeypatch):
    monkeypatch.setattr("signsplit_flows.dask_executor._URGENT_SECONDS", 2)

    def hang():
        (tmp_path / "pid").write_text(str(os.getpid()))
        (tmp_path / "pid").rename(tmp_path / "hung")
        psutil.Process().suspend()

    with opened(scheduler=scheduler) as executor:
        wait_until(lambda: executor.workers() == 2)
        future = executor.submit(hang)
        wait_until((tmp_path / "hung").exists)
        hung = psutil.Process(int((tmp_path / "hung").read_text()))
        try:
            wait_until(lambda: hung.status() == psutil.STATUS_STOPPED)
            (healthy,) = executor.on_every_worker(os.getpid, urgent=True).values()
            with pytest.raises(WorkerLostError, match="stopped answering"):
                future.result(10)
            later = [executor.submit(os.getpid) for _ in range(4)]
            assert {each.result(10) for each in later} == {healthy}
        finally:
            hung.resume()
        wait_until(lambda: executor.workers() == 2)


def test_a_worker_that_cannot_import_the_tasks_is_named(scheduler):
    class Foreign:
        def __reduce__(self):
            return __import__, ("signsplit_of_another_version",)

    with opened(scheduler=scheduler) as executor, pytest.raises(SignsplitError, match="same sign"):
        executor.on_every_worker(Foreign())


def test_a_named_cluster_grows_with_the_work_over_tls_and_reports_a_lost_worker(tmp_path):
    credentials = Security.temporary()
    (tmp_path / "cert.pem").write_text(credentials.tls_ca_file)
    (tmp_path / "key.pem").write_text(credentials.tls_client_key)
    cert, key = str(tmp_path / "cert.pem"), str(tmp_path / "key.pem")
    with opened(
        cluster="distributed.LocalCluster",
        cluster_options={"memory_limit": "2GiB"},
        max_workers=2,
        tls_ca_file=cert,
        tls_cert=cert,
        tls_key=key,
    ) as executor:
        assert [name[:15] for name in executor.on_every_worker(os.getpid)] == ["tls://127.0.0.1"]
        assert 2**30 < executor.memory_per_worker() < 2**31
        futures = [executor.submit(partial(run_until_stopped, tmp_path)) for _ in range(3)]
        wait_until(lambda: executor.workers() == 2)
        pids = executor.on_every_worker(os.getpid).values()
        executor.cancel(futures)
        with pytest.raises(WorkerLostError):
            result_of(executor, partial(os._exit, 1))
    assert not any(map(psutil.pid_exists, pids))


def test_a_scheduler_that_has_no_workers_or_dies_is_a_timeout(tmp_path):
    with separate_cluster(tmp_path, workers=0) as cluster:
        wait_until(lambda: cluster.scheduler.listening_hosts())
        with opened(scheduler=cluster.address, worker_timeout=2) as executor:
            with pytest.raises(SignsplitError, match="no working worker for 2 s"):
                result_of(executor, os.getpid)
            cluster.scheduler.process.kill()
            with pytest.raises(SignsplitError, match="stopped answering"):
                result_of(executor, os.getpid)
        with (
            pytest.raises(SignsplitError, match="no Dask scheduler answers"),
            opened(scheduler=cluster.address, worker_timeout=1),
        ):
            pass


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"cluster": "nowhere.Cluster"}, "No module named 'nowhere'"),
        ({"cluster": "pathlib.Path"}, "not a Dask cluster class"),
        ({"cluster": "dask_jobqueue.SLURMCluster"}, "'slurm' extra"),
        ({"cluster_options": {"security": 5}}, "refused --cluster-options"),
        ({"scheduler": "bogus://127.0.0.1:1"}, "cannot use the scheduler"),
        ({"tls_ca_file": "absent.pem", "tls_cert": "absent.pem"}, "absent.pem does not exist"),
        ({"tls_ca_file": __file__, "tls_cert": __file__}, "cannot load the files.* --tls-key"),
        ({"scheduler": "tls://127.0.0.1:1"}, "give --tls-ca-file"),
        ({"cluster_options": {"thread_per_worker": 2}}, "refused --cluster-options: .*thread_per"),
    ],
)
def test_wrong_settings_are_explained(settings, message, monkeypatch, caplog):
    monkeypatch.setitem(sys.modules, "dask_jobqueue", None)
    with pytest.raises(InputError, match=message), opened(**settings):
        pass
    assert "Traceback" not in caplog.text


def test_a_job_that_the_batch_system_refuses_is_reported_at_once(tmp_path, monkeypatch, caplog):
    sbatch = tmp_path / "sbatch"
    sbatch.write_text("#!/bin/sh\necho 'invalid partition' >&2\nexit 1\n")
    sbatch.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("HOME", str(tmp_path))
    on_loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "dashboard": False}
    options = {"cores": 1, "memory": "1GB", "scheduler_options": on_loopback}
    with (
        pytest.raises(SignsplitError, match="invalid partition"),
        opened(cluster="dask_jobqueue.SLURMCluster", cluster_options=options),
    ):
        pass
    assert "Traceback" not in caplog.text
