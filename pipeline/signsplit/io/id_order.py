"""The order of a series: that of its graph ids, in which numbers count as numbers."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from signsplit.io.arrays import to_numpy

_NUMBER = re.compile(r"[-+]?[0-9]*\.?[0-9]+")
_DIGITS = re.compile(r"([0-9]+)")


def id_order(ids: pa.Array | pa.ChunkedArray) -> NDArray[np.int64]:
    """The places of the ids from first to last, so that `week_9` comes before `week_10`."""
    order = to_numpy(pc.sort_indices(ids), np.int64)
    if ids.type not in (pa.string(), pa.large_string()):
        return order
    names = [name or "" for name in ids.to_pylist()]
    # Signs and fractions count where ids are numbers and no more. 2020.1 beside 2020.10 are not.
    if all(map(_NUMBER.fullmatch, names)) and len(set(map(float, names))) == len(names):
        return np.argsort(list(map(float, names)))
    return np.array(sorted(order.tolist(), key=lambda place: natural_key(names[place])), np.int64)


def natural_key(name: str) -> list[tuple[int, str]]:
    """Sorts part-2 before part-10: of two numbers, the longer is the larger."""
    pieces = _DIGITS.split(name)
    pieces[1::2] = [digits.lstrip("0") for digits in pieces[1::2]]
    return [(len(piece) if place % 2 else 0, piece) for place, piece in enumerate(pieces)]
