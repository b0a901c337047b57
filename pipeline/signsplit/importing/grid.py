"""Reads the cells of a delimited file as text, with Arrow's CSV reader."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import islice

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from signsplit.importing.layout import (
    DELIMITERS,
    Layout,
    as_numbers,
    find_layout,
    layout_under,
    split_line,
)
from signsplit.importing.numbers import looks_numeric
from signsplit.io.arrays import texts
from signsplit.model.errors import InputError
from signsplit.model.import_options import ImportOptions

_MARKED_LINE = re.compile(rb"\n[ \t]*([#%][^\n]*)")
_LINE = re.compile(rb"[^\n]+")
_SAMPLE_LINES = 200
_SAMPLE_BYTES = 200_000


@dataclass(frozen=True)
class Grid:
    """A table's trimmed cells, a header included, and what stood around it."""

    columns: list[pa.Array]
    delimiter: str
    titles: list[list[str]]
    comments: list[str]
    content: bytes
    # Whether an empty column to its left was dropped.
    indented: bool = False

    def __len__(self) -> int:
        return len(self.columns[0])

    @property
    def dots_may_group(self) -> bool:
        """Spreadsheets write semicolons where the comma is the decimal mark."""
        return self.delimiter == ";"

    @property
    def separation(self) -> str:
        names = {mark: name for name, mark in DELIMITERS.items()}
        return f"{names.get(self.delimiter, self.delimiter)}-separated"

    def row(self, index: int) -> list[str]:
        return [column[index].as_py() for column in self.columns]

    def body(self) -> "Grid":
        """The rows below the header, which files joined end to end repeat."""
        names = self.row(0)
        is_data = reduce(pc.or_, map(pc.not_equal, self.columns, texts(names)))
        if all(map(looks_numeric, filter(None, names))) or is_data.false_count == 1:
            return replace(self, columns=[column[1:] for column in self.columns])
        return replace(self, columns=[column.filter(is_data) for column in self.columns])

    def where(self, index: int) -> str:
        """Name the line that a row came from."""
        cells = [cell for cell in self.row(index) if cell]
        return _place_of(cells, self.content, self.delimiter)


def read_grid(
    content: bytes, options: ImportOptions, headers: Sequence[Collection[str]] = ()
) -> Grid:
    """Read UTF-8 text whose lines end in LF. The table must have the names of one of `headers`."""
    body, comments = _without_comments(content, options)
    lines = _first_lines(body)
    sample = [line[0].decode() for line in lines]
    layout = layout_under(headers, sample) if headers else find_layout(sample, options)
    *titles, first = (
        split_line(line[0].decode(), layout.delimiter) for line in lines[: layout.start + 1]
    )
    columns = _read_cells(body[lines[layout.start].end() :], layout, content)

    if len(first) > layout.width and first.pop():
        raise _ragged(lines[layout.start][0].decode(), layout, content)
    if len(first) < layout.width:
        # R names no column for its row labels, which differ; others end rows with a delimiter.
        labelled = _filled(columns[-1]).true_count > 0
        if labelled and len(pc.unique(columns[0])) < len(columns[0]):
            raise InputError(
                f"its first line has {len(first)} fields and its rows have {layout.width}, so it "
                f"is unclear which column is which; name them all, and quote any cell that holds "
                f"{layout.delimiter!r}."
            )
        first = ["", *first] if labelled else [*first, ""]
    columns = [
        pa.concat_arrays([texts([cell]), column])
        for cell, column in zip(first, columns, strict=True)
    ]
    indented = not _filled(columns[0]).true_count
    for edge in (0, -1):
        while not _filled(columns[edge]).true_count:
            columns.pop(edge)
    titles = [[cell for cell in title if cell] for title in titles if any(title)]
    return Grid(columns, layout.delimiter, titles, comments, content, indented)


def _first_lines(body: bytes) -> list[re.Match[bytes]]:
    lines = list(islice(_LINE.finditer(body), _SAMPLE_LINES))
    return lines[:10] + [line for line in lines[10:] if line.end() < _SAMPLE_BYTES]


def _without_comments(content: bytes, options: ImportOptions) -> tuple[bytes, list[str]]:
    """Take out the lines that start with # or %, unless they are edges of nodes named so."""
    if b"#" not in content and b"%" not in content:
        return content, []
    content = b"\n" + content
    body = _MARKED_LINE.sub(b"", content)
    marked = [line.decode() for line in _MARKED_LINE.findall(content)]
    glued = [line for line in marked if re.match(r"[#%]\w", line)]
    if options.comments or not glued:
        return body, marked
    spaced = re.compile(rb"\n[ \t]*([#%](?:[#% \t][^\n]*)?)(?![^\n])")
    with_glued = spaced.sub(b"", content), [line.decode() for line in spaced.findall(content)]
    if options.comments is False:
        return with_glued
    sample = [line[0].decode() for line in _first_lines(body)]
    layout = find_layout(sample + glued[:_SAMPLE_LINES], options)

    def is_row(line: str) -> bool:
        cells = as_numbers(split_line(line, layout.delimiter), options.words)
        numeric = any(map(looks_numeric, cells[2:]))
        return len(cells) == layout.width and numeric and not cells[0].endswith(":")

    example = next(filter(is_row, glued), None)
    if example is None:
        return body, marked
    is_target = re.search(rb"[^\n#%\s][ \t]*[\t,;| ][ \t\"]*[#%]\w", content)
    if not is_target:
        place = _place_of(split_line(example, layout.delimiter), content[1:], layout.delimiter)
        raise InputError(
            f"{place} may be a comment or an edge; pass --comments to skip such lines, "
            "or --no-comments to read them."
        )
    return with_glued


