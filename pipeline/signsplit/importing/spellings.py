"""Finds one node spelled in two ways, which would silently split it in two, and the reverse."""

from decimal import Decimal

import pyarrow as pa
import pyarrow.compute as pc

from signsplit.model.errors import InputError

_NO_VALUE = r"(?i)^(n/?a|nan|null|none|-?inf|[-.?]|#[a-z/0]+[!?]?)$"


def plain_spelling(ids: pa.Array) -> pa.Array:
    """Text in one Unicode form, and whole numbers as digits alone."""
    plain = pc.utf8_normalize(ids, "NFKC") if pc.string_is_ascii(ids).false_count else ids
    plain = pc.replace_substring_regex(plain, r"[\x00\p{Cf}]", "")
    plain = pc.replace_substring_regex(plain, r"\s+", " ")
    formatted = pc.match_substring_regex(
        plain, r"^-?(\d{1,15}(\.0+|(\.\d+)?[eE]\+?\d\d?)|[1-9]\d{0,2}([, ]\d{3}){1,5})$"
    )
    if not formatted.true_count:
        return plain
    numbers = pc.replace_substring_regex(plain.filter(formatted), "[, ]", "").to_pylist()
    digits = [f"{Decimal(number).normalize():f}" for number in numbers]
    return pc.replace_with_mask(plain, formatted, pa.array(digits, plain.type))


def refuse_doubtful_ids(ids: pa.Array, noun: str) -> None:
    """Refuse distinct ids that look like one, and a mark for no value among numbers."""
    if twins := _first_twins(ids, plain_spelling(ids)):
        raise InputError(
            f"the ids {twins[0]!a} and {twins[1]!a} look like one {noun}; write both alike, "
            "or pass --exact-ids to keep them apart."
        )
    words = ids.filter(pc.invert(pc.match_substring_regex(ids, r"^-?(0|[1-9]\d*)(\.0)?$")))
    if 0 < len(words) < len(ids) and not pc.match_substring_regex(words, _NO_VALUE).false_count:
        raise InputError(
            f"among numbers, the id {words[0].as_py()!r} looks like a missing value; fill it in, "
            f"or pass --exact-ids if it is one {noun}."
        )


def near_twins(ids: pa.Array) -> list[str]:
    """Two ids that differ only in letter case or a closing full stop, if there are any."""
    return _first_twins(ids, pc.utf8_rtrim(pc.utf8_lower(ids), "."))


def _first_twins(ids: pa.Array, plain: pa.Array) -> list[str]:
    if plain.equals(ids):
        return []
    values, counts = plain.value_counts().flatten()
    repeated = values.filter(pc.greater(counts, 1))
    return ids.filter(pc.equal(plain, repeated[0]))[:2].to_pylist() if len(repeated) else []
