"""Anneal one chain of a dense component, for many more sweeps than lanes could afford."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from signsplit.kernels.anneal.chain import (
    Chain,
    Matrix,
    fill_rows,
    measure_rows,
    noise_for,
    walk,
)
from signsplit.kernels.anneal.schedule import FROZEN, Schedule
from signsplit.kernels.anneal.tabu import search_tabu
from signsplit.kernels.simd.cache_lines import aligned_zeros
from signsplit.kernels.simd.scans import SCAN
from signsplit.methods.two_camps.components import Components
from signsplit.methods.two_camps.cooling import (
    Heats,
    measured_heats,
    paced,
    steady,
)
from signsplit.model.camps import Camps
from signsplit.model.clock import Clock

# A node whose field is this many times the median would hardly ever move.
_HUB_FIELD = 4
_CACHED_BYTES = 2**20
_LARGEST_ENTRY, _QUENCH_SWEEPS = 2**14, 40
# One chain gives a noisy measure, so probes are repeated until they have seen this many nodes.
_PROBED_NODES = 3000
# Nodes move together where that costs less than this share of a single move.
_COMPOUND_LENGTHS, _CHEAP_SHARE, _SAMPLED_NODES = (2, 4), 0.5, 64
# Their temperatures, as shares of that cost. Measuring would take longer than a good anneal does.
_COMPOUND_HEATS = 0.35, 0.04


class CompoundMoves(NamedTuple):
    length: int
    """The most nodes that move at once."""
    heats: Heats


class ChainAnnealer:
    def __init__(self, components: Components, component: int) -> None:
        first, nodes = int(components.starts[component]), int(components.node_counts[component])
        self._nodes, self._width = nodes, -(-nodes // SCAN) * SCAN
        norms, hub = np.empty(nodes), -1
        largest = measure_rows(components.couplings, first, hub, norms)
        if norms.max() > _HUB_FIELD * np.median(norms):
            hub = int(norms.argmax())
            largest = measure_rows(components.couplings, first, hub, norms)
        # A power of two keeps whole weights whole.
        unit = max(np.ldexp(1 / _LARGEST_ENTRY, np.frexp(largest)[1]), 5e-324)
        self._hub, self._field = hub, float(np.mean(norms / unit)) / 2
        self.has_linear_terms = hub >= 0
        self._matrix = Matrix(
            aligned_zeros((nodes, self._width), np.int16),
            np.empty(nodes, np.int64),
            np.zeros(nodes),
            np.full(self._width + SCAN, np.nan, np.float32),
        )
        fill_rows(components.couplings, first, hub, unit, self._matrix)
        self._narrow()
        self._matrix.rough_bias[:nodes] = np.where(
            np.arange(nodes) == hub, np.nan, self._matrix.bias
        )
        self._noise = noise_for(self._width + SCAN)
        self.work = 3.0 * components.arc_counts[component]

    def anneal(
        self, start: Camps | None, schedule: Schedule, clock: Clock, length: int = 1
    ) -> Camps:
        """The best camps on the way from `start`, or from random ones.

        Up to `length` nodes move at once.
        """
        chain = self._chain(start, schedule.seed, length)
        work = self._sweep_work(self._nodes / 8, length)
        for chosen in paced(schedule.sweeps, np.array([work]), clock):
            self._run(chain, schedule, chosen)
        return self._best_of(chain)

    def tabu_search(
        self, start: Camps, work: int, tenure: int, seed: np.uint64, clock: Clock
    ) -> Camps:
        """The best camps on the way. A move is not undone for up to `tenure` steps."""
        chain, barred = self._chain(start, seed), aligned_zeros((self._width,), np.int32)
        self._run(chain, steady(FROZEN, 1, seed), (0, 1))
        step_work = 10 + 0.1 * self._width
        steps = int(work / step_work)
        for first, stop in paced(np.array([steps]), np.array([step_work]), clock):
            search_tabu(self._matrix, chain, barred, tenure, seed, (first, min(stop, steps)))
        self.work += work
        return self._best_of(chain)

    def _best_of(self, chain: Chain) -> Camps:
        # A descent by the true weights is far dearer, and an anneal short of time leaves it much.
        singly = chain._replace(path=chain.path[:0])
        self._run(singly, steady(FROZEN, 1, np.uint64(0)), (1, 1 + _QUENCH_SWEEPS))
        return chain.best[: self._nodes].astype(np.int8)

    def heats(self, seed: np.uint64, clock: Clock) -> Heats:
        chain = self._chain(None, seed)

        def changed(heat: float, chosen: tuple[int, int]) -> float:
            before = chain.spins.copy()
            self._run(chain, steady(heat, 1, seed), chosen)
            return int(np.count_nonzero(before != chain.spins)) / self._nodes

        return measured_heats(changed, clock, min(1 + _PROBED_NODES // self._nodes, 8))

    def compound_moves(self, camps: Camps, seed: np.uint64) -> CompoundMoves | None:
        """The shortest that, around these good camps, cost far less than single moves.

        That is so under penalties, which later moves pay back: the second under one on a sum,
        and the fourth in an assignment.
        """
        costs = dict(enumerate(self._typical_costs(camps, seed), 1))
        for length in _COMPOUND_LENGTHS:
            if 0 < (cost := costs.get(length, 0)) < _CHEAP_SHARE * costs[1]:
                heats = (share * cost / self._field for share in _COMPOUND_HEATS)
                return CompoundMoves(length, Heats(*heats))
        return None

    def _typical_costs(self, camps: Camps, seed: np.uint64) -> Iterator[float]:
        """Of moving a node, and then one after the other the cheapest others too."""
        chain, nodes = self._chain(camps, seed), self._nodes
        self._run(chain, steady(FROZEN, 1, seed), (0, 0))
        spins = chain.spins[:nodes]
        costs = spins * (chain.fields[:nodes] + self._matrix.rough_bias[:nodes])
        last = np.flatnonzero(~np.isnan(costs))[:: -(-nodes // _SAMPLED_NODES)]
        each, spent = np.arange(len(last)), np.zeros(len(last))
        costs = np.tile(np.nan_to_num(costs, nan=np.inf), (len(last), 1))
        for _ in range(min(_COMPOUND_LENGTHS[-1], nodes - 1)):
            spent += costs[each, last]
            yield float(np.abs(spent).mean())
            costs -= spins[last, None] * spins * self._matrix.rows[last, :nodes]
            costs[each, last] = np.inf
            last = costs.argmin(axis=1)

    def _narrow(self) -> None:
        """Drop the bits that no entry needs: small ones add up sooner, and bytes load sooner."""
        rows, reaches, bias, _ = self._matrix
        used = int(np.bitwise_or.reduce(rows, axis=None)) or 1
        shift = (used & -used).bit_length() - 1
        reaches[:] = np.maximum(rows.max(axis=1), -rows.min(axis=1)) >> shift
        in_bytes = rows.nbytes > _CACHED_BYTES and reaches.max() <= 127
        narrow = aligned_zeros(rows.shape, np.int8) if in_bytes else rows
        np.right_shift(rows, shift, out=narrow, casting="unsafe")
        self._matrix = self._matrix._replace(rows=narrow, bias=bias / 2**shift)
        self._field /= 2**shift

    def _chain(self, start: Camps | None, seed: np.uint64, length: int = 1) -> Chain:
        spins, fields, best = aligned_zeros((3, self._width + SCAN), np.float32)
        if start is None:
            start = np.random.default_rng(seed).choice(np.array([-1, 1], np.int8), self._nodes)
        spins[: self._nodes] = best[: self._nodes] = start * start[self._hub]
        recent = aligned_zeros(spins.shape, np.int16)
        return Chain(spins, fields, recent, best, np.zeros(1), np.empty(length - 1, np.int64))

    def _run(self, chain: Chain, schedule: Schedule, chosen: tuple[int, int]) -> None:
        scaled = schedule._replace(hot=schedule.hot * self._field, cold=schedule.cold * self._field)
        moves = walk(self._matrix, self._noise, chain, scaled, chosen)
        sweeps = min(chosen[1], schedule.sweeps[0]) - chosen[0]
        self.work += sweeps * self._sweep_work(moves / max(sweeps, 1), len(chain.path) + 1)

    def _sweep_work(self, moves: float, length: int) -> float:
        scans = 1 + (length - 1) * self._nodes
        return scans * (30 + 0.06 * self._width) + moves * (25 + 0.03 * self._width)
