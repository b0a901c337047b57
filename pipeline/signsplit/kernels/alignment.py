"""Moves a partition toward an earlier one without raising its frustration.

A node's `drift` is +1 when it has left its earlier camp, -1 when it has kept it and 0 when it had
none. Flipping a set of nodes therefore saves as many switches as their drifts add up to.
"""

import numpy as np

from signsplit.kernels.couplings import Couplings
from signsplit.kernels.jit import Floats, Int8s, Int64s, kernel, leaf

# A cost this small beside the weights that it was summed from is rounding, so a tie.
_ROUNDING = 1e-15
# How far a region is grown from one node in search of a tie.
_GROWN_NODES = 24
_GROWN_ENTRIES = 4096
# A region that costs this many times its heaviest edge is too far from a tie to grow on.
_HOPELESS = 4
_ROUNDS = 16


@kernel
def align(
    node_starts: Int64s,
    couplings: Couplings,
    camps: Int8s,
    previous: Int8s,
    earlier: Int64s,
    pins: Int8s,
    drift: Int8s,
    marks: Int8s,
    region: Int64s,
    costs: Floats,
) -> None:
    """Align `camps` in place, graph after graph. The last four arrays are zeroed scratch."""
    for graph in range(len(node_starts) - 1):
        first, stop = node_starts[graph], node_starts[graph + 1]
        for node in range(first, stop):
            before = camps[earlier[node]] if earlier[node] >= 0 else previous[node]
            drift[node] = -before * camps[node]
        for _ in range(_ROUNDS):
            if not _orient_components(couplings, first, stop, camps, drift, pins, marks, region):
                break
            moved = _return_regions(couplings, first, stop, camps, drift, pins, marks, region)
            moved |= _return_grown(couplings, first, stop, camps, drift, pins, marks, region, costs)
            if not moved:
                break


@leaf
def _orient_components(
    couplings: Couplings,
    first: int,
    stop: int,
    camps: Int8s,
    drift: Int8s,
    pins: Int8s,
    seen: Int8s,
    queue: Int64s,
) -> bool:
    """Flip each unpinned component that mostly drifted. Says whether any node still has."""
    starts, neighbours, _ = couplings
    for root in range(first, stop):
        if seen[root] or drift[root] <= 0:
            continue
        seen[root], queue[0] = 1, root
        head, size, saved, pinned = 0, 1, 0, False
        while head < size:
            node = queue[head]
            head += 1
            saved += drift[node]
            pinned |= pins[node] != 0
            for entry in range(starts[node], starts[node + 1]):
                other = neighbours[entry]
                if not seen[other]:
                    seen[other], queue[size] = 1, other
                    size += 1
        if saved > 0 and not pinned:
            for place in range(size):
                camps[queue[place]] *= -1
                drift[queue[place]] *= -1
    drifted = False
    for node in range(first, stop):
        seen[node] = 0
        drifted |= drift[node] > 0
    return drifted


@leaf
def _return_regions(
    couplings: Couplings,
    first: int,
    stop: int,
    camps: Int8s,
    drift: Int8s,
    pins: Int8s,
    side: Int8s,
    queue: Int64s,
) -> bool:
    """Flip each whole connected region of drifted nodes that can go back for nothing."""
    starts, neighbours, weights = couplings
    stays, leaves, queued = 1, 2, 3
    size = 0
    for node in range(first, stop):
        if drift[node] or pins[node]:
            side[node] = leaves if drift[node] > 0 and not pins[node] else stays
            queue[size] = node
            size += 1
    # New nodes, nearest first, go along with the neighbours that hold them most firmly.
    head, known = 0, size
    while head < size:
        node = queue[head]
        head += 1
        pull = 0.0
        for entry in range(starts[node], starts[node + 1]):
            other = neighbours[entry]
            if not side[other]:
                side[other], queue[size] = queued, other
                size += 1
            elif side[other] != queued:
                hold = weights[entry] * camps[node] * camps[other]
                pull += hold if side[other] == leaves else -hold
        if head > known:
            side[node] = leaves if pull > 0 else stays

    moved = False
    for root in range(first, stop):
        if side[root] != leaves or drift[root] <= 0:
            continue
        side[root], queue[0] = queued, root
        head, size, cost, scale = 0, 1, 0.0, 0.0
        while head < size:
            node = queue[head]
            head += 1
            for entry in range(starts[node], starts[node + 1]):
                other = neighbours[entry]
                if side[other] == leaves:
                    side[other], queue[size] = queued, other
                    size += 1
                elif side[other] == stays:
                    cost += weights[entry] * camps[node] * camps[other]
                    scale += abs(weights[entry])
        if cost <= _ROUNDING * scale:
            moved = True
            for place in range(size):
                camps[queue[place]] *= -1
                drift[queue[place]] *= -1
    for node in range(first, stop):
        side[node] = 0
    return moved


