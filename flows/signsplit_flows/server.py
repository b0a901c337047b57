"""The Prefect server that signsplit starts when none is configured."""

import logging
import os
import secrets
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Self

from filelock import FileLock
from prefect.settings import get_current_settings, temporary_settings

from signsplit.model.errors import SignsplitError

_log = logging.getLogger("signsplit.server")
_TEMPORARY = {"PREFECT_API_BLOCKS_REGISTER_ON_START": "false"}
_LASTING = {
    # With leases in memory, a restart of the server crashes the run that holds one.
    "PREFECT_SERVER_CONCURRENCY_LEASE_STORAGE": (
        "prefect.server.concurrency.lease_storage.filesystem"
    ),
    "PREFECT_SERVER_CSRF_PROTECTION_ENABLED": "true",
    "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
}


def is_configured() -> bool:
    return bool(get_current_settings().api.url)


class EmbeddedServer:
    """A server process that starts in the background on entry, and has ended on exit.

    A temporary one serves one run, on a free port. A lasting one also has the scheduler and the
    UI. Both ask for a password, and keep their records in Prefect's usual database.
    """

    def __init__(self, *, lasting: bool = False, port: int = 0) -> None:
        self._lasting, self._port, self._ready = lasting, port, False

    def __enter__(self) -> Self:
        settings = get_current_settings()
        environment = {
            **(_LASTING if self._lasting else _TEMPORARY),
            **os.environ,
            **settings.to_environment_variables(exclude_unset=True),
        }
        if self._lasting and not settings.server.ui.static_directory:
            # Prefect would unpack its UI inside its own package, which may be read-only.
            environment["PREFECT_SERVER_UI_STATIC_DIRECTORY"] = str(settings.home / "ui")
        if own_password := settings.server.api.auth_string:
            self._password = own_password.get_secret_value()
        else:
            self._password = _kept_password(settings.home) if self._lasting else _new_password()
        environment["PREFECT_SERVER_API_AUTH_STRING"] = self._password
        self._errors = tempfile.TemporaryFile("w+")
        kind = "lasting" if self._lasting else "temporary"
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "signsplit_flows.server_process", kind, str(self._port)],
            env=environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._errors,
            text=True,
            # Out of Ctrl-C's reach, so that it can still record how the run ended.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),  # For Windows.
        )
        return self

    def __exit__(self, *_: object) -> None:
        if not self._ready:
            self._process.kill()
        with self._errors:
            self._process.communicate()

    @contextmanager
    def connected(self) -> Iterator[str]:
        """Wait until the server is ready, point Prefect at it, and yield its address."""
        from prefect.events.worker import EventsWorker
        from prefect.logging.handlers import APILogWorker

        address = f"http://127.0.0.1:{self._await_port()}"
        updates: dict[Any, Any] = {"api.url": f"{address}/api", "api.auth_string": self._password}
        with _loopback_unproxied(), temporary_settings(updates):
            try:
                yield address
            finally:
                if self._process.poll() is None:
                    APILogWorker.drain_all(timeout=10)
                    EventsWorker.drain_all(timeout=10)

    def _await_port(self) -> int:
        assert self._process.stdout
        for line in self._process.stdout:
            with suppress(ValueError):
                port, self._ready = int(line), True
                return port
        self._errors.seek(0)
        causes = [line for line in self._errors if "Error" in line] or ["no reason given"]
        remedy = "choose another --port" if "in use" in causes[-1] else "check PREFECT_HOME"
        raise SignsplitError(f"Prefect's server did not start ({causes[-1].strip()}); {remedy}.")


def _new_password() -> str:
    return f"signsplit:{secrets.token_hex()}"


def _kept_password(home: Path) -> str:
    """The same password at every start, for as long as nobody else can read it."""
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    file = home / "signsplit-password"
    with FileLock(f"{file}.lock"):
        private = file.exists() and (sys.platform == "win32" or not file.stat().st_mode & 0o077)
        if not (private and file.read_text().strip()):
            file.unlink(missing_ok=True)
            file.touch(mode=0o600, exist_ok=False)
            file.write_text(_new_password())
        _log.info("The password of Prefect's server is in %s", file)
        return file.read_text().strip()


@contextmanager
def _loopback_unproxied() -> Iterator[None]:
    """Prefect's client would send even loopback requests to a proxy named in the environment."""
    before = os.environ.get("no_proxy")
    exempt = before or os.environ.get("NO_PROXY")
    os.environ["no_proxy"] = exempt if exempt == "*" else f"{exempt or 'localhost'},127.0.0.1"
    try:
        yield
    finally:
        if before is None:
            del os.environ["no_proxy"]
        else:
            os.environ["no_proxy"] = before
