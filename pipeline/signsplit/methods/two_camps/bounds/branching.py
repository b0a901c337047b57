"""Branch and bound over a relaxation. A branch ties two groups of nodes together, or apart."""

import heapq
import itertools
from dataclasses import dataclass
from typing import Protocol, Self, TypeVar

import numpy as np

from signsplit.kernels.jit import Floats, Int8s, Int64s
from signsplit.methods.two_camps.bounds.block import Block, Standing, Steps, sums_at

# Branches kept waiting, times the block's nodes and edges. Past this the search goes depth first.
_WAITING_SIZE = 4_000_000

_Start = TypeVar("_Start")


@dataclass(frozen=True)
class Ties:
    """Each node's group, numbered from 0, and its camp if the group's camp is +1."""

    group: Int64s
    side: Int8s

    @classmethod
    def none(cls, nodes: int) -> Self:
        return cls(np.arange(nodes), np.ones(nodes, np.int8))

    def joining(self, one: int, other: int, sign: int) -> Self:
        """These ties and one more, which makes the product of two nodes' camps `sign`."""
        kept, gone = sorted((self.group[one], self.group[other]))
        moved = self.group == gone
        turn = np.int8(sign * self.side[one] * self.side[other])
        group = np.where(moved, kept, self.group - (self.group > gone))
        return type(self)(group, np.where(moved, turn * self.side, self.side))


@dataclass
class Branch:
    """The partitions that keep `ties`. None of them costs less than `bound`."""

    ties: Ties
    bound: int


class Relaxation(Protocol[_Start]):
    def tighten(self, branch: Branch, start: _Start | None) -> Steps[tuple[Floats, _Start]]:
        """Raise `branch.bound` while that pays. Return the levels, and a start for its halves."""


def branch_and_bound(
    block: Block, relaxation: Relaxation[_Start], standing: Standing
) -> Steps[None]:
    """Raise `standing` until no better partition is left, taking the weakest branch first."""
    nodes, serial = len(block.camps), itertools.count()
    most_waiting = _WAITING_SIZE // (nodes + len(block.weights))
    root = Branch(Ties.none(nodes), standing.bound)
    waiting: list[tuple[int, int, Branch, _Start | None]] = [(root.bound, next(serial), root, None)]
    diving: list[tuple[int, int, Branch, _Start | None]] = []
    closed = block.best
    while waiting or diving:
        *_, branch, start = diving.pop() if diving else heapq.heappop(waiting)
        others = min([closed, *(entry[0] for entry in waiting[:1] + diving)])
        if not branch.ties.group.any():
            branch.bound = block.consider(branch.ties.side)
        elif branch.bound < block.enough:
            steps = relaxation.tighten(branch, start)
            try:
                while True:
                    next(steps)
                    standing.bound = max(standing.bound, min(others, branch.bound))
                    yield
            except StopIteration as end:
                levels, start = end.value
        standing.bound = max(standing.bound, min(others, branch.bound))
        if branch.bound >= block.enough:
            closed = min(closed, branch.bound)
        else:
            for ties in _halves(block, branch.ties, levels):
                entry = branch.bound, next(serial), Branch(ties, branch.bound), start
                if diving or len(waiting) >= most_waiting:
                    diving.append(entry)
                else:
                    heapq.heappush(waiting, entry)
        yield


def _halves(block: Block, ties: Ties, levels: Floats) -> list[Ties]:
    """Split on an undecided edge between two groups that weigh heavily on undecided edges."""
    lower, upper = ties.group[block.edges.lower], ties.group[block.edges.upper]
    doubt = np.maximum(levels * (1 - levels), 1e-6) * (lower != upper)
    stake = doubt * block.weights + 1e-30
    at_group = sums_at(lower, upper, stake)
    edge = np.argmax(doubt * at_group[lower] * at_group[upper])
    return [
        ties.joining(block.edges.lower[edge], block.edges.upper[edge], sign) for sign in (1, -1)
    ]
