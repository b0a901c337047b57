"""Ids that their writer stored as floats, decimals or UUIDs, read as integers or text."""

from collections.abc import Iterable
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from signsplit.io.arrays import TEXT, joined, to_arrow, to_numpy
from signsplit.model.errors import InputError

UUID_LENGTH = 36
_INT64_DIGITS = 18


def id_type(stored: pa.DataType, extremes: Iterable[Decimal]) -> pa.DataType:
    """The type that a column's ids are read as. `extremes` is asked only for wide decimals."""
    if pa.types.is_floating(stored):
        return pa.int64()
    if pa.types.is_decimal(stored):
        narrow = stored.precision - stored.scale <= _INT64_DIGITS
        return pa.int64() if narrow or max(map(abs, extremes), default=2**63) < 2**63 else TEXT
    return TEXT if stored == pa.uuid() else stored


def plain_ids(column: pa.Array | pa.ChunkedArray, where: str) -> pa.Array | pa.ChunkedArray:
    """`as_ids` for a whole column that is in memory."""
    extremes = (pc.min_max(column)[end].as_py() or Decimal(0) for end in ("min", "max"))
    kind = id_type(column.type, extremes)
    return column if kind == column.type else as_ids(joined([column], column.type), kind, where)


def as_ids(column: pa.Array, kind: pa.DataType, where: str) -> pa.Array:
    """The same ids in another type. Refuses numbers that may stand for several ids."""
    if pa.types.is_floating(column.type):
        column = _whole_floats(column, where)
    elif pa.types.is_decimal(column.type):
        try:
            column = column.cast(pa.decimal256(76, 0) if kind == TEXT else kind)
        except pa.ArrowInvalid:
            raise InputError(f"{where} has ids with a fraction. Cast it to strings.") from None
    elif column.type == pa.uuid():
        column = _uuid_texts(column.storage)
    return column.cast(kind)


def _whole_floats(column: pa.Array, where: str) -> pa.Array:
    values = to_numpy(column)
    present = to_numpy(column.is_valid()) & ~np.isnan(values)
    values[~present] = 0
    # From here on, two integers round to one float.
    limit = 2 ** (np.finfo(values.dtype).nmant + 1)
    inexact = (np.abs(values) >= limit) | (values != np.rint(values))
    if inexact.any():
        raise InputError(
            f"{where} has type {column.type} and the id {values[inexact][0]}; floats can merge "
            f"distinct ids unless they are whole and below {limit:,}. Save the ids as integers or "
            "strings (one null makes pandas turn integers to floats)."
        )
    return to_arrow(values.astype(np.int64), present)


def _uuid_texts(column: pa.Array) -> pa.Array:
    validity, content = column.buffers()
    buffers = [validity, pa.py_buffer(content.hex().lower())]
    text = pa.Array.from_buffers(pa.binary(32), len(column), buffers, offset=column.offset)
    for place in (8, 13, 18, 23):
        text = pc.binary_replace_slice(text, place, place, "-")
    return text
