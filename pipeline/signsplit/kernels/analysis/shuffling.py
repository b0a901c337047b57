"""Copies graphs with their weights shuffled."""

import numpy as np

from signsplit.kernels.jit import Floats, Int32s, Int64s, kernel
from signsplit.kernels.streams import scramble

_Rows = tuple[Int32s, Int32s, Floats]
# Sets these streams apart from the search's, which start from the same seed.
_SHUFFLES = -2


@kernel
def write_null_samples(
    row_starts: Int64s,
    rows: _Rows,
    chosen: Int64s,
    numbers: Int64s,
    seed: int,
    places: Int64s,
    copies: _Rows,
) -> None:
    """Fill `copies` with sample `numbers[k]` of graph `chosen[k]`, end to end.

    `places` is scratch, as long as the longest graph.
    """
    source, target, weight = rows
    new_source, new_target, new_weight = copies
    written = 0
    for sample in range(len(chosen)):
        stream = scramble(scramble(np.uint64(seed), _SHUFFLES), numbers[sample] - 1)
        edges = 0
        for row in range(row_starts[chosen[sample]], row_starts[chosen[sample] + 1]):
            new_source[written], new_target[written] = source[row], target[row]
            new_weight[written] = weight[row]
            # A row that only lists a lone node is no edge, and is not shuffled.
            if numbers[sample] and (source[row] != target[row] or weight[row] != 0):
                places[edges] = written
                edges += 1
                share = (scramble(stream, edges) >> np.uint64(11)) * 2.0**-53
                other = places[int(share * edges)]
                new_weight[written] = new_weight[other]
                new_weight[other] = weight[row]
            written += 1
