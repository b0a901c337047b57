"""A memetic search: pools of partitions that improve for as long as they are given.

It counts its work instead of timing it, so the same seed always takes the same steps.
"""

from collections.abc import Sequence

import numpy as np

from signsplit.kernels.jit import Floats
from signsplit.methods.bounds.spectral import beyond_cycles
from signsplit.methods.two_camps import effort
from signsplit.methods.two_camps.bounds.around import bounds_around
from signsplit.methods.two_camps.components import Components, Incumbent, best_of, distance
from signsplit.methods.two_camps.pool import ALIKE, STALLED_STEPS, Pool, no_better
from signsplit.methods.two_camps.recombination import recombine
from signsplit.methods.two_camps.strategies import strategies_for
from signsplit.model.clock import Clock

_MIGRANTS = 2
_MATES = 8, 20
# What work costs a pool that ties with the best but has less promise, and one that is behind.
_TIED_PRICE, _TRAILING_PRICE = 3, 8
# The shares of the measured heats that a fresh anneal goes through, and a reheat.
_FRESH_MELTS = 0.95, 1.1
_MELTS = 0.5, 0.95
# From so much work on, polishing gets up to this share of what a pool's other steps cost. It gets
# none while reheats often gain.
_RIPE_WORK, _POLISH_SHARE = 1e9, 0.85
# The default search ends when so many fresh anneals have come back to its best partition. Fewer
# will do if they outnumber the surprises: its gains, and the fresh anneals that ended elsewhere.
_CONFIRMATIONS = 3
# Better bounds are sought each time the work has grown this much, with this share of it.
_BOUND_SPACING, _BOUND_SHARE = 4, 0.04

Leaders = Sequence[Sequence[Incumbent]]
"""The best members of each pool."""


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
        self._pools = [Pool(each) for each in strategies_for(components, best, crossed)]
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
        if self._is_ripe(pool):
            self._polish(pool, pool.strategy.work - before, clock)
        # Comparing members costs about as much as a level of crossing them.
        work = pool.strategy.work - before + self._crossing_work
        pool.paid += work * self._price(pool)
        self._work, self.steps = self._work + work, self.steps + 1
        if not no_better(self.best, earlier):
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

    def _breed(self, pool: Pool, clock: Clock) -> Incumbent:
        record, newest = pool.members[:1], self._anneal(pool, clock)
        drawn = self._random.permutation(len(pool.members))[: self._random.integers(*_MATES)]
        parents = [newest, *(pool.members[at] for at in drawn)]
        spared = self._is_ripe(pool) and self._random.random() > pool.crosses.factor
        if spared or len(parents) < pool.strategy.fewest_parents:
            parents = [newest]
        given = self._components, parents, self._seed(), clock
        child = recombine(*given, deep=pool.strategy.deep, account=pool.strategy)
        # The child is much like its best parent, and takes its place.
        elder = min(parents, key=lambda parent: parent.total)
        if len(parents) > 1:
            pool.crosses.count(elder, child)
        pool.members = [member for member in pool.members if member is not elder]
        for newcomer in [child] if elder is newest else [child, newest]:
            pool.admit(newcomer)
        pool.steps += 1
        if record and not no_better(child, record[0]):
            pool.stalls_at = max(STALLED_STEPS, 2 * pool.steps)
        return child

    def _is_ripe(self, pool: Pool) -> bool:
        """Whether it polishes, and makes moves that have stopped gaining less often."""
        return pool.strategy.polishes and self._work > _RIPE_WORK

    def _polish(self, pool: Pool, earned: float, clock: Clock) -> None:
        """Brief reheats of the members that are good and new, which are crossed with nothing.

        Heat favours a wide basin, so the best partition can lie in a narrow one right beside.
        """
        strategy = pool.strategy
        pool.polish_work = (
            min(pool.polish_work, 0) + (1 - pool.reheats.factor) * _POLISH_SHARE * earned
        )
        while pool.polish_work > 0 and not clock.expired() and (due := pool.next_to_polish()):
            (member, turn), before = due, strategy.work
            polished = strategy.polish(member, turn, self._random.random(), self._seed(), clock)
            pool.polish_work -= strategy.work - before
            if no_better(member, polished):
                pool.admit(polished)
                self.best = best_of(self._components, [self.best, polished])

    def _anneal(self, pool: Pool, clock: Clock) -> Incumbent:
        """A fresh partition, or a member that is taken out of the pool and reheated."""
        strategy, random = pool.strategy, self._random
        # Once a fresh anneal has come back to the best partition, only more of those can tell.
        confirming = 0 < self._confirmations < _CONFIRMATIONS
        reheating = strategy.reheating * (pool.reheats.factor if self._is_ripe(pool) else 1)
        if len(pool.members) > 1 and not confirming and random.random() < reheating:
            member = pool.members.pop(int(len(pool.members) * random.random() ** 2))
            reheated = strategy.anneal(member, random.uniform(*_MELTS), self._seed(), clock)
            pool.reheats.count(member, reheated)
            return best_of(self._components, [reheated, member])
        fresh = strategy.anneal(None, random.uniform(*_FRESH_MELTS), self._seed(), clock)
        if pool.members:
            apart = distance(fresh.camps, pool.members[0].camps)
            pool.spread += (apart - pool.spread) / min(pool.steps or 1, 4)
        if no_better(self.best, fresh) and distance(fresh.camps, self.best.camps) <= ALIKE:
            self._confirmations += 1
        else:
            self._surprises += strategy.telling
        return fresh

    def _due(self, pool: Pool) -> float:
        """A pool that is behind or has nothing to show must also wait for what its step costs."""
        if not pool.members:
            return pool.paid + pool.entry_work
        return pool.paid + pool.strategy.step_work * (self._price(pool) - 1)

    def _price(self, pool: Pool) -> int:
        rivals = [each for each in self._pools if each.members and each is not pool]
        if not pool.members:
            return 1
        if not rivals:
            return 1 if pool.strategy.promising or self._confirmations else _TRAILING_PRICE
        if ahead := [rival for rival in rivals if not no_better(rival.members[0], pool.members[0])]:
            late = pool.strategy.promising and not any(rival.was_ahead_of(pool) for rival in ahead)
            return 1 if late else _TRAILING_PRICE
        tied = [rival for rival in rivals if no_better(pool.members[0], rival.members[0])]
        return _TIED_PRICE if any(rival.promises_more_than(pool) for rival in tied) else 1

    def _seed(self) -> np.uint64:
        return self._random.integers(2**64, dtype=np.uint64)
