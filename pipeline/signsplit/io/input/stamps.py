"""Telling a file whose content has changed from one whose owner, mode or links have."""

import functools
import os
import zlib
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Self

from signsplit.io import storage
from signsplit.model.errors import SignsplitError

# How much of a run's local input is read for checksums, shared equally among its files.
CHECKED_BYTES = 2**27
_SAMPLE_BYTES = 2**15
# The first that a store has. Some stores change the later ones with an object's metadata.
_VERSION_KEYS = ("generation", "ETag", "etag", "Last-Modified", "mtime", "created")


@dataclass(frozen=True)
class Stamp:
    """A file as it was at one moment."""

    content: str
    # Part of what an interrupted run's input must have kept for that run to be resumed.
    modified: int
    checked_bytes: int
    # While this stays the same, nothing has touched the file.
    status: str = field(repr=False)

    @classmethod
    def of(cls, url: str, checked_bytes: int = CHECKED_BYTES) -> Self:
        status, modified = _status(url), 0
        if path := storage.local_path(url):
            now = path.stat()
            # `cp -p` can keep all else that is known of a sampled file, and change its content.
            modified = now.st_ctime_ns if _is_sampled(now, checked_bytes) else now.st_mtime_ns
        return cls(_content(url, status, checked_bytes), modified, checked_bytes, status)

    def require_unchanged(self, url: str) -> None:
        with suppress(FileNotFoundError):
            status = _status(url)
            if status == self.status or _content(url, status, self.checked_bytes) == self.content:
                return
        raise SignsplitError(
            f"{url} changed during the run, so nothing was published. "
            "Run again once the input is complete."
        )


def stamp_of(url: str) -> str:
    """Text that changes whenever the file's content does."""
    return Stamp.of(url).content


def _status(url: str) -> str:
    if path := storage.local_path(url):
        # Unlike the modification time, the change time cannot be set back.
        status = path.stat()
        return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
    details = storage.describe(url)
    if details is None:
        raise FileNotFoundError(url)
    version = next((details[key] for key in _VERSION_KEYS if details.get(key)), "")
    return f"{details['size']} {version}"


def _samples(checked_bytes: int) -> int:
    return max(checked_bytes // _SAMPLE_BYTES, 2)


def _is_sampled(file: os.stat_result, checked_bytes: int) -> bool:
    return file.st_size > _samples(checked_bytes) * _SAMPLE_BYTES


@functools.lru_cache(maxsize=1024)
def _content(url: str, status: str, checked_bytes: int) -> str:
    if not (path := storage.local_path(url)):
        return status
    now, samples = path.stat(), _samples(checked_bytes)
    if not _is_sampled(now, checked_bytes):
        starts, identity = list(range(0, now.st_size, _SAMPLE_BYTES)), ""
    else:
        # The last sample is the footer. Samples can miss a change, so more has to agree.
        starts = [(now.st_size - _SAMPLE_BYTES) * k // (samples - 1) for k in range(samples)]
        identity = f"{now.st_ino} {now.st_mtime_ns}"
    checksum = 0
    with path.open("rb", buffering=0) as file:
        for start in starts:
            file.seek(start)
            checksum = zlib.crc32(file.read(_SAMPLE_BYTES), checksum)
    return f"{now.st_size} {checksum} {identity}"
