"""The `latest` link, which leads to the newest run or is absent."""

import logging
import re
from contextlib import suppress
from pathlib import Path

from signsplit.io import storage
from signsplit.io.results.published import MANIFEST
from signsplit.io.store.commits import RUN_ID, Record

_log = logging.getLogger(__name__)


def point_latest_at(store_url: str, run_id: str) -> None:
    """The caller holds the folder's lease."""
    link, target = storage.local_path(f"{store_url}/latest"), Path("runs", run_id)
    if link is None:
        _remove_copy(store_url)
        return
    if link.is_symlink():
        if link.readlink() == target:
            return
    elif link.exists() and not _clear_stand_in(store_url, link, run_id):
        _log.warning("%s is not signsplit's, so it does not follow the newest run.", link)
        return
    replacement = link.with_name(f".{run_id}.link")
    try:
        replacement.symlink_to(target, target_is_directory=True)
        replacement.replace(link)
    except OSError:
        # Windows cannot replace a link to a folder, and some disks have no links.
        replacement.unlink(missing_ok=True)
        link.unlink(missing_ok=True)
        with suppress(OSError):
            link.symlink_to(target, target_is_directory=True)


def _clear_stand_in(store_url: str, link: Path, run_id: str) -> bool:
    """Archives and copies turn the link into a text file, an empty folder or a copy of its run."""
    if link.is_file():
        with link.open(errors="replace") as file:
            is_ours = re.fullmatch(rf"(runs[/\\]{RUN_ID.pattern})?", file.read(100))
        if is_ours:
            link.unlink()
        return bool(is_ours)
    was_copy = (link / MANIFEST).exists()
    _remove_copy(store_url)
    storage.remove_if_empty(str(link))
    if was_copy and link.exists():
        kept = link.rename(link.with_name(f"_latest-before-{run_id}"))
        _log.warning("%s was a folder with files that no run has; they are now in %s.", link, kept)
    return not link.exists()


def _remove_copy(store_url: str) -> None:
    """Remove the files of a `latest` that is a copy of a run, if the run itself is still there."""
    folder = f"{store_url}/latest"
    with suppress(FileNotFoundError, ValueError):
        record = Record.read(f"{folder}/{MANIFEST}")
        if all(map(storage.exists, record.urls_in(f"{store_url}/runs/{record.run_id}"))):
            record.remove_from(folder)
