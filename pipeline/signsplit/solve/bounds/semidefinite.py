"""The semidefinite bound, strengthened with cycles. It suits dense graphs and near-random signs.

With `W` the signed room that the cycles leave on each edge, a partition `s` costs at least
`paid + sum(room) / 2 - s'Ws / 4`. If `diag(d) - W` has no negative eigenvalue then
`s'Ws <= sum(d)`. The vectors only suggest `d`; a Cholesky factorisation is the proof.
"""

import math
import threading
import time
from dataclasses import dataclass

import numpy as np
from scipy.linalg.lapack import dpotrf
from threadpoolctl import ThreadpoolController

from signsplit.kernels.inequalities import Cycles
from signsplit.kernels.jit import Floats, Int64s
from signsplit.kernels.semidefinite import (
    RANK,
    Links,
    Vectors,
    measure_levels,
    reprice,
    turn_vectors,
)
from signsplit.solve.bounds.block import Block, Steps
from signsplit.solve.bounds.branching import Branch, Ties
from signsplit.solve.bounds.cycles import NO_CYCLES, Separator, in_use, joined
from signsplit.solve.clock import Clock
from signsplit.solve.parts import running_totals

_DAMPING = 16.0
_STEPS_PER_ROUND = 40
_SETTLING_SWEEPS = 60
_ARCS_PER_CALL = 2_000_000
# Branching takes over when a round closes less than this share of the gap.
_SLOW_AT_ROOT, _SLOW = 0.002, 0.1

_BLAS = ThreadpoolController()
_BLAS_LOCK = threading.Lock()  # the thread limit is one setting for the whole process


@dataclass(frozen=True)
class _Start:
    vectors: Vectors  # one per node
    cycles: Cycles


