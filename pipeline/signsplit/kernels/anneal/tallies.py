"""Sums for each of 64 lanes, of terms that count in some of them.

Good partitions are much alike, so most terms count in all lanes or in none. Only the others, the
*mixed* ones, are listed and then added lane by lane.
"""

from typing import Any, NamedTuple

import numpy as np

from signsplit.kernels.jit import Floats, Words, helper, leaf, signed, unsigned
from signsplit.kernels.simd.values import add, at_most, bits, less, load, multiply, store
from signsplit.kernels.simd.vectors import LANES

ALL_LANES = np.uint64(2**64 - 1)
_PART, _LISTED = 8, 256
# By byte, its bits as numbers.
_BITS = np.array([byte >> bit & 1 for byte in range(256) for bit in range(_PART)], np.float64)


class Tally(NamedTuple):
    sums: Floats
    masks: Words
    sizes: Floats


@helper
def empty_tally() -> Tally:
    return Tally(np.empty(LANES), np.empty(_LISTED, np.uint64), np.empty(_LISTED))


@leaf
def is_mixed(mask: np.uint64) -> bool:
    return bool(mask + np.uint64(1) > np.uint64(1))


@leaf
def clear(tally: Tally) -> None:
    for first in range(0, LANES, _PART):
        store(tally.sums, first, 0)


@leaf
def listing(tally: Tally, count: int, mask: np.uint64, size: float, wanted: bool) -> int:
    """List a term after `count` others if it is wanted, without a branch. Returns the new count."""
    tally.masks[unsigned(count)], tally.sizes[unsigned(count)] = mask, size
    if count + wanted < _LISTED:
        return count + wanted
    add_listed(tally, _LISTED, 0.0)
    return 0


@leaf
def _with_term(part: Any, mask: np.uint64, byte: int, size: float) -> Any:
    ones = load(_BITS, signed(mask >> np.uint64(_PART * byte) & np.uint64(255)) * _PART)
    return add(part, multiply(ones, size))


@helper
def add_listed(tally: Tally, count: int, common: float) -> None:
    """Add the listed terms to the sums, and then `common` to all."""
    sums, masks, sizes = tally
    # Half of the sums at a time fit into the registers of any processor.
    for first in range(0, LANES, 4 * _PART):
        one, two = load(sums, first), load(sums, first + _PART)
        three, four = load(sums, first + 2 * _PART), load(sums, first + 3 * _PART)
        for term in range(unsigned(count)):
            mask, size = masks[term] >> np.uint64(first), sizes[term]
            one, two = _with_term(one, mask, 0, size), _with_term(two, mask, 1, size)
            three, four = _with_term(three, mask, 2, size), _with_term(four, mask, 3, size)
        store(sums, first, add(one, common))
        store(sums, first + _PART, add(two, common))
        store(sums, first + 2 * _PART, add(three, common))
        store(sums, first + 3 * _PART, add(four, common))


@leaf
def lanes_within(tally: Tally, least: float, most: float) -> np.uint64:
    lanes = 0
    for first in range(0, LANES, _PART):
        sums = load(tally.sums, first)
        lanes |= (bits(at_most(sums, most)) & ~bits(less(sums, least))) << first
    return np.uint64(lanes)
