"""Take the better of two partitions patch by patch.

A patch is a set of nodes on which they differ, and whose edges to other such nodes are between
camps whichever partition each end follows. So each patch gains or loses independently.
"""

from typing import NamedTuple

import numpy as np

from signsplit.kernels.jit import Flags, Int32s, Int64s, helper, lean_kernel
from signsplit.kernels.many_camps.level import WORK_PER_CALL, Level, arcs_of, nodes_of


class Patches(NamedTuple):
    """Room for each node. `seen` is all false between uses."""

    queue: Int32s
    seen: Flags


def patches_for(nodes: int) -> Patches:
    return Patches(np.empty(nodes, np.int32), np.zeros(nodes, np.bool_))


@helper
def fuse(level: Level, nodes: range, camps: Int32s, offer: Int32s, room: Patches) -> int:
    """Give `camps` each patch of `offer` that is no worse. Return the arcs visited."""
    queue, seen = room
    end = work = 0
    for origin in nodes:
        if offer[origin] == camps[origin] or seen[origin]:
            continue
        first = place = end
        queue[end], seen[origin], gain = origin, True, 0.0
        end += 1
        while place < end:
            node = queue[place]
            old, new = camps[node], offer[node]
            place, work = place + 1, work + len(arcs_of(level, node))
            for arc in arcs_of(level, node):
                other = level.neighbours[arc]
                was, becomes = camps[other], offer[other]
                change = np.int64(becomes == new) - np.int64(was == old)
                # An edge within the patch is met from both ends.
                gain += level.weights[arc] * (change * ((was == becomes) | (other > node)))
                tied = (was == old) | (was == new) | (becomes == old) | (becomes == new)
                if (was != becomes) & tied & (not seen[other]):
                    queue[end], seen[other] = other, True
                    end += 1
        for place in range(first, end if gain >= 0 else first):
            camps[queue[place]] = offer[queue[place]]
    for place in range(end):
        seen[queue[place]] = False
    return work


@lean_kernel
def fuse_all(
    level: Level, camps: Int32s, offers: Int32s, chosen: Flags, room: Patches, cursor: Int64s
) -> None:
    """Fuse each column of `offers` into the chosen components."""
    work = 0
    for component in range(cursor[0], len(chosen)):
        nodes = nodes_of(level, component)
        for lane in range(cursor[1], offers.shape[1] * chosen[component]):
            if work > WORK_PER_CALL:
                cursor[0], cursor[1] = component, lane
                return
            work += len(nodes) + 4 * fuse(level, nodes, camps, offers[:, lane], room)
        cursor[1] = 0
    cursor[0] = len(chosen)
