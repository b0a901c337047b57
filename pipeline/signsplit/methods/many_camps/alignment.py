"""The numbers of camps: by size at first, and after that as they were."""

import numpy as np

from signsplit.kernels.jit import Int32s
from signsplit.kernels.many_camps.alignment import Numbering, align_graphs
from signsplit.kernels.many_camps.fusion import patches_for
from signsplit.kernels.many_camps.level import Level
from signsplit.kernels.many_camps.matching import UNKNOWN, match_all, matching_for
from signsplit.methods.many_camps.levels import (
    connected,
    count_per_component,
    descended,
    in_calls,
    links_for,
    node_counts,
    renumbered,
)
from signsplit.methods.many_camps.presolve import level_of
from signsplit.methods.many_camps.scoring import below_their_count, margins_of
from signsplit.model.camps import Camps
from signsplit.model.clock import Clock
from signsplit.model.problem import Problem
from signsplit.model.segments import spans

_ROUNDS = 3


def relabel(problem: Problem, camps: Camps, max_camps: int | None) -> Camps:
    if not problem.start:
        return camps
    return numbered(level_of(problem, max_camps), problem, camps, max_camps, rounds=0)


def align(problem: Problem, camps: Camps, max_camps: int | None, tries: int = _ROUNDS) -> Camps:
    """A node that goes back can leave a neighbour with a gain, which is then taken."""
    whole = level_of(problem, max_camps)
    camps = numbered(whole, problem, camps, max_camps, rounds=_ROUNDS)
    gaining = (margins_of(whole, camps, max_camps) < 0) & ~whole.pinned
    if tries and len(picks := np.flatnonzero(count_per_component(whole, gaining))):
        nodes, problem = spans(whole.node_starts, picks), problem.select(picks)
        level = level_of(problem, max_camps)
        lowest = renumbered(level, below_their_count(camps[nodes]))
        camps[nodes] = align(problem, descended(level, lowest, Clock()), max_camps, tries - 1)
    return camps


def numbered(
    whole: Level, problem: Problem, camps: Camps, max_camps: int | None, *, rounds: int
) -> Int32s:
    """Camps with the numbers of their pins, or else of the start. Others get the lowest numbers
    left, the largest first.

    In each round, nodes go back to their start where that is free. With any number of camps, a
    round also splits camps that friendly edges do not connect.
    """
    count, largest = len(camps), node_counts(whole).max(initial=0)
    unknown = np.full(count, UNKNOWN, np.int32)
    given = np.stack([camps, problem.start.over(unknown), problem.pins.over(unknown)])
    nodes, starts = np.arange(count, dtype=np.int32), whole.node_starts
    numbers = int(min(2 * largest, max_camps or np.inf))
    if max_camps is not None:
        given[given >= max_camps] = UNKNOWN
        # Each connected component can then take any numbers, whatever the others have.
        root = connected(whole, by_friends=False)
        nodes = np.argsort(root, kind="stable").astype(np.int32)
        starts = np.append(np.flatnonzero(root[nodes] == nodes), count)
    # The kernel keeps tables by number, so a user's large numbers get small stand-ins.
    is_large = given >= numbers
    large, place = np.unique(given[is_large], return_inverse=True)
    given[is_large] = numbers + place
    matching = matching_for(2 * largest + len(large))
    if rounds:
        first_of_graph, splits = np.searchsorted(starts, whole.node_starts), max_camps is None
        numbering = Numbering(nodes, starts, first_of_graph, numbers, splits, given[2], rounds)
        rooms = matching, patches_for(count), np.empty(count, np.int32), links_for(whole)
        in_calls(align_graphs, whole, given[0], given[1], numbering, rooms, clock=Clock())
    else:
        allowed = np.full(len(starts) - 1, numbers)
        match_all(nodes, starts, allowed, given[0], given[1], given[2], matching)
    return np.array(np.append(np.arange(numbers), large).take(given[0]), np.int32)
