"""Pajek networks.

Each section is a table of its own, and is read as one. NetworkX's reader is of no use here: it
drops weights that it cannot read, and misreads files that list only some vertices.
"""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from signsplit.model.errors import InputError
from signsplit.model.import_options import ImportOptions
from signsplit.tables.importing.adjacency import read_matrix
from signsplit.tables.importing.file_edges import FileEdges, numbered_nodes
from signsplit.tables.importing.grid import read_grid
from signsplit.tables.importing.numbers import parse_weights

_VERTEX = r'^(?P<number>\d{1,18})(?:\s+(?:"(?P<quoted>[^"]*)"|(?P<bare>[^"\s]+))(?:\s|$)|$)'
# After the ends come the weight, which Pajek takes as 1 when left out, and drawing options.
_EDGE = r"^(?P<source>\d{1,18})\s+(?P<target>\d{1,18})(?:$|\s+(?:[a-z]\w?\s|(?P<weight>\S+)))"


def read_pajek(content: bytes, options: ImportOptions) -> FileEdges:
    """Read one network: its vertices, and its edges, arcs or matrix."""
    _, *parts = re.split(rb"\n[ \t]*\*(\w+)([^\n]*)", b"\n" + content)
    sections: dict[str, bytes] = {}
    count = None
    for word, rest, body in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        name = word.decode().lower()
        if name not in ("network", "vertices", "edges", "arcs", "matrix") or (
            name in sections and name in ("vertices", "matrix")
        ):
            raise InputError(
                f"its Pajek section *{word.decode()} cannot be read; save one network alone, "
                "with weights under *Edges, *Arcs or *Matrix."
            )
        name = "edges" if name == "arcs" else name
        sections[name] = sections.get(name, b"") + body
        if name == "vertices":
            count = re.match(rb"\s*(\d+)", rest)
    if not count:
        raise InputError("a Pajek file needs a line such as '*Vertices 20'.")
    nodes = numbered_nodes(int(count[1]))

    lines, (source, target, written) = _fields(sections.get("edges", b""), _EDGE)
    if "matrix" in sections and not len(lines):
        bare = ImportOptions(header=False, delimiter=" ", decimal=options.decimal)
        matrix = read_matrix(read_grid(sections["matrix"], bare), bare)
        source, target, weight = matrix.source, matrix.target, matrix.weight
    elif "matrix" in sections:
        raise InputError("it has both a Pajek *Matrix and edges; save it with one of them.")
    else:
        unweighted = pc.equal(written, "")
        if not unweighted.false_count:
            raise InputError("its Pajek edges have no weights, so no signs.")
        weight = parse_weights(
            pc.if_else(unweighted, "1", written),
            options.decimal,
            lambda row: f"the line {lines[row].as_py()!r}",
        )
    labels = _labels(sections["vertices"], nodes)
    names = nodes if labels is None else labels
    source, target = (names.take(_places(ends, len(nodes))) for ends in (source, target))
    naming = "their numbers, as labels repeat" if labels is None else "their labels"
    return FileEdges(f"Pajek, nodes named by {naming}", source, target, weight, declared=names)


def _fields(section: bytes, pattern: str) -> tuple[pa.Array, list[pa.Array]]:
    """A section's lines, and the pattern's groups in each."""
    lines = pc.split_pattern(pa.array([section], pa.large_string()), "\n").flatten()
    lines = pc.utf8_trim_whitespace(lines)
    lines = lines.filter(pc.match_substring_regex(lines, "^[^%]"))
    fields = pc.extract_regex(lines, pattern)
    if fields.null_count:
        line = lines.filter(fields.is_null())[0].as_py()
        raise InputError(f"the line {line!r} is not a Pajek vertex or edge; mend or remove it.")
    return lines, fields.flatten()


def _labels(section: bytes, nodes: pa.Array) -> pa.Array | None:
    """Each vertex's label or else its number; None if two vertices would share a name."""
    _, (numbers, quoted, bare) = _fields(section, _VERTEX)
    given = pc.if_else(pc.equal(quoted, ""), bare, quoted)
    line_of = pc.index_in(np.arange(len(nodes)), _places(numbers, len(nodes)))
    labels = pc.if_else(pc.equal(given, ""), None, given).take(line_of)
    labels = pc.coalesce(labels, nodes.cast(pa.large_string()))
    return labels if len(labels.unique()) == len(labels) else None


def _places(numbers: pa.Array, count: int) -> pa.Array:
    places = numbers.cast(pa.int64()).to_numpy() - 1
    for place in places[(places < 0) | (places >= count)][:1]:
        raise InputError(f"it uses vertex {place + 1}, but *Vertices declares 1 to {count}.")
    return pa.array(places)
