"""Maximum flows by pushing and relabelling, in whole numbers, so that rounding has no part."""

from typing import NamedTuple

from signsplit.kernels.graph.couplings import Couplings
from signsplit.kernels.jit import Int32s, Int64s, UInt32s, leaf, lean_kernel, signed, unsigned

UNREACHED = 2**31 - 1


class Flow(NamedTuple):
    room: Int64s
    """By arc, how much more it can carry."""
    twins: Int64s
    """By arc, the one that runs the other way."""
    excess: Int64s
    """By node, what it has yet to pass on. A sink has less than none."""
    heights: Int32s
    """By node, at most its distance from a sink."""
    queues: UInt32s
    """Two rows, each with room for any component's nodes."""


@lean_kernel
def pair_arcs(couplings: Couplings, twins: Int64s, cursors: Int64s, sources: UInt32s) -> None:
    """`cursors` begins as a copy of the nodes' starts, and `sources` has room for every arc."""
    starts, neighbours, _ = couplings
    # An arc to a later node waits in one of that node's places.
    for node in range(len(starts) - 1):
        first, waiting = starts[node], cursors[node]
        for place in range(first, waiting):
            cursors[sources[place]] = twins[place]
        for arc in range(first, starts[node + 1]):
            other = signed(neighbours[arc])
            if other < node:
                twins[arc], twins[cursors[other]] = cursors[other], arc
            else:
                twins[cursors[other]], sources[cursors[other]] = arc, node
                cursors[other] += 1


@leaf
def _measure_heights(couplings: Couplings, flow: Flow, first: int, stop: int) -> int:
    """List the nodes that have a way to a sink, the nearest first, and return their number."""
    (starts, neighbours, _), heights, queue = couplings, flow.heights, flow.queues[0]
    head = tail = 0
    for node in range(first, stop):
        heights[node], queue[tail] = 0 if flow.excess[node] < 0 else UNREACHED, node
        tail += flow.excess[node] < 0
    while head < tail:
        node, head = signed(queue[head]), head + 1
        for arc in range(unsigned(starts[node]), unsigned(starts[node + 1])):
            other = neighbours[arc]
            if heights[other] == UNREACHED and flow.room[unsigned(flow.twins[arc])] > 0:
                heights[other], queue[tail], tail = heights[node] + 1, other, tail + 1
    return tail


@leaf
def _next(place: int, size: int) -> int:
    return place + 1 if place + 1 < size else 0


@lean_kernel
def push(couplings: Couplings, flow: Flow, first: int, stop: int) -> bool:
    """One round on a component's nodes. Says whether the flow was at its most already.

    The nodes that are then `UNREACHED` are one side of a minimum cut.
    """
    (starts, neighbours, _), (room, twins, excess, heights, queues) = couplings, flow
    ring, size, head, count = queues[1], stop - first, 0, 0
    for place in range(_measure_heights(couplings, flow, first, stop) - 1, -1, -1):
        ring[count] = queues[0, place]
        count += excess[ring[count]] > 0
    # Between two searches for the true heights, pushing visits each arc about once.
    finished, visits = count == 0, starts[stop] - starts[first]
    tail = count % size
    while count and visits > 0:
        node, lowest = signed(ring[head]), signed(UNREACHED)
        head, count = _next(head, size), count - 1
        visits -= starts[node + 1] - starts[node]
        for arc in range(unsigned(starts[node]), unsigned(starts[node + 1])):
            other = neighbours[arc]
            if room[arc] and heights[other] >= heights[node]:
                lowest = min(lowest, heights[other])
            elif room[arc] and excess[node]:
                amount = min(room[arc], excess[node])
                if -amount < excess[other] <= 0:
                    ring[tail], tail, count = other, _next(tail, size), count + 1
                room[arc] -= amount
                room[unsigned(twins[arc])] += amount
                excess[node] -= amount
                excess[other] += amount
        if excess[node]:
            heights[node] = lowest + 1 if lowest < size else UNREACHED
            if lowest < size:
                ring[tail], tail, count = node, _next(tail, size), count + 1
    return finished
