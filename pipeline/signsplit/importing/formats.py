"""Tells one file's format and hands it to that format's reader."""

import csv
import re
from collections.abc import Collection

from signsplit.importing.adjacency import is_matrix, read_matrix
from signsplit.importing.declarations import konect_header
from signsplit.importing.edge_list import read_edge_list, refuse_likely_fields
from signsplit.importing.file_edges import FileEdges
from signsplit.importing.foreign import refuse_foreign
from signsplit.importing.grid import read_grid
from signsplit.importing.gset import gset_sizes, read_gset
from signsplit.importing.matrix_market import read_matrix_market
from signsplit.importing.model_layouts import declared_kind
from signsplit.importing.models import read_model
from signsplit.importing.pajek import read_pajek
from signsplit.importing.sif import SIF_COLUMNS, read_sif
from signsplit.importing.text import read_text
from signsplit.model.errors import InputError
from signsplit.model.import_options import FileFormat, ImportOptions
from signsplit.model.redaction import without_secrets
from signsplit.model.settings import flag

_OPENINGS: dict[FileFormat, bytes] = {
    "matrix-market": rb"(?i)\s*[^%\n]{0,20}%+MatrixMarket",
    "gexf": rb"(?s)(\s*+<(\?.*?\?|!--.*?--)>)*+\s*<gexf",
    "graphml": rb"\s*<(\?xml|!--|!(?i:doctype)|(graphml|graph|html)[\s>])",
    "gml": rb'(\s*+(#|Creator\b|Version\b)( +"[^"\n]*"(?= +graph)|[^\n]*\n))*+\s*graph\s*\[',
    "networkx": rb"(\s*+#[^{\n]*\n)*+\s*+[^{\n]*[ \t,;|]\{('.*)?\}[ \t]*(\n|$)",
    "pajek": rb"(?i)(\s*+[%#].*\n)*+\s*\*(vertices|network)\b",
}
_WITH_NODE_DATA: set[FileFormat] = {"graphml", "gml", "gexf"}
_MODELS: set[FileFormat] = {"ising", "qubo"}
_WITH_EDGE_DATA: set[FileFormat] = {"edges", "networkx", *_WITH_NODE_DATA, *_MODELS}
_DELIMITED: set[FileFormat] = {"edges", "matrix", "gset", "sif", *_MODELS}
_WITH_TEXT_WEIGHTS: set[FileFormat] = {"pajek", *_DELIMITED, *_WITH_EDGE_DATA}
# The formats in which an option has a meaning, if it has none in some.
_SCOPES: dict[str, set[FileFormat]] = {
    "header": {"edges", "matrix", *_MODELS},
    "source_column": {"edges", "sif", *_MODELS},
    "target_column": {"edges", "sif", *_MODELS},
    "weight_column": {"sif", *_WITH_EDGE_DATA},
    "sign_column": _WITH_EDGE_DATA,
    "graph_column": {"pajek", *_WITH_EDGE_DATA},
    "symmetric": _MODELS,
    "maximise": _MODELS,
    "node_names": _WITH_NODE_DATA,
    "map": _WITH_TEXT_WEIGHTS,
    "decimal": _WITH_TEXT_WEIGHTS,
    "delimiter": _DELIMITED,
    "comments": {"networkx", *_DELIMITED},
}


def read_file(url: str, options: ImportOptions) -> tuple[FileFormat, FileEdges]:
    """Read a file in the format given, or else the one that it shows."""
    try:
        content = read_text(url, options.encoding)
        if not content or content.isspace():
            raise InputError("it is empty.")
        suffix = re.search(r"(\.\w+)?(\.(gz|bz2|xz))?$", without_secrets(url).lower())
        return _read_edges(content, (suffix and suffix[1]) or "", options)
    except (InputError, csv.Error) as error:
        raise InputError(f"{url}: {error}") from error


def refuse_idle_options(options: ImportOptions, formats: Collection[FileFormat]) -> None:
    """Refuse an option that none of the files had a use for."""
    for name, scope in _SCOPES.items():
        if getattr(options, name) and scope.isdisjoint(formats):
            raise InputError(
                f"{flag(name)} does not apply to the format "
                f"{' or '.join(sorted(formats))}; leave it out, or pass another --format."
            )


def _read_edges(
    content: bytes, suffix: str, options: ImportOptions
) -> tuple[FileFormat, FileEdges]:
    chosen = {name: value for name, value in options if name.endswith("_column") and value}
    kind = options.format
    if kind == "auto":
        kind = next((name for name, start in _OPENINGS.items() if re.match(start, content)), kind)
    if kind == "auto":
        kind = declared_kind(content) or kind
    if kind == "ising" or kind == "qubo":
        return kind, read_model(content, kind, options)
    if kind == "auto":
        refuse_foreign(content, suffix)
    if kind in ("auto", "sif") and not options.header and chosen.items() <= SIF_COLUMNS.items():
        kind = "sif" if suffix == ".sif" else kind
    elif kind == "sif":
        raise InputError("a SIF file has no header, and fixed columns; pass --format edges.")

    if kind == "matrix-market":
        return kind, read_matrix_market(content, options)
    if kind == "pajek":
        return kind, read_pajek(content, options)
    if kind == "sif":
        return kind, read_sif(content, options)
    if kind == "networkx" or kind in _WITH_NODE_DATA:
        from signsplit.importing.attributed import READERS  # NetworkX is slow to import.

        return kind, READERS[kind](content, options)
    grid = read_grid(content, options)
    may_be_matrix = kind == "auto" and not (chosen or konect_header(grid))
    if kind == "matrix" or (may_be_matrix and is_matrix(grid)):
        return "matrix", read_matrix(grid, options)
    if kind == "gset" or (kind == "auto" and gset_sizes(grid)):
        return "gset", read_gset(grid, options)
    edges = read_edge_list(grid, options)
    if kind == "auto":
        refuse_likely_fields(edges)
    return "edges", edges
