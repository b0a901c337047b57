"""Cytoscape's SIF: a source, a relation and any number of targets, or a lone node."""

import re

import pyarrow as pa

from signsplit.importing.file_edges import FileEdges
from signsplit.importing.layout import DELIMITERS, split_line
from signsplit.importing.numbers import parse_weights
from signsplit.io.arrays import TEXT
from signsplit.model.errors import InputError
from signsplit.model.import_options import ImportOptions

SIF_COLUMNS = {"source_column": "1", "weight_column": "2", "target_column": "3"}


def read_sif(content: bytes, options: ImportOptions) -> FileEdges:
    """Read each relation as a weight. Names may hold blanks if the file has tabs."""
    delimiter = options.delimiter or ("tab" if b"\t" in content else "space")
    rows, nodes = [], []
    for number, line in enumerate(content.decode().split("\n"), 1):
        if not line.strip() or re.match("#" if options.comments else r"#[#\s]", line):
            continue
        source, *rest = split_line(line.strip(), DELIMITERS.get(delimiter, delimiter))
        targets = list(filter(None, rest[1:]))
        # A line typed with blanks among lines with tabs would pass for a lone node.
        if not source or (not targets and (any(rest) or len(source.split()) > 2)):
            raise InputError(
                f"line {number} ({line[:60]!r}) is not a source, a relation and targets, "
                "separated as on the other lines; mend or remove it."
            )
        nodes.append(source)
        rows += [(source, target, rest[0], number) for target in targets]
    sources, ends, relations = (pa.array([row[at] for row in rows], TEXT) for at in range(3))
    weight = parse_weights(relations, options, lambda row: f"line {rows[row][3]}")
    declared = pa.array(nodes, TEXT).unique()
    return FileEdges("SIF; weight = the relation", sources, ends, weight, declared=declared)
