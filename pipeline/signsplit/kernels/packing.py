"""Greedy packing of frustrated cycles around a partition.

Every partition frustrates an edge of each frustrated cycle. So if cycles carry amounts that
together fit within each edge's weight, the amounts add up to a lower bound. Here each frustrated
edge is a *demand*, to be routed between its ends over the satisfied edges.
"""

import numpy as np

from signsplit.kernels.couplings import Couplings
from signsplit.kernels.jit import Floats, Int8s, Int64s, helper, lean_kernel
from signsplit.kernels.network import Network, lay_out, list_edges, root_scale

_REPAIRS_PER_DEMAND = 12


@lean_kernel
def pack_parts(
    couplings: Couplings,
    part_starts: Int64s,
    camps: Int8s,
    work: Floats,
    net: Network,
    bounds: Floats,
) -> tuple[int, float, int]:
    """Fill `bounds`. The last part stays in `net`: return its cycles, root scale and step."""
    cycles, root, step = 0, 1.0, 1
    for part in range(len(bounds)):
        first, stop = part_starts[part], part_starts[part + 1]
        budget = int(min(work[part], 1e18)) - (couplings.starts[stop] - couplings.starts[first])
        bounds[part] = 0
        if budget < 0:
            continue
        frustration = list_edges(couplings, first, stop, camps, net)
        if not 0 < frustration < np.inf:
            continue
        root = root_scale(frustration)
        wanted, step = lay_out(net, stop - first, root)
        packed, cycles, demands, budget = _pack_triangles(net, stop - first, budget)
        gap, cycles = _pack_paths(net, stop - first, demands, cycles, wanted - packed, step, budget)
        gap -= gap % step
        bounds[part] = (wanted - gap) / root / root if gap else frustration
    return cycles, root, step


@helper
def _pack_triangles(net: Network, nodes: int, budget: int) -> tuple[int, int, int, int]:
    """Return the amount packed, the cycles, the demands still open and the budget left."""
    begin, middle, head, edge, room = net.begin, net.middle, net.head, net.edge, net.room
    packed = cycles = demands = net.cycle_starts[0] = 0
    for node in range(nodes):
        mark, marked = -1 - node, False
        degree = middle[node] - begin[node]
        for arc in range(middle[node], begin[node + 1]):
            other, demand = head[arc], edge[arc]
            # The busier end is marked once for all its demands, and the other end is scanned.
            if middle[other] - begin[other] + (other > node) > degree:
                continue
            if not marked:
                marked = True
                for side in range(begin[node], middle[node]):
                    net.seen[head[side]], net.via[head[side]] = mark, edge[side]
            for side in range(begin[other], middle[other] if budget > 0 else begin[other]):
                budget -= 1
                apex = head[side]
                if net.seen[apex] != mark:
                    continue
                near, far = net.via[apex], edge[side]
                amount = min(min(room[demand], net.spare[apex]), min(room[near], room[far]))
                if amount <= 0:
                    continue
                if other < node:
                    near, far = far, near
                slot = 3 * cycles
                net.cycle_edges[slot] = demand
                net.cycle_edges[slot + 1] = near
                net.cycle_edges[slot + 2] = far
                net.cycle_starts[cycles + 1] = slot + 3
                net.amounts[cycles] = amount
                _carry(net, cycles, amount)
                cycles += 1
                packed += amount
                if room[demand] == 0:
                    break
            net.demands[demands] = demand
            demands += room[demand] > 0
    return packed, cycles, demands, budget


@helper
def _carry(net: Network, cycle: int, amount: int) -> None:
    """Take `amount` out of a cycle's edges and of the nodes that it passes through."""
    first = net.cycle_starts[cycle]
    demand = net.cycle_edges[first]
    node = net.lower[demand]
    net.room[demand] -= amount
    for slot in range(first + 1, net.cycle_starts[cycle + 1]):
        edge = net.cycle_edges[slot]
        net.room[edge] -= amount
        net.last_cycle[edge] = cycle
        node ^= net.lower[edge] ^ net.upper[edge]
        net.spare[node] -= amount
    net.spare[node] += amount


