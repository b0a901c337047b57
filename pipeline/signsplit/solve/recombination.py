"""Blocks of restarts, and better partitions from what several have in common."""

from collections.abc import Sequence

import numpy as np

from signsplit.kernels.jit import Int64s, Words
from signsplit.kernels.moves import contract, fuse
from signsplit.kernels.netting import net_rows
from signsplit.solve.annealer import Annealer
from signsplit.solve.clock import Clock
from signsplit.solve.effort import block_sweeps
from signsplit.solve.parts import Partition, Parts
from signsplit.solve.population import Population, camps_in, in_every_lane, lane_mask, with_lanes
from signsplit.solve.reduction import reduce


def run_block(
    annealer: Annealer,
    sweeps: Int64s,
    seed: np.uint64,
    clock: Clock,
    guesses: Sequence[Partition] = (),
) -> tuple[Partition, Population]:
    parts = annealer.parts
    words = with_lanes(annealer.scattered(seed), [guess.camps for guess in guesses])
    restarts = annealer.anneal(words, sweeps, seed, clock)
    best = restarts.best(parts)
    for guess in reversed(guesses):
        best = guess.or_better(parts, best)
    return best, restarts


def recombine(
    parts: Parts, best: Partition, words: Words, parents: Words, seed: np.uint64, clock: Clock
) -> Partition:
    """Contract the edges on which `best` and the parent lanes agree, and solve what is left."""
    edges = len(parts.couplings.weights) // 2
    block = np.empty(parts.nodes, np.int32)
    rows = np.empty(edges, np.int32), np.empty(edges, np.int32), np.empty(edges)
    blocks, count = contract(parts.couplings, parts.starts, words, parents, best.camps, block, rows)
    source, target, weight = (column[:count] for column in rows)
    reduction = reduce(
        net_rows(np.array([0, blocks]), np.array([0, count]), source, target, weight)
    )
    small = reduction.parts
    unchanged = Partition.descended_from(small, np.ones(small.nodes, np.int8))
    found, _ = run_block(
        Annealer(small), block_sweeps(small.node_counts, small.arc_counts), seed, clock
    )
    flips = camps_in(reduction.restored(in_every_lane(found.or_better(small, unchanged).camps)))
    return Partition.descended_from(parts, best.camps * flips[block]).or_better(parts, best)


def merge(parts: Parts, members: Sequence[Partition], seed: np.uint64, clock: Clock) -> Partition:
    best = members[0]
    for member in members[1:]:
        best = best.or_better(parts, member)
    words = with_lanes(np.zeros(parts.nodes, np.uint64), [member.camps for member in members])
    parents = lane_mask(np.arange(len(members))).repeat(len(parts))
    return recombine(parts, best, words, parents, seed, clock)
