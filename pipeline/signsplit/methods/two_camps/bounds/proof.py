"""Work on the proof of one graph for a given time."""

import heapq
from dataclasses import dataclass

import numpy as np

from signsplit.kernels.graph.couplings import Couplings
from signsplit.kernels.jit import Floats, Int8s
from signsplit.methods.two_camps.bounds.block_tree import BlockTree
from signsplit.methods.two_camps.bounds.prover import Prover, affordable_work
from signsplit.methods.two_camps.bounds.quick import quick_bounds
from signsplit.methods.two_camps.components import Incumbent
from signsplit.model.clock import Clock, working_time

# Blocks up to this size are first packed together, in one call, which proves most of them.
_SMALL_ARCS = 2_000
_LONGEST_TURN = 0.25


@dataclass(frozen=True)
class Proof:
    """A partition no worse than the one given, and a lower bound for each independent block."""

    camps: Int8s
    bounds: Floats


def prove(
    couplings: Couplings, camps: Int8s, clock: Clock, share: int, shares: int, tolerance: float
) -> Proof:
    """Work on one of `shares` shares of the blocks, until they are proved or the time is up.

    The order of the blocks depends on `couplings` alone, and those of other shares get the bound
    0. So shares combine by their elementwise maximum, and the graph's bound is the sum. With real
    weights, a block is done once its bound is within the share `tolerance` of its frustration.
    """
    tree = BlockTree(couplings)
    components, arcs = tree.components, tree.components.arc_counts
    mine = np.argsort(-arcs, kind="stable")[share::shares]
    best = Incumbent.descended_from(components, camps[tree.origin])
    work = np.zeros(len(components))
    small = mine[arcs[mine] <= _SMALL_ARCS]
    work[small] = arcs[small] * (1 + affordable_work(int(arcs[small].sum()), clock, per_arc=30))
    bounds = quick_bounds(components.couplings, components.starts, best.camps, work)

    # The block that has had the least time goes next; at first, the largest.
    unproved = mine[bounds[mine] < best.values[mine] * (1 - tolerance)].tolist()
    queue = [(0.0, rank, block) for rank, block in enumerate(unproved)]
    provers: dict[int, Prover] = {}
    while queue and not clock.expired():
        spent, rank, block = heapq.heappop(queue)
        own, nodes = tree.block(block)
        if block not in provers:
            provers[block] = Prover(own, best.camps[nodes].copy(), clock, tolerance)
        prover, began = provers[block], working_time()
        prover.work(clock.within(min(_LONGEST_TURN, clock.seconds_left() / (len(queue) + 1))))
        best.camps[nodes], bounds[block] = prover.camps, max(bounds[block], prover.bound)
        if prover.finished:
            del provers[block]
        else:
            heapq.heappush(queue, (spent + working_time() - began, rank, block))
    return Proof(tree.assembled(camps, best.camps), bounds)
