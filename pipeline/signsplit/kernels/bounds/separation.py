"""Find violated cycle inequalities, by shortest paths in the graph's double cover.

A *state* is `2 * node + parity`, where the parity counts the hostile edges and odd literals so far.
"""

import numpy as np

from signsplit.kernels.bounds.inequalities import Cycles, Edges, enforce, worth
from signsplit.kernels.jit import Floats, Int64s, kernel, leaf

# Added to each edge's length, so that of two equally violated cycles the shorter is found.
_HOP = 1e-7
# A search that outgrows this may miss a cycle, which costs no more than a weaker bound.
_HEAP_SIZE = 1 << 20


@kernel
def find_violated(
    edges: Edges,
    levels: Floats,
    gains: Floats,
    sources: Int64s,
    tolerance: float,
    patience: int,
    work: int,
    found: Cycles,
) -> tuple[int, int, int]:
    """Look for a violated cycle through each literal of `sources`, until `work` or space runs out.

    A search is abandoned after `patience` nodes. Return the numbers of sources tried, of cycles
    written to `found` and of searches abandoned. If there are `gains`, each cycle is enforced at
    once, which steers the next ones to other edges.
    """
    nodes = len(edges.starts) - 1
    # One search leaves each end of the source. Index 2 * state + side holds what a side knows.
    distance, via = np.empty(4 * nodes), np.empty(4 * nodes, np.int64)
    seen, heap_size = np.zeros(4 * nodes, np.int64), min(4 * len(edges.head) + 2, _HEAP_SIZE)
    keys, items = np.empty((2, heap_size)), np.empty((2, heap_size), np.int64)
    sizes, spent = np.empty(2, np.int64), np.empty(2, np.int64)
    walk, visited = np.empty(4 * nodes + 2, np.int64), np.zeros(nodes, np.int64)
    count = abandoned = found.starts[0] = 0
    for turn in range(len(sources)):
        if work < 0 or count == len(found.amounts):
            return turn, count, abandoned
        if found.starts[count] + nodes > len(found.literals):
            return turn, count, abandoned
        source, mark = sources[turn], turn + 1
        limit = 1.0 - worth(levels, source) - tolerance
        if limit <= 0:
            continue
        start = 2 * edges.lower[source >> 1]
        goal = 2 * edges.upper[source >> 1] + (1 ^ (source & 1) ^ edges.hostile[source >> 1])
        for side in range(2):
            label = 2 * goal + 1 if side else 2 * start
            distance[label], via[label], seen[label] = 0.0, -1, mark
            keys[side, 0], items[side, 0], sizes[side], spent[side] = 0.0, label, 1, 0

        best, meeting, settled_for = limit, -1, False
        for _ in range(patience):
            floor = keys[0, 0] + keys[1, 0]
            if settled_for or not (sizes[0] and sizes[1]) or floor >= best:
                break
            ahead, behind = items[0, 0] >> 2, items[1, 0] >> 2
            side = int(
                spent[0] + edges.starts[ahead + 1] - edges.starts[ahead]
                > spent[1] + edges.starts[behind + 1] - edges.starts[behind]
            )
            reach, label = keys[side, 0], items[side, 0]
            sizes[side] -= 1
            _sift_down(keys, items, side, sizes[side])
            if reach > distance[label]:
                continue
            for arc in range(edges.starts[label >> 2], edges.starts[(label >> 2) + 1]):
                spent[side] += 1
                edge = edges.edge[arc]
                level = min(max(levels[edge], 0.0), 1.0)
                cheaper, dearer = min(level, 1.0 - level), max(level, 1.0 - level)
                for choice in range(2):
                    literal = 2 * edge + (choice ^ (level > 0.5))
                    length = reach + (dearer if choice else cheaper) + _HOP
                    if length >= best:
                        break
                    parity = (label >> 1 ^ literal ^ edges.hostile[edge]) & 1
                    # With many camps the parity changes once, be that at the source.
                    if (
                        not edges.two_camps
                        and parity != label >> 1 & 1
                        and (parity == side or not goal & 1)
                    ):
                        continue
                    onward = 4 * edges.head[arc] + 2 * parity + side
                    if seen[onward] == mark and distance[onward] <= length:
                        continue
                    distance[onward], via[onward], seen[onward] = length, literal, mark
                    if seen[onward ^ 1] == mark and length + distance[onward ^ 1] < best:
                        best, meeting = length + distance[onward ^ 1], onward >> 1
                        # Half the violation that is still possible will do.
                        settled_for = 2 * best <= floor + limit
                    if length + keys[1 - side, 0] < best and sizes[side] < _HEAP_SIZE:
                        _sift_up(keys, items, side, sizes[side], length, onward)
                        sizes[side] += 1
                if settled_for:
                    break
        else:
            abandoned += meeting < 0
        work -= spent[0] + spent[1]
        if meeting < 0:
            continue

        # The closed walk: from the meeting back to the start, the source, and on from the goal.
        steps = _trace(edges, via, 2 * meeting, walk, 0)
        walk[steps] = source
        turning, steps = steps + 1, _trace(edges, via, 2 * meeting + 1, walk, steps + 1)
        for offset in range((steps - turning) // 2):
            left, right = turning + offset, steps - 1 - offset
            walk[left], walk[right] = walk[right], walk[left]
        if _keep_loop(edges, walk, meeting >> 1, visited, mark << 32, found, count):
            if len(gains):
                enforce(found, count, levels, gains)
            count += 1
    return len(sources), count, abandoned


@leaf
def _trace(edges: Edges, via: Int64s, label: int, walk: Int64s, steps: int) -> int:
    """Append the literals that lead from `label` back to where its search began."""
    while via[label] >= 0:
        literal = walk[steps] = via[label]
        edge = literal >> 1
        label ^= 4 * (edges.lower[edge] ^ edges.upper[edge])
        label ^= 2 * ((literal ^ edges.hostile[edge]) & 1)
        steps += 1
    return steps


@leaf
def _keep_loop(
    edges: Edges, walk: Int64s, node: int, visited: Int64s, stamp: int, found: Cycles, cycle: int
) -> bool:
    """Write the first simple cycle on a closed walk from `node`. Is it a valid inequality?"""
    step = 0
    while visited[node] < stamp:
        visited[node] = stamp + step
        node ^= edges.lower[walk[step] >> 1] ^ edges.upper[walk[step] >> 1]
        step += 1
    slot, parity = found.starts[cycle], 0
    for place in range(visited[node] - stamp, step):
        found.literals[slot] = walk[place]
        parity ^= (walk[place] ^ edges.hostile[walk[place] >> 1]) & 1
        slot += 1
    found.starts[cycle + 1], found.amounts[cycle] = slot, 0.0
    return bool(parity and slot - found.starts[cycle] > 2)


@leaf
def _sift_up(keys: Floats, items: Int64s, heap: int, place: int, key: float, item: int) -> None:
    while place and keys[heap, (place - 1) >> 1] > key:
        above = (place - 1) >> 1
        keys[heap, place], items[heap, place] = keys[heap, above], items[heap, above]
        place = above
    keys[heap, place], items[heap, place] = key, item


@leaf
def _sift_down(keys: Floats, items: Int64s, heap: int, size: int) -> None:
    """Replace the top of a heap by the entry just past its end."""
    key, item, place = keys[heap, size], items[heap, size], 0
    while 2 * place + 1 < size:
        child = 2 * place + 1
        child += keys[heap, child + 1] < keys[heap, child]
        if keys[heap, child] >= key:
            break
        keys[heap, place], items[heap, place] = keys[heap, child], items[heap, child]
        place = child
    keys[heap, place], items[heap, place] = key, item
