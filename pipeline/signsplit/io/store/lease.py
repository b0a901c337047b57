"""In-progress marks, by which the runs into one folder take turns.

A process writes its mark and then looks for others. Of two that do so at once, at least one sees
the other and withdraws. A mark counts while its process lives and keeps renewing it.
"""

import json
import logging
import os
import random
import re
import socket
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from signsplit.io import storage
from signsplit.io.retries import cleaning_up

RENEW_SECONDS = 15.0
STALE_SECONDS = 180.0

_MARK_NAME = re.compile(r"[0-9a-f]{32}\.json")
_log = logging.getLogger(__name__)


class FolderBusyError(Exception):
    """Another process has the turn."""


@contextmanager
def take_turn(folder: str, *, wait: bool) -> Iterator[str]:
    """Be the only live process with a mark in `folder`, and yield that mark's URL."""
    waiting = False
    while True:
        rival = next(live_marks(folder), None)
        if rival is None:
            with marked(folder) as mark:
                rival = next(live_marks(folder, but=mark), None)
                if rival is None:
                    yield mark
                    return
        if not wait:
            raise FolderBusyError
        if not waiting:
            _log.info("Waiting for the run of process %s on %s.", rival["pid"], rival["host"])
            waiting = True
        time.sleep(random.uniform(0.2, 1.0))


@contextmanager
def marked(folder: str, **notes: str) -> Iterator[str]:
    """Keep a live mark in `folder`, whatever others are there, and yield its URL."""
    mark = f"{folder}/{uuid.uuid4().hex}.json"
    finished = threading.Event()
    renewer = threading.Thread(target=_keep_renewing, args=(mark, notes, finished), daemon=True)
    try:
        _write(mark, notes)
        renewer.start()
        yield mark
    finally:
        finished.set()
        if renewer.is_alive():
            renewer.join()
        with cleaning_up():  # A mark left behind goes stale.
            storage.remove_file(mark)


def live_marks(folder: str, but: str | None = None) -> Iterator[dict[str, Any]]:
    """What the marks that count say. Those that no longer do are removed."""
    for name in filter(_MARK_NAME.fullmatch, storage.names_in(folder)):
        mark = f"{folder}/{name}"
        if mark == but:
            continue
        if owner := _live_owner(mark):
            yield owner
        else:
            storage.remove_file(mark)


def _live_owner(mark: str) -> dict[str, Any] | None:
    # A mark may be gone by now, or damaged by a power cut.
    with suppress(FileNotFoundError, ValueError, KeyError, TypeError):
        owner: dict[str, Any] = storage.read_json(mark)
        if time.time() - owner["renewed"] < STALE_SECONDS and not _known_dead(owner):
            return owner
    return None


def _known_dead(owner: dict[str, Any]) -> bool:
    import psutil

    if (owner["host"], owner["pid_namespace"]) != (socket.gethostname(), _pid_namespace()):
        return False
    try:
        return bool(psutil.Process(owner["pid"]).status() == psutil.STATUS_ZOMBIE)
    except psutil.NoSuchProcess:
        return True


def _pid_namespace() -> str:
    """Containers can share a host name without seeing each other's processes."""
    link = Path("/proc/self/ns/pid")
    return str(link.readlink()) if link.is_symlink() else ""


def _write(mark: str, notes: dict[str, str]) -> None:
    owner = {
        "host": socket.gethostname(),
        "pid": os.getpid(),
        "pid_namespace": _pid_namespace(),
        "renewed": time.time(),
        **notes,
    }
    storage.write_whole(mark, json.dumps(owner).encode())


def _keep_renewing(mark: str, notes: dict[str, str], finished: threading.Event) -> None:
    while not finished.wait(RENEW_SECONDS):
        with suppress(Exception):  # Whatever the storage raises, the next round tries again.
            if storage.exists(mark):  # A turn once lost stays lost.
                _write(mark, notes)
