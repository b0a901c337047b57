"""Better partitions from what several good ones have in common."""

from collections.abc import Sequence

import numpy as np

from signsplit.kernels.anneal.moves import contract
from signsplit.kernels.graph.coalescing import coalesce_rows
from signsplit.kernels.jit import Words
from signsplit.kernels.streams import stream
from signsplit.methods.two_camps.annealer import Annealer, enumerable
from signsplit.methods.two_camps.components import Components, Incumbent, best_of
from signsplit.methods.two_camps.effort import SECONDS_PER_ARC, broad_sweeps, deep_sweeps
from signsplit.methods.two_camps.population import (
    Population,
    camps_in,
    in_every_lane,
    lane_mask,
    with_lanes,
)
from signsplit.methods.two_camps.reduction import reduce
from signsplit.model.clock import Clock

# The ranks of the lanes to cross. The very best are often copies of each other.
_PARENT_RANKS = np.array([1, 3, 6, 10, 16, 24, 34])


def recombine_lanes(
    components: Components,
    population: Population,
    seed: np.uint64,
    clock: Clock,
    rival: Incumbent | None = None,
    depth: int = 2,
) -> Incumbent:
    """The best of `rival` and the lanes, crossed with other lanes where they disagree."""
    best = population.best(components)
    if rival is not None:
        best = best_of(components, [rival, best])
    unsure = ~(population.concurs_with(best) | enumerable(components))
    if depth == 0 or not unsure.any() or not _affordable(components, clock):
        return best
    population = population.select(components, unsure)
    parents = lane_mask(population.values.argsort(axis=1, kind="stable")[:, _PARENT_RANKS])
    crossed = _cross(
        components.select(unsure),
        best.select(components, unsure),
        population.words,
        parents,
        seed,
        clock,
        depth,
    )
    return best.replacing(components, unsure, crossed)


def recombine(
    components: Components,
    members: Sequence[Incumbent],
    seed: np.uint64,
    clock: Clock,
    *,
    deep: bool = False,
) -> Incumbent:
    """A partition at least as good, in each component, as any of up to 64 members."""
    best = best_of(components, members)
    if len(members) == 1 or not _affordable(components, clock):
        return best
    words = with_lanes(np.zeros(components.nodes, np.uint64), [member.camps for member in members])
    parents = lane_mask(np.arange(len(members))).repeat(len(components))
    return _cross(components, best, words, parents, seed, clock, depth=2, deep=deep)


def _affordable(components: Components, clock: Clock) -> bool:
    return clock.seconds_left() > SECONDS_PER_ARC * len(components.couplings.weights)


def _cross(
    components: Components,
    best: Incumbent,
    words: Words,
    parents: Words,
    seed: np.uint64,
    clock: Clock,
    depth: int,
    deep: bool = False,
) -> Incumbent:
    """Contract the edges on which `best` and the parent lanes agree, and search what is left."""
    edges = len(components.couplings.weights) // 2
    supernode = np.empty(components.nodes, np.int32)
    rows = np.empty(edges, np.int32), np.empty(edges, np.int32), np.empty(edges)
    supernodes, count = contract(
        components.couplings, components.starts, words, parents, best.camps, supernode, rows
    )
    source, target, weight = rows[0][:count], rows[1][:count], rows[2][:count]
    reduction = reduce(
        coalesce_rows(np.array([0, supernodes]), np.array([0, count]), source, target, weight)
    )

    small, seed = reduction.components, stream(seed)
    found = Incumbent.descended_from(small, np.ones(small.nodes, np.int8))
    if len(small):
        sweeps = (deep_sweeps if deep else broad_sweeps)(small.node_counts, small.arc_counts)
        population = Annealer(small).restart(sweeps, seed, clock.share(0.7), selecting=deep)
        found = recombine_lanes(small, population, seed, clock, found, depth - 1)
    flips = camps_in(reduction.restored(in_every_lane(found.camps)))
    # The new one first: moving on along a tie gives later steps something new to work on.
    return best_of(
        components, [Incumbent.descended_from(components, best.camps * flips[supernode]), best]
    )
