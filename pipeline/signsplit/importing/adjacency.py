"""Adjacency matrices as delimited text."""

import re
from collections import Counter
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from signsplit.importing.columns import names_roles
from signsplit.importing.file_edges import FileEdges, numbered_nodes
from signsplit.importing.grid import Grid
from signsplit.importing.layout import as_numbers
from signsplit.importing.numbers import looks_numeric, parse_weights
from signsplit.io.input.columns import WIDEST_BARE_EDGE_LIST
from signsplit.model.errors import InputError
from signsplit.model.import_options import ImportOptions


def is_matrix(grid: Grid) -> bool:
    """Whether a table is an adjacency matrix rather than an edge list."""
    width, top = len(grid.columns), grid.row(0)
    if len(grid) > 2 * width:
        return False
    if _has_row_labels(grid):
        return not looks_numeric(top[-1]) or _mostly_numbers(grid.row(-1))
    if width < 20 and names_roles(top):
        return False
    if len(grid) == width - 1 > 2 and not looks_numeric(top[0]):
        return _mostly_numbers(top[1:] + grid.row(-1)[1:])
    if len(grid) not in (width, width + 1):
        return False
    # An empty corner stands above row labels, even if they differ from the names beside it.
    margin = int(not top[0] and len(grid) == width and all(top[1:]))
    square = range(len(grid) - width + margin, len(grid))
    rows = [grid.row(row)[margin:] for row in square[:WIDEST_BARE_EDGE_LIST]]
    if not _mostly_numbers([cell for row in rows for cell in row]):
        return False
    if width > WIDEST_BARE_EDGE_LIST or any(row[0][:1] == "-" for row in rows):
        return True
    # Weights may stand second, between the ends, so a minus there does not settle it.
    signed = any(cell[:1] == "-" for row in rows for cell in row[1:2])
    if not signed and len(grid) > width and all(map(looks_numeric, top)) and not _counts_up(top):
        return False
    if (signed or width > 2) and rows == [list(column) for column in zip(*rows, strict=True)]:
        return True
    hollow = not any(row[place].strip("0.,") for place, row in enumerate(rows))
    if signed != hollow and not (signed and (margin or width == 2)):
        raise InputError(
            "it may be an edge list or an adjacency matrix; pass --format edges or --format matrix."
        )
    return signed


def read_matrix(grid: Grid, options: ImportOptions) -> FileEdges:
    """Read a square of weights, with node names above it, beside it, both or neither."""
    width, top = len(grid.columns), grid.row(0)
    headed = options.header
    if headed is None and not top[0] and len(grid) == width and all(map(looks_numeric, top[1:])):
        headed = _numbers_are_names(grid)
    elif headed is None:
        wordy = not all(looks_numeric(cell) for cell in as_numbers(top[1:], options.words) if cell)
        headed = wordy or len(grid) > width or _has_row_labels(grid)
    size = len(grid) - headed
    labelled = width == size + 1 or (headed and _has_row_labels(grid))
    if width - labelled != size:
        raise InputError(
            f"the matrix has {size} rows and {width - labelled} columns; it must be square. "
            "If its empty cells are no edges, fill them with 0."
        )
    for title in grid.titles:
        if all(map(looks_numeric, title)) and len(title) > 1:
            raise InputError(f"the line {' '.join(title)[:40]!r} does not fit the matrix below it.")

    beside = grid.columns[0][headed:].to_pylist() if labelled else []
    names = top[labelled:] if headed else beside
    columns = grid.columns[labelled:]
    if headed and labelled:
        names, columns = _match_labels(beside, names, columns)
    for name, count in Counter(names).items():
        if count > 1 or not name:
            raise InputError(f"each node of the matrix needs a name of its own; see {name!r}.")

    cells = pa.concat_arrays([column[headed:] for column in columns])
    filled = pc.binary_length(cells).to_numpy() > 0
    if grid.indented and not names and not np.delete(filled, slice(None, None, size + 1)).all():
        raise InputError(
            "its first column is empty, and may be a margin or the first node's; remove it if it "
            "is a margin, or else put 0 on the diagonal."
        )
    # A node has no tie with itself, which people mark in any way: NA, a dash, a cross.
    filled[:: size + 1] = [bool(re.search(r"\d", cell)) for cell in cells[:: size + 1].to_pylist()]
    places = np.flatnonzero(filled)
    weights = np.zeros(len(cells))
    weights[places] = parse_weights(
        cells.take(places),
        options,
        lambda cell: grid.where(places[cell] % size + headed),
        dots_may_group=grid.dots_may_group,
    )
    nodes = pa.array(names, pa.large_string()) if names else numbered_nodes(size)
    naming = "named in the file" if names else "numbered from 1"
    understood = f"{grid.separation} adjacency matrix, nodes {naming}"
    return matrix_edges(weights.reshape(size, size).T, nodes, understood)


