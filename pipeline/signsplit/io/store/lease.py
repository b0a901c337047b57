"""Leases, by which one run at a time writes to a folder, and readers keep a run from `prune`.

A process writes its lease and then looks for others. Of two that do so at once, at least one sees
the other and withdraws. A lease counts while its process lives and keeps renewing it.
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

RENEW_SECONDS = 15.0
STALE_SECONDS = 180.0

_LEASE_NAME = re.compile(r"[0-9a-f]{32}\.json")
_log = logging.getLogger(__name__)


class FolderBusyError(Exception):
    """Another process holds the lease."""


@contextmanager
def exclusive_lease(folder: str, *, wait: bool) -> Iterator[str]:
    """Hold the only live lease in `folder`, and yield its URL."""
    waiting = False
    while True:
        rival = next(lease_holders(folder), None)
        if rival is None:
            with shared_lease(folder) as url:
                rival = next(lease_holders(folder, but=url), None)
                if rival is None:
                    yield url
                    return
        if not wait:
            raise FolderBusyError
        if not waiting:
            _log.info("Waiting for the run of process %s on %s.", rival["pid"], rival["host"])
            waiting = True
        time.sleep(random.uniform(0.2, 1.0))


@contextmanager
def shared_lease(folder: str, **notes: str) -> Iterator[str]:
    """Hold a lease in `folder`, whatever others are there, and yield its URL."""
    url, finished = f"{folder}/{uuid.uuid4().hex}.json", threading.Event()
    holder = {**_machine(), "pid": os.getpid(), **notes}

    def write() -> None:
        storage.write_whole(url, json.dumps(holder | {"renewed": time.time()}).encode())

    def keep_renewing() -> None:
        while not finished.wait(RENEW_SECONDS):
            with suppress(Exception):  # Whatever the storage raises, the next try may succeed.
                if storage.exists(url):  # A lease once lost stays lost.
                    write()

    renewer = threading.Thread(target=keep_renewing, daemon=True)
    renewer.start()
    try:
        write()
        yield url
    finally:
        finished.set()
        renewer.join()
        with suppress(Exception):  # A lease left behind goes stale.
            storage.remove_file(url)


def lease_holders(folder: str, but: str | None = None) -> Iterator[dict[str, Any]]:
    """What the live leases say of their holders. The others are removed."""
    for name in filter(_LEASE_NAME.fullmatch, storage.names_in(folder)):
        if (url := f"{folder}/{name}") == but:
            continue
        if holder := _live_holder(url):
            yield holder
        else:
            storage.remove_file(url)


def _live_holder(url: str) -> dict[str, Any] | None:
    # A lease may be gone by now, or damaged by a power cut.
    with suppress(FileNotFoundError, ValueError, KeyError, TypeError):
        holder: dict[str, Any] = storage.read_json(url)
        if time.time() - holder["renewed"] < STALE_SECONDS and not _known_dead(holder):
            return holder
    return None


def _known_dead(holder: dict[str, Any]) -> bool:
    import psutil

    if not _machine().items() <= holder.items():
        return False
    try:
        return bool(psutil.Process(holder["pid"]).status() == psutil.STATUS_ZOMBIE)
    except psutil.NoSuchProcess:
        return True


def _machine() -> dict[str, str]:
    """Containers can share a host name without seeing each other's processes."""
    link = Path("/proc/self/ns/pid")
    namespace = str(link.readlink()) if link.is_symlink() else ""
    return {"host": socket.gethostname(), "pid_namespace": namespace}
