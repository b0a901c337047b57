"""Real processes for tests: the command line, and Dask started on its own."""

import json
import os
import signal
import subprocess
import sys
import time
import uuid
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile
from types import SimpleNamespace

import psutil

BIN = Path(sys.executable).parent


def wait_until(condition, seconds=180):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.05)
    return value


class Command:
    """A program started as a shell would, which can tell what it has left behind."""

    def __init__(self, *arguments, env=None, **options):
        self._tag = uuid.uuid4().hex
        self._out, self._err = TemporaryFile(), TemporaryFile()  # noqa: SIM115
        self.process = subprocess.Popen(
            list(map(str, arguments)),
            env={**os.environ, **(env or {}), "STARTED_BY_TEST": self._tag},
            start_new_session=True,
            # Tests that run as a background job would hand down its deafness to Ctrl-C.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            **{"stdout": self._out, "stderr": self._err, **options},
        )

    @property
    def out(self):
        return _contents(self._out)

    @property
    def err(self):
        return _contents(self._err)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self.family():
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self.process.wait()
        self._out.close()
        self._err.close()

    def has_ended(self):
        return self.process.poll() is not None

    def family(self):
        """This process and all that descend from it and still run, orphans included."""
        return [
            process
            for process in psutil.process_iter(["environ", "cmdline"])
            if (process.info["environ"] or {}).get("STARTED_BY_TEST") == self._tag
        ]

    def programs(self):
        return [" ".join(process.info["cmdline"] or []) for process in self.family()]

    def listening_hosts(self):
        return [address.ip for address in listening(self.family())]

    def finish(self, seconds=240):
        """Wait for the end, and insist that nothing outlives it."""
        self.process.wait(timeout=seconds)
        wait_until(lambda: not self.family(), seconds=20)
        return SimpleNamespace(status=self.process.returncode, out=self.out, err=self.err)


def listening(processes):
    """The addresses at which these processes listen."""
    addresses = set()
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            addresses |= {c.laddr for c in process.net_connections() if c.status == "LISTEN"}
    return addresses


def _contents(file):
    return os.pread(file.fileno(), 2**24, 0).decode()


def start_signsplit(*arguments, **options):
    return Command(BIN / "signsplit", *arguments, **options)


def signsplit(*arguments, **options):
    with start_signsplit(*arguments, **options) as command:
        return command.finish()


@contextmanager
def separate_cluster(folder, workers):
    file = folder / "scheduler.json"
    shared = ["--scheduler-file", file, "--host", "127.0.0.1", "--no-dashboard"]
    shared += ["--dashboard-address", "127.0.0.1:0"]
    quiet = {
        "DASK_LOGGING__DISTRIBUTED": "critical",
        # A shared cluster idles through most tests, and watching itself took a sixth of a core.
        "DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED": "False",
        "DASK_DISTRIBUTED__WORKER__MEMORY__MONITOR_INTERVAL": "2s",
        "DASK_DISTRIBUTED__ADMIN__TICK__INTERVAL": "2s",
        "DASK_DISTRIBUTED__ADMIN__SYSTEM_MONITOR__INTERVAL": "5s",
    }
    with ExitStack() as stack:
        scheduler = stack.enter_context(
            Command(BIN / "dask", "scheduler", "--port", 0, *shared, env=quiet)
        )
        worker = [
            BIN / "dask",
            "worker",
            "--nthreads",
            1,
            "--no-nanny",
            "--local-directory",
            folder,
        ]
        started = [
            stack.enter_context(Command(*worker, *shared, env=quiet)) for _ in range(workers)
        ]
        wait_until(lambda: file.exists() and file.read_text().endswith("}"))
        yield SimpleNamespace(
            address=json.loads(file.read_text())["address"], scheduler=scheduler, workers=started
        )
