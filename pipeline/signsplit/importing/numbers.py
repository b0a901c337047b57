"""Reads weights as people and spreadsheets write them."""

import re
import shlex
from collections.abc import Callable, Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from signsplit.io.input.weights import INEXACT, rounded_places
from signsplit.model.errors import InputError
from signsplit.model.import_options import ImportOptions

_MINUS = "[\u2212\u2012\u2013\u2014]"
_SPACING = "[ '\u00a0\u2009\u202f\u2019]"
_NUMBER = re.compile(rf"\(?([+-]|{_MINUS})? ?[.,]?\d([\d.,]|{_SPACING})*([eE][+-]?\d+)?[)-]?")
_SIGN_WORDS = {"+": 1, "pos": 1, "positive": 1, "-": -1, "neg": -1, "negative": -1}


def looks_numeric(cell: str) -> bool:
    """Whether a cell is a weight in some spelling."""
    return bool(_NUMBER.fullmatch(cell)) or cell.lower() in _SIGN_WORDS


def parse_weights(
    cells: pa.Array,
    options: ImportOptions,
    where: Callable[[int], str],
    *,
    dots_may_group: bool = False,
) -> NDArray[np.float64]:
    """Read trimmed text as finite numbers. `where` names the place of a cell, for errors.

    `dots_may_group` says that the file hints at a locale in which 1.234 is a whole number.
    """
    encoded = pc.dictionary_encode(cells)
    written, codes = encoded.dictionary, encoded.indices.to_numpy()

    def fault(faulty: pa.Array, problem: str) -> InputError:
        code = pc.index(faulty, True).as_py()
        place = where(int(np.argmax(codes == code)))
        return InputError(f"{place}: the weight {written[code].as_py()!r} {problem}")

    of_words = _weights_of_words(written, options.words)
    # Where numbers are codes, one that was left out is no weight.
    if of_words.null_count and any(map(_NUMBER.fullmatch, options.words)):
        raise fault(of_words.is_null(), "is not among the codes of --map; add it.")
    text = pc.if_else(of_words.is_null(), written, "0")
    plain = not pc.match_substring_regex(text, r"^-?\d+(\.\d+)?(e[+-]?\d+)?$").false_count
    if not plain or dots_may_group or options.decimal == ",":
        text = text if plain else _with_plain_signs(text)
        text = _with_plain_marks(text, options.decimal, dots_may_group, written, fault)
    values = pc.coalesce(of_words, text.cast(pa.float64()))
    if pc.is_inf(values).true_count:
        raise fault(pc.is_inf(values), "is too large; weights must be finite.")
    vanished = pc.match_substring_regex(pc.if_else(pc.equal(values, 0), text, ""), "^[^eE]*[1-9]")
    if vanished.true_count:
        raise fault(vanished, "is too small to be told from 0; scale the weights up.")
    if not options.signs and (rounded := rounded_places(text, values.to_numpy())):
        raise fault(pc.equal(written, written[rounded[0]]), f"{INEXACT}.")
    return np.asarray(values.to_numpy()[codes])


def _weights_of_words(written: pa.Array, words: Mapping[str, float]) -> pa.Array:
    """The weight of each cell that is a known word, and null for the others."""

    def look_up(cells: pa.Array, weights: Mapping[str, float]) -> pa.Array:
        places = pc.index_in(cells, pa.array(list(weights), cells.type))
        return pa.array(list(weights.values()), pa.float64()).take(places)

    mapped = look_up(written, words)
    # Among numbers a lone dash more often means "no value", so signs count only among words.
    if pc.and_(mapped.is_null(), pc.match_substring_regex(written, r"\d")).true_count:
        return mapped
    plain = pc.utf8_lower(pc.replace_substring_regex(written, _MINUS, "-"))
    return pc.coalesce(mapped, look_up(plain, _SIGN_WORDS))


def _advice(cells: list[str]) -> str:
    if not cells[0] or _NUMBER.fullmatch(cells[0]):
        return "mend or remove it."
    example = shlex.quote(",".join(f"{cell}=WEIGHT" for cell in cells if cell))
    return f"mend it, or give each word its weight with --map {example}"


def _with_plain_signs(text: pa.Array) -> pa.Array:
    text = pc.replace_substring_regex(text, _MINUS, "-")
    text = pc.replace_substring_regex(text, r"^(?:\((.+)\)|(.+)-)$", r"-\1\2")
    return pc.replace_substring_regex(text, "^([+-]) ", r"\1")


def _with_plain_marks(
    text: pa.Array,
    decimal: str | None,
    dots_may_group: bool,
    written: pa.Array,
    fault: Callable[[pa.Array, str], InputError],
) -> pa.Array:
    """With a dot for the decimal mark, and no thousands marks."""
    if decimal is None:
        comma, dot = (pc.match_substring_regex(text, _number_pattern(mark)) for mark in ",.")
        only_comma, only_dot = pc.and_not(comma, dot), pc.and_not(dot, comma)
        decimal = "," if only_comma.true_count > only_dot.true_count else "."
        if not only_comma.true_count and not only_dot.true_count:
            doubtful = pc.match_substring_regex(text, "[.,]" if dots_may_group else ",")
            if pc.and_(doubtful, dot).true_count:
                raise fault(
                    pc.and_(doubtful, dot),
                    "may have a decimal mark or a thousands mark; pass --decimal , or --decimal .",
                )
    unreadable = pc.invert(pc.match_substring_regex(text, _number_pattern(decimal)))
    if unreadable.true_count:
        advice = _advice(written.filter(unreadable)[:5].to_pylist())
        raise fault(unreadable, f"is not a number such as -1 or 0{decimal}5; {advice}")
    text = pc.replace_substring_regex(text, f"[{_grouping(decimal)}]|{_SPACING}", "")
    return pc.replace_substring(text, ",", ".")


def _grouping(decimal: str) -> str:
    return "," if decimal == "." else "."


def _number_pattern(decimal: str) -> str:
    whole = rf"(\d+|[1-9]\d{{0,2}}(([{_grouping(decimal)}]|{_SPACING})\d{{3}})+)"
    return rf"^[+-]?({whole}([{decimal}]\d*)?|[{decimal}]\d+)([eE][+-]?\d+)?$"
