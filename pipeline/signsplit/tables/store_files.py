"""The few file operations that the run store is built on, for any fsspec URL."""

import json
import os
import posixpath
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from fsspec import AbstractFileSystem
from fsspec.core import split_protocol, url_to_fs
from fsspec.implementations.local import LocalFileSystem

from signsplit.model.errors import InputError


def locate(url: str | os.PathLike[str]) -> tuple[AbstractFileSystem, str]:
    """The file system of a URL, and the path within it."""
    url = os.fspath(url)
    protocol, _ = split_protocol(url)
    if protocol is None:
        return LocalFileSystem(), LocalFileSystem._strip_protocol(url)
    try:
        # A cached listing would hide what other processes have written since.
        filesystem, path = url_to_fs(url, use_listings_cache=False)
    except ImportError as error:
        remedy = "install signsplit with its 's3' extra" if protocol in ("s3", "s3a") else error
        raise InputError(f"cannot open {url}: {remedy}.") from error
    except ValueError as error:
        raise InputError(f"cannot open {url}: {error}.") from error
    return filesystem, path


def is_local(filesystem: AbstractFileSystem) -> bool:
    return isinstance(filesystem, LocalFileSystem)


def absolute(url: str | os.PathLike[str]) -> str:
    """A form of the URL that means the same in any working directory."""
    filesystem, path = locate(url)
    return path if is_local(filesystem) else os.fspath(url).rstrip("/")


def exists(url: str) -> bool:
    filesystem, path = locate(url)
    return bool(filesystem.exists(path))


def names_in(url: str) -> list[str]:
    """The sorted names in a folder; none if it does not exist."""
    filesystem, path = locate(url)
    try:
        return sorted(posixpath.basename(p.rstrip("/")) for p in filesystem.ls(path, detail=False))
    except (FileNotFoundError, NotADirectoryError):
        return []


def read_json(url: str) -> Any:
    filesystem, path = locate(url)
    return json.loads(filesystem.cat_file(path))


def write_whole(url: str, content: bytes) -> None:
    """Write a file so that readers see all of the old content or all of the new."""
    filesystem, path = locate(url)
    if is_local(filesystem):
        with _written_beside(Path(path), content) as written:
            written.replace(path)
    else:
        filesystem.pipe_file(path, content)


def create_only(url: str, content: bytes) -> None:
    """Write a whole file, or raise FileExistsError. Of several writers exactly one succeeds."""
    filesystem, path = locate(url)
    if not is_local(filesystem):
        filesystem.pipe_file(path, content, mode="create")
        return
    with _written_beside(Path(path), content) as written:
        flush_to_disk(str(written))
        try:
            os.link(written, path)
        except FileExistsError:
            raise
        except OSError:  # The disk has no hard links.
            Path(path).touch(exist_ok=False)
            written.replace(path)


def link_or_copy(source_url: str, target_url: str) -> None:
    """Give a finished file a second name, without moving its bytes through this process."""
    filesystem, source = locate(source_url)
    _, target = locate(target_url)
    filesystem.makedirs(posixpath.dirname(target), exist_ok=True)
    if not is_local(filesystem):
        filesystem.cp_file(source, target)
        return
    try:
        os.link(source, target)
    except OSError:
        shutil.copyfile(source, target)


def flush_to_disk(url: str) -> None:
    """Make a local file outlast a power cut. An object store has done so already."""
    filesystem, path = locate(url)
    if is_local(filesystem):
        with Path(path).open("r+b") as file:
            os.fsync(file.fileno())


def remove_file(url: str) -> None:
    filesystem, path = locate(url)
    with suppress(FileNotFoundError):
        filesystem.rm_file(path)


def remove_tree(url: str) -> None:
    filesystem, path = locate(url)
    with suppress(FileNotFoundError):
        filesystem.rm(path, recursive=True)


def remove_if_empty(url: str) -> None:
    filesystem, path = locate(url)
    if is_local(filesystem):
        with suppress(OSError):
            Path(path).rmdir()


@contextmanager
def _written_beside(path: Path, content: bytes) -> Iterator[Path]:
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        temporary.write_bytes(content)
        yield temporary
    finally:
        temporary.unlink(missing_ok=True)
