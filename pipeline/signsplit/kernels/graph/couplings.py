"""The form in which kernels see graphs."""

from typing import NamedTuple

import numpy as np

from signsplit.kernels.jit import Floats, Int64s, UInt32s


class Couplings(NamedTuple):
    """A symmetric sparse matrix of net weights, with no loops, zeros or repeated entries.

    Node `i` has the entries `starts[i]:starts[i + 1]`, in no fixed order. One matrix may hold
    many graphs, as they are then just more components.
    """

    starts: Int64s
    neighbours: UInt32s
    weights: Floats

    def between(self, first: int, stop: int) -> "Couplings":
        """Nodes `first` to `stop - 1`, which must be whole components, numbered from 0."""
        if stop - first == len(self.starts) - 1:
            return self
        arcs = slice(self.starts[first], self.starts[stop])
        starts = self.starts[first : stop + 1] - arcs.start
        return Couplings(starts, self.neighbours[arcs] - np.uint32(first), self.weights[arcs])
