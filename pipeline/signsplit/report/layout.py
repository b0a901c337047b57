"""Where nodes are drawn. Each camp's nodes come in turn, and places lie within the unit circle."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

_GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))
_WIDEST_STEP = np.radians(36)
# Between two camps on a ring, in steps from one node to the next.
_GAP = 1.5

Points = NDArray[np.complex128]


def ring(sizes: Sequence[int]) -> list[Points]:
    """Each camp on an arc, the first on the left. Its first nodes are in the middle of the arc."""
    widths = np.array(sizes) + _GAP
    step = min(2 * np.pi / widths.sum(), _WIDEST_STEP)
    arcs = []
    for size, middle in zip(sizes, _middles(widths), strict=True):
        offsets = np.arange(size) - (size - 1) / 2
        arcs.append(np.exp(1j * (middle + step * offsets[np.argsort(abs(offsets))])))
    return arcs


def discs(sizes: Sequence[int]) -> list[Points]:
    """Each camp as a disc, with its first nodes in the middle. The discs stand in a circle."""
    radii = np.sqrt(sizes) + 0.1 * np.sqrt(max(sizes))
    centres = np.exp(1j * _middles(radii))
    apart = np.maximum(abs(centres - np.roll(centres, 1)), 1e-9)
    reach = 1.2 * ((radii + np.roll(radii, 1)) / apart).max() if len(sizes) > 1 else 0
    spirals = (np.sqrt(k + 0.5) * np.exp(1j * _GOLDEN_ANGLE * k) for k in map(np.arange, sizes))
    return [
        (reach * centre + spiral) / (reach + radii.max())
        for centre, spiral in zip(centres, spirals, strict=True)
    ]


def _middles(widths: NDArray[np.float64]) -> NDArray[np.float64]:
    """The angles of the middles of sectors that fill a circle."""
    middles: NDArray[np.float64] = widths.cumsum() - widths / 2 - widths[0] / 2
    return np.pi + 2 * np.pi * middles / float(widths.sum())
