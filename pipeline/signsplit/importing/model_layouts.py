"""The lines around the terms of an Ising or QUBO model: dimod, qbsolv, Biq Mac and OR-Library."""

import re
from dataclasses import dataclass
from typing import Literal

from signsplit.model.errors import InputError

ModelKind = Literal["ising", "qubo"]

_GAP = rb'[ \t,;|"]'
_VARTYPE = re.compile(rb'(?im)^[ \t"]*#.*?vartype%b*[=:]%b*(\w+)' % (_GAP, _GAP))
_KINDS: dict[bytes, ModelKind] = {b"SPIN": "ising", b"BINARY": "qubo"}
_QBSOLV = re.compile(rb'(?im)^[ \t"]*p%b+qubo%b(.*)' % (_GAP, _GAP))
_QBSOLV_COMMENT = re.compile(rb'(?im)^[ \t"]*c.*')
# A line of one or two whole numbers: how many problems, or a problem's variables and terms.
_COUNTS = re.compile(rb"\n%b*+(\d++)(?:%b++(\d++))?%b*+(?=\n)" % (_GAP, _GAP, _GAP))
_TERM = re.compile(rb"\n%b*+\d++%b" % (_GAP, _GAP))
_OPENING_BYTES = 100_000


@dataclass(frozen=True)
class ModelLayout:
    name: Literal["qbsolv", "Biq Mac", "OR-Library", "dimod's COO", "a list of terms"]
    # The text, with a blank line for each of the layout's own.
    terms: bytes
    # Each problem's variables and terms, where the file counts them.
    sizes: list[tuple[int, int]]


def declared_kind(content: bytes) -> ModelKind | None:
    """What a file says it is."""
    if _QBSOLV.search(content, 0, _OPENING_BYTES):
        return "qubo"
    if not (vartype := _VARTYPE.search(content, 0, _OPENING_BYTES)):
        return None
    if vartype[1].upper() not in _KINDS:
        raise InputError(f"its vartype is {vartype[1].decode()}; it must be SPIN or BINARY.")
    return _KINDS[vartype[1].upper()]


def model_layout(content: bytes) -> ModelLayout:
    if _QBSOLV.search(content, 0, _OPENING_BYTES):
        return _qbsolv(content)
    if _VARTYPE.search(content, 0, _OPENING_BYTES):
        if len(_VARTYPE.findall(content)) > 1:
            raise InputError("it has several lines with a vartype; give each model its own file.")
        return ModelLayout("dimod's COO", _VARTYPE.sub(b"#", content), [])
    text = b"\n" + content + b"\n"
    counts = list(_COUNTS.finditer(text))
    if not counts or _TERM.search(text, 0, counts[0].start()):
        return ModelLayout("a list of terms", content, [])

    several = counts[0][2] is None
    heads = counts[several:]
    for stray in [head for head in heads if head[2] is None] if several else heads[1:]:
        raise InputError(f"{_line_of(stray)} is not 'i j value'; mend or remove it.")
    if several and (len(heads) != int(counts[0][1]) or not heads):
        raise InputError(
            f"{_line_of(counts[0])} promises so many problems, as in OR-Library, but "
            f"{len(heads):,} lines give 'variables terms'; mend the file, or remove that line."
        )
    for head, stop in zip(heads, [*(each.start() for each in heads[1:]), len(text)], strict=True):
        if (found := len(_TERM.findall(text, head.end(), stop))) != int(head[2]):
            raise InputError(
                f"{_line_of(head)} promises {int(head[2]):,} lines 'i j value', but {found:,} "
                "follow; the file is cut short, or that line lacks its value."
            )
    sizes = [(int(head[1]), int(head[2])) for head in heads]
    return ModelLayout("OR-Library" if several else "Biq Mac", _COUNTS.sub(b"\n", text)[1:], sizes)


def _qbsolv(content: bytes) -> ModelLayout:
    program, *others = _QBSOLV.findall(content)
    counts = re.findall(rb"[\w.-]+", program)[1:]
    if others or len(counts) != 3 or not all(map(bytes.isdigit, counts)):
        raise InputError("it needs just one line 'p qubo topology maxNodes nNodes nCouplers'.")
    variables, linear, pairs = map(int, counts)
    terms = _QBSOLV_COMMENT.sub(b"", _QBSOLV.sub(b"", content))
    return ModelLayout("qbsolv", terms, [(variables, linear + pairs)])


def _line_of(counts: re.Match[bytes]) -> str:
    number = counts.string.count(b"\n", 0, counts.start() + 1)
    return f"line {number} ({counts[0].decode().strip()!r})"
