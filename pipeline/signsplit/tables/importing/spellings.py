"""Finds one node spelled in two ways, which would silently split it in two."""

from decimal import Decimal

import pyarrow as pa
import pyarrow.compute as pc

from signsplit.model.errors import InputError


def refuse_twins(ids: pa.Array, noun: str = "node") -> None:
    """Refuse distinct ids that look the same on screen, or are one whole number."""
    plain = pc.utf8_normalize(ids, "NFKC") if pc.string_is_ascii(ids).false_count else ids
    plain = pc.replace_substring_regex(plain, r"[\x00\p{Cf}]", "")
    plain = pc.replace_substring_regex(plain, r"\s+", " ")
    floating = pc.match_substring_regex(plain, r"^-?\d{1,15}(\.0+|(\.\d+)?[eE]\+?\d\d?)$")
    if floating.true_count:
        numbers = [f"{Decimal(id_).normalize():f}" for id_ in plain.filter(floating).to_pylist()]
        plain = pc.replace_with_mask(plain, floating, pa.array(numbers, plain.type))
    if twins := _first_twins(ids, plain):
        raise InputError(
            f"the ids {twins[0]!a} and {twins[1]!a} look like one {noun}; write both alike, "
            "or pass --exact-ids to keep them apart."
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
