"""Edge lists: delimited text with or without a header."""

import math
import re
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from signsplit.importing.columns import Columns, names_roles
from signsplit.importing.declarations import with_declarations
from signsplit.importing.file_edges import FileEdges
from signsplit.importing.foreign import WHICH_MODEL
from signsplit.importing.grid import Grid
from signsplit.importing.layout import as_numbers, split_line
from signsplit.importing.numbers import looks_numeric
from signsplit.io.input.columns import WIDEST_BARE_EDGE_LIST
from signsplit.model.errors import InputError
from signsplit.model.import_options import ImportOptions

_ROLES = ["graph", "source", "target", "weight", "sign", "is_field"]


def read_edge_list(grid: Grid, options: ImportOptions) -> FileEdges:
    """Read a table with an edge on each row."""
    columns = _named_columns(grid, options)
    edges = _edges_in(columns, f"{grid.separation} edge list")
    _refuse_total(grid, edges)
    if not names_roles(grid.row(0)):
        _refuse_skipped_edges(grid, edges)
    if grid.titles:
        edges = replace(edges, understood=f"{edges.understood}; title lines: {len(grid.titles)}")
    return with_declarations(edges, grid)


def _named_columns(grid: Grid, options: ImportOptions) -> Columns:
    names = [""] * len(grid.columns)
    if options.header or (options.header is None and _has_header(grid, options)):
        names, grid = grid.row(0), grid.body()
    elif options.header is None:
        names = _names_in_comments(grid) or names
    return Columns(names, grid.columns, grid.where, options, grid.dots_may_group)


def _has_header(grid: Grid, options: ImportOptions) -> bool:
    top = as_numbers(grid.row(0), options.words)
    if names_roles(top) and not any(map(looks_numeric, top[2:3])):
        return True
    # pandas heads unnamed columns 0,1,2, which could as well be an edge of weight 2.
    if top == ["", "0", "1", "2"]:
        return True
    if top == ["0", "1", "2"] and grid.delimiter == ",":
        raise _header_unclear(grid)
    below = as_numbers(grid.row(min(1, len(grid) - 1)), options.words)
    over_numbers = [name for name, cell in zip(top, below, strict=True) if looks_numeric(cell)]
    if not over_numbers or any(map(looks_numeric, top[:3])):
        return not any(map(looks_numeric, top)) and not _recurs(grid, top[:3])
    # A first row whose weight is missing or mistyped must not pass for a header.
    lacks_weight = re.fullmatch(r"(?i)|[#\W]*(n/?a|nan|null|none|inf)?|\W?\d.*", over_numbers[-1])
    if _recurs(grid, top[:3]):
        raise _header_unclear(grid)
    return not lacks_weight


def _recurs(grid: Grid, names: list[str]) -> bool:
    """Whether the edges use a word of the first row."""
    cells = grid.body().columns
    return any(pc.index(column, name).as_py() >= 0 for name in names if name for column in cells)


def _header_unclear(grid: Grid) -> InputError:
    return InputError(f"{grid.where(0)} may be a header or an edge; pass --header or --no-header.")


def _names_in_comments(grid: Grid) -> list[str] | None:
    """SNAP and NumPy put the header in a comment."""
    for comment in reversed(grid.comments[:100]):
        for delimiter in (grid.delimiter, ",", " "):
            names = split_line(comment.lstrip("#% "), delimiter)
            if len(names) == len(grid.columns) and names_roles(names):
                return names
    return None


def _edges_in(columns: Columns, kind: str) -> FileEdges:
    places = columns.by_name(["graph", "source", "target", "weight"])
    _place_by_position(columns, places)
    source, target = columns.ids(places["source"]), columns.ids(places["target"])
    roles = ", ".join(
        f"{role} = {columns.title(places[role])}" for role in _ROLES if role in places
    )
    unused = [
        columns.title(place) for place in range(len(columns.names)) if place not in places.values()
    ]
    return FileEdges(
        f"{kind}; {roles}" + (f"; not used: {', '.join(unused)}" if unused else ""),
        source,
        target,
        columns.weights(places),
        columns.ids(places["graph"]) if "graph" in places else None,
        is_field=columns.field_marks(places, source, target),
    )


