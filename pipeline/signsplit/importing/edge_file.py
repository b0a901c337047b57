"""Writes an input table for a later run."""

import pyarrow as pa
import pyarrow.parquet as pq

from signsplit.io.storage import locate, write_whole
from signsplit.model.errors import InputError


def check_edge_file_name(out: str) -> None:
    """Refuse a name that suggests a slip, such as one of the user's own files or a folder."""
    filesystem, path = locate(out)
    if not path.lower().endswith((".parquet", ".pq")) or filesystem.isdir(path):
        raise InputError(f"--out must name a file that ends in .parquet, which {out} is not.")


def write_edge_file(edges: pa.Table, out: str) -> None:
    """Write one Parquet file, whole or not at all."""
    check_edge_file_name(out)
    buffer = pa.BufferOutputStream()
    pq.write_table(
        edges, buffer, use_dictionary=["graph_id", "weight"], compression="zstd", store_schema=False
    )
    write_whole(out, buffer.getvalue().to_pybytes())
