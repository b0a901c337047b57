"""What a run starts lets in no stranger, reports to nobody, and has what it needs of the system."""

import os
import signal
import socket
import ssl
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import dask.config
import httpx
import psutil
import pytest
from distributed import Scheduler, SpecCluster, Worker

from processes import BIN, Command, listening, wait_until
from signsplit.model.errors import InputError
from signsplit_flows.cluster import dask_executor
from signsplit_flows.cluster_settings import ClusterSettings

LOOPBACK = "lo0" if sys.platform == "darwin" else "lo"
# Jobs that are processes of this machine, started as a batch system would.
JOBS = {
    "cluster": "dask_jobqueue.local.LocalCluster",
    "cluster_options": {"cores": 1, "memory": "1GB", "interface": LOOPBACK},
}


class HomeMadeCluster(SpecCluster):
    def __init__(self, security=None, careless=False):
        options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "dashboard": False}
        options |= {} if careless else {"security": security}
        scheduler, worker = ({"cls": role, "options": options} for role in (Scheduler, Worker))
        super().__init__(scheduler=scheduler, worker=worker, security=options.get("security"))


class ClusterWithoutSecurity:
    scale = None


def named(cluster_class, **options):
    return {"cluster": f"{__name__}:{cluster_class.__name__}", "cluster_options": options}


@contextmanager
def ports_of(**settings):
    """Every port that a cluster with one worker listens on."""
    before = listening([psutil.Process()])
    with dask_executor(ClusterSettings(workers=1, **settings)) as executor:
        (pid,) = executor.on_every_worker(os.getpid).values()
        worker = psutil.Process(pid)
        nanny = [] if pid == os.getpid() else [worker.parent()]
        addresses = listening([psutil.Process(), worker, *nanny]) - before
        assert {address.ip for address in addresses} == {"127.0.0.1"}
        yield [address.port for address in addresses]


def wants_a_certificate(port):
    anonymous = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    anonymous.check_hostname, anonymous.verify_mode = False, ssl.CERT_NONE
    with socket.create_connection(("127.0.0.1", port), timeout=5) as plain:
        try:
            secured = anonymous.wrap_socket(plain)
        except OSError:
            return False
        with secured:
            try:
                return not secured.recv(1)  # Dask greets those whom it lets in.
            except (ssl.SSLError, ConnectionError):
                return True


