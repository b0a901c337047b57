"""The few file operations that the run store is built on, for any fsspec URL.

Each is safe to repeat, and tries again by itself when storage fails for a moment.
"""

import json
import os
import posixpath
import shutil
import uuid
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

from fsspec import AbstractFileSystem
from fsspec.core import split_protocol, url_to_fs
from fsspec.implementations.local import LocalFileSystem

from signsplit.io.retries import http_status, may_pass, retrying
from signsplit.model.errors import InputError

_Result = TypeVar("_Result")

MEMORY = "memory://"
_THREADS = 16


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


def local_path(url: str) -> Path | None:
    """The path of a URL on this machine; None for any other file system."""
    filesystem, path = locate(url)
    return Path(path) if is_local(filesystem) else None


def absolute(url: str | os.PathLike[str]) -> str:
    """A form of the URL that means the same in any working directory."""
    filesystem, path = locate(url)
    return path if is_local(filesystem) else os.fspath(url).rstrip("/")


def for_each(function: Callable[[str], _Result], urls: Collection[str]) -> list[_Result]:
    """A call for each URL, several at a time. Many local files tend to be small, and go in turn."""
    if not (1 < len(urls) <= _THREADS or any("://" in url for url in urls)):
        return [function(url) for url in urls]
    with ThreadPoolExecutor(_THREADS) as pool:
        return list(pool.map(function, urls))


def is_web(url: str) -> bool:
    return url.lower().startswith(("http://", "https://"))


@retrying
def describe(url: str) -> dict[str, Any] | None:
    """What fsspec knows of a file or folder, or None. Its `exists` hides broken connections."""
    filesystem, path = locate(url)
    try:
        return dict(filesystem.info(path))
    except (FileNotFoundError, NotADirectoryError) as error:
        # Over HTTP, fsspec reports every fault as a missing file.
        if is_web(url) and (cause := error.__cause__):
            if may_pass(cause):
                raise cause from None
            if (status := http_status(cause)) in (401, 403):
                raise PermissionError(f"the server of {url} answers {status}") from None
        return None
    except PermissionError:
        if is_local(filesystem):
            raise
        # With credentials limited to a prefix, S3 says "forbidden" of any key that is absent.
        if names_in(url):
            return {"type": "directory", "size": 0}
        if _is_listed(url):
            raise
        return None


def _is_listed(url: str) -> bool:
    parent, name = posixpath.split(url)
    with suppress(PermissionError):
        return name in names_in(parent)
    return False


def exists(url: str) -> bool:
    return describe(url) is not None


def is_file(url: str) -> bool:
    if path := local_path(url):
        return path.is_file()
    details = describe(url)
    if details is None or details["type"] != "file":
        return False
    # In an object store, an empty object may stand for a folder.
    return details["size"] != 0 or is_web(url) or not names_in(url)


@retrying
def names_in(url: str) -> list[str]:
    """The sorted names in a folder; none if it does not exist."""
    filesystem, path = locate(url)
    try:
        if is_local(filesystem):
            return sorted(entry.name for entry in os.scandir(path))
        listed = {entry.rstrip("/") for entry in filesystem.ls(path, detail=False)}
    except (FileNotFoundError, NotADirectoryError):
        return []
    return sorted(map(posixpath.basename, listed - {path.rstrip("/")}))


def read_json(url: str) -> Any:
    return json.loads(read_bytes(url))


@retrying
def read_bytes(url: str) -> bytes:
    filesystem, path = locate(url)
    try:
        return bytes(filesystem.cat_file(path))
    except (PermissionError, NotADirectoryError):
        if exists(url):
            raise
        raise FileNotFoundError(url) from None


def make_folder(url: str) -> None:
    """An object store needs none, and would try to create the bucket."""
    if path := local_path(url):
        path.mkdir(parents=True, exist_ok=True)


@retrying
def write_whole(url: str, content: bytes) -> None:
    """Write a file so that readers see all of the old content or all of the new."""
    filesystem, path = locate(url)
    if is_local(filesystem):
        with _written_beside(Path(path), content) as written:
            written.replace(path)
    else:
        filesystem.pipe_file(path, content)


@retrying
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


@retrying
def link_or_copy(source_url: str, target_url: str) -> None:
    """Give a finished file a second name, without moving its bytes through this process."""
    filesystem, source = locate(source_url)
    _, target = locate(target_url)
    make_folder(posixpath.dirname(target_url))
    if not is_local(filesystem):
        filesystem.cp_file(source, target)
        return
    Path(target).unlink(missing_ok=True)
    try:
        os.link(source, target)
    except OSError:
        shutil.copyfile(source, target)


def flush_to_disk(url: str) -> None:
    """Make a local file outlast a power cut. An object store has done so already."""
    if path := local_path(url):
        with path.open("r+b") as file:
            os.fsync(file.fileno())


@retrying
def remove_file(url: str) -> None:
    filesystem, path = locate(url)
    with suppress(FileNotFoundError):
        filesystem.rm_file(path)


@retrying
def remove_tree(url: str) -> None:
    filesystem, path = locate(url)
    with suppress(FileNotFoundError):
        if is_local(filesystem):
            shutil.rmtree(path)
        elif names_in(url):
            # fsspec's `rm` would take brackets in the path for a glob.
            with ThreadPoolExecutor(16) as pool:
                list(pool.map(filesystem.rm_file, filesystem.find(path)))


def remove_if_empty(url: str) -> None:
    if path := local_path(url):
        with suppress(OSError):
            path.rmdir()


@contextmanager
def _written_beside(path: Path, content: bytes) -> Iterator[Path]:
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        temporary.write_bytes(content)
        yield temporary
    finally:
        temporary.unlink(missing_ok=True)