class SemidefiniteRelaxation:
    def __init__(self, block: Block, clock: Clock) -> None:
        self._block, self._clock = block, clock
        self._separator = Separator(block, tolerance=0.02, patience=16)
        self._random = np.random.default_rng(0)
        self._shift = 1e-3
        self._cholesky_seconds = len(block.camps) ** 3 / 3e10

    def tighten(self, branch: Branch, start: _Start | None) -> Steps[tuple[Floats, _Start]]:
        block, ties = self._block, branch.ties
        links = _links_between(block, ties)
        vectors, cycles = self._starting_vectors(ties, start), start.cycles if start else NO_CYCLES
        pulls, levels = np.empty(len(vectors)), np.empty(len(block.weights))
        aim = np.empty_like(levels)
        if start is None:
            yield from _settle(links, block.weights, vectors, pulls)
            block.by_vectors.promise = self._estimate(links, cycles, vectors)
            yield from self._certify(branch, links, cycles, vectors, pulls)
            yield from self._round_off(ties, vectors)
        gains = _gains(block, links)
        slow, gaps = _SLOW_AT_ROOT if branch.is_root else _SLOW, []
        memory = 8 if branch.is_root else 2
        while not block.rules_out(branch.bound):
            measure_levels(links, vectors, levels)
            work = min(30 * len(block.edges.head), _ARCS_PER_CALL)
            cycles = joined(cycles, self._separator.at_random(levels, gains, work))
            costs = block.charge(cycles)[1] / block.scale
            for step in range(_STEPS_PER_ROUND):
                reprice(links, vectors, cycles, gains, costs, aim)
                turn_vectors(links, aim, vectors, pulls, 0.5, 1)
                if step % (1 + _ARCS_PER_CALL // 8 // len(costs)) == 0:
                    yield
            cycles = in_use(cycles)
            estimate = self._estimate(links, cycles, vectors)
            gaps.append(block.best - estimate)
            stalled = len(gaps) > memory and gaps[-1 - memory] - gaps[-1] < memory * slow * gaps[-1]
            due = branch.is_root and len(gaps) % (2 + len(vectors) // 500) == 0
            if stalled or due or block.rules_out(estimate):
                yield from self._certify(branch, links, cycles, vectors.copy(), pulls)
            if stalled or (gaps[-1] <= 0 and len(gaps) > 20 * memory):
                break
        yield from self._round_off(ties, vectors)
        measure_levels(links, vectors, levels)
        return levels, _Start(vectors[ties.group] * ties.side[:, None], cycles)

    def _starting_vectors(self, ties: Ties, start: _Start | None) -> Vectors:
        # Noise lets vectors that have collapsed into a few dimensions leave them again.
        vectors = self._random.normal(0, 0.01, (ties.group.max() + 1, RANK)).astype(np.float32)
        if start is not None:
            np.add.at(vectors, ties.group, start.vectors * ties.side[:, None])
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        return vectors

    def _round_off(self, ties: Ties, vectors: Vectors) -> Steps[None]:
        """Offer the partition that a random hyperplane makes."""
        heights = (vectors * self._random.standard_normal(RANK, np.float32)).sum(axis=1)
        self._block.offer(np.where(heights[ties.group] < 0, -ties.side, ties.side))
        yield

    def _estimate(self, links: Links, cycles: Cycles, vectors: Vectors) -> float:
        """What the bound would be if no vectors were better than these."""
        paid, room = self._block.charge(cycles)
        levels = np.empty(len(room))
        measure_levels(links, vectors, levels)
        return paid + float((room * levels).sum())

    def _certify(
        self, branch: Branch, links: Links, cycles: Cycles, vectors: Vectors, pulls: Floats
    ) -> Steps[None]:
        """Raise the branch's bound, if the vectors lead to a proof of a higher one."""
        block = self._block
        paid, room = block.charge(cycles)
        costs, free = room / block.scale, links.lower != links.upper
        yield from _settle(links, costs, vectors, pulls)
        paid += sum(room[~free & (links.sign < 0)].tolist())
        ends, costs = (links.lower[free], links.upper[free]), costs[free]
        diagonal = pulls + 0.01 * pulls.mean() * (pulls < 0.01 * pulls.mean()) + 1e-30
        # Covers the rounding in these sums, and in the matrix and its factorisation.
        rounding = 2.0**-50 * ((len(pulls) + 2) ** 2 + len(costs))
        ceiling = costs.sum() / 2 - rounding * np.abs(costs).sum()
        to_beat = max(branch.bound, block.bound) if branch.is_root else branch.bound
        shift = self._shift / 4
        while self._cholesky_seconds < self._clock.seconds_left():
            raised = diagonal * (1 + shift)
            bound = paid + math.floor((ceiling - raised.sum() * (1 + rounding) / 4) * block.scale)
            if bound <= to_beat:
                self._shift = max(self._shift / 2, 1e-6)
                return
            if self._is_positive_definite(raised, ends, costs * links.sign[free]):
                branch.bound, self._shift = bound, max(shift, 1e-6)
                return
            shift *= 2 if len(pulls) < 1000 else 4
            yield

    def _is_positive_definite(
        self, diagonal: Floats, ends: tuple[Int64s, Int64s], weights: Floats
    ) -> bool:
        """Of the diagonal matrix less the symmetric one that has `weights` between `ends`."""
        began, size = time.perf_counter(), len(diagonal)
        cells = np.minimum(*ends) * size + np.maximum(*ends)
        matrix = np.bincount(cells, -weights, size * size).reshape(size, size)
        np.fill_diagonal(matrix, diagonal)
        with _BLAS_LOCK, _BLAS.limit(limits=1, user_api="blas"):
            factor, failure = dpotrf(matrix.T, lower=True, clean=False, overwrite_a=True)
        if not failure:
            self._cholesky_seconds = time.perf_counter() - began
        return not failure and bool(np.isfinite(factor.diagonal()).all())


def _links_between(block: Block, ties: Ties) -> Links:
    edges = block.edges
    lower, upper = ties.group[edges.lower], ties.group[edges.upper]
    sign = np.where(block.frustrated_by(ties.side), np.int8(-1), np.int8(1))
    free = np.flatnonzero(lower != upper)
    tails, heads = np.r_[lower[free], upper[free]], np.r_[upper[free], lower[free]]
    order = np.argsort(tails, kind="stable")
    starts = running_totals(np.bincount(tails))
    return Links(starts, heads[order], np.tile(free, 2)[order], lower, upper, sign)


def _gains(block: Block, links: Links) -> Floats:
    """About how fast each edge's level answers to its cost, overstated so that steps are short."""
    squares = block.weights**2 + 1e-18
    groups = len(links.starts) - 1
    firmness = np.sqrt(
        np.bincount(links.lower, squares, groups) + np.bincount(links.upper, squares, groups)
    )
    gains: Floats = _DAMPING / 2 * (1 / firmness[links.lower] + 1 / firmness[links.upper])
    return gains


def _settle(links: Links, costs: Floats, vectors: Vectors, pulls: Floats) -> Steps[None]:
    sweeps = min(1 + _ARCS_PER_CALL // len(links.head), _SETTLING_SWEEPS)
    for _ in range(_SETTLING_SWEEPS // sweeps):
        turn_vectors(links, costs, vectors, pulls, 0.75, sweeps)
        yield
