"""An elite of partitions that keeps improving for as long as it is given."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from signsplit.kernels.jit import Int64s, working_time
from signsplit.solve.annealer import Annealer
from signsplit.solve.clock import Clock
from signsplit.solve.effort import broad_sweeps, deep_sweeps
from signsplit.solve.parts import Partition, Parts, best_of
from signsplit.solve.recombination import distil, recombine

_POOL_SIZE = 16
# The pool that is behind still gets this share of the other's time, so it can catch up.
_TRAILING_SHARE = 0.12
_DEEPEST = 6
_MIGRANTS = 2
X = dict(k=(2,10), ph=.6, pb=.5, T=(.17,.32), hf=2, deepest=4, span=8, pw=2, g=1.3)

Leaders = tuple[list[Partition], list[Partition]]
"""The best members of the broad pool and of the deep one."""


@dataclass
class _Pool:
    members: list[Partition]
    seconds: float = 0.0

    @property
    def least(self) -> float:
        return self.members[0].total if self.members else np.inf


class Elite:
    """Two pools race for the time.

    The broad one crosses many short, independent anneals, which wins where good partitions differ
    in small regions, as on lattices. The deep one runs long anneals with selection and reheats its
    members, which wins where they have little in common.
    """

    def __init__(self, parts: Parts, first: Partition, seed: np.uint64) -> None:
        self._parts, self._annealer = parts, Annealer(parts)
        self._random = np.random.default_rng(seed)
        self._broad, self._deep = _Pool([first]), _Pool([])
        # The next deep anneal's sweeps, as a multiple of `deep_sweeps`.
        self._depth = 1.0
        self.best = first

    def leaders(self) -> Leaders:
        return self._broad.members[:_MIGRANTS], self._deep.members[:_MIGRANTS]

    def welcome(self, leaders: Leaders) -> None:
        """Take in another worker's best."""
        for pool, migrants in zip((self._broad, self._deep), leaders, strict=True):
            # One of equal frustration is most likely a copy, and copies crowd out variety.
            totals = {member.total for member in pool.members}
            pool.members = _fittest(pool.members + [m for m in migrants if m.total not in totals])
            self.best = best_of(self._parts, [self.best, *migrants])

    def step(self, clock: Clock) -> None:
        """Make one new member, and cross it with some of its pool."""
        pool, rival = sorted((self._deep, self._broad), key=lambda pool: pool.seconds)
        began = working_time()
        newest = self._anneal(pool, clock)
        others = self._random.permutation(len(pool.members))[: self._random.integers(*X["k"])]
        pool.members.append(newest)
        family = [len(pool.members) - 1, *others]
        child = recombine(self._parts, [pool.members[at] for at in family], self._seed(), clock)
        # A child is much like its best parent. Beside it, it would crowd out the other kinds.
        pool.members[min(family, key=lambda at: pool.members[at].total)] = child
        pool.members = _fittest(pool.members)
        self.best = best_of(self._parts, [self.best, child])
        trailing = pool.least > rival.least * (1 + 1e-12)
        pool.seconds += (working_time() - began) / (_TRAILING_SHARE if trailing else 1)

    def _anneal(self, pool: _Pool, clock: Clock) -> Partition:
        parts, seed, members, deep = self._parts, self._seed(), pool.members, pool is self._deep
        sweeps = broad_sweeps(parts.node_counts, parts.arc_counts)
        if deep:
            sweeps = self._sweeps(self._depth / X["span"] ** self._random.random())
            self._depth = min(self._depth * X["g"], X["deepest"])
        if len(members) > 1 and self._random.random() < X["ph" if deep else "pb"]:
            member = members.pop(int(len(members) * self._random.random() ** X["pw"]))
            heat = self._random.uniform(*X["T"])
            population = self._annealer.reheat(member, heat, sweeps // X["hf"] if deep else sweeps, seed, clock.share(0.9))
            return best_of(parts, [distil(parts, population, seed, clock), member])
        population = self._annealer.restart(sweeps, seed, clock.share(0.9), selecting=deep)
        return distil(parts, population, seed, clock)

    def _sweeps(self, depth: float) -> Int64s:
        usual = deep_sweeps(self._parts.node_counts, self._parts.arc_counts)
        return np.maximum(usual * depth, 16).astype(np.int64)

    def _seed(self) -> np.uint64:
        return self._random.integers(2**64, dtype=np.uint64)


def _fittest(members: Sequence[Partition]) -> list[Partition]:
    return sorted(members, key=lambda member: member.total)[:_POOL_SIZE]
