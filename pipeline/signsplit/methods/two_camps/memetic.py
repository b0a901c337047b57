"""A memetic search: pools of partitions that improve for as long as they are given."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from signsplit.kernels.jit import Int64s
from signsplit.methods.two_camps.annealer import Annealer
from signsplit.methods.two_camps.components import Components, Incumbent, best_of
from signsplit.methods.two_camps.effort import broad_sweeps, deep_sweeps
from signsplit.methods.two_camps.recombination import recombine, recombine_lanes
from signsplit.model.clock import Clock, working_time

_POOL_SIZE, _MIGRANTS = 16, 2
# The pool that is behind still gets this share of the other's time, so it can catch up.
_TRAILING_SHARE = 0.15
# Partitions that differ in at most this share of the nodes count as one.
_ALIKE = 0.02
_PATIENCE = 100
# The range of heats for a reheat: from barely melting a member to forgetting most of it.
_REHEATS = 0.17, 0.32

Leaders = tuple[list[Incumbent], list[Incumbent]]
"""The best members of the broad pool and of the deep one."""


@dataclass
class _Pool:
    members: list[Incumbent]
    """The best first."""
    restart_sweeps: Iterator[Int64s]
    reheat_sweeps: Iterator[Int64s]
    deep: bool
    seconds: float = 0.0
    steps: int = 0
    stalls_at: int = _PATIENCE

    @property
    def least(self) -> float:
        return self.members[0].total if self.members else np.inf

    def admit(self, newcomer: Incumbent) -> None:
        """Of partitions that are nearly alike only the best stays, or they crowd out variety."""
        nodes = len(newcomer.camps)
        apart = [np.count_nonzero(newcomer.camps != member.camps) for member in self.members]
        alike = [min(count, nodes - count) <= _ALIKE * nodes for count in apart]
        if all(newcomer.total <= twin.total for twin in itertools.compress(self.members, alike)):
            others = (member for member, twin in zip(self.members, alike, strict=True) if not twin)
            self.members = sorted([newcomer, *others], key=lambda each: each.total)[:_POOL_SIZE]


class MemeticSearch:
    """Two pools race for the time. Each restarts, reheats its members and crosses them.

    The broad one has many short, independent anneals, which wins where good partitions differ in
    small regions, as on lattices. The deep one has long anneals with selection, which wins where
    they have little in common. A pool that stalls lets the other work on the best partition.
    """

    def __init__(self, components: Components, first: Incumbent, seed: np.uint64) -> None:
        self._components, self._annealer = components, Annealer(components)
        self._random = np.random.default_rng(seed)
        short = itertools.repeat(broad_sweeps(components.node_counts, components.arc_counts))
        long = deep_sweeps(components.node_counts, components.arc_counts)
        self._broad = _Pool([first], short, short, deep=False)
        self._deep = _Pool(
            [],
            _now_and_then_longer(long),
            _now_and_then_longer(np.maximum(long // 8, 16)),
            deep=True,
        )
        self.best = first

    def leaders(self) -> Leaders:
        return self._broad.members[:_MIGRANTS], self._deep.members[:_MIGRANTS]

    def welcome(self, leaders: Leaders) -> None:
        """Take in another worker's best."""
        for pool, migrants in zip((self._broad, self._deep), leaders, strict=True):
            for migrant in migrants:
                pool.admit(migrant)
            self.best = best_of(self._components, [self.best, *migrants])

    def step(self, clock: Clock) -> None:
        """Anneal one member, new or old, and cross it with some of its pool."""
        began = working_time()
        pool, rival = sorted((self._deep, self._broad), key=lambda pool: pool.seconds)
        record, newest = pool.least, self._anneal(pool, clock)
        drawn = self._random.permutation(len(pool.members))[: self._random.integers(2, 10)]
        parents = [newest, *(pool.members[at] for at in drawn)]
        child = recombine(self._components, parents, self._seed(), clock, deep=pool.deep)
        # The child is much like its best parent, and takes its place.
        elder = min(parents, key=lambda parent: parent.total)
        pool.members = [member for member in pool.members if member is not elder]
        for newcomer in [child] if elder is newest else [child, newest]:
            pool.admit(newcomer)
        self.best = best_of(self._components, [self.best, child])

        pool.steps += 1
        stalled = pool.steps >= pool.stalls_at
        if stalled or pool.least < record:
            pool.stalls_at = max(_PATIENCE, 2 * pool.steps)
        if stalled:
            rival.admit(self.best)
        trailing = pool.least > rival.least * (1 + 1e-12)
        pool.seconds += (working_time() - began) / (_TRAILING_SHARE if trailing else 1)

    def _anneal(self, pool: _Pool, clock: Clock) -> Incumbent:
        """A fresh partition, or a member that is taken out of the pool and reheated."""
        components, seed, cooling = self._components, self._seed(), clock.share(0.9)
        if len(pool.members) > 1 and self._random.random() < (0.85 if pool.deep else 0.5):
            member = pool.members.pop(int(len(pool.members) * self._random.random() ** 2))
            heat, sweeps = self._random.uniform(*_REHEATS), next(pool.reheat_sweeps)
            population = self._annealer.reheat(member, heat, sweeps, seed, cooling)
            return best_of(
                components, [recombine_lanes(components, population, seed, clock), member]
            )
        sweeps = next(pool.restart_sweeps)
        population = self._annealer.restart(sweeps, seed, cooling, selecting=pool.deep)
        return recombine_lanes(components, population, seed, clock)

    def _seed(self) -> np.uint64:
        return self._random.integers(2**64, dtype=np.uint64)


def _now_and_then_longer(sweeps: Int64s) -> Iterator[Int64s]:
    """Each length comes half as often as the one before, since the best is not known."""
    for turn in itertools.count(1):
        yield (sweeps * (turn & -turn) ** (2 / 3)).astype(np.int64)
