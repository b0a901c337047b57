"""Removing old runs and abandoned scratch. Nothing else deletes a published run."""

import os
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from signsplit.model.errors import InputError
from signsplit.tables import store_files
from signsplit.tables.store import RunStore, is_store
from signsplit.tables.store_turns import FolderBusyError, take_turn


@dataclass(frozen=True)
class Pruned:
    """What `prune` removed."""

    run_ids: list[str]
    scratch_folders: int


def prune(url: str | os.PathLike[str], keep: int) -> Pruned:
    """Remove all but the newest `keep` runs, and the scratch unless a run is in progress.

    A rerun needs only the newest run. Files that others put into a run's folder stay.
    """
    if keep < 1:
        raise InputError(f"--keep is {keep}; it must be at least 1, as the newest run stays.")
    store = RunStore(url)
    if not is_store(store.url):
        raise InputError(f"{store.url} holds no runs; give the --out folder of a run.")
    return Pruned(_remove_old_runs(store, keep), _remove_scratch(store))


def _remove_old_runs(store: RunStore, keep: int) -> list[str]:
    kept = {run.run_id for run in islice(store.runs(), keep)}
    if not kept:
        return []
    removed = []
    for commit in store.commits():
        with suppress(FileNotFoundError):  # Another prune was quicker.
            run_id = store_files.read_json(commit)["run_id"]
            if run_id in kept:
                break
            store.remove_run(commit)
            removed.append(run_id)
    return removed


def _remove_scratch(store: RunStore) -> int:
    try:
        with take_turn(store.marks_url, wait=False):
            store.clear_unpublished()
            if newest := store.latest():  # Its run may have died just before moving the link.
                store.point_latest_at(newest.run_id)
            folders = store.scratch_folders()
            for folder in folders:
                store_files.remove_tree(folder)
            return len(folders)
    except FolderBusyError:
        return 0
