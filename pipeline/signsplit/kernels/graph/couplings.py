"""The form in which kernels see graphs."""

from typing import NamedTuple

from signsplit.kernels.jit import Floats, Int64s, UInt32s


class Couplings(NamedTuple):
    """A symmetric sparse matrix of net weights, with no loops, zeros or repeated entries.

    Node `i` has the entries `starts[i]:starts[i + 1]`, in no fixed order. One matrix may hold
    many graphs, as they are then just more components.
    """

    starts: Int64s
    neighbours: UInt32s
    weights: Floats
