"""Moves on one partition, judged by the true weights."""

import numpy as np

from signsplit.kernels.graph.couplings import Couplings
from signsplit.kernels.jit import Floats, Int8s, Int32s, Int64s, UInt32s, Words, kernel, signed

# Descent can take exponential time, so one call visits each arc about this often at most.
_MOST_VISITS = 32
# A node is stale once a neighbour has moved, though that has not seemed to make its own move gain.
_SETTLED, _STALE, _WAITING = range(3)


@kernel
def descend(
    couplings: Couplings, component_starts: Int64s, waiting: UInt32s, camps: Int8s, values: Floats
) -> bool:
    """Move single nodes while that gains, and fill `values` with each component's frustration.

    `waiting` lists each component's nodes in the order to try them. Says whether it finished.
    """
    starts, neighbours, weights = couplings
    nodes = len(camps)
    state, frustrated_at, margins = np.empty(nodes, np.int8), np.empty(nodes), np.zeros(nodes)
    finished = True
    for component in range(len(values)):
        first, stop = component_starts[component], component_starts[component + 1]
        for node in range(first, stop):
            state[node] = _WAITING
        # A ring, first in first out: a node waits for many neighbours' moves before its next turn.
        size = count = stop - first
        head, visits, all_arcs, moved = 0, 0, starts[stop] - starts[first] + 1024, False
        while count:
            node = signed(waiting[first + head])
            head, count = head + 1 if head + 1 < size else 0, count - 1
            arcs = range(np.uint64(starts[node]), np.uint64(starts[node + 1]))
            visits += starts[node + 1] - starts[node]
            frustrated = content = 0.0
            for arc in arcs:
                agreement = weights[arc] * (camps[node] * camps[neighbours[arc]])
                frustrated += max(-agreement, 0.0)
                content += max(agreement, 0.0)
            state[node], frustrated_at[node] = _SETTLED, frustrated
            margins[node] = content - frustrated
            # A gain within the sums' rounding error may be none, and could be made for ever.
            gains = frustrated > content * (1 + len(arcs) * 2.0**-51)
            if gains and visits > _MOST_VISITS * all_arcs:
                finished = False
            elif gains:
                camps[node], frustrated_at[node], moved = -camps[node], content, True
                margins[node] = frustrated - content
                for arc in arcs:
                    other = neighbours[arc]
                    margins[other] += weights[arc] * (2 * camps[node] * camps[other])
                    state[other] = max(state[other], _STALE)
                    if (margins[other] < 0) & (state[other] != _WAITING):
                        tail = head + count if head + count < size else head + count - size
                        waiting[first + tail], state[other], count = other, _WAITING, count + 1
            if moved and not count:
                # Margins that were only added to may have drifted, so the stale are summed afresh.
                head, visits, moved = 0, visits + size, False
                for node in range(first, stop):
                    if state[node] == _STALE:
                        waiting[first + count], state[node], count = node, _WAITING, count + 1
        twice = 0.0
        for node in range(first, stop):
            twice += frustrated_at[node]
        values[component] = twice / 2
    return finished


@kernel
def contract(
    couplings: Couplings,
    component_starts: Int64s,
    words: Words,
    parents: Words,
    camps: Int8s,
    supernode: Int32s,
    rows: tuple[Int32s, Int32s, Floats],
) -> tuple[int, int]:
    """Glue the ends of each edge on which `camps` and the parent lanes all agree.

    Fills each node's `supernode` and the `rows` between supernodes, signed so that one camp for all
    supernodes stands for `camps`. Returns the numbers of supernodes and rows.
    """
    starts, neighbours, weights = couplings
    source, target, weight = rows
    queue, pattern = np.empty(len(camps), np.uint32), np.empty(len(camps), np.uint64)
    supernodes = count = 0
    for component in range(len(parents)):
        first, stop = component_starts[component], component_starts[component + 1]
        for node in range(first, stop):
            pattern[node] = (words[node] if camps[node] > 0 else ~words[node]) & parents[component]
            supernode[node] = -1
        for root in range(first, stop):
            if supernode[root] >= 0:
                continue
            queue[0], supernode[root], head, tail = root, supernodes, 0, 1
            while head < tail:
                member = signed(queue[head])
                head += 1
                for arc in range(np.uint64(starts[member]), np.uint64(starts[member + 1])):
                    other = neighbours[arc]
                    if supernode[other] < 0:
                        if pattern[other] == pattern[root]:
                            queue[tail], supernode[other] = other, supernodes
                            tail += 1
                    elif supernode[other] != supernodes:
                        source[count], target[count] = supernodes, supernode[other]
                        weight[count] = weights[arc] * (camps[member] * camps[other])
                        count += 1
            supernodes += 1
    return supernodes, count
