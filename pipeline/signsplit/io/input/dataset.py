"""The input of a run, checked from its files' footers before any work starts."""

import hashlib
import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from signsplit.io import storage
from signsplit.io.arrays import TEXT, texts
from signsplit.io.input import listing
from signsplit.io.input.columns import (
    Role,
    candidates,
    common_type,
    find_column,
    missing_column,
    plain_type,
    rival_columns,
)
from signsplit.io.input.fields import field_column, field_flags
from signsplit.io.input.graph_names import graph_names
from signsplit.io.input.hive import Hive, hive_values, require_same_graph
from signsplit.io.input.id_columns import UUID_LENGTH, id_type
from signsplit.io.input.input_file import ALL_ROLES, EDGE_ROLES, InputFile, open_parquet
from signsplit.io.input.pins import PinsFile, check_pins
from signsplit.io.input.stamps import CHECKED_BYTES, Stamp
from signsplit.io.retries import retried
from signsplit.model.errors import InputError
from signsplit.model.run_settings import InputSettings, RunSettings

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Dataset:
    """The files that have rows, and the types that all their ids are read as."""

    files: tuple[InputFile, ...]
    graph_type: pa.DataType
    node_type: pa.DataType
    # About how many bytes a node id and a row take in memory.
    node_bytes: int
    row_bytes: int
    pins: PinsFile | None
    start: PinsFile | None

    @property
    def rows(self) -> int:
        return sum(file.cuts[-1] for file in self.files)

    @property
    def marks_fields(self) -> bool:
        return any(file.is_field is not None for file in self.files)

    def digest(self) -> str:
        """Differs once a file has been written to, or is read another way."""
        return hashlib.sha256(repr(self).encode()).hexdigest()


@dataclass(frozen=True)
class _Footer:
    file: InputFile
    longest_texts: dict[Role, int]
    # Roles of type uint64 whose values would all fit a signed type.
    fit_signed: frozenset[Role]


