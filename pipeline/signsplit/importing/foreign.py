"""Names the formats that have no reader here, lest they pass for edge lists."""

import re

from signsplit.model.errors import InputError

_CONVERT = "save it as an edge list or GraphML."
_IN_PYTHON = "load the matrix in Python and give it to signsplit.partition, or save it as CSV."

WHICH_MODEL = (
    "a QUBO or Ising model, in which a line 'i i value' is a field rather than an edge; "
    "pass --format qubo or --format ising."
)

# PAR1, ORC and FEA1 are names of genes too.
_THEN_BINARY = rb"(?s:.{0,64})[\x00-\x08]"
_BINARY = {
    rb"PAR1" + _THEN_BINARY: "it is Parquet already; give it to `signsplit run`.",
    rb"PK\x03\x04": "it is a workbook or a zip archive; save it as CSV, or unpack it.",
    rb"\xd0\xcf\x11\xe0": "it is a workbook; save it as CSV.",
    rb"\x1f\x8b": "it is compressed; give it a name that ends in .gz.",
    rb"BZh\d1AY": "it is compressed; give it a name that ends in .bz2.",
    rb"\xfd7zXZ": "it is compressed; give it a name that ends in .xz.",
    rb"\x28\xb5\x2f\xfd": "it is compressed with Zstandard; unpack it.",
    rb"(?s).{257}ustar[\x00 ]": "it is a tar archive; unpack it.",
    rb"\x93NUMPY": f"it is a NumPy .npy file; {_IN_PYTHON}",
    rb"MATLAB \d\.\d MAT": f"it is a MATLAB .mat file; {_IN_PYTHON}",
    rb"\x89HDF": f"it is HDF5; {_IN_PYTHON}",
    rb"\x80[\x02-\x05]": f"it is a Python pickle; {_IN_PYTHON}",
    rb"(ARROW1|FEA1)" + _THEN_BINARY: "it is an Arrow or Feather file; save it as Parquet.",
    rb"Obj\x01": "it is Avro; save it as Parquet.",
    rb"ORC" + _THEN_BINARY: "it is ORC; save it as Parquet.",
    rb"SQLite format|(?s:.{8})DUCK.\x00": "it is a database; export the edges as CSV.",
}
_COMMENTS = rb"(?:\s*+(?:#|//)[^\n]*\n)*+\s*+"
_DIMACS = rb"(?:c(?:[ \t][^\n]*)?\n|\n)*+p +"
_TWO_PROBLEMS = rb"\s*+\d+ *\n(?:\s*+\d+ +\d+ *\n(?:\s*+\d+ +\d+ +\S+ *\n?)++){2}"
_OPENINGS = {
    _TWO_PROBLEMS: f"OR-Library's file of several problems, each {WHICH_MODEL}",
    _DIMACS + rb"[a-z]+ +\d+ +\d+ *\n": f"DIMACS; {_CONVERT}",
    rb'\s*(\[\s*[{\[]|\{\s*")': f"JSON; {_CONVERT}",
    rb"(?i)\s*dl([\s,]+(n[rcm]?\s*=|n\s+\d|format\b)|\s*\n)": f"UCINET's DL; {_CONVERT}",
    _COMMENTS + rb"(?i:(strict\s+)?(di)?graph\b[^\n{,\t]*\s*\{(?!'))": f"Graphviz DOT; {_CONVERT}",
    rb"(?i)\s*nodedef>": f"GDF; {_CONVERT}",
    rb"(?i)\s*\*(node|tie) data": f"NetDraw's VNA; {_CONVERT}",
    rb"\s*\(tlp\s": f"Tulip's TLP; {_CONVERT}",
    _COMMENTS + rb"LEDA\.GRAPH": f"LEDA; {_CONVERT}",
}
# Nothing but the name tells these from a table.
_SUFFIXES = {
    **dict.fromkeys((".qubo", ".ising"), WHICH_MODEL),
    **dict.fromkeys((".adjlist", ".lgl"), f"an adjacency list; {_CONVERT}"),
    **dict.fromkeys((".metis", ".graph"), f"METIS; {_CONVERT}"),
    **dict.fromkeys((".g6", ".s6"), f"graph6 or sparse6; {_CONVERT}"),
    **dict.fromkeys((".yaml", ".yml"), f"YAML; {_CONVERT}"),
    ".tgf": f"TGF; {_CONVERT}",
}


def refuse_binary(content: bytes) -> None:
    for opening, advice in _BINARY.items():
        if re.match(opening, content):
            raise InputError(advice)


def refuse_foreign(text: bytes, suffix: str) -> None:
    for opening, verdict in _OPENINGS.items():
        if re.match(opening, text):
            raise InputError(f"it looks like {verdict}")
    if suffix in _SUFFIXES:
        raise InputError(
            f"by its name it is {_SUFFIXES[suffix]} If it is an edge list, pass --format edges."
        )
