"""From the paths, globs and URLs that a user gives to a list of files."""

import functools
import glob
import logging
import os
import posixpath
import re
import shlex
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import accumulate, compress
from pathlib import Path

from fsspec import AbstractFileSystem
from fsspec.spec import has_magic
from fsspec.utils import glob_translate

from signsplit.io import storage
from signsplit.io.id_order import natural_key
from signsplit.io.input.input_file import open_binary
from signsplit.io.input.table_formats import refuse_tables
from signsplit.io.store.run_store import is_run_folder
from signsplit.model.errors import InputError
from signsplit.model.redaction import without_secrets

_CODECS = "gzip|gz|snappy|zstd|zst|lz4|brotli"
_SUFFIX = re.compile(rf"\.(parquet|parq|pq)(\.({_CODECS}))?$", re.IGNORECASE)
# Hive, Athena and Spark's Hive tables give names such as 000000_0, 0_0.snappy and part-0.c000.
_BARE_NAME = re.compile(rf"[^.]*(\.c\d{{3}})?(\.({_CODECS}))?")
_FOLDER_MARKERS = ("/", "_$folder$")
_log = logging.getLogger(__name__)


def list_files(inputs: Sequence[str]) -> dict[str, list[str]]:
    """The URL of each input file, with the names of its folders below the input that it is in.

    Each file comes once, in natural order (part-2 before part-10).
    """
    found: dict[str, tuple[str, list[str]]] = {}
    real_folder = functools.cache(_real)
    for given in inputs:
        for url, folders in _expand(given).items():
            folder, name = posixpath.split(url)
            key = url if "://" in url else f"{real_folder(folder)}/{name}"
            if key not in found or len(found[key][1]) < len(folders):
                found[key] = url, folders
    # A link to a listed file is another name for it. Links into a store of content, as DVC and
    # git-annex make, are files of their own even where they are equal.
    files = {
        url: folders
        for url, folders in found.values()
        if "://" in url or not (Path(url).is_symlink() and _real(url) in found)
    }
    refuse_tables(files, found)
    return {url: files[url] for url in sorted(files, key=lambda url: (natural_key(url), url))}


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
    root, local = "/".join(names[:fixed]), storage.is_local(filesystem)
    if local and "**" not in pattern:
        # fsspec would enter no linked folder.
        paths = glob.glob(escaped, include_hidden=True)  # noqa: PTH207 - takes a whole pattern.
        return root, {filesystem._strip_protocol(p): Path(p).is_dir() for p in sorted(paths)}
    if not local:
        # Credentials limited to a prefix may list the first folder, but not ask what it is.
        with suppress(PermissionError):
            details = filesystem.glob(escaped, detail=True)
            return root, {path: each["type"] == "directory" for path, each in details.items()}
    wanted = re.compile(f"{glob_translate(escaped)}|{glob_translate(f'{escaped}/**')}")
    files = _files_under(filesystem, root) if filesystem.isdir(root) else ()
    return root, dict.fromkeys(sorted(filter(wanted.match, files)), False)


def is_parquet(url: str) -> bool:
    """Whether a file's name says so or, failing that, its first bytes."""
    if _SUFFIX.search(url):
        return True
    with open_binary(url) as file:
        return bool(file.read(4) == b"PAR1")


def import_advice(url: str) -> str:
    return f"Convert it with: signsplit import {shlex.quote(url)} --out edges.parquet"


def _expand(given: str) -> dict[str, list[str]]:
    filesystem, root = storage.locate(given)
    to_url: Callable[[str], str] = (
        str if storage.is_local(filesystem) else filesystem.unstrip_protocol
    )
    if storage.is_file(given):
        return {storage.absolute(given): []}
    if storage.exists(given):
        paths = list(_files_under(filesystem, root))
    elif has_magic(root) and not storage.is_web(given):
        root, found = matches(filesystem, root)
        paths = []
        for path, is_folder in found.items():
            paths += _files_under(filesystem, path) if is_folder else [path]
    else:
        raise InputError(f"{given} does not exist.")

    # An object store's tools write empty objects that stand for folders.
    folders = {posixpath.dirname(path) for path in paths}
    paths = [path for path in paths if not path.endswith(_FOLDER_MARKERS) and path not in folders]
    is_run = functools.cache(lambda folder: is_run_folder(to_url(folder)))
    urls = {}
    for path in paths:
        names = path[len(root) :].strip("/").split("/")
        reached = (f"{root.rstrip('/')}/{below}" for below in accumulate(names, posixpath.join))
        if not (any(map(_is_hidden, names)) or any(map(is_run, reached))):
            urls[to_url(path)] = names[:-1]
    likely = [u for u in urls if _SUFFIX.search(u) or _BARE_NAME.fullmatch(posixpath.basename(u))]
    parquet = {url: urls[url] for url in compress(likely, storage.for_each(is_parquet, likely))}
    if not parquet:
        others = f" It has {min(urls)}. {import_advice(min(urls))}" if urls else ""
        raise InputError(f"{given} has no Parquet files.{others}")
    if skipped := set(urls).difference(parquet):
        _log.info(
            "Skipping what is not named as Parquet (%d), such as %s.",
            len(skipped),
            without_secrets(min(skipped)),
        )
    return parquet


def _files_under(filesystem: AbstractFileSystem, folder: str) -> Iterable[str]:
    return _walk(folder) if storage.is_local(filesystem) else filesystem.find(folder)


def _walk(top: str) -> Iterator[str]:
    """fsspec would pass over linked and unreadable folders, and `os.walk` may give backslashes."""
    seen, waiting = set(), deque([top])
    while waiting:
        folder = waiting.popleft()
        if (real := _real(folder)) in seen:
            continue
        seen.add(real)
        try:
            entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
        except OSError as error:
            raise InputError(f"cannot list {folder}: {error.strerror}.") from error
        for entry in entries:
            path = posixpath.join(folder, entry.name)
            if not entry.is_dir():
                yield path
            elif not _is_hidden(entry.name):
                # Real folders first, so that they and not their links give the files their names.
                (waiting.append if entry.is_symlink() else waiting.appendleft)(path)


def _real(path: str) -> str:
    return Path(os.path.realpath(path)).as_posix()


def _is_hidden(name: str) -> bool:
    return name.startswith(".") or (name.startswith("_") and "=" not in name)
