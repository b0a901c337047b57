"""The output folder: immutable runs, published atomically.

runs/<run id>/     tables and a manifest
latest             a link to the newest run, where links exist
_commits/<n>.json  run n is published from the moment this create-only record exists
_running/          leases of the run in progress and, in readers/, of each `verify`
_scratch/          work that an interrupted run can resume
"""

import hashlib
import json
import logging
import os
import re
import uuid
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from signsplit.io import storage
from signsplit.io.results.published import (
    FORMAT_VERSION,
    MANIFEST,
    DamagedRecordError,
    Description,
    Manifest,
    PublishedRun,
    manifest_checksum,
)
from signsplit.io.store.commits import RUN_ID, Record
from signsplit.io.store.latest import point_latest_at
from signsplit.io.store.lease import exclusive_lease, lease_holders
from signsplit.model.errors import InputError, SignsplitError

_COMMIT_NAME = re.compile(r"\d{10}\.json")
_SCRATCH_NAME = re.compile(r"work-[0-9a-f]{32}")
_log = logging.getLogger(__name__)


class RunStore:
    """The runs in one output folder, on any fsspec URL."""

    def __init__(self, url: str | os.PathLike[str]) -> None:
        self.url = storage.absolute(url)
        self.runs_url = f"{self.url}/runs"
        self.commits_url = f"{self.url}/_commits"
        self.leases_url = f"{self.url}/_running"
        self.readers_url = f"{self.leases_url}/readers"
        self.stop_url = f"{self.leases_url}/stop"
        self.scratch_url = f"{self.url}/_scratch"

    def commits(self) -> list[str]:
        """The URLs of the commit records, oldest first."""
        names = filter(_COMMIT_NAME.fullmatch, storage.names_in(self.commits_url))
        return [f"{self.commits_url}/{name}" for name in names]

    def runs(self) -> Iterator[PublishedRun]:
        """The published runs that still exist, newest first."""
        for commit in reversed(self.commits()):
            try:
                run = Record.read(commit).open_in(self.runs_url)
            except FileNotFoundError:
                continue
            yield run

    def latest(self) -> PublishedRun | None:
        return next(self.runs(), None)

    @contextmanager
    def begin(self, *, fresh: bool = False) -> Iterator["Draft"]:
        """Wait until no other run is in progress here, and start one."""
        if storage.is_file(self.url):
            raise InputError(f"{self.url} is a file; the output must be a folder.")
        if is_run_folder(self.url):
            raise InputError(f"{self.url} is one published run; give the folder that has `runs`.")
        with ExitStack() as stack:
            try:
                lease = stack.enter_context(exclusive_lease(self.leases_url, wait=True))
            except FileNotFoundError as error:
                raise InputError(f"cannot write to {self.url}: {error}.") from error
            storage.remove_file(self.stop_url)
            self.clear_unpublished()
            self.mend_latest()
            try:
                previous = self.latest()
            except DamagedRecordError as error:
                if not fresh:
                    raise InputError(f"{error} Or pass --fresh.") from error
                _log.warning("%s A fresh run does without it.", error)
                previous = None
            if not (fresh or self.commits()) and any(
                map(RUN_ID.fullmatch, storage.names_in(self.runs_url))
            ):
                _log.warning(
                    "%s is missing, so the earlier runs are not built on.", self.commits_url
                )
            number = 1 + max((int(Path(commit).stem) for commit in self.commits()), default=0)
            run_id = f"{datetime.now(UTC):%Y%m%dT%H%M%SZ}-{uuid.uuid4().hex[:8]}"
            yield Draft(self, run_id, previous, f"{self.commits_url}/{number:010}.json", lease)

    def ask_to_stop(self) -> None:
        if not any(lease_holders(self.leases_url)):
            raise InputError(
                f"no run is in progress in {self.url}. To publish the best of an interrupted one, "
                "run its command again with --deadline 0."
            )
        storage.write_whole(self.stop_url, b"")

    def clear_scratch(self) -> int:
        """Remove and count the folders that no reader is using. The caller holds the lease."""
        self.clear_unpublished()
        # Listed first, as a reader takes its lease before it makes its folder.
        names = set(filter(_SCRATCH_NAME.fullmatch, storage.names_in(self.scratch_url)))
        names -= {reader["scratch"] for reader in lease_holders(self.readers_url)}
        for name in names:
            storage.remove_tree(f"{self.scratch_url}/{name}")
        return len(names)

    def clear_unpublished(self) -> None:
        """Undo each publication that stopped short of its commit. The caller holds the lease."""
        for name in storage.names_in(self.scratch_url):
            if not RUN_ID.fullmatch(name.removesuffix(".json")):
                continue
            intent = f"{self.scratch_url}/{name}"
            with suppress(DamagedRecordError):  # The run may be published, so it stays.
                record = Record.read(intent)
                if any(Record.read(c).run_id == record.run_id for c in reversed(self.commits())):
                    storage.remove_file(intent)
                else:
                    self.remove_run(intent, record)

    def remove_run(self, record_url: str, record: Record) -> None:
        """Remove the files that a record lists, and then the record, so that a retry finishes."""
        record.remove_from(f"{self.runs_url}/{record.run_id}")
        storage.remove_file(record_url)

    def mend_latest(self) -> None:
        """A run may have died just before moving the link, or the folder may be a copy."""
        with suppress(InputError):  # Whoever needs the newest run says that it is damaged.
            if newest := self.latest():
                point_latest_at(self.url, newest.run_id)