def matrix_edges(matrix: Any, nodes: pa.Array, understood: str) -> FileEdges:
    """The edges of a square array, whose rows and columns stand for `nodes`."""
    from signsplit.io.input.matrices import matrix_rows

    rows = matrix_rows(matrix)
    counting = "symmetric, so each edge once" if rows.symmetric else "each entry a row"
    source, target = nodes.take(rows.source), nodes.take(rows.target)
    return FileEdges(f"{understood}; {counting}", source, target, rows.weight, declared=nodes)


def _has_row_labels(grid: Grid) -> bool:
    """Whether the first column repeats the names in the first row."""
    above, beside = grid.row(0)[1:], grid.columns[0][1:].to_pylist()
    corner = grid.columns[0][0].as_py()
    if all(map(looks_numeric, above)) and (looks_numeric(corner) or len(above) != len(beside)):
        return False
    if not corner and len(above) == len(beside) and len(above) > WIDEST_BARE_EDGE_LIST:
        return all(above) and len(set(above)) == len(above)
    shared = set(map(str.casefold, above)) & set(map(str.casefold, beside)) - {""}
    return len(shared) > max(1, 0.7 * min(len(above), len(beside)))


def _numbers_are_names(grid: Grid) -> bool:
    """Of a square with an empty corner, which may stand above row labels or on the diagonal."""
    above, beside = grid.row(0)[1:], grid.columns[0][1:].to_pylist()
    if not _has_row_labels(grid) or len(set(above)) < len(above):
        return False
    if not all(map(looks_numeric, beside)):
        return True
    hollow = not any(column[place].as_py() for place, column in enumerate(grid.columns))
    ids = [int(cell.partition(".")[0]) for cell in above if re.fullmatch(r"\d+(\.0)?", cell)]
    if len(ids) == len(above):
        weights = (cell for column in grid.columns[1:] for cell in column[1:].unique().to_pylist())
        digits = max(len(re.split("[.,]", cell.lstrip("+-"))[0]) for cell in weights)
        if not hollow or ids == sorted(ids) or len(str(max(ids))) > digits:
            return True
    elif hollow and any(cell[0] == "-" for cell in above):
        return False
    raise InputError(
        "its first row may name the nodes or hold the first one's weights; "
        "pass --header or --no-header."
    )


def _mostly_numbers(cells: list[str]) -> bool:
    return sum(not cell or looks_numeric(cell) for cell in cells) > 0.7 * len(cells)


def _counts_up(cells: list[str]) -> bool:
    return any(cells == [str(first + step) for step in range(len(cells))] for first in (0, 1))


def _match_labels(
    beside: list[str], above: list[str], columns: list[pa.Array]
) -> tuple[list[str], list[pa.Array]]:
    """Put the columns in the rows' order."""
    if sorted(beside) == sorted(above):
        by_name = dict(zip(above, columns, strict=True))
        return beside, [by_name[name] for name in beside]
    if list(map(str.casefold, beside)) == list(map(str.casefold, above)):
        return beside, columns
    # pandas and R number the side that has no names.
    if _counts_up([name.removeprefix("V") for name in above]):
        return beside, columns
    if _counts_up(beside):
        return above, columns
    odd = min(set(beside) ^ set(above) or beside)
    raise InputError(f"the matrix's rows and columns must name the same nodes; see {odd!r}.")
