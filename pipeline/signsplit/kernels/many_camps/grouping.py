"""Ways to group nodes, and the contraction of groups. A group is named by one node, its root."""

import numpy as np

from signsplit.kernels.graph.components import join, root_of
from signsplit.kernels.jit import (
    Flags,
    Floats,
    Int32s,
    Int64s,
    helper,
    lean_kernel,
    signed,
    unsigned,
)
from signsplit.kernels.many_camps.level import WORK_PER_CALL, Level, arcs_of, nodes_of
from signsplit.kernels.streams import scramble

# Nodes take their turns in a scrambled order within blocks of this size, which stay in the cache.
_BLOCK = 1024
# These visits miss the cache.
_ARCS_PER_CALL = WORK_PER_CALL // 6


@helper
def connect(
    level: Level,
    nodes: range,
    partitions: tuple[Int32s, Int32s],
    above: float,
    root: Int32s,
    links: Int32s,
) -> None:
    """Group what edges heavier than `above` connect inside a camp of both partitions.

    Roots are the lowest nodes. `links` is room from `levels.links_for`.
    """
    (camps, others), count, first = partitions, 0, nodes.start
    for node in range(unsigned(first), unsigned(nodes.stop)):
        camp, other_camp, own = camps[node], others[node], signed(node) - first
        for arc in arcs_of(level, node):
            # Writing every arc and keeping some saves a branch that cannot be predicted.
            far = level.neighbours[arc]
            links[0, unsigned(count)], links[1, unsigned(count)] = own, far - first
            inside = (camps[far] == camp) & (others[far] == other_camp)
            count += inside & (far < node) & (level.weights[arc] > above)
    parent = root[first : nodes.stop]
    join(parent, links[0, :count], links[1, :count], None)
    for place in range(len(parent)):
        lower = unsigned(parent[place])
        parent[place] = parent[lower] + first * (lower == unsigned(place))


@lean_kernel
def connect_all(
    level: Level, partitions: tuple[Int32s, Int32s], above: float, root: Int32s, links: Int32s
) -> None:
    for component in range(len(level.allowed)):
        connect(level, nodes_of(level, component), partitions, above, root, links)


@lean_kernel
def follow_dominant_edges(level: Level, root: Int32s) -> None:
    """Group each free node with a friend that outweighs its other neighbours together.

    Joining that friend never adds frustration, so some best partition keeps every such group.
    """
    for node in range(len(root)):
        root[node] = node
    for node in range(len(root)):
        total = heaviest = 0.0
        for arc in arcs_of(level, node):
            total, heaviest = total + abs(level.weights[arc]), max(heaviest, level.weights[arc])
        if heaviest > 0 and heaviest >= total - heaviest and not level.pinned[node]:
            for arc in arcs_of(level, node):
                if level.weights[arc] == heaviest:
                    root[node] = root_of(root, level.neighbours[arc] + 0)
                    break
    for node in range(len(root)):
        root[node] = root_of(root, node)


@lean_kernel
def find_strongest_friends(level: Level, strongest: Floats) -> None:
    for node in range(unsigned(len(strongest))):
        heaviest = 0.0
        for arc in arcs_of(level, node):
            heaviest = max(heaviest, level.weights[arc])
        strongest[node] = heaviest


@lean_kernel
def grow_groups(
    level: Level,
    camps: Int32s,
    floors: Floats,
    seed: np.uint64,
    root: Int32s,
    taken: Flags,
    pull: Floats,
    cursor: Int64s,
) -> None:
    """Each free node that is still alone joins the group in its camp that pulls it most.

    This is the refinement of the Leiden algorithm, but the pull must reach the floor of the
    group's root. Each node starts as its own root, and `pull` as zeros. A `taken` node stays.
    """
    work = 0
    for component in range(cursor[0], len(level.allowed)):
        nodes = nodes_of(level, component)
        for first in range(nodes.start + cursor[1], nodes.stop, _BLOCK):
            if work > _ARCS_PER_CALL:
                cursor[0], cursor[1] = component, first - nodes.start
                return
            size, mask = min(_BLOCK, nodes.stop - first), 1
            work += level.starts[first + size] - level.starts[first]
            while mask < size - 1:
                mask += mask + 1
            draw = signed(scramble(seed, first - nodes.start) >> np.uint64(32))
            for turn in range(mask + 1):
                node = first + (turn * (draw | 1) + (draw >> 16) & mask)
                if node >= first + size or taken[node] or level.pinned[node]:
                    continue
                for arc in arcs_of(level, node):
                    other = level.neighbours[arc]
                    pull[np.uint32(root[other])] += level.weights[arc] * (
                        camps[other] == camps[node]
                    )
                strongest, chosen = 0.0, node
                for arc in arcs_of(level, node):
                    group = np.uint32(root[level.neighbours[arc]])
                    if pull[group] > strongest:
                        strongest, chosen = pull[group], signed(group)
                    pull[group] = 0.0
                chosen = chosen if strongest >= floors[unsigned(chosen)] else node
                root[node] = chosen
                taken[node] = taken[chosen] = chosen != node
        cursor[1] = 0
    cursor[0] = len(level.allowed)


@lean_kernel
def list_members(
    root: Int32s, roots: Int64s, group: Int32s, members: tuple[Int32s, Int32s]
) -> None:
    """Number the groups of `roots`, and link their members. -1 is no group, and ends a list.

    `group` and the first members start as -1, and those have a spare place at the end.
    """
    first_member, next_member = members
    for number, node in enumerate(roots):
        group[node] = number
    for node in range(len(group) - 1, -1, -1):
        own = group[node] = group[np.uint32(root[node])]
        next_member[node], first_member[own] = first_member[own], node


@lean_kernel
def contract(
    coarse: Level,
    fine: Level,
    group: Int32s,
    members: tuple[Int32s, Int32s],
    place: Int64s,
    cursor: Int64s,
) -> None:
    """Fill in the arcs of `coarse`, less any that leave a component. `place` starts as -1."""
    (first_member, next_member), spare, work = members, len(coarse.weights) - 1, 0
    for component in range(cursor[0], len(coarse.allowed)):
        lowest, stop = coarse.node_starts[component], coarse.node_starts[component + 1]
        for node in range(lowest + cursor[1], stop):
            if work > _ARCS_PER_CALL:
                cursor[0], cursor[1] = component, node - lowest
                return
            first = end = coarse.starts[node]
            member, place[node] = first_member[node], spare
            while member >= 0:
                work += len(arcs_of(fine, member))
                for arc in arcs_of(fine, member):
                    # Arcs to be dropped go to a spare place, which saves a branch that cannot
                    # be predicted.
                    other = group[fine.neighbours[arc]]
                    other = np.uint64(other if (other >= lowest) & (other < stop) else node)
                    new = place[other] < first
                    slot = place[other] = end if new else place[other]
                    coarse.neighbours[np.uint64(end)], coarse.weights[np.uint64(end)] = other, 0.0
                    coarse.weights[np.uint64(slot)] += fine.weights[arc]
                    end += new
                member = next_member[member]
            coarse.starts[node + 1], place[node] = end, -1
        cursor[1] = 0
    cursor[0] = len(coarse.allowed)
