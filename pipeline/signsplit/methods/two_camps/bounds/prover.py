"""The proof of one block: a race between the cycle bound and the semidefinite bound."""

from signsplit.kernels.graph.couplings import Couplings
from signsplit.kernels.jit import Int8s
from signsplit.methods.bounds.block import Steps
from signsplit.methods.bounds.branching import branch_and_bound
from signsplit.methods.bounds.by_cycles import affordable_work, by_cycles
from signsplit.methods.bounds.greedy import GreedyPacking
from signsplit.methods.two_camps.bounds.signed import SignedBlock, SignedFixings
from signsplit.model.clock import Clock, off_the_clock, working_time

MOST_SEMIDEFINITE_NODES = 5_000
"""The check of the semidefinite bound takes a dense matrix: 200 MB at this size."""

# The method with the higher bound gets this many times the other's time.
_LEAD = 8.0
# Cycles alone settle most real networks, so they start ahead by so many seconds.
_HEAD_START, _HEAD_START_PER_ARC = 0.004, 1e-6


class Prover:
    def __init__(self, couplings: Couplings, camps: Int8s, clock: Clock, tolerance: float) -> None:
        self._clock, self._tolerance = clock, tolerance
        self._begin(couplings, camps)

    @property
    def camps(self) -> Int8s:
        return self._block.camps

    @property
    def bound(self) -> float:
        return self._block.true_bound()

    @property
    def finished(self) -> bool:
        return self._block.proved and not self._block.outgrown

    def work(self, clock: Clock, seconds: float) -> None:
        """Take at least one step, and more for `seconds` or until the block is proved."""
        self._clock = self._block.clock = clock
        turn = clock.within(seconds)
        while not self.finished:
            block = self._block
            vectors = max(block.by_vectors.bound, block.by_vectors.expected)
            # Until the vectors have said anything, neither method leads.
            leader = int(vectors > block.by_cycles.bound) if vectors else None
            method = int(self._charged[1] < self._charged[0])
            began = working_time()
            next(self._methods[method], None)
            self._charged[method] += (working_time() - began) / (_LEAD if method == leader else 1)
            if block.outgrown:
                self._begin(block.couplings, block.camps)
            if turn.paused():
                return

    def _begin(self, couplings: Couplings, camps: Int8s) -> None:
        arcs = len(couplings.weights)
        packing = GreedyPacking(couplings, camps, arcs * affordable_work(arcs, self._clock))
        self._block = SignedBlock(couplings, camps, packing, self._clock, self._tolerance)
        self._methods = [
            by_cycles(self._block, SignedFixings.none(self._block), packing),
            _by_vectors(self._block),
        ]
        too_large = len(camps) > MOST_SEMIDEFINITE_NODES
        self._charged = [
            0.0,
            float("inf") if too_large else _HEAD_START + _HEAD_START_PER_ARC * arcs,
        ]


def _by_vectors(block: SignedBlock) -> Steps[None]:
    with off_the_clock():
        from signsplit.methods.two_camps.bounds.semidefinite import SemidefiniteRelaxation

    yield from branch_and_bound(
        block, SignedFixings.none(block), SemidefiniteRelaxation(block), block.by_vectors
    )
