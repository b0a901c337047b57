"""Bring each graph's camps close to earlier ones, at no cost in frustration."""

from typing import NamedTuple

from signsplit.kernels.jit import Int32s, Int64s, helper, lean_kernel
from signsplit.kernels.many_camps.fusion import Patches, fuse
from signsplit.kernels.many_camps.grouping import connect
from signsplit.kernels.many_camps.level import WORK_PER_CALL, Level, arcs_of, nodes_of
from signsplit.kernels.many_camps.matching import UNKNOWN, Matching, match


class Numbering(NamedTuple):
    """The lists of nodes that are numbered on their own, in the order of their graphs."""

    nodes: Int32s
    starts: Int64s
    first_of_graph: Int64s
    numbers: int
    """A camp that is new gets a number below this."""
    connected: bool
    """Whether each camp is to be connected by friendly edges."""
    pins: Int32s
    rounds: int


@lean_kernel
def align_graphs(
    level: Level,
    camps: Int32s,
    earlier: Int32s,
    numbering: Numbering,
    rooms: tuple[Matching, Patches, Int32s, Int32s],
    cursor: Int64s,
) -> None:
    """Match the numbers, let nodes go back, and so on until none does."""
    (matching, patches, offer, links), work = rooms, 0
    for graph in range(cursor[0], len(level.allowed)):
        nodes = nodes_of(level, graph)
        for done in range(cursor[1], numbering.rounds + 1):
            if work > WORK_PER_CALL:
                cursor[0], cursor[1] = graph, done
                return
            work += 8 * (len(nodes) + level.starts[nodes.stop] - level.starts[nodes.start])
            if numbering.connected:
                connect(level, nodes, (camps, camps), 0.0, offer, links)
                for node in nodes:
                    camps[node] = offer[node] - nodes.start
            for each in range(numbering.first_of_graph[graph], numbering.first_of_graph[graph + 1]):
                listed = numbering.nodes[numbering.starts[each] : numbering.starts[each + 1]]
                match(listed, camps, earlier, numbering.pins, numbering.numbers, matching)
            if done == numbering.rounds or not _go_back(
                level, nodes, camps, earlier, offer, patches
            ):
                break
        cursor[1] = 0
    cursor[0] = len(level.allowed)


@helper
def _go_back(
    level: Level, nodes: range, camps: Int32s, earlier: Int32s, offer: Int32s, patches: Patches
) -> bool:
    """Return patches, then single nodes, to their earlier camps where that is free. Did any go?"""
    away = 0
    for node in nodes:
        stays = earlier[node] == UNKNOWN or level.pinned[node]
        offer[node] = camps[node] if stays else earlier[node]
        away += offer[node] != camps[node]
    if away:
        fuse(level, nodes, camps, offer, patches)
    for node in nodes:
        if offer[node] != camps[node]:
            gain = 0.0
            for arc in arcs_of(level, node):
                theirs = camps[level.neighbours[arc]]
                gain += level.weights[arc] * (
                    int(theirs == offer[node]) - int(theirs == camps[node])
                )
            camps[node] = offer[node] if gain >= 0 else camps[node]
            away -= gain < 0
    return away > 0
