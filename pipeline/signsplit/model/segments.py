"""Segments of values that lie end to end in one array."""

import numpy as np
from numpy.typing import NDArray


def starts_of(counts: NDArray[np.integer]) -> NDArray[np.int64]:
    """Where each segment starts when they lie end to end, and where the last one stops."""
    starts = np.zeros(len(counts) + 1, np.int64)
    np.cumsum(counts, out=starts[1:])
    return starts


def owners(starts: NDArray[np.int64]) -> NDArray[np.int32]:
    """For each value, the number of the segment that it lies in."""
    return np.repeat(np.arange(len(starts) - 1, dtype=np.int32), np.diff(starts))


def spans(starts: NDArray[np.int64], picks: NDArray[np.integer]) -> NDArray[np.int64]:
    """The indices of the values in the picked segments, end to end."""
    counts = starts[picks + 1] - starts[picks]
    indices: NDArray[np.int64] = np.repeat(starts[picks] - starts_of(counts)[:-1], counts)
    indices += np.arange(len(indices))
    return indices