def _read_cells(body: bytes, layout: Layout, content: bytes) -> list[pa.Array]:
    """The columns of the rows that are not blank."""
    ragged: list[str] = []
    uneven: list[list[str]] = []

    def judge(row: csv.InvalidRow) -> str:
        if not row.text.strip(f' \t"{layout.delimiter}'):
            return "skip"
        if layout.loose:
            cells = split_line(row.text, layout.delimiter) + [""] * layout.width
            if not any(cells[layout.width :]):
                uneven.append(cells)
                return "skip"
        ragged.append(row.text)
        return "error"

    names = [str(number) for number in range(layout.width)]
    try:
        table = csv.read_csv(
            pa.BufferReader(_evenly_spaced(body, layout.delimiter) + b"\n"),
            csv.ReadOptions(column_names=names, block_size=1 << 24, use_threads=False),
            csv.ParseOptions(
                delimiter=layout.delimiter,
                newlines_in_values=True,
                invalid_row_handler=judge,
            ),
            csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
        )
    except pa.ArrowInvalid as error:
        raise (_ragged(ragged[0], layout, content) if ragged else InputError(error)) from error
    if uneven:
        rows = [dict(zip(names, cells, strict=False)) for cells in uneven]
        table = pa.concat_tables([table, pa.Table.from_pylist(rows, table.schema)])
    columns = [pc.utf8_trim_whitespace(column.combine_chunks()) for column in table.columns]
    if b'"' in body:
        _refuse_swallowed_rows(columns, layout, content)
    kept = _filled(columns[0])
    for column in columns[1:] if kept.false_count else []:
        kept = pc.or_(kept, _filled(column))
    return [column.filter(kept) for column in columns] if kept.false_count else columns


def _evenly_spaced(body: bytes, delimiter: str) -> bytes:
    """Arrow takes each blank for a delimiter, and a quote after a blank for text."""
    if delimiter != " ":
        mark = delimiter.encode()
        return re.sub(re.escape(mark) + b' +"', mark + b'"', body) if b' "' in body else body
    if b'"' in body:
        body = re.sub(rb'((?<!\S)"[^"\n]*")|[ \t]{2,}|\t', lambda found: found[1] or b" ", body)
    else:
        body = body.replace(b"\t", b" ")
        while b"  " in body:
            body = body.replace(b"  ", b" ")
    return body.replace(b"\n ", b"\n").replace(b" \n", b"\n").rstrip(b" ")


def _refuse_swallowed_rows(columns: list[pa.Array], layout: Layout, content: bytes) -> None:
    """A quote left open takes the rows below it into its cell."""
    whole_row = f"\n([^\n]*{re.escape(layout.delimiter)}){{{layout.width - 1}}}"
    for column in columns:
        swallowing = column.filter(pc.match_substring_regex(column, whole_row))
        if len(swallowing):
            opening = swallowing[0].as_py().partition("\n")[0]
            line = content.count(b"\n", 0, content.find(f'"{opening}'.encode())) + 1
            raise InputError(f"line {line} opens a quote that runs over later rows; close it.")


def _filled(column: pa.Array) -> pa.Array:
    return pc.binary_length(column).cast(pa.bool_())


def _ragged(line: str, layout: Layout, content: bytes) -> InputError:
    cells = split_line(line.partition("\n")[0], layout.delimiter)
    return InputError(
        f"{_place_of([cell for cell in cells if cell], content, layout.delimiter)} has "
        f"{len(cells)} fields where most lines have {layout.width}; mend or remove it, "
        f"and quote any cell that holds {layout.delimiter!r}."
    )


def _place_of(cells: list[str], content: bytes, delimiter: str) -> str:
    """Find a row's line again: only errors need it, so reading keeps no count."""
    shown = delimiter.join(cells)
    shown = repr(shown if len(shown) < 60 else shown[:57] + "...")
    gap = b'[ \t"' + re.escape(delimiter.encode()) + b"]"
    row = (gap + b"+").join(re.escape(cell.encode()) for cell in cells)
    found = re.search(b"(?m)^" + gap + b"*" + row + gap + b"*$", content)
    if not found:
        return f"the row {shown}"
    line = content.count(b"\n", 0, found.start()) + 1
    return f"line {line} ({shown})"
