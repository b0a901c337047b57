"""The eigenvalue check that turns the semidefinite relaxation's estimate into a true bound.

With `W` the signed room that the cycles leave on each edge, a partition `s` costs at least
`paid + sum(room) / 2 - s'Ws / 4`. If `diag(d) - W` has no negative eigenvalue then
`s'Ws <= sum(d)`. The vectors only suggest `d`; a Cholesky factorisation is the proof.
"""

import math

import numpy as np

from signsplit.kernels.bounds.inequalities import Cycles
from signsplit.kernels.bounds.semidefinite import Links
from signsplit.kernels.jit import Floats, Int64s
from signsplit.methods.bounds.block import Block, Steps, sums_at
from signsplit.methods.bounds.branching import Branch
from signsplit.methods.bounds.cycles import chosen
from signsplit.methods.bounds.definite import diagonal_from, is_positive_definite, rounding_share
from signsplit.methods.two_camps.bounds.signed import SignedFixings
from signsplit.model.clock import working_time


class Certifier:
    def __init__(self, block: Block) -> None:
        self._block = block
        # A factorisation cannot be paused, so none is begun that would end past the deadline.
        self._seconds = len(block.camps) ** 3 / 6e10
        self._concession = 0.004

    def raise_bound(
        self, branch: Branch[SignedFixings], links: Links, cycles: Cycles, pulls: Floats
    ) -> Steps[None]:
        """Start `d` at the pulls on the vectors, and stretch it until the check passes."""
        block = self._block
        paid, room = block.charge(cycles)
        free = links.lower != links.upper
        paid += sum(room[~free & (links.sign < 0)].tolist())
        costs = room[free] / block.scale
        diagonal = diagonal_from(pulls)
        rounding = rounding_share(len(pulls), len(costs))
        half = (costs.sum() / 2 - rounding * np.abs(costs).sum()) * block.scale
        quarter = diagonal.sum() * (1 + rounding) / 4 * block.scale

        # Give up nearly all that a proof can spare or, short of a proof, a little of the gap.
        spare = paid + half - quarter - block.enough
        if -1e-3 * block.best < spare < 1e-7 * quarter and self.confirms_best(cycles):
            branch.bound = block.best
            return
        stretch = max(0.95 * spare, -self._concession * spare, 1e-7 * quarter) / quarter
        while self._seconds < block.clock.seconds_left():
            bound = paid + math.floor(half - quarter * (1 + stretch))
            if bound <= max(branch.bound, block.bound):
                return
            ends, weights = (links.lower[free], links.upper[free]), costs * links.sign[free]
            if self._is_positive_definite(diagonal * (1 + stretch), ends, weights):
                branch.bound = bound
                self._concession = min(max(stretch * quarter / (4 * abs(spare) + 1), 0.001), 0.03)
                return
            stretch *= 3
            yield

    def confirms_best(self, cycles: Cycles) -> bool:
        """Prove the best partition outright, as a stretched bound cannot for real weights.

        Charge only cycles that it meets exactly. Moving a set of nodes `z` then adds at least
        `z'Lz`, where `L` is the Laplacian of the room, negative on the frustrated edges. One node
        may stay where it is, so `L` is tested without that node's row and column.
        """
        block = self._block
        lower, upper = block.edges.lower.astype(np.int64), block.edges.upper.astype(np.int64)
        if self._seconds > block.clock.seconds_left():
            return False
        worths = block.frustrated[cycles.literals >> 1] ^ (cycles.literals & 1)
        _, room = block.charge(chosen(cycles, np.add.reduceat(worths, cycles.starts[:-1]) == 1))
        weights = np.where(block.frustrated, -room, room) / block.scale
        shaved = weights - rounding_share(len(block.camps), len(weights)) * np.abs(weights)
        diagonal = sums_at(lower, upper, shaved)
        still = np.argmax(diagonal)
        diagonal[still], weights[(lower == still) | (upper == still)] = 1, 0
        return self._is_positive_definite(diagonal, (lower, upper), weights)

    def _is_positive_definite(
        self, diagonal: Floats, ends: tuple[Int64s, Int64s], weights: Floats
    ) -> bool:
        """Test the diagonal matrix less the symmetric one that has `weights` between `ends`."""
        size, began = len(diagonal), working_time()
        cells = np.minimum(*ends) * size + np.maximum(*ends)
        matrix = (
            np.bincount(cells, -weights, size * size).astype(float, copy=False).reshape(size, -1)
        )
        np.fill_diagonal(matrix, diagonal)
        if definite := is_positive_definite(matrix):
            self._seconds = working_time() - began
        return definite
