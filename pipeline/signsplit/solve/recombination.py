"""Better partitions from what several good ones have in common."""

from collections.abc import Sequence

import numpy as np

from signsplit.kernels.jit import Words
from signsplit.kernels.moves import contract
from signsplit.kernels.netting import net_rows
from signsplit.kernels.streams import stream
from signsplit.solve.annealer import Annealer, enumerable
from signsplit.solve.clock import Clock
from signsplit.solve.effort import SECONDS_PER_ARC, broad_sweeps, deep_sweeps
from signsplit.solve.parts import Partition, Parts, best_of
from signsplit.solve.population import Population, camps_in, in_every_lane, lane_mask, with_lanes
from signsplit.solve.reduction import reduce

# The ranks of the lanes to cross. The very best are often copies of each other.
_PARENT_RANKS = np.array([1, 3, 6, 10, 16, 24, 34])


def distil(
    parts: Parts,
    population: Population,
    seed: np.uint64,
    clock: Clock,
    rival: Partition | None = None,
    depth: int = 2,
) -> Partition:
    """The best of `rival` and the lanes, crossed with other lanes in parts where they disagree."""
    best = population.best(parts)
    if rival is not None:
        best = best_of(parts, [rival, best])
    unsure = ~(population.concurs_with(best) | enumerable(parts))
    if depth == 0 or not unsure.any() or not _affordable(parts, clock):
        return best
    population = population.select(parts, unsure)
    parents = lane_mask(population.values.argsort(axis=1, kind="stable")[:, _PARENT_RANKS])
    crossed = _cross(
        parts.select(unsure),
        best.select(parts, unsure),
        population.words,
        parents,
        seed,
        clock,
        depth,
    )
    return best.replacing(parts, unsure, crossed)


def recombine(
    parts: Parts, members: Sequence[Partition], seed: np.uint64, clock: Clock, *, deep: bool = False
) -> Partition:
    """A partition at least as good, in each part, as any of up to 64 members."""
    best = best_of(parts, members)
    if len(members) == 1 or not _affordable(parts, clock):
        return best
    words = with_lanes(np.zeros(parts.nodes, np.uint64), [member.camps for member in members])
    parents = lane_mask(np.arange(len(members))).repeat(len(parts))
    return _cross(parts, best, words, parents, seed, clock, depth=2, deep=deep)


def _affordable(parts: Parts, clock: Clock) -> bool:
    return clock.seconds_left() > SECONDS_PER_ARC * len(parts.couplings.weights)


def _cross(
    parts: Parts,
    best: Partition,
    words: Words,
    parents: Words,
    seed: np.uint64,
    clock: Clock,
    depth: int,
    deep: bool = False,
) -> Partition:
    """Contract the edges on which `best` and the parent lanes agree, and search what is left."""
    edges = len(parts.couplings.weights) // 2
    block = np.empty(parts.nodes, np.int32)
    rows = np.empty(edges, np.int32), np.empty(edges, np.int32), np.empty(edges)
    blocks, count = contract(parts.couplings, parts.starts, words, parents, best.camps, block, rows)
    source, target, weight = rows[0][:count], rows[1][:count], rows[2][:count]
    reduction = reduce(
        net_rows(np.array([0, blocks]), np.array([0, count]), source, target, weight)
    )

    small, seed = reduction.parts, stream(seed)
    found = Partition.descended_from(small, np.ones(small.nodes, np.int8))
    if len(small):
        sweeps = (deep_sweeps if deep else broad_sweeps)(small.node_counts, small.arc_counts)
        population = Annealer(small).restart(sweeps, seed, clock.share(0.7), selecting=deep)
        found = distil(small, population, seed, clock, found, depth - 1)
    flips = camps_in(reduction.restored(in_every_lane(found.camps)))
    # The new one first: moving on along a tie gives later steps something new to work on.
    return best_of(parts, [Partition.descended_from(parts, best.camps * flips[block]), best])
