"""The partitions that one strategy of a memetic search works on."""

from dataclasses import dataclass, field

from signsplit.methods.two_camps.components import Incumbent, distance
from signsplit.methods.two_camps.strategy import Strategy

_POOL_SIZE, _RUNNERS_UP = 24, 4
# Partitions count as one within this share of the nodes, and this share of their pool's spread.
ALIKE, _ALIKE_OF_SPREAD = 0.1, 1 / 3
STALLED_STEPS = 100
# A member's claim to a polish falls with the members that are better, and with the polishes that it
# has had, each counted from these numbers. It ends at a product that grows with the pool's steps.
_FIRST_RANK, _FIRST_POLISH = 4, 2
_LAST_CLAIM, _CLAIMS_PER_STEP = 60, 0.5
# A move gets rarer once less than this share gain, down to this factor.
_FULL_YIELD, _RAREST, _MOVES_RECALLED = 0.3, 0.3, 6


def no_better(one: Incumbent, other: Incumbent) -> bool:
    return one.total >= other.total * (1 - 1e-13)


@dataclass
class Yield:
    """The share of the latest moves of one kind that have gained."""

    share: float = 1.0

    def count(self, before: Incumbent, after: Incumbent) -> None:
        self.share += ((not no_better(after, before)) - self.share) / _MOVES_RECALLED

    @property
    def factor(self) -> float:
        """For how often the move is made."""
        return min(max(self.share / _FULL_YIELD, _RAREST), 1)


@dataclass
class _Polishes:
    """How many have started from a partition, or from those that tie with it and are alike."""

    partition: Incumbent
    count: int = 0


@dataclass
class Pool:
    strategy: Strategy
    members: list[Incumbent] = field(default_factory=list)
    """The best first."""
    spread: float = 0.5
    """How far from the best member a fresh anneal has tended to end."""
    paid: float = 0.0
    steps: int = 0
    stalls_at: int = STALLED_STEPS
    reheats: Yield = field(default_factory=Yield)
    crosses: Yield = field(default_factory=Yield)
    polish_work: float = 0.0
    """What is left to spend on polishing."""
    _polishes: list[_Polishes] = field(default_factory=list)
    _records: list[tuple[float, float]] = field(default_factory=list)
    """For each new best member, the strategy's work until then, and the frustration."""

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
        if not self._records or newcomer.total < self._records[-1][1]:
            self._records.append((self.strategy.work, newcomer.total))

    def was_ahead_of(self, other: "Pool") -> bool:
        """Whether it did as well with the other's work, and so leads not just by more turns."""
        total, work = other.members[0].total, other.strategy.work
        return any(spent <= work and reached <= total for spent, reached in self._records)

    def promises_more_than(self, tied: "Pool") -> bool:
        """On a plateau, trying most partitions counts for more than better runners-up do."""
        if self.strategy.holds != tied.strategy.holds:
            return self.strategy.holds
        pairs = zip(self.members[:_RUNNERS_UP], tied.members, strict=False)
        return sum(own.total - theirs.total for own, theirs in pairs) < 0

    def next_to_polish(self) -> tuple[Incumbent, int] | None:
        """The member with the best claim, and how often it has been polished."""
        self._polishes = [self._polishes_of(member) for member in self.members]
        totals = [member.total for member in self.members]
        claim, place = min(
            ((_FIRST_RANK + totals.index(totals[place])) * (_FIRST_POLISH + each.count), place)
            for place, each in enumerate(self._polishes)
        )
        if claim > _LAST_CLAIM + _CLAIMS_PER_STEP * self.steps:
            return None
        self._polishes[place].count += 1
        return self.members[place], self._polishes[place].count - 1

    def _polishes_of(self, member: Incumbent) -> _Polishes:
        for each in self._polishes:
            tied = no_better(member, each.partition) and no_better(each.partition, member)
            if tied and distance(member.camps, each.partition.camps) <= ALIKE:
                return _Polishes(member, each.count)
        return _Polishes(member)
