"""Between NumPy and Arrow, through buffers.

PyArrow's own converters import pandas where it is installed, which takes longer than a small run.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import DTypeLike, NDArray

from signsplit.model.segments import starts_of

TEXT = pa.large_string()


def to_arrow(values: NDArray[Any], present: NDArray[np.bool_] | None = None) -> pa.Array:
    """Numbers or flags as an Arrow array, which is null where `present` is false."""
    packed = _bits(values) if values.dtype == bool else pa.py_buffer(np.ascontiguousarray(values))
    validity = None if present is None else _bits(present)
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [validity, packed])


def to_numpy(values: pa.Array | pa.ChunkedArray, as_type: DTypeLike | None = None) -> NDArray[Any]:
    """A writable copy of numbers or flags. Nulls become arbitrary values."""
    if values.type == pa.bool_():
        return to_numpy(values.cast(pa.uint8())).view(bool)
    empty = np.empty(0, values.type.to_pandas_dtype())
    return np.concatenate(
        [*map(view_of, chunks_of(values)), empty], dtype=as_type, casting="unsafe"
    )


def view_of(values: pa.Array) -> NDArray[Any]:
    """Numbers, to be read only. Nulls become arbitrary values."""
    dtype = np.dtype(values.type.to_pandas_dtype())
    return np.frombuffer(values.buffers()[1], dtype, len(values), values.offset * dtype.itemsize)


def texts(values: Sequence[str | None]) -> pa.Array:
    encoded = [(value or "").encode(errors="replace") for value in values]
    offsets = starts_of(np.array([len(value) for value in encoded], np.int64))
    present = _bits(np.array([value is not None for value in values], bool))
    buffers = [present, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(TEXT, len(values), buffers)


def take(values: Any, indices: NDArray[np.integer]) -> Any:
    """Rows of an array or table, with nulls for negative indices."""
    missing = len(indices) and indices.min() < 0
    picks = to_arrow(indices, indices >= 0 if missing else None)
    # Arrow would check the indices again for each column, and search the chunks for each row.
    if isinstance(values, pa.Table) and indices.max(initial=-1) < len(values) <= 4 * len(indices):
        return pc.take(values.combine_chunks(), picks, boundscheck=False)
    return values.take(picks)


def runs_of(values: pa.Array, starts: NDArray[np.int64]) -> pa.Array:
    """A run-end encoded array, in which each value fills a segment."""
    kind, children = pa.run_end_encoded(pa.int64(), values.type), [to_arrow(starts[1:]), values]
    return pa.Array.from_buffers(kind, int(starts[-1]), [None], children=children)


def chunks_of(values: pa.Array | pa.ChunkedArray) -> list[pa.Array]:
    chunks = values.chunks if isinstance(values, pa.ChunkedArray) else [values]
    return [chunk for chunk in chunks if len(chunk)]


def joined(parts: Sequence[pa.Array | pa.ChunkedArray], kind: pa.DataType) -> pa.Array:
    """One contiguous array of the parts' values."""
    chunks = [chunk.cast(kind) for part in parts for chunk in chunks_of(part)]
    return chunks[0] if len(chunks) == 1 else pa.concat_arrays(chunks or [pa.nulls(0, kind)])


def encode(ids: pa.Array | pa.ChunkedArray) -> tuple[pa.Array, NDArray[np.int32]]:
    """The distinct ids in order of appearance, null among them, and each id's place there."""
    chunks = chunks_of(pc.dictionary_encode(ids, null_encoding="encode"))
    if not chunks:
        return pa.nulls(0, ids.type), np.empty(0, np.int32)
    return chunks[-1].dictionary, to_numpy(pa.chunked_array([chunk.indices for chunk in chunks]))


def _bits(flags: NDArray[np.bool_]) -> pa.Buffer:
    return pa.py_buffer(np.packbits(flags, bitorder="little"))
