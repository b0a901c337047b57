"""Removing old runs and abandoned scratch. Nothing else deletes a published run."""

import logging
import os
from dataclasses import dataclass

from signsplit.io import storage
from signsplit.io.checksums import DamagedError
from signsplit.io.results.history import all_files
from signsplit.io.results.published import MANIFEST, DamagedRecordError, PublishedRun
from signsplit.io.retries import FULL_DISK, retrying
from signsplit.io.store.commits import Record
from signsplit.io.store.lease import FolderBusyError, exclusive_lease, lease_holders
from signsplit.io.store.run_store import RunStore, is_store
from signsplit.model.errors import InputError

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Pruned:
    """What `prune` removed."""

    run_ids: list[str]
    scratch_folders: int


def prune(url: str | os.PathLike[str], keep: int) -> Pruned:
    """Remove all but the newest `keep` runs, and the scratch unless a run is in progress.

    The newest whole run stays too, as do a run that is being verified and files of others.
    """
    if keep < 1:
        raise InputError(f"--keep is {keep}; it must be at least 1, as the newest run stays.")
    store = RunStore(url)
    if not is_store(store.url):
        raise InputError(f"{store.url} holds no runs; give the --out folder of a run.")
    return Pruned(_remove_old_runs(store, keep), _tidy(store))


def _remove_old_runs(store: RunStore, keep: int) -> list[str]:
    records = {}
    for commit in store.commits():
        try:
            records[commit] = Record.read(commit)
        except FileNotFoundError:  # Another prune was quicker.
            continue
        except DamagedRecordError:
            _log.warning("%s is damaged, so its run stays. Restore it or remove it.", commit)
    removed = []
    for commit in _dispensable(store, records, keep):
        run_id = records[commit].run_id
        if all(reader["run_id"] != run_id for reader in lease_holders(store.readers_url)):
            store.remove_run(commit, records[commit])
            removed.append(run_id)
    return removed


def _dispensable(store: RunStore, records: dict[str, Record], keep: int) -> list[str]:
    """The commits, oldest first, that have `keep` runs after them, and a whole one."""
    commits, kept, has_whole = list(records), 0, False
    while commits and (kept < keep or not has_whole):
        folder = f"{store.runs_url}/{records[commits.pop()].run_id}"
        if storage.exists(f"{folder}/{MANIFEST}"):
            kept += 1
            has_whole = has_whole or _is_whole(folder)
    return commits


@retrying
def _is_whole(folder: str) -> bool:
    try:
        for file in all_files(PublishedRun.open(folder)):
            # Without a checksum, only decoding a file shows damage.
            file.read([] if file.checksum else None)
    except (FileNotFoundError, KeyError, ValueError, DamagedError) as error:
        _log.warning("%s is not whole, so the run before it stays: %s", folder, error)
        return False
    return True


def _tidy(store: RunStore) -> int:
    """Gives the number of scratch folders removed."""
    try:
        with exclusive_lease(store.leases_url, wait=False):
            store.mend_latest()
            return store.clear_scratch()
    except FolderBusyError:
        return 0
    except OSError as error:
        if error.errno not in FULL_DISK:
            raise
    # No run is in progress, and none can start while there is no room for its lease.
    return store.clear_scratch()
