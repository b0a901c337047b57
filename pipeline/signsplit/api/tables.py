"""The edge columns of a data frame, from any library, as an Arrow table.

No library is imported to recognise its objects: whoever holds one has imported it already.
"""

import sys
from collections.abc import Mapping
from typing import Any

import pyarrow as pa

from signsplit.io.input.columns import Role, find_column, missing_column, plain_type
from signsplit.io.input.fields import IS_FIELD, field_column
from signsplit.io.input.id_columns import plain_ids
from signsplit.model.errors import InputError

ChosenColumns = Mapping[Role, str | None]


def is_instance(value: object, module: str, name: str) -> bool:
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], name))


def is_table(value: object) -> bool:
    return (
        is_instance(value, "pandas", "DataFrame")
        or is_instance(value, "polars", "LazyFrame")
        or hasattr(type(value), "__arrow_c_stream__")
    )


def as_arrow(table: Any) -> pa.Table:
    if is_instance(table, "pandas", "Series") or is_instance(table, "polars", "Series"):
        raise InputError("a Series is no table; pass a frame, as from reset_index() or to_frame().")
    try:
        return pa.table(table.collect() if is_instance(table, "polars", "LazyFrame") else table)
    except pa.ArrowInvalid as error:
        raise InputError(f"Arrow cannot take the table ({error}); cast that column.") from error


def wrong_type(value: object, wanted: str) -> TypeError:
    library, name = type(value).__module__.partition(".")[0], type(value).__name__
    if library == "dask":
        wanted = (
            "write it with to_parquet(FOLDER) and call signsplit_flows.partition_graphs(FOLDER, "
            "out=...), or pass its compute() if that fits in memory"
        )
    kind = name if library == "builtins" else f"{library} {name}"
    return TypeError(f"cannot partition a {kind}; {wanted}.")


def edge_table(table: Any, chosen: ChosenColumns, *, needs_graph: bool = False) -> pa.Table:
    """Its columns are named after their roles. It has `graph` only if the table has such a one."""
    table = _with_index(table) if is_instance(table, "pandas", "DataFrame") else as_arrow(table)
    names = table.column_names if isinstance(table, pa.Table) else list(table.columns)
    given = {role: str(name) for role, name in chosen.items() if name is not None}
    columns: dict[str, Any] = {}
    roles: dict[str, Role] = {}
    for role in ("source", "target", "weight", "graph"):
        name = find_column(role, names, given.get(role), "the table", list(given.values()))
        if name is None and (role != "graph" or needs_graph):
            raise missing_column(role, names, given.get(role), "the table")
        if name is not None:
            if roles.setdefault(name, role) != role:
                raise InputError(f"the table: column {name!r} is named for two roles.")
            columns[role] = _plain_column(table[name], role, name)
    if marks := field_column(names, "the table"):
        columns[IS_FIELD] = _arrow_column(table[marks], marks)
    return pa.table(columns)


def _with_index(frame: Any) -> Any:
    """Named levels of the index are columns too, as they are once the frame is saved."""
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    # Columns may have numbers for names. Those that play no role may hold anything.
    return (frame.reset_index(levels) if levels else frame).rename(columns=str)


def _arrow_column(column: Any, name: str) -> Any:
    try:
        return column if isinstance(column, pa.ChunkedArray) else pa.array(column)
    except (pa.ArrowInvalid, pa.ArrowTypeError, OverflowError) as error:
        raise InputError(f"column {name!r} mixes types ({error}); cast it to one.") from error


def _plain_column(column: Any, role: Role, name: str) -> Any:
    column = _arrow_column(column, name)
    if pa.types.is_dictionary(column.type):  # Arrow cannot decode polars' string views directly.
        kind = plain_type(role, column.type, name, "the table")
        column = column.cast(pa.dictionary(column.type.index_type, kind))
    if role != "weight":
        column = plain_ids(column, f"column {name!r}")
    return column.cast(plain_type(role, column.type, name, "the table"))