@dataclass(frozen=True)
class Draft:
    """A run in progress, which holds the folder's lease."""

    store: RunStore
    run_id: str
    previous: PublishedRun | None
    commit_url: str
    lease_url: str

    def stop_asked(self) -> bool:
        with suppress(OSError):  # Storage that is away for a moment must not end a search.
            return storage.exists(self.store.stop_url)
        return False

    def scratch(self, key: str) -> str:
        """A folder for work that `key` describes fully.

        An interrupted run with the same key and the same previous run left its work there.
        """
        previous_id = self.previous.run_id if self.previous else ""
        digest = hashlib.sha256(f"{previous_id} {key}".encode()).hexdigest()[:32]
        url = f"{self.store.scratch_url}/work-{digest}"
        storage.make_folder(url)
        return url

    def publish(self, tables: Mapping[str, Sequence[str]], about: Description) -> PublishedRun:
        """Publish finished files of this store as the tables of a new run. Safe to retry."""
        files = {
            table: [f"part-{index:05}.parquet" for index in range(len(sources))]
            for table, sources in tables.items()
        }
        record = json.dumps({"run_id": self.run_id, "files": files}).encode()
        manifest: Manifest = {
            "format_version": FORMAT_VERSION,
            "run_id": self.run_id,
            "previous_run": self.previous.run_id if self.previous else None,
            "published_at": datetime.now(UTC).isoformat(timespec="seconds"),
            **about,
            "files": files,
            "checksum": "",
        }
        manifest["checksum"] = manifest_checksum(manifest)
        url = f"{self.store.runs_url}/{self.run_id}"
        if not self._is_committed():
            self._require_lease()
            try:
                storage.write_whole(f"{self.store.scratch_url}/{self.run_id}.json", record)
                self._assemble(PublishedRun(url, manifest), tables)
                self._commit(record)
            except BaseException:
                with suppress(Exception):  # The first fault is the one to report.
                    if storage.exists(self.lease_url):
                        self.store.clear_unpublished()
                raise
        point_latest_at(self.store.url, self.run_id)
        # All scratch builds on an older run now, so none of it can be resumed.
        with suppress(Exception):  # A later run or `prune` can finish this.
            storage.remove_file(self.store.stop_url)
            self.store.clear_scratch()
        return PublishedRun.open(url)

    def _assemble(self, run: PublishedRun, tables: Mapping[str, Sequence[str]]) -> None:
        def place(source: str, target: str) -> None:
            storage.link_or_copy(source, target)
            storage.flush_to_disk(target)

        sources = [source for table in tables for source in tables[table]]
        targets = [target for table in tables for target in run.files(table)]
        with ThreadPoolExecutor(max_workers=16) as pool:
            list(pool.map(place, sources, targets))
        manifest_url = f"{run.url}/{MANIFEST}"
        storage.write_whole(manifest_url, json.dumps(run.manifest, indent=1).encode())
        storage.flush_to_disk(manifest_url)

    def _commit(self, record: bytes) -> None:
        self._require_lease()
        try:
            storage.create_only(self.commit_url, record)
        except FileExistsError:
            if not self._is_committed():  # A request that was sent twice meets its own record.
                raise self._overtaken() from None

    def _is_committed(self) -> bool:
        try:
            return Record.read(self.commit_url).run_id == self.run_id
        except FileNotFoundError:
            return False

    def _require_lease(self) -> None:
        if not storage.exists(self.lease_url):
            raise self._overtaken()

    def _overtaken(self) -> SignsplitError:
        return SignsplitError(
            f"another run took over {self.store.url} while this one was stalled; "
            "nothing was published. Run the command again."
        )


def is_store(url: str) -> bool:
    """Whether a folder is the output of some run."""
    return storage.exists(f"{url}/_commits") or storage.exists(f"{url}/_running")


def is_run_folder(url: str) -> bool:
    """Whether a folder holds a run's tables. Users may have a `runs` or `latest` of their own."""
    parent, _, name = url.rpartition("/")
    if name == "latest":
        return storage.exists(f"{url}/{MANIFEST}") and is_store(parent)
    in_runs = parent.endswith("/runs") and RUN_ID.fullmatch(name)
    return bool(in_runs) and is_store(parent.removesuffix("/runs"))


def read_results(url: str | os.PathLike[str], run: str | None = None) -> PublishedRun:
    """Open the newest run in an output folder, that with the id `run`, or a run's own folder.

    The result has `.graphs`, `.nodes`, `.frustrated_edges`, `.restarts` and `.changes` as Arrow
    tables, and `.manifest`.
    """
    store = RunStore(url)
    if run is not None:
        records = {record.run_id: record for record in map(Record.read, store.commits())}
        if run not in records:
            newest = ", ".join([*records][:-4:-1]) or "none"
            raise InputError(f"{store.url} has no run {run!r}; its newest are: {newest}.")
        return records[run].open_in(store.runs_url)
    parent, _, name = store.url.rpartition("/")
    if name == "latest" and RunStore(parent).commits():
        store = RunStore(parent)  # The records are right even where the link is a copy, or absent.
    elif storage.exists(f"{store.url}/{MANIFEST}"):
        # A link may move on before the tables are read.
        path = storage.local_path(store.url)
        return PublishedRun.open(os.path.realpath(path) if path else store.url)
    if (latest := store.latest()) is None:
        raise InputError(f"{store.url} holds no published run; give the --out folder of a run.")
    return latest
