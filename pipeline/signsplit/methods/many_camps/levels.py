"""Levels as the search handles them: built, contracted, scored and descended."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from signsplit.kernels.jit import Flags, Floats, Int32s, Int64s
from signsplit.kernels.many_camps import descent, grouping
from signsplit.kernels.many_camps.level import Level, renumber, sum_frustration
from signsplit.model.clock import Clock
from signsplit.model.segments import starts_of


def node_counts(level: Level) -> Int64s:
    return level.node_starts[1:] - level.node_starts[:-1]


def arc_counts(level: Level) -> Int64s:
    starts = level.starts[level.node_starts]
    return starts[1:] - starts[:-1]


def sizes_of(level: Level) -> tuple[Int64s, Int64s]:
    return node_counts(level), arc_counts(level)


def per_node(level: Level, of_components: np.ndarray) -> np.ndarray:
    return of_components.repeat(node_counts(level))


def count_per_component(level: Level, flags: Flags) -> Int64s:
    before = flags.nonzero()[0].searchsorted(level.node_starts)
    return before[1:] - before[:-1]


def in_calls(
    kernel: Callable[..., None],
    level: Level,
    *arguments: object,
    clock: Clock,
    may_stop: bool = False,
) -> bool:
    """Call a kernel that takes a cursor until it is through `level`. Did it get there?"""
    cursor = np.zeros(2, np.int64)
    while cursor[0] < len(level.allowed):
        if clock.expired() and may_stop:
            return False
        kernel(level, *arguments, cursor)
    return True


def frustrations(level: Level, camps: Int32s, chosen: Flags | None = None) -> Floats:
    """Infinite for a component that is not chosen."""
    values = np.full(len(level.allowed), np.inf)
    sum_frustration(level, camps, values > 0 if chosen is None else chosen, values)
    return values


def renumbered(level: Level, camps: Int32s) -> Int32s:
    """Change `camps` in place to the lowest numbers."""
    renumber(level.node_starts, camps, np.empty(camps.max(initial=0) + 1, np.int32))
    return camps


def with_pins_apart(level: Level, camps: Int32s) -> Int32s:
    """Change `camps` in place, so that the pinned nodes have the lowest numbers."""
    pinned = count_per_component(level, level.pinned)
    camps[level.pinned] = np.arange(pinned.sum()) - starts_of(pinned)[:-1].repeat(pinned)
    return camps


def rivalries(level: Level) -> Flags:
    """By arc, whether it joins two pinned nodes."""
    return level.pinned.repeat(np.diff(level.starts)) & level.pinned[level.neighbours]


def descended(level: Level, camps: Int32s, clock: Clock, awake: Flags | None = None) -> Int32s:
    """Change `camps` in place until no node gains by moving alone."""
    awake = np.ones(len(camps), np.bool_) if awake is None else awake
    pull = np.zeros(level.allowed.max(initial=0))
    in_calls(descent.descend, level, camps, awake, pull, clock=clock)
    return camps


def connected(level: Level, *partitions: Int32s, by_friends: bool) -> Int32s:
    """For each node, the lowest that it is connected with inside a camp of up to two partitions."""
    root = np.empty(len(level.pinned), np.int32)
    within = partitions or (np.zeros_like(root),)
    above = 0.0 if by_friends else -np.inf
    grouping.connect_all(level, (within[0], within[-1]), above, root, links_for(level))
    return root


def links_for(level: Level) -> Int32s:
    """Room for the two ends of each edge of any component, and for one edge more."""
    return np.empty((2, arc_counts(level).max(initial=0) // 2 + 1), np.int32)


@dataclass(frozen=True)
class Contraction:
    """A level made from groups of another's nodes. `group` is -1 for a node that was left out."""

    level: Level
    group: Int32s
    roots: Int64s
    """For each node of `level`, the one that names its group."""

    @classmethod
    def of(
        cls, fine: Level, root: Int32s, roots: Int64s, sizes: Int64s, allowed: Int64s, clock: Clock
    ) -> Self:
        """Keep the groups of `roots`, in that order, as components of `sizes` nodes."""
        count, arcs = len(roots), len(fine.weights) + 2
        group = np.full(len(root), -1, np.int32)
        members = np.full(count + 1, -1, np.int32), np.empty(len(root), np.int32)
        grouping.list_members(root, roots, group, members)
        room = np.zeros(count + 1, np.int64), np.empty(arcs, np.uint32), np.empty(arcs)
        pinned = np.zeros(count + 1, np.bool_)
        pinned[group[fine.pinned]] = True
        level = Level(*room, starts_of(sizes), np.minimum(allowed, sizes), pinned[:-1])
        in_calls(grouping.contract, level, fine, group, members, np.full(count, -1), clock=clock)
        arcs = level.starts[-1]
        return cls(level._replace(neighbours=room[1][:arcs], weights=room[2][:arcs]), group, roots)

    @classmethod
    def of_chosen(cls, fine: Level, root: Int32s, chosen: Flags, clock: Clock) -> Self:
        """Keep all groups of the chosen components."""
        kept = (root == np.arange(len(root), dtype=np.int32)) & per_node(fine, chosen)
        sizes = count_per_component(fine, kept)[chosen]
        return cls.of(fine, root, np.flatnonzero(kept), sizes, fine.allowed[chosen], clock)

    @classmethod
    def selection(cls, fine: Level, chosen: Flags, clock: Clock) -> Self:
        """The chosen components as they are."""
        each = np.arange(len(fine.pinned), dtype=np.int32)
        if chosen.all():
            return cls(fine, each, np.arange(len(each)))
        picks = np.flatnonzero(chosen)
        if len(picks) == 0 or picks[-1] - picks[0] >= len(picks):
            return cls.of_chosen(fine, each, chosen, clock)
        # Those in a row, such as a giant among specks, need no pass over their nodes.
        node_starts = fine.node_starts[picks[0] : picks[-1] + 2]
        first, stop = node_starts[[0, -1]].tolist()
        starts, group = fine.starts[first : stop + 1], np.full_like(each, -1)
        arcs, group[first:stop] = slice(starts[0], starts[-1]), each[: stop - first]
        couplings = starts - starts[0], fine.neighbours[arcs] - first, fine.weights[arcs]
        own = node_starts - first, fine.allowed[picks], fine.pinned[first:stop]
        return cls(Level(*couplings, *own), group, np.arange(first, stop))

    def down(self, camps: Int32s) -> Int32s:
        return renumbered(self.level, camps[self.roots])

    def up(self, coarse: Int32s, others: Int32s) -> Int32s:
        """Camps for the finer level, with `others` for the nodes that were left out."""
        return np.where(self.group >= 0, coarse.take(self.group), others) if len(coarse) else others
