"""Between the user's graphs and the components that the search works on."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from signsplit.kernels.graph.coalescing import couplings_of
from signsplit.kernels.graph.couplings import Couplings
from signsplit.kernels.jit import Flags, Floats, Int32s, Int64s
from signsplit.kernels.many_camps.grouping import follow_dominant_edges
from signsplit.kernels.many_camps.level import Level
from signsplit.kernels.many_camps.matching import UNKNOWN
from signsplit.kernels.many_camps.voting import Poll
from signsplit.methods.many_camps.by_votes import poll_for
from signsplit.methods.many_camps.effort import FEW_NODES
from signsplit.methods.many_camps.levels import (
    Contraction,
    connected,
    count_per_component,
    descended,
    frustrations,
    node_counts,
    per_node,
)
from signsplit.methods.many_camps.peeling import Peeling
from signsplit.methods.many_camps.scoring import margins_of
from signsplit.methods.precision import Precision
from signsplit.methods.presolved import PresolvedGraphs
from signsplit.methods.scoring import score
from signsplit.model.camps import PartialCamps
from signsplit.model.clock import Clock
from signsplit.model.problem import Problem
from signsplit.model.segments import owners, starts_of

# A round of reductions is made if it removes this share of a graph's nodes.
_WORTHWHILE, _MOST_ROUNDS = 0.04, 3
# Each anchor is made hostile to this many of the next ones.
_RIVALS = 31
_MOST_POLISHES = 8


class Polished(NamedTuple):
    camps: Int32s
    margins: Floats
    gains: Floats
    """By graph, from nodes that the reductions had held together or the search had left."""


def level_of(problem: Problem, max_camps: int | None) -> Level:
    """Each graph as one component."""
    graphs, nodes = problem.graphs, problem.graphs.node_counts
    allowed = np.minimum(nodes, max_camps or nodes)
    return Level(*couplings_of(graphs), graphs.node_starts, allowed, problem.pins.known)


class Presolved(PresolvedGraphs):
    """Graphs with their pins merged, their reductions made and their components apart.

    `max_camps` is None for any number.
    """

    def __init__(self, problem: Problem, max_camps: int | None, clock: Clock) -> None:
        self.graphs, self._problem, self._max_camps = problem.graphs, problem, max_camps
        merged, self._stand_in = _with_anchors(problem)
        level = self._whole = level_of(merged, max_camps)
        self.precision = Precision(self.graphs, Couplings(*level[:3]), two_camps=False)
        group, roots = self._stand_in, np.arange(len(self._stand_in))
        self.poll = poll_for(level, self.precision.steps)
        self._peeled: tuple[Int32s, Peeling, Contraction] | None = None
        units = self.poll.units  # A graph that has one is left as it is.
        if units.all():
            self.level, self.graph_of_component = level, np.arange(len(units))
            self._group, self._roots, self._left_out = group, roots, group
            return
        root, shrinks = _dominant_groups(level, units == 0)
        for _ in range(_MOST_ROUNDS):
            # For a small graph, a further round costs more than it saves.
            if not (again := shrinks & (self.graphs.node_counts > FEW_NODES)).any():
                break
            root = np.where(per_node(level, again), root, np.arange(len(root), dtype=np.int32))
            reduced = Contraction.of_chosen(level, root, np.ones_like(again), clock)
            level, group, roots = reduced.level, reduced.group[group], roots[reduced.roots]
            root, shrinks = _dominant_groups(level, units == 0)

        each, within = np.arange(len(root), dtype=np.int32), np.zeros_like(root)
        large = (units == 0) & (self.graphs.node_counts > FEW_NODES) & (max_camps is not None)
        if peeling := Peeling.of(level, large, _WORTHWHILE):
            # A merge could give a node that is set aside more edges.
            root = np.where(
                per_node(level, count_per_component(level, peeling.aside) > 0), each, root
            )
            within = (1 + each) * peeling.aside

        # With any number of camps, what no friendly edges connect is best left apart.
        kept = np.flatnonzero(root == each)
        lowest = connected(level, within, by_friends=max_camps is None)
        np.copyto(lowest, per_node(level, level.node_starts[:-1]), where=per_node(level, units > 0))
        lowest = lowest[kept]
        sizes = np.bincount(lowest)
        shared = sizes[lowest] > 1
        kept = kept[shared][np.argsort(lowest[shared], kind="stable")]
        firsts = np.flatnonzero(sizes > 1)
        self.graph_of_component = level.node_starts.searchsorted(firsts, "right") - 1
        sizes, allowed = sizes[firsts], level.allowed[self.graph_of_component]
        self.poll = Poll._make(each[self.graph_of_component] for each in self.poll)
        if np.array_equal(sizes, node_counts(level)):
            apart = Contraction(level, root, kept)
        else:
            apart = Contraction.of(level, root, kept, sizes, allowed, clock)
        self.level, self._group, self._roots = apart.level, apart.group[group], roots[kept]
        self._left_out = roots[root[group]].astype(np.int32)
        self._peeled = (group, peeling, apart) if peeling else None

    def _frustrations_of_good(self) -> tuple[Floats, Floats]:
        whole = score(self.graphs, self._expanded(self.good)[self._stand_in]).frustration
        return whole, frustrations(self.level, self.good)

    def whole(self) -> Level:
        """The graphs as they were given."""
        return level_of(self._problem, self._max_camps) if self._problem.pins else self._whole

    def projected(self, start: PartialCamps) -> Int32s:
        """Camps of the components that are no worse than `start`, once the pins are applied."""
        camps = self._problem.pins.over(start.over(np.full(len(start.known), UNKNOWN)))[self._roots]
        if self._max_camps is None:
            camps = np.where(camps == UNKNOWN, 2**31 + np.arange(len(camps)), camps)
        else:
            camps = np.where((camps == UNKNOWN) | (camps >= self._max_camps), 0, camps)
        component = owners(self.level.node_starts).astype(np.int64)
        listed, place = np.unique(component << 32 | camps, return_inverse=True)
        return (place - np.searchsorted(listed, component << 32)).astype(np.int32)

    def restored(self, camps: Int32s, clock: Clock) -> Polished:
        """Camps of the graphs, in no order, in which no node gains by moving alone."""
        found = self._polished(self._whole, self._expanded(camps), _MOST_POLISHES, clock)
        return found._replace(camps=found.camps[self._stand_in]) if self._problem.pins else found

    def _polished(self, level: Level, camps: Int32s, rounds: int, clock: Clock) -> Polished:
        if self._max_camps is None:
            # What no friendly edges connect is left apart.
            camps = connected(level, camps, by_friends=True)
            camps -= per_node(level, level.node_starts[:-1].astype(np.int32))
        margins, gains = margins_of(level, camps, self._max_camps), np.zeros(len(level.allowed))
        changed = count_per_component(level, (margins < 0) & ~level.pinned) > 0
        if not (rounds and changed.any()):
            return Polished(camps, margins, gains)
        selection = Contraction.selection(level, changed, clock)
        level, before = selection.level, selection.down(camps)
        moved = descended(level, before.copy(), clock, margins[selection.roots] < 0)
        after = self._polished(level, moved, rounds - 1, clock)
        gains[changed] = (frustrations(level, before) - frustrations(level, after.camps)).clip(0)
        camps[selection.roots], margins[selection.roots] = after.camps, after.margins
        return Polished(camps, margins, gains)

    def _expanded(self, camps: Int32s) -> Int32s:
        if self.level is self._whole and self.poll.units.all():
            return camps.copy()
        if self._peeled:
            group, peeling, apart = self._peeled
            return peeling.restored(apart.up(camps, np.zeros_like(apart.group))).take(group)
        full, kept = np.zeros_like(self._left_out), self._group >= 0
        if self._max_camps is None:
            # A camp is named after one of its component's nodes, so that no two have one name.
            camps = self._roots[per_node(self.level, self.level.node_starts[:-1]) + camps].astype(
                np.int32
            )
            full = self._left_out
        return np.where(kept, camps.take(self._group), full) if len(camps) else full


def _dominant_groups(level: Level, among: Flags) -> tuple[Int32s, Flags]:
    """The root of each node's group, and the graphs in which there are enough groups to bother."""
    each = np.arange(len(level.pinned), dtype=np.int32)
    root = np.empty_like(each)
    follow_dominant_edges(level, root)
    joining = count_per_component(level, root != each)
    worthwhile = among & (joining > _WORTHWHILE * node_counts(level))
    return np.where(per_node(level, worthwhile), root, each), worthwhile