def check_input(settings: InputSettings) -> Dataset:
    """Find the files and check each one's columns. Raises `InputError` for unusable input."""
    pins, start = check_camp_tables(settings)
    try:
        folders = retried(listing.list_files, settings.inputs)
        urls = [url for url in folders if url not in (pins and pins.url, start and start.url)]

        def read(url: str) -> _Footer:
            return retried(_read_footer, settings, url, folders[url], CHECKED_BYTES // len(urls))

        footers = storage.for_each(read, urls)
    except (FileNotFoundError, PermissionError) as error:
        raise InputError(f"cannot read the input: {error}.") from error

    names = _names_by_file([footer.file for footer in footers], settings)
    filled = [footer for footer in footers if footer.file.cuts[-1]]
    if not filled:
        raise InputError(f"{', '.join(settings.inputs[:3])} has no rows.")
    graph_type = TEXT if names else _id_type(filled, ("graph",), "graph")
    node_type = _id_type(filled, ("source", "target"), "node")
    types = dict(zip(ALL_ROLES, (graph_type, node_type, node_type, pa.float64()), strict=True))
    files, unmarked = [], None if all(each.file.is_field is None for each in filled) else False
    for file in (footer.file for footer in filled):
        constants = {**file.constants, "graph": names[file.url]} if names else file.constants
        files.append(
            replace(file, constants=constants, types=types, is_field=file.is_field or unmarked)
        )
    node_bytes = _id_bytes(filled, ("source", "target"), node_type)
    row_bytes = _id_bytes(filled, ("graph",), graph_type) + 2 * node_bytes + 8
    return Dataset(tuple(files), graph_type, node_type, node_bytes, row_bytes, pins, start)


def check_camp_tables(settings: InputSettings) -> tuple[PinsFile | None, PinsFile | None]:
    """The pins and the start."""
    if not isinstance(settings, RunSettings):
        return None, None
    pins, start = (
        check_pins(url, settings.graph_column, settings.search.labels) if url else None
        for url in (settings.pins, settings.start)
    )
    return pins, start


def _read_footer(
    settings: InputSettings, url: str, folders: Sequence[str], checked_bytes: int
) -> _Footer:
    stamp = Stamp.of(url, checked_bytes)
    try:
        with open_parquet(url) as opened:
            schema, metadata = opened.schema_arrow, opened.metadata
    except InputError:
        if listing.is_parquet(url):
            raise
        raise InputError(f"{url} is not Parquet. {listing.import_advice(url)}") from None
    groups = [metadata.row_group(index) for index in range(metadata.num_row_groups)]
    cuts = tuple(accumulate((group.num_rows for group in groups), initial=0))
    if not cuts[-1]:
        return _Footer(InputFile(url, stamp, cuts, {}, {}, {}), {}, frozenset())

    hive = hive_values(folders)
    columns, constants = _assign_roles(url, schema.names, hive, settings)
    types: dict[Role, pa.DataType] = dict.fromkeys(constants, TEXT)
    longest = {role: len(value or "") for role, value in constants.items()}
    fit_signed = set()
    leaves = [groups[0].column(index).path_in_schema for index in range(metadata.num_columns)]
    for role, name in columns.items():
        read_as = stored = schema.field(name).type
        if role != "weight":
            span = _extremes(groups, leaves.index(name))[0] if pa.types.is_decimal(stored) else ()
            read_as = id_type(stored, span)
        kind = types[role] = plain_type(role, read_as, name, url)
        if read_as != stored:
            longest[role] = UUID_LENGTH
        elif kind in (TEXT, pa.uint64()) or (role == "graph" and pa.types.is_integer(kind)):
            extremes, complete = _extremes(groups, leaves.index(name))
            longest[role] = max((len(str(value)) for value in extremes), default=32)
            if kind == pa.uint64() and all(int(value) < 2**63 for value in extremes or [2**63]):
                fit_signed.add(role)
            if role == "graph" and complete and len(extremes) == 1:
                constants[role] = str(extremes.pop())
    few_graphs = False
    if column := columns.get("graph"):
        if "graph" not in constants and schema.field(column).type in (pa.string(), TEXT):
            chunks = [group.column(leaves.index(column)) for group in groups]
            few_graphs = sum(chunk.total_uncompressed_size for chunk in chunks) < 3 * cuts[-1]
            # Arrow cannot read these encodings as a dictionary.
            few_graphs &= not any("DELTA" in name for each in chunks for name in each.encodings)
        for key in candidates("graph", list(hive), settings.graph_column):
            # Writers give the empty id the folder of nulls too.
            if (value := hive[key] or "") != constants.get("graph"):
                extremes, _ = _extremes(groups, leaves.index(column))
                require_same_graph(url, column, key, value, constant=len(extremes) == 1)
    marks = _marks(url, schema.names, hive)
    file = InputFile(url, stamp, cuts, columns, constants, types, marks, few_graphs)
    return _Footer(file, longest, frozenset(fit_signed))


def _marks(url: str, names: list[str], hive: Hive) -> str | bool | None:
    """The column that marks fields or, failing that, the mark in a folder's name."""
    if (column := field_column(names, url)) or not (key := field_column(list(hive), url)):
        return column
    return bool(field_flags(texts([hive[key]]), url)[0])


def _extremes(groups: list[pq.RowGroupMetaData], leaf: int) -> tuple[set[Any], bool]:
    """A column's least and greatest values in each row group, if known, and if none is null."""
    known = [group.column(leaf).statistics for group in groups if group.num_rows]
    if all(each is not None and each.has_min_max for each in known):
        with suppress(UnicodeDecodeError):  # A writer may cut a long value within a character.
            extremes = {value for each in known for value in (each.min, each.max)}
            return extremes, all(each.null_count == 0 for each in known)
    return set(), False


def _assign_roles(
    url: str, names: list[str], hive: Hive, settings: InputSettings
) -> tuple[dict[Role, str], dict[Role, str | None]]:
    """Each role's column or, failing that, its value in the name of a folder."""
    roles = ALL_ROLES if settings.grouping == "column" else EDGE_ROLES
    chosen = {role: getattr(settings, f"{role}_column") for role in roles}
    taken = [name for name in names if name.lower() in {c.lower() for c in chosen.values() if c}]
    columns: dict[Role, str] = {}
    constants: dict[Role, str | None] = {}
    for role in roles:
        if column := find_column(role, names, chosen[role], url, taken):
            if column in columns.values():
                raise InputError(f"{url}: column {column!r} is named for two roles.")
            columns[role] = column
            # A table that is partitioned by sign may have weights without one in its files.
            if role == "weight" and not chosen[role] and column.lower() != "sign":
                for rival in candidates(role, list(hive), "sign"):
                    raise rival_columns(role, [column, rival], url)
        elif key := find_column(role, list(hive), chosen[role], url):
            constants[role] = hive[key]
        elif role != "graph" or chosen[role]:
            raise missing_column(role, names, chosen[role], url)
    if "weight" in constants:
        try:
            texts([constants["weight"]]).cast(pa.float64())
        except pa.ArrowInvalid:
            raise InputError(f"{url}: the weight in its folder's name is not a number.") from None
    return columns, constants


def _names_by_file(files: list[InputFile], settings: InputSettings) -> dict[str, str]:
    """The graph that each file stands for; nothing where a column tells."""
    urls = [file.url for file in files]
    if settings.grouping != "column" and settings.graph_column:
        raise InputError(f"--graph-column and --{settings.grouping} exclude each other.")
    if settings.grouping == "one-graph":
        return dict.fromkeys(urls, "graph")
    if settings.grouping == "column":
        filled = [file for file in files if file.cuts[-1]]
        unnamed = [file.url for file in filled if "graph" not in file.types]
        if not unnamed:
            return {}
        if len(unnamed) < len(filled):
            raise InputError(
                f"{unnamed[0]} has no graph column, though other files do. Add it, or pass "
                "--graph-per-file or --one-graph."
            )
        if len(files) > 1:
            raise InputError(
                f"{len(files)} files such as {unnamed[0]} have no graph_id column. Pass "
                "--graph-per-file or --one-graph, or name the column with --graph-column. For "
                "folders such as graph_id=7 to count, give the folder above them."
            )
    return dict(zip(urls, graph_names(urls), strict=True))


def _id_type(footers: list[_Footer], roles: tuple[Role, ...], noun: str) -> pa.DataType:
    kinds = {footer.file.types[role] for footer in footers for role in roles} - {pa.null()}
    if len(kinds) > 1:
        kinds = {
            pa.int64() if role in footer.fit_signed else footer.file.types[role]
            for footer in footers
            for role in roles
        }
    kind = common_type(kinds)
    if kind == TEXT and kinds - {TEXT, pa.null()}:
        mixed = ", ".join(sorted("string" if other == TEXT else str(other) for other in kinds))
        _log.warning("The %s ids are of mixed types (%s), so all become strings.", noun, mixed)
    return kind


def _id_bytes(footers: list[_Footer], roles: tuple[Role, ...], kind: pa.DataType) -> int:
    if kind != TEXT:
        return 8
    return 8 + max(footer.longest_texts.get(role, 20) for footer in footers for role in roles)


def with_absolute_paths(settings: RunSettings) -> RunSettings:
    """The same settings, for workers and later readers that have another working directory."""
    return settings.model_copy(
        update={
            "inputs": [storage.absolute(url) for url in settings.inputs],
            "out": storage.absolute(settings.out),
            "pins": settings.pins and storage.absolute(settings.pins),
            "start": settings.start and storage.absolute(settings.start),
        }
    )
