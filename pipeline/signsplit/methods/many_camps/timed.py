"""The search that goes on for as long as a time limit allows."""

import numpy as np

from signsplit.kernels.jit import Floats, Int32s
from signsplit.kernels.many_camps.level import Level
from signsplit.kernels.simd.values import WIDTH
from signsplit.methods.many_camps import effort
from signsplit.methods.many_camps.annealer import COLD, REHEAT, Heat, fresh_anneal
from signsplit.methods.many_camps.chains import MOST_CHAINS, chained, suits_a_chain
from signsplit.methods.many_camps.cramped import CrampedChains
from signsplit.methods.many_camps.levels import frustrations, node_counts, sizes_of
from signsplit.methods.many_camps.multilevel import agglomerate, crossed, v_cycle
from signsplit.methods.many_camps.recolouring import recoloured, suits_recolouring
from signsplit.model.clock import Clock, working_time

_CYCLE, _CROSS, _ANNEAL, _CHAIN, _RECOLOUR, _CRAMPED_CHAIN, _CRAMPED_REHEAT = range(7)
# The move that made the latest gain gets this many times the time of each other one.
_LEAD = 6.0
# It loses that lead once the search has grown this much older with no gain.
_PATIENCE = 1.3
# Each anneal is so many times as long as the last. On a dense graph, even one with a sweep for each
# node often ends in the wrong basin, so from there on more of them do better.
_GROWTH, _SLOW_GROWTH = 2.0, 1.15
# Lengths of cramped chains, and the most by which the heat of one differs from the best so far.
_CRAMPED_GROWTH, _LONGEST_CRAMPED, _REHEAT_LENGTH, _MOST_WARMTH = 1.5, 1e6, 0.3, 1.5


