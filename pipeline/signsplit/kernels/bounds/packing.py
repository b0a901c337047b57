"""Greedy packing of frustrated cycles around a partition.

Every partition frustrates an edge of each frustrated cycle. So if cycles carry amounts that
together fit within each edge's weight, the amounts add up to a lower bound. Here each frustrated
edge is a *demand*, to be routed between its ends over the satisfied edges.
"""

from typing import NamedTuple

import numpy as np

from signsplit.kernels.bounds.network import (
    SHUT,
    Network,
    lay_out,
    list_edges,
    may_enter,
    root_scale,
)
from signsplit.kernels.bounds.paths import LOW_HALF, carry, find_bridge, find_obstacle, write_cycle
from signsplit.kernels.graph.couplings import Couplings
from signsplit.kernels.jit import Floats, Int8s, Int32s, Int64s, helper, lean_kernel, signed

FIRST_EVICTING_LAP = 2
# Packing ends after this many laps without a gain.
_IDLE_LAPS = 16
# What a search and a triangle count for, in arcs, beyond those that they visit.
_SEARCH_COST, _TRIANGLE_COST = 8, 8
_LAST_MARK = (SHUT >> 32) - 4


class Progress(NamedTuple):
    """Where a packing stands, so that it can go on in another call."""

    budget: int  # above 0 if the packing ended of itself
    cycles: int
    gap: int  # the demands' room, in units
    least_gap: int
    # The open demands wait in `Network.demands`, a ring with a place for each edge.
    front: int
    waiting: int
    lap: int
    left_in_lap: int
    last_gain: int  # the lap in which `least_gap` was reached
    mark: int


@lean_kernel
def pack_components(
    couplings: Couplings,
    component_starts: Int64s,
    camps: Int8s | Int32s,
    work: Floats,
    net: Network,
    bounds: Floats,
) -> tuple[float, int, Progress]:
    """Fill `bounds`. The last component stays in `net`: return its root scale, step, progress."""
    root, step, progress = 1.0, 1, Progress(0, 0, 0, 0, 0, 0, 0, 0, 0, 0)
    for component in range(len(bounds)):
        first, stop = component_starts[component], component_starts[component + 1]
        budget = int(min(work[component], 1e18)) - (
            couplings.starts[stop] - couplings.starts[first]
        )
        bounds[component] = 0
        if budget < 0:
            continue
        frustration = list_edges(couplings, first, stop, camps, net)
        if not 0 < frustration < np.inf:
            continue
        root = root_scale(frustration)
        wanted, step = lay_out(net, stop - first, root)
        progress = _pack_triangles(net, stop - first, wanted, budget)
        progress = _pack_paths(net, stop - first, step, progress)
        gap = progress.least_gap - progress.least_gap % step
        bounds[component] = (wanted - gap) / root / root
    return root, step, progress


@lean_kernel
def pack_further(net: Network, nodes: int, step: int, progress: Progress) -> Progress:
    return _pack_paths(net, nodes, step, progress)


@helper
def _pack_triangles(net: Network, nodes: int, gap: int, budget: int) -> Progress:
    """Meet what demands the shortest cycles can, and line up the rest."""
    begin, middle, head, edge, room = net.begin, net.middle, net.head, net.edge, net.room
    cycles = waiting = net.cycle_starts[0] = 0
    for node in range(nodes):
        mark, marked = node + 1, False
        for arc in range(np.uint64(middle[node]), np.uint64(begin[node + 1])):
            other, demand = head[arc], edge[arc]
            # The busier end is marked once for all its demands, and the other end is scanned.
            first, degree = signed(begin[other]), signed(middle[other] - begin[other])
            if degree + (other > node) > signed(middle[node] - begin[node]):
                continue
            if not marked:
                marked = True
                for side in range(np.uint64(begin[node]), np.uint64(middle[node])):
                    net.seen[head[side]] = max(net.seen[head[side]], mark << 32 | edge[side])
            # Starting anywhere spreads the load. From the top, each scan would pass the full edges.
            offset = (demand * 2654435761 & LOW_HALF) * degree >> 32
            for _ in range(degree if budget > 0 else 0):
                budget -= 1
                offset = offset + 1 if offset + 1 < degree else 0
                apex = head[np.uint64(first + offset)]
                if net.seen[apex] >> 32 != mark or not may_enter(net.camp, apex, node, other):
                    continue
                near, far = np.uint32(net.seen[apex] & LOW_HALF), edge[np.uint64(first + offset)]
                amount = min(min(room[demand], net.spare[apex]), min(room[near], room[far]))
                if room[near] == amount:
                    net.seen[apex] = 0
                slot, swapped = 3 * cycles, other < node
                net.cycle_edges[slot] = demand
                net.cycle_edges[slot + 1 + swapped], net.cycle_edges[slot + 2 - swapped] = near, far
                net.cycle_starts[cycles + 1], net.amounts[cycles] = slot + 3, 0
                carry(net, cycles, amount, True)
                cycles += amount > 0
                gap -= amount
                budget -= _TRIANGLE_COST
                if room[demand] == 0:
                    break
            net.demands[waiting] = demand
            waiting += room[demand] > 0
    return Progress(budget, cycles, gap, gap, 0, waiting, 0, waiting, 0, nodes + 1)


@helper
def _pack_paths(net: Network, nodes: int, step: int, progress: Progress) -> Progress:
    """Route the open demands, lap after lap, until the gap is less than a step.

    The first lap keeps to what the nodes can spare. After the second, a demand that finds no path
    evicts a cycle that is in its way, and tries again before that cycle's own demand does.
    """
    budget, cycles, gap, least, front, waiting, lap, left_in_lap, last_gain, mark = progress
    places, most_slots = net.begin[nodes] >> 1, 3 * net.begin[nodes]
    demand, evicted, may_evict = -1, -1, False
    while least >= step and net.cycle_starts[cycles] < most_slots and mark < _LAST_MARK:
        if demand < 0:
            if not left_in_lap:
                for node in range(nodes if lap == 0 else 0):
                    net.seen[node] = 0
                lap, left_in_lap = lap + 1, waiting
            if budget <= 0 or not waiting or lap - last_gain > _IDLE_LAPS:
                break
            demand, may_evict = signed(net.demands[front]), lap >= FIRST_EVICTING_LAP
            front = front + 1 if front + 1 < places else 0
            waiting, left_in_lap = waiting - 1, left_in_lap - 1

        cycle, amount = cycles, 0
        if net.room[demand] and budget > 0:
            mark += 2
            bridge, queue_end, cost = find_bridge(net, demand, mark)
            budget -= cost + _SEARCH_COST
            if bridge >= 0:
                amount = write_cycle(net, demand, bridge, mark, cycle, lap == 0)
                cycles += 1
            elif may_evict:
                cycle, may_evict = find_obstacle(net, demand, queue_end), False
                budget -= cost
                if cycle >= 0:
                    amount = -net.amounts[cycle]
                    evicted = signed(net.cycle_edges[net.cycle_starts[cycle]])
            # A search starts from its ends even if they are shut.
            for end in (net.lower[demand], net.upper[demand]):
                net.seen[end] = SHUT if lap == 0 and net.spare[end] <= 0 else 0

        if amount:
            carry(net, cycle, amount, lap == 0)
            gap -= amount
            if gap < least:
                least, last_gain = gap, lap
            continue
        if net.room[demand] and waiting < places:
            back = front + waiting
            net.demands[back if back < places else back - places] = demand
            waiting += 1
        demand, evicted, may_evict = evicted, -1, False
    return Progress(budget, cycles, gap, least, front, waiting, lap, left_in_lap, last_gain, mark)
