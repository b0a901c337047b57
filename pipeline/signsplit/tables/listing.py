"""From the paths, globs and URLs that a user gives to a list of files."""

import functools
import logging
import os
import posixpath
import re
import shlex
from collections.abc import Callable, Iterator, Sequence

from fsspec import AbstractFileSystem
from fsspec.spec import has_magic

from signsplit.model.errors import InputError
from signsplit.tables import store_files
from signsplit.tables.store import is_store

_SUFFIX = re.compile(
    r"\.(parquet|parq|pq)(\.(gzip|gz|snappy|zstd|zst|lz4|brotli))?$", re.IGNORECASE
)
_log = logging.getLogger(__name__)


def list_files(inputs: Sequence[str]) -> list[str]:
    """The URL of each input file, once, in natural order (part-2 before part-10)."""
    found: dict[str, str] = {}
    for given in inputs:
        for url in _expand(given):
            found.setdefault(url if "://" in url else os.path.realpath(url), url)
    return sorted(found.values(), key=lambda url: (_natural_key(url), url))


def starts_like_parquet(url: str) -> bool:
    filesystem, path = store_files.locate(url)
    return bool(filesystem.cat_file(path, 0, 4) == b"PAR1")


def has_parquet_suffix(url: str) -> bool:
    return bool(_SUFFIX.search(url))


def import_advice(url: str) -> str:
    return f"Convert it with: signsplit import {shlex.quote(url)} --out edges.parquet"


def _expand(given: str) -> list[str]:
    filesystem, root = store_files.locate(given)
    to_url: Callable[[str], str] = (
        str if store_files.is_local(filesystem) else filesystem.unstrip_protocol
    )
    if filesystem.isfile(root):
        return [store_files.absolute(given)]
    if filesystem.isdir(root):
        paths = list(_files_under(filesystem, root))
    elif has_magic(root):
        paths = []
        for path, details in filesystem.glob(root, detail=True).items():
            paths += _files_under(filesystem, path) if details["type"] == "directory" else [path]
        root = posixpath.dirname(re.split(r"[*?[]", root)[0])
    else:
        raise InputError(f"{given} does not exist.")

    holds_runs = functools.cache(lambda folder: is_store(to_url(folder)))
    urls = [to_url(path) for path in paths if not _is_set_aside(path, root, holds_runs)]
    # Hive and Athena write Parquet files with no suffix.
    parquet = [
        url
        for url in urls
        if has_parquet_suffix(url)
        or ("." not in posixpath.basename(url) and starts_like_parquet(url))
    ]
    if not parquet:
        others = f" It has {min(urls)}. {import_advice(min(urls))}" if urls else ""
        raise InputError(f"{given} has no Parquet files.{others}")
    if skipped := set(urls).difference(parquet):
        _log.info(
            "Skipping what is not named as Parquet (%d), such as %s.", len(skipped), min(skipped)
        )
    return parquet


def _files_under(filesystem: AbstractFileSystem, folder: str) -> Iterator[str]:
    if not store_files.is_local(filesystem):
        yield from filesystem.find(folder)
        return

    def refuse(error: OSError) -> None:
        raise InputError(f"cannot list {error.filename}: {error.strerror}.")

    # fsspec would pass over linked and unreadable folders in silence.
    for parent, folders, files in os.walk(folder, onerror=refuse, followlinks=True):
        folders[:] = [name for name in folders if not _is_hidden(name)]
        yield from (f"{parent}/{name}" for name in files)


def _is_set_aside(path: str, root: str, holds_runs: Callable[[str], bool]) -> bool:
    """Whether a file below `root` is hidden, or part of some run's results."""
    parent = root.rstrip("/")
    for name in path[len(parent) :].strip("/").split("/"):
        if _is_hidden(name) or (name in ("runs", "latest") and holds_runs(parent)):
            return True
        parent = f"{parent}/{name}"
    return False


def _is_hidden(name: str) -> bool:
    return name.startswith(".") or (name.startswith("_") and "=" not in name)


def _natural_key(url: str) -> list[str | int]:
    parts = re.split(r"([0-9]+)", url)
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]
