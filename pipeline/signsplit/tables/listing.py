"""From the paths, globs and URLs that a user gives to a list of files."""

import functools
import glob
import logging
import os
import posixpath
import re
import shlex
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from fsspec import AbstractFileSystem
from fsspec.spec import has_magic

from signsplit.model.errors import InputError
from signsplit.tables import store_files
from signsplit.tables.store import is_run_folder

_SUFFIX = re.compile(
    r"\.(parquet|parq|pq)(\.(gzip|gz|snappy|zstd|zst|lz4|brotli))?$", re.IGNORECASE
)
_log = logging.getLogger(__name__)


def list_files(inputs: Sequence[str]) -> list[str]:
    """The URL of each input file, once, in natural order (part-2 before part-10)."""
    found: dict[str, str] = {}
    for given in inputs:
        for url in _expand(given):
            folder, name = posixpath.split(url)
            found.setdefault(url if "://" in url else f"{os.path.realpath(folder)}/{name}", url)
    # A link to a listed file is another name for it. Links into a store of content, as DVC and
    # git-annex make, are files of their own even where they are equal.
    urls = [
        url
        for url in found.values()
        if "://" in url or not (Path(url).is_symlink() and os.path.realpath(url) in found)
    ]
    return sorted(urls, key=lambda url: (_natural_key(url), url))


def matches(filesystem: AbstractFileSystem, pattern: str) -> tuple[str, dict[str, bool]]:
    """The folder that a glob starts in, and whether each of its matches is a folder.

    A folder that exists is taken by its name, so that one such as `data [old]` can hold the glob.
    """
    names = pattern.split("/")
    fixed = 0
    while fixed < len(names) - 1 and (
        not has_magic(names[fixed]) or filesystem.isdir("/".join(names[: fixed + 1]))
    ):
        fixed += 1
    escaped = "/".join([*map(glob.escape, names[:fixed]), *names[fixed:]])
    if store_files.is_local(filesystem) and "**" not in pattern:
        # As in a shell, `*` enters linked folders and `**` does not. fsspec enters none.
        paths = glob.glob(escaped, include_hidden=True)  # noqa: PTH207 - takes a whole pattern.
        found = {filesystem._strip_protocol(path): Path(path).is_dir() for path in sorted(paths)}
    else:
        details = filesystem.glob(escaped, detail=True)
        found = {path: each["type"] == "directory" for path, each in details.items()}
    return "/".join(names[:fixed]), found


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
        root, found = matches(filesystem, root)
        paths = []
        for path, is_folder in found.items():
            paths += _files_under(filesystem, path) if is_folder else [path]
    else:
        raise InputError(f"{given} does not exist.")

    is_run = functools.cache(lambda folder: is_run_folder(to_url(folder)))
    urls = [to_url(path) for path in paths if not _is_set_aside(path, root, is_run)]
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
    seen = set()
    for parent, folders, files in os.walk(folder, onerror=refuse, followlinks=True):
        if (real := os.path.realpath(parent)) in seen:
            folders.clear()
            continue
        seen.add(real)
        # Real folders first, so that they and not their links give the files their names.
        folders.sort(key=lambda name: (Path(parent, name).is_symlink(), name))
        folders[:] = [name for name in folders if not _is_hidden(name)]
        yield from (f"{parent}/{name}" for name in files)


def _is_set_aside(path: str, root: str, is_run: Callable[[str], bool]) -> bool:
    """Whether a file below `root` is hidden, or part of some run's results."""
    reached = root.rstrip("/")
    for name in path[len(reached) :].strip("/").split("/"):
        reached = f"{reached}/{name}"
        if _is_hidden(name) or is_run(reached):
            return True
    return False


def _is_hidden(name: str) -> bool:
    return name.startswith(".") or (name.startswith("_") and "=" not in name)


def _natural_key(url: str) -> list[str | int]:
    parts = re.split(r"([0-9]+)", url)
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]
