"""Paths over the satisfied edges of a `Network`, each of which closes a frustrated cycle.

`seen[node]` holds a search's mark in its high half and the edge that reached the node in its low
half. Marks only grow, so nothing is cleared between searches.
"""

import numpy as np

from signsplit.kernels.bounds.network import SHUT, Network, may_enter
from signsplit.kernels.jit import helper, leaf, signed

LOW_HALF = (1 << 32) - 1


@leaf
def take(net: Network, edge: int, amount: int, cycle: int) -> None:
    """Use some of a satisfied edge's room. A full edge's arcs lead to the node that is shut."""
    net.room[edge] -= amount
    net.last_cycle[edge] = cycle
    full, nowhere = net.room[edge] == 0, len(net.seen) - 1
    net.head[net.arcs_of[2 * edge]] = nowhere if full else net.upper[edge] + 0
    net.head[net.arcs_of[2 * edge + 1]] = nowhere if full else net.lower[edge] + 0


@helper
def carry(net: Network, cycle: int, amount: int, sparing: bool) -> None:
    """Add to what a cycle carries. If `sparing`, nodes with nothing left to spare are shut."""
    first = net.cycle_starts[cycle]
    demand = net.cycle_edges[first]
    net.amounts[cycle] += amount
    net.room[demand] -= amount
    node = net.lower[demand]
    for slot in range(np.uint64(first + 1), np.uint64(net.cycle_starts[cycle + 1])):
        edge = net.cycle_edges[slot]
        take(net, edge, amount, cycle)
        node = np.uint32(node ^ net.lower[edge] ^ net.upper[edge])
        if sparing and node != net.upper[demand]:
            net.spare[node] -= amount
            net.seen[node] = SHUT if net.spare[node] <= 0 else net.seen[node]


@leaf
def find_bridge(net: Network, demand: int, mark: int) -> tuple[int, int, int]:
    """Search breadth first from both ends of a demand, with the marks `mark` and `mark + 1`.

    Return the edge on which the two meet, or -1, the end of the last one's queue, and the arcs
    visited. The queues are the even and the odd places of `net.queue`.
    """
    begin, middle, seen, queue = net.begin, net.middle, net.seen, net.queue
    queue[0], queue[1] = net.lower[demand], net.upper[demand]
    seen[queue[0]], seen[queue[1]] = mark << 32, mark + 1 << 32
    # The search that will have cost less goes on, in the variables named `this`.
    this_next, that_next, this_end, that_end, this_cost, that_cost = 0, 1, 2, 3, 0, 0
    while this_next < this_end:
        node, rival = queue[np.uint64(this_next)], queue[np.uint64(that_next)]
        degree, rivals = (
            signed(middle[node] - begin[node]),
            signed(middle[rival] - begin[rival]),
        )
        if this_cost + degree > that_cost + rivals:
            this_next, that_next, this_end, that_end = that_next, this_next, that_end, this_end
            this_cost, that_cost, node = that_cost, this_cost, rival
        own, theirs = mark + (this_next & 1) << 32, mark + (that_next & 1)
        goal = queue[that_next & 1]
        this_next += 2
        for arc in range(np.uint64(begin[node]), np.uint64(middle[node])):
            this_cost += 1
            other = net.head[arc]
            word = seen[other]
            allowed = may_enter(net.camp, other, node, goal)
            if word >> 32 == theirs and allowed:
                return signed(net.edge[arc]), this_end, this_cost + that_cost
            # Always writing, and keeping only new nodes, saves a branch that cannot be predicted.
            new = (word < mark << 32) & allowed
            seen[other] = word + new * ((own | net.edge[arc]) - word)
            queue[np.uint64(this_end)] = other
            this_end += 2 * new
    return -1, this_end, this_cost + that_cost


@leaf
def write_cycle(
    net: Network, demand: int, bridge: int, mark: int, cycle: int, sparing: bool
) -> int:
    """Write the path through `bridge` as a cycle that carries nothing. Return what it could."""
    near, far = net.lower[bridge], net.upper[bridge]
    if net.seen[near] >> 32 != mark:
        near, far = far, near
    first = middle = net.cycle_starts[cycle]
    node = near
    while node != net.lower[demand]:
        edge = np.uint32(net.seen[node] & LOW_HALF)
        node = np.uint32(node ^ net.lower[edge] ^ net.upper[edge])
        middle += 1
    net.cycle_edges[first], net.cycle_edges[middle + 1] = demand, bridge
    amount = min(net.room[demand], net.room[bridge])
    # Backward from the bridge to the lower end, then forward to the upper end.
    node, end, slot, direction = near, net.lower[demand], middle, -1
    for _ in range(2):
        while node != end:
            edge = net.cycle_edges[slot] = np.uint32(net.seen[node] & LOW_HALF)
            amount = min(amount, net.room[edge], net.spare[node] if sparing else amount)
            node = np.uint32(node ^ net.lower[edge] ^ net.upper[edge])
            slot += direction
        net.cycle_starts[cycle + 1] = slot
        node, end, slot, direction = far, net.upper[demand], middle + 2, 1
    net.amounts[cycle] = 0
    return int(amount)


@leaf
def find_obstacle(net: Network, demand: int, queue_end: int) -> int:
    """A cycle that fills an edge out of the region where a search was stuck, or -1.

    The choice is random, and favours a cycle that only passes through: it uses two such edges.
    """
    seen = net.seen
    inside = seen[net.queue[queue_end & 1]] >> 32
    obstacle, highest = -1, -1
    for place in range(queue_end & 1, queue_end, 2):
        node = net.queue[place]
        for arc in range(np.uint64(net.begin[node]), np.uint64(net.middle[node])):
            edge = net.edge[arc]
            if (
                net.head[arc] != len(seen) - 1
                or seen[node ^ net.lower[edge] ^ net.upper[edge]] >> 32 == inside
            ):
                continue
            cycle = net.last_cycle[edge]
            if cycle < 0 or net.amounts[cycle] == 0:
                continue
            served = net.cycle_edges[net.cycle_starts[cycle]]
            through = (seen[net.lower[served]] >> 32 == inside) == (
                seen[net.upper[served]] >> 32 == inside
            )
            priority = ((edge + 1) * (inside + 7) * 2654435761 >> 13 & 1023) + 900 * through
            if served != demand and priority > highest:
                obstacle, highest = cycle, priority
    return obstacle