def _place_by_position(columns: Columns, places: dict[str, int]) -> None:
    """Fill the open roles in the usual order, where the cells leave no doubt."""
    headed = any(columns.names)
    free = [
        place
        for place, name in enumerate(columns.names)
        if place not in places.values()
        and (name or not headed)
        and pc.any(pc.not_equal(columns.cells[place], "")).as_py()
    ]
    open_ends = [role for role in ("source", "target") if role not in places]
    mapped = [place for place in free if columns.is_mapped(place)]
    if "weight" not in places and len(mapped) == 1:
        places["weight"] = mapped[0]
        free.remove(mapped[0])
    if "weight" not in places:
        if len(free) <= len(open_ends):
            raise InputError(f"it has no weights: {columns.missing('weight')}")
        weight, *others = free[len(open_ends) :]
        if headed:
            is_model = columns.options.format in ("ising", "qubo")
            named = is_model and columns.names[weight].lower() == "value"
            clear = not others and (named or columns.is_signed(weight) or columns.has_words(weight))
        else:
            clear = columns.is_signed(weight) or not any(map(columns.is_signed, others))
        if not clear or (open_ends and len(free) > WIDEST_BARE_EDGE_LIST):
            raise columns.missing("weight")
        places["weight"] = weight
        free.remove(weight)
    # Ends come before the weight. With more columns there, any two of them could be the ends.
    before = [place for place in free if place < places["weight"]]
    ends = before if len(before) == len(open_ends) else free
    if open_ends and len(ends) != len(open_ends):
        raise columns.missing(open_ends[0])
    for role, place in zip(open_ends, ends, strict=False):
        if columns.is_signed(place):
            raise columns.missing(role)
        places[role] = place


def _refuse_total(grid: Grid, edges: FileEdges) -> None:
    """A spreadsheet's row of sums has numbers wherever an edge has."""
    last = len(grid) - 1
    labelled = any(re.fullmatch(r"(?i)(grand )?(totals?|sum):?", cell) for cell in grid.row(last))
    if (
        labelled
        and len(edges.weight) > 2
        and math.isclose(edges.weight[:-1].sum(), edges.weight[-1], abs_tol=0.01)
    ):
        raise InputError(f"{grid.where(last)} looks like a row of totals; remove it.")


def refuse_likely_fields(edges: FileEdges) -> None:
    """Networks have few self-loops, or the same on each node, as a table of correlations does."""
    loops = pc.equal(edges.source, edges.target).to_numpy(zero_copy_only=False)
    loops &= edges.weight != 0
    weights = edges.weight[loops]
    if edges.is_field is not None or not len(weights) or np.allclose(weights / abs(weights[0]), 1):
        return
    ends = pa.chunked_array([edges.source, edges.target])
    looped = len(edges.source.filter(loops).unique())
    # The first few ends mostly show enough nodes.
    if all(2 * looped > len(some.unique()) for some in (ends[: 8 * looped], ends)):
        raise InputError(
            f"most of its nodes have a line to themselves, so it looks like {WHICH_MODEL} "
            "If such lines are self-loops, pass --format edges."
        )


def _refuse_skipped_edges(grid: Grid, edges: FileEdges) -> None:
    """Without a plain header, a damaged first edge looks much like a title."""
    for title in grid.titles:
        known = (
            pc.index(ends, cell).as_py() >= 0
            for cell in title[:2]
            for ends in (edges.source, edges.target)
            if not looks_numeric(cell)
        )
        one_word_cells = grid.delimiter != " " and not re.search("[ :]", "".join(title))
        if len(title) > 1 and (one_word_cells or all(map(looks_numeric, title)) or any(known)):
            raise InputError(
                f"the line {' '.join(title)!r} may be a title or a damaged edge; mend or remove it."
            )
    size, again, entries = grid.row(0)[:3]
    if size == again and entries == str(len(grid) - 1) and len(grid) > 10:
        raise InputError(
            f"{grid.where(0)} looks like the sizes of a matrix rather than an edge; remove it, "
            "or restore the %%MatrixMarket line above it."
        )