def _with_anchors(problem: Problem) -> tuple[Problem, Int32s]:
    """Move the rows of the nodes with one pin to the first of them, their anchor.

    Hostile rows between anchors cost nothing, as those are apart, and let the bounds see the pins.
    Also return the node that stands in for each.
    """
    graphs, pins, pinned = problem.graphs, problem.pins.camp, np.flatnonzero(problem.pins.known)
    stand_in = np.arange(len(pins), dtype=np.int32)
    if not len(pinned):
        return problem, stand_in
    graph_of = owners(graphs.node_starts).astype(np.int64)
    keys = graph_of[pinned] << 32 | pins[pinned]
    _, first, kind = np.unique(keys, return_index=True, return_inverse=True)
    anchors = pinned[first]
    stand_in[pinned] = anchors[kind]
    offset: Int64s = graphs.node_starts[:-1].repeat(graphs.row_counts)
    source, target = stand_in[graphs.source + offset], stand_in[graphs.target + offset]
    size = np.abs(graphs.weight) * (source != target)
    strength = np.bincount(source, size, len(pins)) + np.bincount(target, size, len(pins))

    anchors, steps = anchors[strength[anchors] > 0], range(1, _RIVALS + 1)
    one = np.concatenate([anchors[:-step] for step in steps])
    other = np.concatenate([anchors[step:] for step in steps])
    one, other = (ends[graph_of[one] == graph_of[other]] for ends in (one, other))
    source, target = np.concatenate([source, one]), np.concatenate([target, other])
    # No friendly rows can cancel so much, so the anchors stay in one component.
    weight = np.concatenate([graphs.weight, -2 * np.minimum(strength[one], strength[other])])
    order = np.argsort(graph_of[source], kind="stable")
    offset = graphs.node_starts[graph_of[source[order]]]
    graphs = replace(
        graphs,
        row_starts=starts_of(np.bincount(graph_of[source], minlength=len(graphs))),
        source=(source[order] - offset).astype(np.int32),
        target=(target[order] - offset).astype(np.int32),
        weight=weight[order],
        is_field=None,
    )
    is_anchor = problem.pins.known & (stand_in == np.arange(len(pins)))
    return Problem.of(graphs, pins=PartialCamps(pins, is_anchor)), stand_in
