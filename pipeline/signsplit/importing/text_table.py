"""Reads a table about nodes that people made, such as pins or names."""

import csv
from collections.abc import Collection

import pyarrow as pa

from signsplit.importing.grid import read_grid
from signsplit.importing.text import read_text
from signsplit.io.arrays import texts
from signsplit.model.errors import InputError
from signsplit.model.import_options import ImportOptions


def read_text_table(url: str, *headers: Collection[str]) -> pa.Table:
    """The trimmed cells below a header with one of these sets of names, in lower case.

    All are text, so that an id such as 007 stays as typed.
    """
    try:
        grid = read_grid(read_text(url), ImportOptions(comments=False), headers)
    except (InputError, csv.Error) as error:
        raise InputError(f"{url}: {error}") from error
    cells = [texts([cell or None for cell in column.to_pylist()]) for column in grid.body().columns]
    return pa.table(cells, grid.row(0))