@leaf
def _return_grown(
    couplings: Couplings,
    first: int,
    stop: int,
    camps: Int8s,
    drift: Int8s,
    pins: Int8s,
    inside: Int8s,
    region: Int64s,
    costs: Floats,
) -> bool:
    """Find the ties that touch a real switch, by growing a region from each drifted node.

    A region takes in whichever neighbour is cheapest to flip with it: on the first attempt only
    drifted and new nodes, on the second any.
    """
    starts, neighbours, weights = couplings
    for node in range(first, stop):
        costs[node] = 0.0
        for entry in range(starts[node], starts[node + 1]):
            costs[node] += weights[entry] * camps[node] * camps[neighbours[entry]]

    moved = False
    for attempt in range(2 * (stop - first)):
        node, least_drift = first + attempt % (stop - first), -(attempt // (stop - first))
        if drift[node] <= 0 or pins[node]:
            continue
        size, saved, entries, heaviest, cost, tied = 0, 0, 0, 0.0, 0.0, False
        while node >= 0 and not tied:
            for entry in range(starts[node], starts[node + 1]):
                heaviest = max(heaviest, abs(weights[entry]))
            cost += costs[node]
            saved += drift[node]
            if cost > _HOPELESS * heaviest or saved < 0:
                break
            inside[node], region[size] = 1, node
            size += 1
            entries += starts[node + 1] - starts[node]
            _flip(couplings, node, camps, drift, costs)
            # The cost is summed afresh over the border, so no rounding builds up in it.
            node, cost, scale, cheapest = -1, 0.0, 0.0, np.inf
            for place in range(size):
                member = region[place]
                for entry in range(starts[member], starts[member + 1]):
                    other = neighbours[entry]
                    weight = weights[entry] * (1 - inside[other])
                    cost -= weight * camps[member] * camps[other]
                    scale += abs(weight)
                    barred = inside[other] | (pins[other] != 0) | (drift[other] < least_drift)
                    price = np.inf if barred else costs[other]
                    if price < cheapest or (
                        price == cheapest < np.inf and drift[other] > drift[node]
                    ):
                        node, cheapest = other, price
            tied = saved > 0 and cost <= _ROUNDING * scale
            more = starts[node + 1] - starts[node] if node >= 0 else 0
            if size == _GROWN_NODES or size * (entries + more) > _GROWN_ENTRIES:
                break
        for place in range(size):
            inside[region[place]] = 0
            if not tied:
                _flip(couplings, region[place], camps, drift, costs)
        moved |= tied
    return moved


@leaf
def _flip(couplings: Couplings, node: int, camps: Int8s, drift: Int8s, costs: Floats) -> None:
    starts, neighbours, weights = couplings
    camps[node] *= -1
    drift[node] *= -1
    costs[node] *= -1
    for entry in range(starts[node], starts[node + 1]):
        other = neighbours[entry]
        costs[other] += 2 * weights[entry] * camps[node] * camps[other]
