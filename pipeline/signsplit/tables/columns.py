"""Which column plays which role, and what types it may have."""

from collections.abc import Collection, Sequence
from typing import Literal

import pyarrow as pa

from signsplit.model.errors import InputError
from signsplit.tables.arrays import TEXT

Role = Literal["graph", "source", "target", "weight"]

ALIASES: dict[Role, tuple[str, ...]] = {
    "graph": ("graph_id", "graph"),
    "source": ("source", "src", "from", "u"),
    "target": ("target", "dst", "to", "v"),
    "weight": ("weight", "sign", "rating", "w"),
}


def find_column(
    role: Role, names: Sequence[str], chosen: str | None, where: str, taken: Collection[str] = ()
) -> str | None:
    """The column in a role: the chosen one, or else one with a usual name that is not `taken`."""
    if chosen is None:
        found = [name for name in names if name.lower() in ALIASES[role] and name not in taken]
    else:
        found = [name for name in names if name == chosen]
        found = found or [name for name in names if name.lower() == chosen.lower()]
    if len(found) > 1:
        raise InputError(
            f"{where}: the columns {' and '.join(map(repr, found))} could each be the {role}; "
            f"choose one with --{role}-column."
        )
    return found[0] if found else None


def missing_column(role: Role, names: Sequence[str], chosen: str | None, where: str) -> InputError:
    wanted = f"{role} column" if chosen is None else f"column {chosen!r}"
    return InputError(
        f"{where} has no {wanted}; its columns are {', '.join(map(repr, names))}. "
        f"Name the right one with --{role}-column."
    )


def plain_type(role: Role, kind: pa.DataType, column: str, where: str) -> pa.DataType:
    """The type of a column's values, however they are stored. Refuses one unfit for the role."""
    types = pa.types
    if types.is_dictionary(kind):
        kind = kind.value_type
    if types.is_null(kind) or types.is_integer(kind):
        return kind
    if role == "weight":
        if types.is_floating(kind) or types.is_decimal(kind):
            return kind
        rule = "weights must be numbers"
    elif types.is_string(kind) or types.is_large_string(kind) or types.is_string_view(kind):
        return TEXT
    elif role == "graph":
        if types.is_timestamp(kind) and kind.tz:
            return pa.timestamp(kind.unit, "UTC")  # The only zone that Parquet itself keeps.
        if types.is_date(kind) or types.is_timestamp(kind):
            return kind
        rule = "graph ids must be strings, integers or dates"
    else:
        rule = "node ids must be integers or strings"
    if role != "weight" and types.is_floating(kind):
        rule += ", as floats can merge distinct ids (one null makes pandas turn integers to floats)"
    raise InputError(f"{where}: column {column!r} has type {kind}; {rule}. Cast it first.")


def common_type(kinds: Collection[pa.DataType]) -> pa.DataType:
    """A type that holds ids of all these plain types exactly: text, failing any other."""
    known = {kind for kind in kinds if not pa.types.is_null(kind)}
    if len(known) == 1:
        return known.pop()
    if known and all(map(pa.types.is_unsigned_integer, known)):
        return pa.uint64()
    if known and all(map(pa.types.is_integer, known)) and pa.uint64() not in known:
        return pa.int64()
    return TEXT