@pytest.mark.parametrize(
    "settings", [{}, JOBS, named(HomeMadeCluster)], ids=["local", "jobs", "home-made"]
)
def test_every_port_of_a_cluster_wants_its_credentials(settings, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    with ports_of(**settings) as ports:
        assert len(ports) >= 2
        assert all(map(wants_a_certificate, ports))
        folders = [key.parent for key in tmp_path.rglob("key.pem")]
        assert [folder.stat().st_mode & 0o777 for folder in folders] == [0o700] * (settings is JOBS)
    assert not any(tmp_path.rglob("key.pem"))


@pytest.mark.parametrize("settings", [JOBS, named(HomeMadeCluster)], ids=["jobs", "home-made"])
def test_a_workers_http_port_is_closed_before_it_registers(settings, tmp_path, monkeypatch):
    """The user's own preload still runs, and looks."""
    monkeypatch.setenv("HOME", str(tmp_path))
    look, seen = str(tmp_path / "look.py"), tmp_path / "seen"
    Path(look).write_text(
        "from pathlib import Path\n"
        f"def dask_setup(worker): Path({str(seen)!r}).write_text(str([*worker.services]))"
    )
    monkeypatch.setenv("DASK_DISTRIBUTED__WORKER__PRELOAD", repr([look]))
    with (
        dask.config.set({"distributed.worker.preload": [look]}),
        dask_executor(ClusterSettings(workers=1, **settings)) as executor,
    ):
        executor.on_every_worker(os.getpid)
    assert seen.read_text() == "[]"


def test_the_jobs_credentials_end_with_a_driver_that_is_killed(tmp_path):
    script = f"""if True:
        import time
        from contextlib import ExitStack
        from dask_jobqueue import SLURMCluster
        from signsplit_flows.cluster_access import protected
        from signsplit_flows.cluster_settings import ClusterSettings

        with ExitStack() as opened:
            given = {{"shared_temp_directory": {str(tmp_path)!r}}}
            protected(SLURMCluster, ClusterSettings(), given, opened)
            time.sleep(600)
    """
    (of_another_run := tmp_path / ".signsplit-other").mkdir()
    with Command(sys.executable, "-c", script) as driver:
        wait_until(lambda: any(tmp_path.rglob("key.pem")) or driver.has_ended())
        assert not driver.has_ended(), driver.err
        os.killpg(driver.process.pid, signal.SIGKILL)
        driver.finish()
    assert list(tmp_path.iterdir()) == [of_another_run]


def test_a_dashboard_that_is_asked_for_is_served():
    options = {"dashboard_address": "127.0.0.1:0", "processes": False}
    with ports_of(cluster_options=options) as ports:
        (port,) = (port for port in ports if not wants_a_certificate(port))
        assert httpx.get(f"http://127.0.0.1:{port}/health", trust_env=False).text == "ok"


@pytest.mark.parametrize(
    "settings", [named(ClusterWithoutSecurity), named(HomeMadeCluster, careless=True)]
)
def test_a_class_that_would_be_open_is_refused(settings):
    with pytest.raises(InputError, match="add --open-cluster"), ports_of(**settings):
        pass


def test_an_open_cluster_can_be_asked_for():
    with ports_of(
        open_cluster=True, cluster_options={"processes": False, "protocol": "tcp"}
    ) as ports:
        assert len(ports) == 4


def test_a_low_soft_limit_on_open_files_is_raised(collection):
    """Two workers need more than 36 files, as 24 need more than 256."""
    arguments = [BIN / "signsplit", "run", *collection.arguments, "--dry-run", "--workers", 2]
    with Command("sh", "-c", 'ulimit -Sn 36 && exec "$@"', "sh", *arguments) as command:
        result = command.finish(seconds=90)
    assert result.status == 0, result.err
    assert "workers      2" in result.out


def test_a_hard_limit_that_is_too_low_is_named(collection):
    arguments = [BIN / "signsplit", "run", *collection.arguments, "--dry-run", "--workers", 2]
    with Command("sh", "-c", 'ulimit -n 36 && exec "$@"', "sh", *arguments) as command:
        result = command.finish(seconds=90)
    assert result.status == 2
    assert "ulimit -Hn" in result.err


def test_the_temporary_server_wants_a_password_and_never_reports_home(collection, prefect_home):
    script = """if True:
        import sys, httpx, prefect
        from prefect.settings import get_current_settings
        get_current_settings()
        from signsplit_flows import partition_graphs

        def look(flow, run, state):
            url = get_current_settings().api.url + "/admin/settings"
            with prefect.get_client(sync_client=True) as client:
                settings = client.request("GET", "/admin/settings").json()
            print(httpx.get(url).status_code, settings["server"]["analytics_enabled"])

        partition_graphs.on_running(look)
        partition_graphs(*sys.argv[1:], workers=1)
    """
    # Imported first, Prefect has read its profile before signsplit can overrule it.
    profiles = collection.folder / "profiles.toml"
    profiles.write_text('active = "p"\n[profiles.p]\nPREFECT_SERVER_ANALYTICS_ENABLED = "true"')
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        # Whatever is meant for another machine ends here.
        address = f"http://127.0.0.1:{proxy.getsockname()[1]}"
        env = {"https_proxy": address, "HTTPS_PROXY": address}
        env["PREFECT_PROFILES_PATH"] = str(profiles)
        bare = ["env", "-u", "DO_NOT_TRACK", "-u", "PREFECT_SERVER_ANALYTICS_ENABLED"]
        arguments = [sys.executable, "-c", script, collection.edges, collection.out]
        with Command(*bare, *arguments, env=env) as command:
            result = command.finish()
        assert result.out == "401 False\n", result.err
        proxy.setblocking(False)
        with pytest.raises(BlockingIOError):
            proxy.accept()


def test_on_windows_the_server_is_out_of_the_reach_of_ctrl_c(collection, monkeypatch):
    """Windows ignores `start_new_session`."""
    from signsplit_flows import partition_graphs

    def start(*_, creationflags=0, **options):
        raise ChildProcessError(f"flags {creationflags}")

    monkeypatch.setattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 512, raising=False)
    monkeypatch.setattr(subprocess, "Popen", start)
    with pytest.raises(ChildProcessError, match="flags 512"):
        partition_graphs(collection.edges, collection.out)