@helper
def _pack_paths(
    net: Network, nodes: int, demands: int, cycles: int, gap: int, step: int, budget: int
) -> tuple[int, int]:
    """Route the open demands. Return the least gap reached and the number of cycles.

    The first round spares the nodes. The second does not. From the third, a demand that finds no
    path evicts a cycle that is in its way, whose own demand then waits for its turn.
    """
    arcs = net.begin[nodes]
    least, mark, lap = gap, 0, 0
    while least >= step and budget > 0 and demands:
        waiting = 0
        for turn in range(demands):
            demand = net.demands[turn]
            evicted, tries = -1, 0
            while budget > 0 and gap >= step and net.cycle_starts[cycles] < 3 * arcs:
                if net.room[demand] == 0:
                    if evicted < 0:
                        break
                    demand, evicted = evicted, -1
                    continue
                mark += 2
                amount, obstacle, cost = _find_path(net, demand, cycles, mark, lap == 0)
                budget -= cost
                if amount:
                    net.amounts[cycles] = amount
                    _carry(net, cycles, amount)
                    cycles += 1
                    gap -= amount
                    least = min(least, gap)
                elif evicted >= 0:
                    demand, evicted = evicted, -1
                elif lap >= 2 and obstacle >= 0 and tries < _REPAIRS_PER_DEMAND:
                    tries += 1
                    _carry(net, obstacle, -net.amounts[obstacle])
                    gap += net.amounts[obstacle]
                    net.amounts[obstacle] = 0
                    evicted = net.cycle_edges[net.cycle_starts[obstacle]]
                else:
                    break
        lap += 1
        # Evictions open demands that had been met.
        for node in range(nodes):
            for arc in range(net.middle[node], net.begin[node + 1]):
                if net.head[arc] > node and net.room[net.edge[arc]]:
                    net.demands[waiting] = net.edge[arc]
                    waiting += 1
        demands = waiting
        budget -= nodes
        if lap > 8:
            break
    return least, cycles


@helper
def _find_path(
    net: Network, demand: int, cycle: int, mark: int, sparing: bool
) -> tuple[int, int, int]:
    """Search from both ends of a demand, and write what is found as the next cycle.

    Return what it can carry, a cycle that was in the way (or -1), and the arcs visited.
    """
    begin, middle, seen, via, queue = net.begin, net.middle, net.seen, net.via, net.queue
    # The two searches take turns in the variables `this` and `that`, and interleave in `queue`.
    source, target = net.lower[demand], net.upper[demand]
    queue[0], queue[1], seen[source], seen[target] = source, target, mark, mark + 1
    this_next, that_next, this_end, that_end, this_cost, that_cost = 0, 1, 2, 3, 0, 0
    bridge = -1
    while bridge < 0 and this_next < this_end:
        node, rival = queue[this_next], queue[that_next]
        if this_cost + middle[node] - begin[node] > that_cost + middle[rival] - begin[rival]:
            this_next, that_next, this_end, that_end = that_next, this_next, that_end, this_end
            this_cost, that_cost, node = that_cost, this_cost, rival
        own = mark + (this_next & 1)
        this_next += 2
        for arc in range(begin[node], middle[node]):
            this_cost += 1
            other, edge = net.head[arc], net.edge[arc]
            if net.room[edge] == 0 or seen[other] == own:
                continue
            if seen[other] >= mark:
                bridge = edge
                break
            if not sparing or net.spare[other] > 0:
                seen[other], via[other], queue[this_end] = own, edge, other
                this_end += 2
    cost = this_cost + that_cost + 4

    if bridge < 0:
        obstacle, worst = -1, -1
        for place in range(this_end & 1, this_end if not sparing else 0, 2):
            node = queue[place]
            for arc in range(begin[node], middle[node]):
                user = net.last_cycle[net.edge[arc]]
                if user >= 0 and seen[net.head[arc]] != seen[node] and net.amounts[user]:
                    theirs = net.cycle_edges[net.cycle_starts[user]]
                    if theirs == demand:
                        continue
                    through = (seen[net.lower[theirs]] == seen[node]) == (
                        seen[net.upper[theirs]] == seen[node]
                    )
                    score = (((arc + 1) * (mark + 7) * 2654435761 >> 13) & 1023) + 900 * through
                    if score > worst:
                        obstacle, worst = user, score
        return 0, obstacle, cost + this_cost * (not sparing)

    near, far = net.lower[bridge], net.upper[bridge]
    if seen[near] != mark:
        near, far = far, near
    first = slot = net.cycle_starts[cycle]
    node = near
    while node != source:
        node ^= net.lower[via[node]] ^ net.upper[via[node]]
        slot += 1
    net.cycle_edges[first], net.cycle_edges[slot + 1] = demand, bridge
    amount = min(net.room[demand], net.room[bridge])
    node, end, place, direction = near, source, slot, -1
    for _ in range(2):
        while node != end:
            edge = net.cycle_edges[place] = via[node]
            amount = min(amount, net.room[edge], net.spare[node] if sparing else amount)
            node ^= net.lower[edge] ^ net.upper[edge]
            place += direction
        net.cycle_starts[cycle + 1] = place
        node, end, place, direction = far, target, slot + 2, 1
    return amount, -1, cost
