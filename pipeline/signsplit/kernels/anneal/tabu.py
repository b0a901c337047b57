"""Tabu search on a dense matrix: always the cheapest move, but none that undoes a recent one."""

import numpy as np

from signsplit.kernels.anneal.chain import Chain, Matrix, flip
from signsplit.kernels.jit import Int32s, lean_kernel, signed, unsigned
from signsplit.kernels.simd.scans import PLACE_BITS, cheapest_free
from signsplit.kernels.streams import advanced, below, scramble

MOST_NODES = 2**PLACE_BITS
_SHORTEST_TENURE = 3


@lean_kernel
def search_tabu(
    matrix: Matrix,
    chain: Chain,
    barred: Int32s,
    tenure: int,
    seed: np.uint64,
    steps: tuple[int, int],
) -> None:
    """Make a range of the steps, in a chain that `walk` has left.

    A node that moves is `barred` until a random step, up to `tenure` later.
    """
    rows, _, _, bias = matrix
    spins, fields, node, times = chain.spins, chain.fields, unsigned(0), np.float32(0)
    for step in range(steps[0], steps[1] + 1):
        state, record = scramble(seed, step), -chain.above_best[0]
        salt = signed(state) & MOST_NODES - 1
        given = rows[node], rows.shape[1], times, step, min(record, 0.0), salt
        node = unsigned((cheapest_free(spins, fields, bias, barred, *given) ^ salt) % MOST_NODES)
        if step == steps[1] or node >= unsigned(len(rows)) or np.isnan(bias[node]):
            return
        flip(matrix, chain, node)
        times, barred[node] = spins[node], step + _SHORTEST_TENURE + below(advanced(state), tenure)
