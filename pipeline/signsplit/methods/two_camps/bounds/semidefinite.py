"""The semidefinite relaxation, strengthened with cycles: for dense graphs and near-random signs."""

from dataclasses import dataclass

import numpy as np

from signsplit.kernels.bounds.inequalities import Cycles
from signsplit.kernels.bounds.semidefinite import Links, measure_levels, reprice, turn_vectors
from signsplit.kernels.jit import Floats
from signsplit.kernels.simd.unit_vectors import RANK, Vectors
from signsplit.methods.bounds.block import Steps, sums_at
from signsplit.methods.bounds.branching import Branch
from signsplit.methods.bounds.cycles import NO_CYCLES, Separator, in_use, joined
from signsplit.methods.two_camps.bounds.certifier import Certifier
from signsplit.methods.two_camps.bounds.signed import SignedBlock, SignedFixings
from signsplit.model.segments import starts_of

# By how much the answer of a level to its cost is overstated, to keep the amounts' steps short.
_DAMPING = 40.0
_STEPS_PER_ROUND = 40
_SETTLING_SWEEPS = 60
_ARCS_PER_CALL = 2_000_000


@dataclass(frozen=True)
class _Start:
    vectors: Vectors  # one per node
    cycles: Cycles


class SemidefiniteRelaxation:
    def __init__(self, block: SignedBlock) -> None:
        self._block = block
        self._separator = Separator(block, tolerance=0.02, patience=64)
        self._certifier = Certifier(block)

    def tighten(
        self, branch: Branch[SignedFixings], start: _Start | None
    ) -> Steps[tuple[Floats, _Start]]:
        block, fixings = self._block, branch.fixings
        links, vectors = _links_between(block, fixings), self._starting_vectors(fixings, start)
        cycles, gains = NO_CYCLES if start is None else start.cycles, _gains(block, links)
        if start is None:
            pulls = yield from _settle(links, block.weights, vectors)
            self._round_off(fixings, vectors)
            block.by_vectors.expected = self._estimate(links, cycles, vectors)
            yield from self._certifier.raise_bound(branch, links, cycles, pulls)

        # Branching takes over when the last rounds have closed too little of the gap.
        rounds, closed = (8, 0.016) if start is None else (2, 0.2)
        gaps, stalled = [], False
        while not stalled and branch.bound < block.enough:
            cycles = yield from self._round(links, cycles, vectors, gains)
            gaps.append(block.enough - self._estimate(links, cycles, vectors))
            stalled = len(gaps) > rounds and gaps[-1 - rounds] - gaps[-1] <= closed * abs(gaps[-1])
            due = start is None and len(gaps) % (4 + len(vectors) // 400) == 0
            if stalled or due or gaps[-1] <= 0:
                costs = block.charge(cycles)[1] / block.scale
                pulls = yield from _settle(links, costs, vectors.copy())
                yield from self._certifier.raise_bound(branch, links, cycles, pulls)
                self._round_off(fixings, vectors)
        spread = vectors[fixings.group] * fixings.side[:, None]
        return _levels(links, vectors), _Start(spread, cycles)

    def _round(
        self, links: Links, cycles: Cycles, vectors: Vectors, gains: Floats
    ) -> Steps[Cycles]:
        """Add violated cycles, then adjust their amounts and the vectors in turn."""
        block = self._block
        work = min(60 * len(block.edges.head), _ARCS_PER_CALL)
        cycles = joined(cycles, self._separator.at_random(_levels(links, vectors), gains, work))
        costs = block.charge(cycles)[1] / block.scale
        aim, pulls = np.empty(len(costs)), np.empty(len(vectors))
        for step in range(_STEPS_PER_ROUND):
            if step % (1 + _ARCS_PER_CALL // 8 // len(costs)) == 0:
                yield
            reprice(links, vectors, cycles, gains, costs, aim)
            turn_vectors(links.couplings(aim), 1.0, vectors, pulls, 0.3, 1)
        return in_use(cycles)

    def _starting_vectors(self, fixings: SignedFixings, start: _Start | None) -> Vectors:
        # Noise lets vectors that have collapsed into a few dimensions leave them again.
        vectors = self._block.random.normal(0, 0.01, (fixings.group.max() + 1, RANK)).astype(
            np.float32
        )
        if start is not None:
            np.add.at(vectors, fixings.group, start.vectors * fixings.side[:, None])
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        return vectors

    def _round_off(self, fixings: SignedFixings, vectors: Vectors) -> None:
        """Offer the partition that a random hyperplane makes."""
        heights = (vectors * self._block.random.standard_normal(RANK, np.float32)).sum(axis=1)
        self._block.offer(np.where(heights[fixings.group] < 0, -fixings.side, fixings.side))

    def _estimate(self, links: Links, cycles: Cycles, vectors: Vectors) -> float:
        """What the bound would be if no vectors were better than these."""
        paid, room = self._block.charge(cycles)
        return paid + float((room * _levels(links, vectors)).sum())


def _links_between(block: SignedBlock, fixings: SignedFixings) -> Links:
    edges = block.edges
    lower, upper = fixings.group[edges.lower], fixings.group[edges.upper]
    sign = np.where(block.frustrated_by(fixings.side), np.int8(-1), np.int8(1))
    free = np.flatnonzero(lower != upper)
    tails, heads = np.r_[lower[free], upper[free]], np.r_[upper[free], lower[free]]
    order = np.argsort(tails, kind="stable")
    starts = starts_of(np.bincount(tails))
    return Links(
        starts, heads[order].astype(np.uint32), np.tile(free, 2)[order], lower, upper, sign
    )


def _gains(block: SignedBlock, links: Links) -> Floats:
    """About how fast each edge's level answers to its cost, with the damping."""
    firmness = np.sqrt(sums_at(links.lower, links.upper, block.weights**2 + 1e-18))
    gains: Floats = _DAMPING / 2 * (1 / firmness[links.lower] + 1 / firmness[links.upper])
    return gains


def _levels(links: Links, vectors: Vectors) -> Floats:
    levels = np.empty(len(links.sign))
    measure_levels(links, vectors, levels)
    return levels


def _settle(links: Links, costs: Floats, vectors: Vectors) -> Steps[Floats]:
    """Turn the vectors until they hardly move, and return the pull on each."""
    pulls, couplings = np.empty(len(vectors)), links.couplings(costs)
    sweeps = min(1 + _ARCS_PER_CALL // len(links.head), _SETTLING_SWEEPS)
    for _ in range(_SETTLING_SWEEPS // sweeps):
        turn_vectors(couplings, 1.0, vectors, pulls, 0.75, sweeps)
        yield
    return pulls
