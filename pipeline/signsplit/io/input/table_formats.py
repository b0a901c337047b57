"""Refusing the files of tables whose log, and not their folder, says which rows exist."""

import posixpath
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress

from signsplit.io import storage
from signsplit.model.errors import InputError

# The folder in a table's root that holds its log. An everyday name needs a telling file in it.
_LOGS = {
    "_delta_log": ("a Delta Lake table", None),
    ".hoodie": ("an Apache Hudi table", None),
    "_spark_metadata": ("a Spark Structured Streaming sink", None),
    "metadata": ("an Apache Iceberg table", r"v?\d.*\.metadata\.json(\.gz)?"),
    "snapshot": ("an Apache Paimon table", r"snapshot-\d+"),
}
# These keep their log in a database, and are known by the names that they give.
_HIVE_TRANSACTION = re.compile(r"(base_\d{7,}|(delete_)?delta_\d{7,}_\d{7,}(_\d{4})?)(_v\d+)?")
_DUCKLAKE_FILE = re.compile(r"ducklake-[0-9a-f-]{36}(-delete)?\.parquet")


def refuse_tables(files: Mapping[str, Sequence[str]], real_urls: Iterable[str]) -> None:
    """Look for a log in every folder above the files, which are as `list_files` gives them."""
    # Whether a folder is within the input. One above it may be huge, or closed to listing.
    folders: dict[str, bool] = {}
    for url in dict.fromkeys([*files, *real_urls]):
        if storage.is_web(url) or "::" in url.partition("://")[2]:
            continue  # Neither a web address nor a member of an archive has folders to look in.
        folder, name = posixpath.split(url)
        if _DUCKLAKE_FILE.fullmatch(name):
            raise _refusal(folder, "a DuckLake table")
        if _HIVE_TRANSACTION.fullmatch(posixpath.basename(folder)):
            raise _refusal(posixpath.dirname(folder), "a transactional Hive table")
        folder, within = url, len(files.get(url, ()))
        while (
            "/" in folder.split("://")[-1] and (folder := folder.rpartition("/")[0]) not in folders
        ):
            folders[folder] = within > 0
            within -= 1

    def check(folder: str) -> None:
        names = storage.names_in(folder) if folders[folder] else _LOGS
        for log, (table, telling) in _LOGS.items():
            with suppress(PermissionError):  # Credentials may end below this folder.
                if log in names and _is_log(f"{folder}/{log}", telling):
                    raise _refusal(folder or "/", f"{table} (it has {log})")

    storage.for_each(check, folders)


def _is_log(url: str, telling: str | None) -> bool:
    if telling is None:
        return storage.exists(url)
    return any(re.fullmatch(telling, name) for name in storage.names_in(url))


def _refusal(folder: str, table: str) -> InputError:
    return InputError(
        f"{folder} is {table}, whose Parquet files may hold deleted or uncommitted rows. Export "
        "its current rows with a reader of that format to plain Parquet outside it, and give that."
    )
