"""A quick packing of frustrated cycles, in components of up to 128 nodes.

A set of nodes is then two words, so a search takes all of a node's edges at once, and there is no
network to lay out. No cycle is taken back. Weights are rounded toward zero, so a bound stays one.
"""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from signsplit.kernels.graph.couplings import Couplings
from signsplit.kernels.jit import Floats, Int32s, Int64s, leaf, lean_kernel, signed, unsigned

MOST_NODES = 128
# Reductions halve weights, so a step has this many units.
_STEP = 64
MOST_STEPS = 2**24
"""A heavier weight is cut down to this."""
# Short cycles use up least, so each lap allows paths with so many nodes between the ends. Until
# the last, they keep to nodes whose own frustrated edges leave room to spare.
_LAPS = 1, 2, MOST_NODES - 1, MOST_NODES
_AMPLE = MOST_NODES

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
    """By node, its satisfied units less its frustrated ones. A path through it counts twice."""
    path: Int32s
    room: Int32s
    """In units, by the two ends of an edge."""
    demands: Int32s
    """The ends of each frustrated edge, as a place in `room`."""


def empty_masks() -> Masks:
    satisfied, layers, members = np.zeros((3, MOST_NODES + 1, 2), np.int64)
    path, room, demands = np.empty((3, MOST_NODES**2), np.int32)
    return Masks(satisfied, layers, members, np.zeros(MOST_NODES, np.int64), path, room, demands)


@lean_kernel
def pack_in_masks(
    couplings: Couplings,
    component_starts: Int64s,
    partitions: tuple[Int32s, Int32s],
    steps: Floats,
    masks: Masks,
    bounds: Floats,
) -> None:
    """Fill in the bound of each component that has a step.

    It packs around the first partition. A path changes its camp in the second at most once.
    """
    for component in range(len(steps)):
        first, stop = component_starts[component], component_starts[component + 1]
        if steps[component] == 0:
            continue
        camps, regions, packed = partitions[0][first:stop], partitions[1][first:stop], 0
        waiting = _lay_out(couplings, first, camps, regions, steps[component] / _STEP, masks)
        for longest in _LAPS:
            listed, waiting = waiting, 0
            for turn in range(listed):
                demand, amount = masks.demands[turn] + 0, 1
                while amount and masks.room[unsigned(demand)]:
                    length = _find_path(masks, regions, demand, longest)
                    amount = _carry(masks, demand, length) if length else 0
                    packed += amount
                masks.demands[unsigned(waiting)] = demand
                waiting += masks.room[unsigned(demand)] > 0
        bounds[component] = packed / _STEP * steps[component]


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
def _edge(one: int, other: int) -> int:
    return unsigned(min(one, other) * MOST_NODES + max(one, other))


@leaf
def _lay_out(
    couplings: Couplings, first: int, camps: Int32s, regions: Int32s, unit: float, masks: Masks
) -> int:
    """Return how many edges are frustrated."""
    (starts, neighbours, weights), demands, ample = couplings, 0, (0, 0)
    for node in range(len(camps)):
        _put(masks.members, regions[node], (0, 0))
    for node in range(len(camps)):
        camp, region, satisfied, spare = camps[node], regions[node], (0, 0), 0
        _put(masks.members, region, _either(_row(masks.members, region), _only(node, True)))
        at = unsigned(first + node)
        for arc in range(unsigned(starts[at]), unsigned(starts[at + unsigned(1)])):
            other, weight = neighbours[arc] - first, weights[arc]
            content, ends = (
                (camps[unsigned(other)] == camp) == (weight > 0),
                node * MOST_NODES + other,
            )
            room = masks.room[unsigned(ends)] = int(
                min(abs(weight) / unit, float(MOST_STEPS * _STEP))
            )
            satisfied = _either(satisfied, _only(other, content))
            spare += room if content else -room
            masks.demands[unsigned(demands)] = ends
            demands += (other > node) & (not content)
        _put(masks.satisfied, node, satisfied)
        masks.spare[node], ample = spare, _either(ample, _only(node, spare > _STEP))
    _put(masks.members, _AMPLE, ample)
    return demands


@leaf
def _find_path(masks: Masks, camps: Int32s, demand: int, longest: int) -> int:
    """Write a shortest path between a demand's ends. Return how many nodes lie between, or 0."""
    satisfied, layers = masks.satisfied, masks.layers
    start, goal = demand // MOST_NODES, demand % MOST_NODES
    near, far = (
        _row(masks.members, camps[unsigned(start)]),
        _row(masks.members, camps[unsigned(goal)]),
    )
    allowed = within = _either(near, far)
    allowed = _both(allowed, _row(masks.members, _AMPLE)) if longest < MOST_NODES else allowed
    last = _both(_row(satisfied, goal), allowed)
    layer = _both(_row(satisfied, start), allowed)
    unseen, length = _without(allowed, _only(start, True)), 1
    while not _any(_both(layer, last)):
        if length == longest or not (_any(layer) and _any(last)):
            return 0
        _put(layers, length, layer)
        unseen, length, reached = _without(unseen, layer), length + 1, (0, 0)
        while _any(layer):
            node = _lowest(layer)
            layer = layer[0] & layer[0] - 1, layer[1] & layer[1] - (layer[0] == 0)
            onward = _row(masks.members, camps[unsigned(node)])
            reached = _either(reached, _both(_row(satisfied, node), _either(onward, far)))
        layer = _both(reached, unseen)
    _put(layers, length, layer)
    masks.path[0], masks.path[unsigned(length + 1)], node = start, goal, goal
    for step in range(length, 0, -1):
        node = _lowest(_both(_both(_row(satisfied, node), _row(layers, step)), within))
        masks.path[unsigned(step)] = node
        within = _either(near, _row(masks.members, camps[unsigned(node)]))
    return length


@leaf
def _carry(masks: Masks, demand: int, length: int) -> int:
    """Send as much as fits along the path, and return that."""
    satisfied, path, room, ample = (
        masks.satisfied,
        masks.path,
        masks.room,
        _row(masks.members, _AMPLE),
    )
    amount = room[unsigned(demand)] + 0
    for step in range(length + 1):
        amount = min(amount, room[_edge(path[step], path[step + 1])])
    room[unsigned(demand)] -= amount
    for step in range(length + 1):
        one, other = path[step] + 0, path[step + 1] + 0
        room[_edge(one, other)] -= amount
        full = room[_edge(one, other)] == 0
        _put(satisfied, one, _without(_row(satisfied, one), _only(other, full)))
        _put(satisfied, other, _without(_row(satisfied, other), _only(one, full)))
        masks.spare[unsigned(one)] -= 2 * amount * (step > 0)
        ample = _without(ample, _only(one, masks.spare[unsigned(one)] <= _STEP))
    _put(masks.members, _AMPLE, ample)
    return int(amount)
