"""Works out from its first lines how a delimited file is laid out."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import takewhile

from signsplit.importing.columns import names_roles
from signsplit.importing.numbers import looks_numeric
from signsplit.model.errors import InputError
from signsplit.model.import_options import ImportOptions

# In order of preference: a cell may hold the later ones as text more often than the earlier.
DELIMITERS = {"tab": "\t", "semicolon": ";", "bar": "|", "comma": ",", "space": " "}
_QUOTED_OR_BLANKS = re.compile(r'((?<![^ \t])"[^"]*")|[ \t]+')


@dataclass(frozen=True)
class Layout:
    """The table has `width` fields a line, and begins at line `start` (from 0)."""

    delimiter: str
    width: int
    start: int
    # Whether a row may leave out its last cells, or have empty ones to spare.
    loose: bool = False


def split_line(line: str, delimiter: str) -> list[str]:
    """The trimmed cells of one line."""
    if delimiter == " ":
        line = _QUOTED_OR_BLANKS.sub(lambda found: found[1] or " ", line.strip())
    cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    return [cell.strip() for cell in cells]


def layout_under(headers: Sequence[Collection[str]], lines: list[str]) -> Layout:
    """The layout of a table whose header is known to have one of these sets of names."""
    # Blanks are tried last, since a title above the header may hold the names as words.
    for delimiter in DELIMITERS.values():
        for number, line in enumerate(lines):
            names = split_line(line.lower(), delimiter)
            if names[1:] and any(set(header) <= set(names) for header in headers):
                return Layout(delimiter, len(names), number, loose=True)
    wanted = " or ".join(" and ".join(map(repr, header)) for header in headers)
    raise InputError(
        f"it needs the columns {wanted}, named in a header; "
        f"it starts with {''.join(lines[:1])[:60]!r}."
    )


def as_numbers(cells: list[str], words: Collection[str]) -> list[str]:
    """A row as it would look with numbers for the words that stand for weights."""
    return ["1" if cell in words else cell for cell in cells]


def find_layout(lines: list[str], options: ImportOptions) -> Layout:
    """Choose the delimiter, and pass over any titles above the table."""
    given, words = options.delimiter, options.words
    delimiter = DELIMITERS.get(given or "", given) or _choose_delimiter(lines, words)
    if len(delimiter) != 1 or not delimiter.isascii() or delimiter in '"\r\n':
        raise InputError("--delimiter takes one ASCII character, or 'tab' or 'space'.")
    rows = [as_numbers(split_line(line, delimiter), words) for line in lines]
    width = _usual_width(rows)
    tabular = [number for number, row in enumerate(rows) if _fills_table(row, width)]
    if width < 2 or not tabular:
        raise InputError(
            "it holds no table of source, target and weight; if it should, pass --delimiter."
        )
    # A header is known by its names, or else is the last of the lines of words at the top.
    above_edges = takewhile(lambda n: not _is_edge(rows[n], width), tabular)
    named = [number for number in above_edges if names_roles(rows[number])]
    wordy = list(takewhile(lambda number: not _has_number(rows[number]), tabular))
    # Where weights are words, so are whole rows.
    if words or 2 * len(wordy) > len(tabular) + 1 or wordy == tabular:
        wordy = [number for number in wordy if len(rows[number]) == width][:1] or wordy
    return Layout(delimiter, width, (named or wordy or tabular[:1])[-1])


def _is_edge(row: list[str], width: int) -> bool:
    return len(row) == width and any(map(looks_numeric, row[2:]))


def _has_number(row: list[str]) -> bool:
    return len(row) > 1 and any(map(looks_numeric, row))


def _is_caption(row: list[str]) -> bool:
    """Whether a line is like "nodes: 4 edges: 3"."""
    return bool(re.fullmatch(r"([^\W\d][\w ]*+[:=] *+\d++[ ,;]*+)++", " ".join(row)))


def _fills_table(row: list[str], width: int) -> bool:
    # A header may lack a field above row labels or a closing delimiter, or have one more.
    filled = sum(map(bool, row))
    if _is_caption(row) and len(row) != width:
        return False
    return abs(len(row) - width) <= 1 and filled >= min(3, width - (row[:1] == [""]))


def _usual_width(rows: list[list[str]]) -> int:
    filled = [row for row in rows if any(row) and not _is_caption(row)]
    widths = Counter(map(len, reversed([row for row in filled if _has_number(row)] or filled)))
    return max(widths, key=widths.__getitem__, default=0)


def _choose_delimiter(lines: list[str], words: Collection[str]) -> str:
    def fitness(delimiter: str) -> tuple[bool, int, bool]:
        rows = [as_numbers(split_line(line, delimiter), words) for line in lines]
        width = _usual_width(rows)
        regular = [row for row in rows if len(row) == width and _has_number(row)]
        # KONECT has "1 2<tab>-1<tab>time", which splits evenly on tabs too.
        cuts_numbers = any(re.fullmatch(r"\d+ +\d+", row[0]) for row in regular)
        wide = width > 2 and 2 * len(regular) >= sum(map(_has_number, rows)) > 0
        leaves_marks = delimiter == " " and any(row[0][-1:] in ",;|" for row in regular)
        return (
            wide and not leaves_marks,
            len(regular) if regular else -(width < 2),
            not cuts_numbers,
        )

    present = [mark for mark in DELIMITERS.values() if any(mark in line for line in lines)]
    return max([*present, " "], key=fitness)
