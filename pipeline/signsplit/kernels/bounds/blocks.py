"""Biconnected blocks. No cycle leaves one, so each can be solved alone."""

import numpy as np

from signsplit.kernels.graph.couplings import Couplings
from signsplit.kernels.jit import Int64s, kernel


@kernel
def find_blocks(couplings: Couplings, order: Int64s, block_of: Int64s, anchors: Int64s) -> int:
    """Search depth first, after Hopcroft and Tarjan, and return the number of blocks.

    Each block hangs from an anchor: a node of an earlier block, or the first of its component.
    `block_of` is the block in which a node is not the anchor, or -1. `order` is when it was found.
    """
    starts, neighbours, _ = couplings
    nodes = len(order)
    found, parent = np.empty(nodes, np.int64), np.empty(nodes, np.int64)
    lowest, cursor = np.empty(nodes, np.int64), np.empty(nodes, np.int64)
    for node in range(nodes):
        order[node], cursor[node] = -1, starts[node]
    clock = 0
    for root in range(nodes):
        if order[root] >= 0:
            continue
        node, parent[root] = root, -1
        while node >= 0:
            if order[node] < 0:
                order[node] = lowest[node] = clock
                found[clock] = node
                clock += 1
            if cursor[node] == starts[node + 1]:
                child, node = node, parent[node]
                if node >= 0:
                    lowest[node] = min(lowest[node], lowest[child])
                continue
            other = neighbours[cursor[node]] + 0
            cursor[node] += 1
            if order[other] < 0:
                parent[other], node = node, other
            else:
                lowest[node] = min(lowest[node], order[other])
    blocks = 0
    for place in range(len(found)):
        node = found[place]
        if parent[node] < 0:
            block_of[node] = -1
        elif lowest[node] >= order[parent[node]]:
            block_of[node], anchors[blocks] = blocks, parent[node]
            blocks += 1
        else:
            block_of[node] = block_of[parent[node]]
    return blocks


@kernel
def copy_blocks(
    couplings: Couplings,
    order: Int64s,
    block_of: Int64s,
    place: Int64s,
    block_starts: Int64s,
    copy: Couplings,
) -> None:
    """Fill `copy`, whose `starts` are zero and have one to spare, with each block as a component.

    A block's first node is its anchor, and `place` numbers the others.
    """
    starts, neighbours, weights = couplings
    for counting in (True, False):
        for node in range(len(order)):
            for arc in range(starts[node], starts[node + 1]):
                other = neighbours[arc]
                block = block_of[node] if order[node] > order[other] else block_of[other]
                tail = place[node] if block_of[node] == block else block_starts[block]
                if counting:
                    copy.starts[tail + 2] += 1
                    continue
                slot = copy.starts[tail + 1]
                copy.starts[tail + 1] += 1
                head = place[other] if block_of[other] == block else block_starts[block]
                copy.neighbours[slot], copy.weights[slot] = head, weights[arc]
        if counting:
            for node in range(1, len(copy.starts)):
                copy.starts[node] += copy.starts[node - 1]