class TimedSearch:
    """A race between moves. V-cycles and crosses suit graphs whose patches are independent, and
    ever longer anneals from nothing suit the others. Where chains apply, they always lead too."""

    def __init__(self, level: Level, camps: Int32s, seed: np.uint64) -> None:
        self.level, self.camps, self.values = level, camps, frustrations(level, camps)
        self.restarts = 0
        self._random, self._nodes = np.random.default_rng(seed), node_counts(level)
        self._cycle_sweeps = float(effort.cycle_sweeps(*sizes_of(level)).max())
        self._fresh_sweeps = max(effort.restart_sweeps(*sizes_of(level)).max() / 2, 100.0)
        self._dense = effort.is_dense(*sizes_of(level)).all()
        self._pace = 2e-9 * effort.sweep_work(*sizes_of(level)).sum()
        """Seconds for a sweep."""
        self._moves = (
            *(self._cycle, self._cross, self._anneal, self._chain, self._recolour),
            *(self._cramped_chain, self._cramped_reheat),
        )
        self._cramped = CrampedChains(level, camps)
        chained, cramped = suits_a_chain(level, camps), self._cramped.cramped
        # In a cramped component such a chain may be too hot, which a short one shows.
        doublings = np.where(cramped, 0, MOST_CHAINS - 1)
        self._chain_sweeps = chained * effort.chain_sweeps(*sizes_of(level)) << doublings
        self._chain_pace = 2e-9 * float(effort.chain_work(*sizes_of(level)) @ self._chain_sweeps)
        """Seconds for the next chain, or 0 if there is none."""
        self._charged = np.zeros(len(self._moves))
        if not suits_recolouring(level, camps, np.ones(len(self._nodes), bool)).any():
            self._charged[_RECOLOUR] = np.inf
        anneals_pay = self._dense or effort.fresh_sweeps(*sizes_of(level)).all()
        self._leader = self._favourite = _ANNEAL if anneals_pay else _CYCLE
        self._age = self._age_at_gain = 0.0
        self._charged[_CRAMPED_CHAIN:] = 0 if cramped.any() else np.inf
        work = effort.chain_work(*sizes_of(level)) * effort.cramped_sweeps(*sizes_of(level))
        self._cramped_length, self._cramped_pace = 4.0, 4e-9 * float(work @ cramped)
        """Seconds for a cramped chain of length 1."""
        self._by_anneals = np.full(len(cramped), np.inf)
        """By component, the lowest end of a fresh anneal."""

    def welcome(self, camps: Int32s, clock: Clock) -> None:
        self._keep(crossed(self.level, self.camps, camps, self._seed(), clock))

    def step(self, clock: Clock) -> None:
        began, before = working_time(), self.values
        # An anneal is charged in advance, so that it waits until the others have had their share.
        sweeps = self._affordable_sweeps(clock)
        ahead = sweeps * self._pace / self._share(_ANNEAL) if sweeps >= 100 else np.inf
        no_chain = 0 if self._chain_pace else np.inf
        move = int(np.argmin(self._charged + np.array([0, 0, ahead, no_chain, 0, 0, 0])))
        self._moves[move](clock)
        spent = working_time() - began
        self._age += spent
        if (self.values < before).any():
            self._leader, self._age_at_gain = move, self._age
        elif self._age > _PATIENCE * self._age_at_gain:
            cramped = (self._cramped.least < self._by_anneals).any()
            self._leader = _CRAMPED_CHAIN if cramped else self._favourite
        self._charged[move] += spent / self._share(move)

    def _share(self, move: int) -> float:
        return _LEAD if move in (self._leader, _CHAIN) else 1.0

    def _affordable_sweeps(self, clock: Clock) -> int:
        return int(np.clip(0.8 * clock.seconds_left() / self._pace, 1, self._fresh_sweeps))

    def _cycle(self, clock: Clock) -> None:
        before, sweeps = self.values, np.minimum(int(self._cycle_sweeps), 4 * self._nodes)
        hot = 0.6 * 0.07 ** self._random.random() ** 2
        heat = Heat(hot, min(hot / 4, REHEAT.cold))
        self._keep(v_cycle(self.level, self.camps, sweeps, heat, self._seed(), clock))
        if not (self.values < before).any():
            longest = 24 + 0.02 * min(self._charged[_CYCLE], clock.seconds_left()) / self._pace
            self._cycle_sweeps = min(1.1 * self._cycle_sweeps, longest)

    def _cross(self, clock: Clock) -> None:
        self.restarts += 1
        self.welcome(agglomerate(self.level, self._seed(), clock), clock)

    def _anneal(self, clock: Clock) -> None:
        # On a small component, many anneals find more than one long one.
        longest = np.maximum(100 + self._nodes**2 // 40, int(0.03 * self._age / self._pace))
        sweeps = np.minimum(self._affordable_sweeps(clock), longest)
        given = self.level, self.camps, sweeps // 10, COLD, self._seed(), clock
        if found := fresh_anneal(*given, selecting=False):
            self.welcome(found[0], clock)
        began = working_time()
        heat = Heat(self._random.uniform(0.19, 0.25), self._random.uniform(0.06, 0.09))
        given = self.level, self.camps, sweeps, heat, self._seed(), clock
        if found := fresh_anneal(*given, selecting=True):
            self._pace = (working_time() - began) / sweeps.max()
            ample = self._dense and sweeps.max() >= self._nodes.max()
            self._fresh_sweeps = (_SLOW_GROWTH if ample else _GROWTH) * sweeps.max()
            self.restarts += 2 * WIDTH
            self._by_anneals = np.minimum(self._by_anneals, found[1].min(axis=1))
            self.welcome(found[0], clock)

    def _chain(self, clock: Clock) -> None:
        began, share = working_time(), min(0.7 * clock.seconds_left() / self._chain_pace, 1)
        sweeps = np.ceil(self._chain_sweeps * max(share, 0.01)).astype(np.int64)
        camps, close = chained(self.level, self.camps, sweeps, self._seed(), clock)
        self._keep(camps)
        self._chain_sweeps = 2 * sweeps * close
        self._chain_pace = 2 * (working_time() - began) * close.any()
        self.restarts += 1

    def _cramped_chain(self, clock: Clock) -> None:
        began, fitting = working_time(), 0.7 * clock.seconds_left() / self._cramped_pace
        length = float(np.clip(fitting, 0.05, self._cramped_length))
        self._keep(self._cramped.chained(*self._for_cramped(length), clock))
        self._cramped_length = min(_CRAMPED_GROWTH * length, _LONGEST_CRAMPED)
        self._cramped_pace = max(working_time() - began, 1e-6) / length
        self.restarts += 1

    def _cramped_reheat(self, clock: Clock) -> None:
        self._keep(self._cramped.reheated(*self._for_cramped(_REHEAT_LENGTH), clock))

    def _for_cramped(self, length: float) -> tuple[Int32s, Floats, float, np.uint64]:
        warmth = _MOST_WARMTH ** self._random.uniform(-1, 1)
        return self.camps, np.where(self.values > 0, length, 0), warmth, self._seed()

    def _recolour(self, clock: Clock) -> None:
        self.restarts += WIDTH
        self._keep(recoloured(self.level, self.camps, self._seed(), clock))

    def _keep(self, camps: Int32s) -> None:
        self.camps, self.values = camps, frustrations(self.level, camps)

    def _seed(self) -> np.uint64:
        return self._random.integers(2**63, dtype=np.uint64)
