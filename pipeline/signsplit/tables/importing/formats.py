"""Opens one file, tells its format and hands it to that format's reader."""

import csv
import json
import lzma
import re
import zlib

import psutil
from fsspec.utils import infer_compression

from signsplit.model.errors import InputError
from signsplit.model.import_options import FileFormat, ImportOptions
from signsplit.tables.importing.adjacency import is_matrix, read_matrix, read_matrix_market
from signsplit.tables.importing.edge_list import read_edge_list
from signsplit.tables.importing.file_edges import FileEdges
from signsplit.tables.importing.grid import read_grid
from signsplit.tables.importing.pajek import read_pajek
from signsplit.tables.store_files import locate

_MEMORY_PER_BYTE = 16
_OPENINGS: dict[FileFormat, bytes] = {
    "matrix-market": rb"(?i)\s*%%MatrixMarket",
    "graphml": rb"\s*<(\?xml|!--|graphml)",
    "networkx": rb"(\s*+#[^{\n]*\n)*+\s*+[^{\n]*[ \t,;|]\{('.*)?\}[ \t]*(\n|$)",
    "pajek": rb"(?i)(\s*+[%#].*\n)*+\s*\*(vertices|network)\b",
}
_OTHER_FILES = {
    b"PAR1": "it is Parquet already; give it to `signsplit run`.",
    b"PK\x03\x04": "it is a workbook or a zip archive; save it as CSV, or unpack it.",
    b"\xd0\xcf\x11\xe0": "it is a workbook; save it as CSV.",
    b"\x1f\x8b": "it is compressed; give it a name that ends in .gz.",
}
# Graph formats with no reader here, which would otherwise be taken for damaged edge lists.
_UNREAD_FORMATS = {
    "GML": rb"(Creator [^\n]*\n)?(Version [^\n]*\n)?\s*graph\s*\[",
    "JSON": rb'\s*(\[\s*[{\[]|\{\s*")',
    "DIMACS": rb"(c( [^\n]*)?\n)*+p +[a-z]+ +\d+ +\d+ *\n",
}


def read_file(url: str, options: ImportOptions) -> FileEdges:
    """Read a file in the format given, or else the one that its content shows."""
    try:
        return _read_edges(_as_utf8(_read_bytes(url), options.encoding), options)
    except (InputError, csv.Error) as error:
        raise InputError(f"{url}: {error}") from error


def _read_bytes(url: str) -> bytes:
    filesystem, path = locate(url)
    # Of a zip archive, fsspec would read the first member alone.
    compression = infer_compression(path)
    largest = psutil.virtual_memory().total // _MEMORY_PER_BYTE
    try:
        with filesystem.open(
            path, compression=None if compression == "zip" else compression
        ) as file:
            content: bytes = file.read(largest + 1)
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        raise InputError(f"cannot read it: {getattr(error, 'strerror', None) or error}.") from error
    if len(content) > largest:
        raise InputError(
            f"it holds over {largest / 1e9:.1f} GB of text, more than this machine can import at "
            "once; split it, and import each part by itself."
        )
    for opening, advice in _OTHER_FILES.items():
        if content.startswith(opening):
            raise InputError(advice)
    return content


def _as_utf8(content: bytes, encoding: str | None) -> bytes:
    try:
        text = content.decode(encoding or json.detect_encoding(content))
    except LookupError as error:
        raise InputError(f"--encoding {encoding} is not known; try cp1252.") from error
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"line {line} is not {error.encoding} text; name the encoding, "
            "as in --encoding cp1252 for a Western Windows."
        ) from error
    # Files joined end to end have byte-order marks in the middle too.
    return text.replace("\ufeff", "").encode().replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def _read_edges(content: bytes, options: ImportOptions) -> FileEdges:
    if not content or content.isspace():
        raise InputError("it is empty.")
    file_format = options.format
    if file_format == "auto":
        opened = (name for name, opening in _OPENINGS.items() if re.match(opening, content))
        file_format = next(opened, "auto")
        for name, opening in _UNREAD_FORMATS.items():
            if re.match(opening, content):
                raise InputError(f"it looks like {name}; save it as an edge list or GraphML.")
    if file_format == "matrix-market":
        return read_matrix_market(content)
    if file_format == "pajek":
        return read_pajek(content, options)
    if file_format in ("graphml", "networkx"):
        from signsplit.tables.importing.attributed import read_graphml, read_networkx_edges

        return (read_graphml if file_format == "graphml" else read_networkx_edges)(content, options)
    grid = read_grid(content, options)
    picks_columns = any(value for name, value in options if name.endswith("_column"))
    if file_format == "matrix" or (file_format == "auto" and not picks_columns and is_matrix(grid)):
        return read_matrix(grid, options)
    return read_edge_list(grid, options)
