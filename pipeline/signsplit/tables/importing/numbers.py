"""Reads weights as people and spreadsheets write them."""

import re
from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from signsplit.model.errors import InputError

_MINUS = "[\u2212\u2012\u2013\u2014]"
_SPACING = "[ '\u00a0\u2009\u202f\u2019]"
_NUMBER = re.compile(rf"\(?([+-]|{_MINUS})? ?[.,]?\d([\d.,]|{_SPACING})*([eE][+-]?\d+)?[)-]?")
_SIGN_WORDS = {"+": "1", "pos": "1", "positive": "1", "-": "-1", "neg": "-1", "negative": "-1"}


def looks_numeric(cell: str) -> bool:
    """Whether a cell is a weight in some spelling."""
    return bool(_NUMBER.fullmatch(cell)) or cell.lower() in _SIGN_WORDS


def parse_weights(
    cells: pa.Array,
    decimal: str | None,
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

    text = written
    if not pc.all(pc.match_substring_regex(text, r"^-?\d+(\.\d+)?(e[+-]?\d+)?$")).as_py():
        text = _with_plain_signs(text)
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
        raise fault(unreadable, f"is not a number such as -1 or 0{decimal}5; mend or remove it.")
    text = pc.replace_substring_regex(text, f"[{_grouping(decimal)}]|{_SPACING}", "")
    values = pc.replace_substring(text, ",", ".").cast(pa.float64())
    if pc.is_inf(values).true_count:
        raise fault(pc.is_inf(values), "is too large; weights must be finite.")
    return np.asarray(values.to_numpy()[codes])


def _with_plain_signs(text: pa.Array) -> pa.Array:
    text = pc.replace_substring_regex(text, _MINUS, "-")
    # Among numbers a lone dash more often means "no value", so words count only on their own.
    words = pc.index_in(pc.utf8_lower(text), pa.array(list(_SIGN_WORDS)))
    if not words.null_count:
        return pa.array(list(_SIGN_WORDS.values())).take(words)
    text = pc.replace_substring_regex(text, r"^(?:\((.+)\)|(.+)-)$", r"-\1\2")
    return pc.replace_substring_regex(text, "^([+-]) ", r"\1")


def _grouping(decimal: str) -> str:
    return "," if decimal == "." else "."


def _number_pattern(decimal: str) -> str:
    whole = rf"(\d+|[1-9]\d{{0,2}}(([{_grouping(decimal)}]|{_SPACING})\d{{3}})+)"
    return rf"^[+-]?({whole}([{decimal}]\d*)?|[{decimal}]\d+)([eE][+-]?\d+)?$"
