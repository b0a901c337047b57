"""Frustrated cycles that share no unit of weight, in components of up to 128 nodes.

A set of nodes is then two words, so a search takes all of a node's edges at once, and there is no
network to lay out. It serves many camps: a cycle has just one hostile edge.
"""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from signsplit.kernels.jit import Floats, Int8s, Int32s, Int64s, leaf, lean_kernel, signed, unsigned
from signsplit.kernels.many_camps.level import Level, arcs_of, nodes_of

_NODES = 128
# Short cycles use up least, so each lap allows paths with so many nodes between the ends. Until
# the last, they keep to nodes whose own frustrated edges leave room to spare.
_LAPS = 1, 2, _NODES - 1, _NODES
_AMPLE = _NODES


_Set = tuple[int, int]


class Masks(NamedTuple):
    """Room for one component. Sets of nodes are rows of two words."""

    satisfied: Int64s
    """By node, the far ends of its satisfied edges that have room."""
    layers: Int64s
    """By their distance from where a search began."""
    members: Int64s
    """By camp, and then the nodes that have room to spare."""
    spare: Int64s
    """By node, its satisfied units less its frustrated ones. A path through it takes two."""
    room: Int8s
    """In units, by the two ends of an edge."""
    demands: Int32s
    """The ends of each frustrated edge, as a place in `room`."""


def empty_masks() -> Masks:
    satisfied, layers, members = np.zeros((3, _NODES + 1, 2), np.int64)
    by_ends = np.zeros(_NODES**2, np.int8), np.zeros(_NODES**2, np.int32)
    return Masks(satisfied, layers, members, np.zeros(_NODES, np.int64), *by_ends)


@lean_kernel
def pack_units(level: Level, units: Floats, camps: Int32s, masks: Masks, bounds: Floats) -> None:
    """Fill in the bound of each component that has a unit. No weight is above 127 of those."""
    for component in range(len(units)):
        unit, nodes, cycles = units[component], nodes_of(level, component), 0
        if unit == 0:
            continue
        own = camps[nodes.start : nodes.stop]
        waiting = _lay_out(level, nodes, own, 1 / unit, masks)
        for longest in _LAPS:
            listed, waiting = waiting, 0
            for turn in range(listed):
                demand = masks.demands[unsigned(waiting)] = masks.demands[turn] + 0
                while masks.room[unsigned(demand)] and _route(masks, own, demand, longest):
                    masks.room[unsigned(demand)] -= 1
                    cycles += 1
                waiting += masks.room[unsigned(demand)] > 0
        bounds[component] = cycles * unit


@leaf
def _only(node: int, wanted: bool) -> _Set:
    bit = signed(wanted) << (node & 63)
    return bit & (node >> 6) - 1, bit & -(node >> 6)


@leaf
def _row(sets: Int64s, index: int) -> _Set:
    return sets[unsigned(index), 0], sets[unsigned(index), 1]


@leaf
def _put(sets: Int64s, index: int, nodes: _Set) -> None:
    sets[unsigned(index), 0], sets[unsigned(index), 1] = nodes


@leaf
def _both(one: _Set, other: _Set) -> _Set:
    return one[0] & other[0], one[1] & other[1]


@leaf
def _either(one: _Set, other: _Set) -> _Set:
    return one[0] | other[0], one[1] | other[1]


@leaf
def _without(one: _Set, other: _Set) -> _Set:
    return one[0] & ~other[0], one[1] & ~other[1]


@leaf
def _any(nodes: _Set) -> bool:
    return nodes[0] | nodes[1] != 0


@leaf
def _lowest(nodes: _Set) -> int:
    return int(trailing_zeros(nodes[0]) + (nodes[0] == 0) * trailing_zeros(nodes[1]))


@leaf
def _lay_out(level: Level, nodes: range, camps: Int32s, per_unit: float, masks: Masks) -> int:
    """Return how many edges are frustrated."""
    demands, ample = 0, (0, 0)
    for node in range(len(camps)):
        _put(masks.members, camps[node], (0, 0))
    for node in range(len(camps)):
        camp, satisfied, spare = camps[node], (0, 0), 0
        _put(masks.members, camp, _either(_row(masks.members, camp), _only(node, True)))
        for arc in arcs_of(level, nodes.start + node):
            other, weight = level.neighbours[arc] - nodes.start, level.weights[arc]
            content, ends = (camps[unsigned(other)] == camp) == (weight > 0), node * _NODES + other
            satisfied = _either(satisfied, _only(other, content))
            room = masks.room[unsigned(ends)] = int(abs(weight) * per_unit + 0.5)
            spare += room if content else -room
            masks.demands[unsigned(demands)] = ends
            demands += (other > node) & (not content)
        _put(masks.satisfied, node, satisfied)
        masks.spare[node], ample = spare, _either(ample, _only(node, spare > 1))
    _put(masks.members, _AMPLE, ample)
    return demands


@leaf
def _route(masks: Masks, camps: Int32s, demand: int, longest: int) -> bool:
    """Send a unit on a shortest path between a demand's ends. It changes camp at most once."""
    satisfied, layers = masks.satisfied, masks.layers
    start, goal = demand // _NODES, demand % _NODES
    near, far = (
        _row(masks.members, camps[unsigned(start)]),
        _row(masks.members, camps[unsigned(goal)]),
    )
    ample, allowed = _row(masks.members, _AMPLE), _either(near, far)
    allowed = _both(allowed, ample) if longest < _NODES else allowed
    last = _both(_row(satisfied, goal), allowed)
    layer = _both(_row(satisfied, start), allowed)
    unseen, length = _without(allowed, _only(start, True)), 1
    while not _any(_both(layer, last)):
        if length == longest or not (_any(layer) and _any(last)):
            return False
        _put(layers, length, layer)
        unseen, length, reached = _without(unseen, layer), length + 1, (0, 0)
        while _any(layer):
            node = _lowest(layer)
            layer = layer[0] & layer[0] - 1, layer[1] & layer[1] - (layer[0] == 0)
            onward = _row(masks.members, camps[unsigned(node)])
            reached = _either(reached, _both(_row(satisfied, node), _either(onward, far)))
        layer = _both(reached, unseen)
    _put(layers, length, layer)
    _put(layers, 0, _only(start, True))
    node, within = goal, _either(near, far)
    for step in range(length, -1, -1):
        before = _lowest(_both(_both(_row(satisfied, node), _row(layers, step)), within))
        ends = unsigned(min(node, before) * _NODES + max(node, before))
        masks.room[ends] -= 1
        full = masks.room[ends] == 0
        _put(satisfied, node, _without(_row(satisfied, node), _only(before, full)))
        _put(satisfied, before, _without(_row(satisfied, before), _only(node, full)))
        masks.spare[unsigned(before)] -= 2 * (step > 0)
        ample = _without(ample, _only(before, masks.spare[unsigned(before)] < 2))
        node, within = before, _either(near, _row(masks.members, camps[unsigned(before)]))
    _put(masks.members, _AMPLE, ample)
    return True
