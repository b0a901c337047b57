"""Adjacency matrices in Matrix Market's format."""

import io
import re
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from signsplit.importing.adjacency import matrix_edges
from signsplit.importing.file_edges import FileEdges, numbered_nodes
from signsplit.io.input.weights import inexact, is_rounded
from signsplit.model.errors import InputError
from signsplit.model.import_options import ImportOptions

_NUMBER = r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?"


def read_matrix_market(content: bytes, options: ImportOptions) -> FileEdges:
    """Read with SciPy, after refusing what it would misread."""
    from scipy.io import mmread

    banner, _, body = content.lstrip().partition(b"\n")
    if b"pattern" in banner.lower():
        raise InputError("it is a Matrix Market pattern, which has no weights.")
    body = re.sub(rb"\n[ \t]*%[^\n]*", b"", b"\n" + body).strip()
    sizes, _, entries = body.decode().partition("\n")
    square = re.fullmatch(r"(\d+)\s+\1(?:\s+(\d+))?\s*", sizes)
    if not square or int(square[2] or int(square[1]) ** 2 // 2) > len(body):
        raise InputError(
            f"the Matrix Market size line is missing or wrong: the first line after the comments "
            f"is {sizes!r}, and must give the rows, columns and entries of a square matrix, "
            "such as '10 10 45'."
        )
    if re.search(rb"(?i)complex|hermitian", banner):
        raise InputError("it is a complex Matrix Market file; weights must be real numbers.")
    lines = pc.split_pattern(pa.array([entries], pa.large_string()), "\n").flatten()
    ends, wanted = (r"\d+\s+\d+\s+", "a row, a column and ") if square[2] else ("", "")
    sound = pc.match_substring_regex(lines, rf"^\s*({ends}{_NUMBER})?\s*$")
    if sound.false_count:
        raise InputError(
            f"the Matrix Market line {lines[pc.index(sound, False).as_py()].as_py()[:60]!r} must "
            f"hold only {wanted}one number such as -0.5 or 2.5e+10."
        )
    if not square[2] and b"symmetric" in banner.lower():
        size, listed = int(square[1]), len(entries.split())
        if listed != (due := size * (size + (-1 if b"skew" in banner.lower() else 1)) // 2):
            raise InputError(f"it has {listed:,} of the {due:,} values that its size calls for.")
    large = lines.filter(pc.match_substring_regex(lines, r"(^|\s)[+-]?\d{16}"))
    for line in large.to_pylist():
        if not options.signs and is_rounded(line.split()[-1]):
            raise InputError(f"{inexact(f'the Matrix Market line {line[:60]!r}')}.")
    nodes = numbered_nodes(int(square[1]))
    # SciPy cuts 1.5 down to 1 under the word "integer", and takes no plus sign.
    banner = re.sub(rb"(?i)\binteger\b", b"real", banner)
    try:
        matrix = mmread(
            io.BytesIO(b"\n".join([banner, body.replace(b"+", b""), b""])), spmatrix=False
        )
    except (ValueError, OverflowError) as error:
        reason = re.sub(r"^Line \d+: ", "", str(error))
        raise InputError(f"it is not valid Matrix Market: {reason}") from error
    if square[2] and b"symmetric" in banner.lower():
        _refuse_mirrored_entries(matrix, int(square[2]))
    return matrix_edges(matrix, nodes, "Matrix Market")


def _refuse_mirrored_entries(matrix: Any, listed: int) -> None:
    """SciPy puts the mirror images after the listed entries, so such a pair would count twice."""
    row, column = (ends[:listed].astype(np.int64) + 1 for ends in matrix.coords)
    above, below = (row << 32 | column)[row < column], (column << 32 | row)[row > column]
    if len(above) and len(below) and len(both := np.intersect1d(above, below)):
        one, other = divmod(both[0], 2**32)
        raise InputError(
            f"it is declared symmetric, but lists both '{one} {other}' and '{other} {one}'; "
            "keep one triangle, or declare it general."
        )
