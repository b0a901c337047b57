"""A memetic search: pools of partitions that improve for as long as they are given.

It counts its work instead of timing it, so the same seed always takes the same steps.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from signsplit.kernels.jit import Floats
from signsplit.methods.bounds.spectral import beyond_cycles
from signsplit.methods.two_camps import effort
from signsplit.methods.two_camps.bounds.around import bounds_around
from signsplit.methods.two_camps.components import Components, Incumbent, best_of, distance
from signsplit.methods.two_camps.recombination import recombine
from signsplit.methods.two_camps.strategies import strategies_for
from signsplit.methods.two_camps.strategy import Strategy
from signsplit.model.clock import Clock

_POOL_SIZE, _MIGRANTS = 24, 2
_MATES = 8, 20
# What work costs a pool that ties with the best but has worse runners-up, and one that is behind.
_TIED_PRICE, _TRAILING_PRICE = 3, 8
_RUNNERS_UP = 4
# Partitions count as one within this share of the nodes, and this share of their pool's spread.
ALIKE, _ALIKE_OF_SPREAD = 0.1, 1 / 3
_STALLED_STEPS = 100
# The shares of the measured heats that a fresh anneal goes through, and a reheat.
_FRESH_MELTS = 0.95, 1.1
_MELTS = 0.5, 0.95
# The default search ends when so many fresh anneals have come back to its best partition. Fewer
# will do if they outnumber the surprises: its gains, and the fresh anneals that ended elsewhere.
_CONFIRMATIONS = 3
# Better bounds are sought each time the work has grown this much, with this share of it.
_BOUND_SPACING, _BOUND_SHARE = 4, 0.04

Leaders = Sequence[Sequence[Incumbent]]
"""The best members of each pool."""


def _no_better(one: Incumbent, other: Incumbent) -> bool:
    return one.total >= other.total * (1 - 1e-13)


@dataclass
class _Pool:
    strategy: Strategy
    members: list[Incumbent] = field(default_factory=list)
    """The best first."""
    spread: float = 0.5
    """How far from the best member a fresh anneal has tended to end."""
    paid: float = 0.0
    steps: int = 0
    stalls_at: int = _STALLED_STEPS

    @property
    def entry_work(self) -> float:
        """What it must spend before it has anything to show."""
        return self.strategy.set_up_work + (0 if self.members else self.strategy.step_work)

    def admit(self, newcomer: Incumbent) -> None:
        """Of partitions that are nearly alike only the best stays, or they crowd out variety."""
        others = []
        for member in self.members:
            if distance(newcomer.camps, member.camps) > min(ALIKE, _ALIKE_OF_SPREAD * self.spread):
                others.append(member)
            elif member.total < newcomer.total:
                return
        self.members = sorted([newcomer, *others], key=lambda each: each.total)[:_POOL_SIZE]


class MemeticSearch:
    """Each strategy has a pool, whose members it reheats and crosses, and the pools race.

    Every step goes to the pool that has paid least, and work is cheapest for the one that leads.
    A pool that stalls lets the others work on the best partition.
    """

    def __init__(
        self,
        components: Components,
        best: Incumbent,
        bounds: Floats,
        seed: np.uint64,
        crossed: bool = False,
    ) -> None:
        """`crossed` says whether crossing lanes has paid on these components."""
        self.best, self.bounds, self.steps = best, bounds, 0
        self._components, self._random = components, np.random.default_rng(seed)
        self._pools = [_Pool(each) for each in strategies_for(components, best, crossed)]
        counts = components.counts
        self._crossing_work = effort.crossing_work(*counts)
        self._patience = effort.patience(*counts)
        self._next_bound = effort.WORK_PER_VISIT * effort.bound_visits(*counts).sum()
        self._next_bound *= _BOUND_SPACING / _BOUND_SHARE / 2
        self._work = self._work_at_best = 0.0
        self._confirmations = self._surprises = 0

    @property
    def exhausted(self) -> bool:
        """Whether the search has stopped gaining, by the measure of the default effort."""
        tried = all(pool.members for pool in self._pools)
        idle = self._work - self._work_at_best if tried else 0
        return (
            self._confirmations >= min(_CONFIRMATIONS, 1 + self._surprises)
            or idle > max(self._patience, self._work_at_best)
            or self._work > effort.MOST_DEFAULT_WORK
        )

    @property
    def standing(self) -> tuple[float, float]:
        return self.best.total, float(self.bounds.sum())

    def leaders(self) -> Leaders:
        return [pool.members[:_MIGRANTS] for pool in self._pools]

    def welcome(self, leaders: Leaders) -> None:
        """Take in the best of an earlier search, or of another worker's."""
        for pool, migrants in zip(self._pools, leaders, strict=False):
            for migrant in migrants:
                pool.admit(migrant)
            self.best = best_of(self._components, [self.best, *migrants])

    def step(self, clock: Clock) -> None:
        """Anneal one member, new or old, and cross it with some of its pool; or seek a bound."""
        if self._work >= self._next_bound:
            self._next_bound = _BOUND_SPACING * self._work
            self._seek_bounds(clock)
            return
        left = 1e9 * clock.share(0.5).seconds_left()
        pool = min(reversed(self._pools), key=lambda it: (it.entry_work > left, self._due(it)))
        before, earlier = pool.strategy.work, self.best
        self.best = best_of(self._components, [self.best, self._breed(pool, clock)])
        # Comparing members costs about as much as a level of crossing them.
        work = pool.strategy.work - before + self._crossing_work
        pool.paid += work * self._price(pool)
        self._work, self.steps = self._work + work, self.steps + 1
        if not _no_better(self.best, earlier):
            self._work_at_best, self._confirmations = self._work, 0
            self._surprises += 1
        if pool.steps >= pool.stalls_at:
            pool.stalls_at = 2 * pool.steps
            for each in self._pools:
                each.admit(self.best)

    def _seek_bounds(self, clock: Clock) -> None:
        components, arcs = self._components, self._components.arc_counts
        visits = arcs * (_BOUND_SHARE * self._work / effort.WORK_PER_VISIT / arcs.sum())
        visits *= ~beyond_cycles(components.couplings, components.starts, self.bounds)
        self.bounds = np.maximum(self.bounds, bounds_around(components, self.best, visits, clock))

    def _breed(self, pool: _Pool, clock: Clock) -> Incumbent:
        record, newest = pool.members[:1], self._anneal(pool, clock)
        drawn = self._random.permutation(len(pool.members))[: self._random.integers(*_MATES)]
        parents = [newest, *(pool.members[at] for at in drawn)]
        if len(parents) < pool.strategy.fewest_parents:
            parents = [newest]
        given = self._components, parents, self._seed(), clock
        child = recombine(*given, deep=pool.strategy.deep, account=pool.strategy)
        # The child is much like its best parent, and takes its place.
        elder = min(parents, key=lambda parent: parent.total)
        pool.members = [member for member in pool.members if member is not elder]
        for newcomer in [child] if elder is newest else [child, newest]:
            pool.admit(newcomer)
        pool.steps += 1
        if record and not _no_better(child, record[0]):
            pool.stalls_at = max(_STALLED_STEPS, 2 * pool.steps)
        return child

    def _anneal(self, pool: _Pool, clock: Clock) -> Incumbent:
        """A fresh partition, or a member that is taken out of the pool and reheated."""
        strategy, random = pool.strategy, self._random
        # Once a fresh anneal has come back to the best partition, only more of those can tell.
        confirming = 0 < self._confirmations < _CONFIRMATIONS
        if len(pool.members) > 1 and not confirming and random.random() < strategy.reheating:
            member = pool.members.pop(int(len(pool.members) * random.random() ** 2))
            reheated = strategy.anneal(member, random.uniform(*_MELTS), self._seed(), clock)
            return best_of(self._components, [reheated, member])
        fresh = strategy.anneal(None, random.uniform(*_FRESH_MELTS), self._seed(), clock)
        if pool.members:
            apart = distance(fresh.camps, pool.members[0].camps)
            pool.spread += (apart - pool.spread) / min(pool.steps or 1, 4)
        if _no_better(self.best, fresh) and distance(fresh.camps, self.best.camps) <= ALIKE:
            self._confirmations += 1
        else:
            self._surprises += strategy.telling
        return fresh

    def _due(self, pool: _Pool) -> float:
        """A pool that is behind or has nothing to show must also wait for what its step costs."""
        if not pool.members:
            return pool.paid + pool.entry_work
        return pool.paid + pool.strategy.step_work * (self._price(pool) - 1)

    def _price(self, pool: _Pool) -> int:
        rivals = [each.members for each in self._pools if each.members and each is not pool]
        if not pool.members:
            return 1
        if not rivals:
            return 1 if pool.strategy.promising or self._confirmations else _TRAILING_PRICE
        if any(not _no_better(theirs[0], pool.members[0]) for theirs in rivals):
            return _TRAILING_PRICE
        for theirs in rivals:
            pairs = list(zip(theirs[:_RUNNERS_UP], pool.members, strict=False))
            if (
                _no_better(pool.members[0], theirs[0])
                and sum(a.total - b.total for a, b in pairs) < 0
            ):
                return _TIED_PRICE
        return 1

    def _seed(self) -> np.uint64:
        return self._random.integers(2**64, dtype=np.uint64)
