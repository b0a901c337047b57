"""Better partitions from what several good ones have in common."""

from collections.abc import Sequence

import numpy as np

from signsplit.kernels.anneal.lanes import choose_parents
from signsplit.kernels.anneal.moves import contract
from signsplit.kernels.anneal.schedule import Schedule
from signsplit.kernels.graph.coalescing import coalesce_rows
from signsplit.kernels.jit import Flags, Words
from signsplit.kernels.streams import stream
from signsplit.methods.two_camps.annealer import Annealer
from signsplit.methods.two_camps.components import Components, Incumbent, best_of
from signsplit.methods.two_camps.cooling import USUAL_HEATS
from signsplit.methods.two_camps.effort import (
    SECONDS_PER_ARC,
    Account,
    broad_sweeps,
    crossing_work,
    deep_sweeps,
)
from signsplit.methods.two_camps.population import (
    Population,
    camps_in,
    in_every_lane,
    in_first_lanes,
)
from signsplit.methods.two_camps.population_annealer import deep_annealer
from signsplit.methods.two_camps.reduction import reduce
from signsplit.model.clock import Clock

# More parents leave more to search, and contract less. They are added up to this number, until
# this share of the nodes is contracted with no other.
_MOST_PARENTS, _LONE_NODES = 20, 0.6
_LEVELS = 7
# Lanes have too little in common if crossing them leaves this share of the arcs, and gains nothing.
_HARDLY_CONTRACTED = 0.55
# Crossing lanes pays if it gains this many times what picking the best of them does.
_TELLING_GAIN = 0.7


def recombine_lanes(
    components: Components,
    population: Population,
    seed: np.uint64,
    clock: Clock,
    rival: Incumbent | None = None,
    depth: int = _LEVELS,
    among: Flags | bool = True,
    account: Account | None = None,
) -> Incumbent:
    """The best of `rival` and the lanes, crossed with other lanes where they disagree."""
    best = population.best(components)
    if rival is not None:
        best = best_of(components, [rival, best])
    unsure = among & ~(population.concurs_with(best) | components.enumerable)
    if depth == 0 or not unsure.any() or not _affordable(components, clock):
        return best
    chosen = components.select(unsure), best.select(components, unsure)
    words = population.words[components.per_node(unsure)]
    crossed = _cross(
        *chosen, words, _MOST_PARENTS, seed, clock, depth, account, on_trial=depth == _LEVELS
    )
    return best.replacing(components, unsure, crossed)


def crossing_paid(population: Population, crossed: Incumbent) -> Flags:
    """Where more of it is likely to gain sooner than a deeper anneal."""
    least, mean = population.values.min(axis=1), population.values.mean(axis=1)
    paid: Flags = least - crossed.values > _TELLING_GAIN * (mean - least)
    return paid


def recombine(
    components: Components,
    members: Sequence[Incumbent],
    seed: np.uint64,
    clock: Clock,
    *,
    deep: bool = False,
    account: Account | None = None,
) -> Incumbent:
    """A partition at least as good, in each component, as any of up to 64 members."""
    best = best_of(components, members)
    if len(members) == 1 or not _affordable(components, clock):
        return best
    words = in_first_lanes([member.camps for member in members])
    return _cross(components, best, words, len(members), seed, clock, _LEVELS, account, deep=deep)


def _affordable(components: Components, clock: Clock) -> bool:
    return clock.seconds_left() > SECONDS_PER_ARC * len(components.couplings.weights)


def _cross(
    components: Components,
    best: Incumbent,
    words: Words,
    lanes: int,
    seed: np.uint64,
    clock: Clock,
    depth: int,
    account: Account | None,
    *,
    deep: bool = False,
    on_trial: bool = False,
) -> Incumbent:
    """Contract the edges on which `best` and some of the first `lanes` agree; search the rest.

    `on_trial`, it goes no deeper where this level shows that the lanes have little in common.
    """
    account = account or Account()
    account.work += crossing_work(*components.counts)
    parents, limits = np.empty(len(components), np.uint64), (lanes, _LONE_NODES)
    choose_parents(components.couplings, components.starts, words, best.camps, limits, parents)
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
        deep &= not small.enumerable.all()
        sweeps = (deep_sweeps if deep else broad_sweeps)(*small.counts)
        annealer = deep_annealer(small) if deep else Annealer(small)
        population = annealer.anneal(None, Schedule(sweeps, *USUAL_HEATS, seed), clock.share(0.7))
        account.work += float(sweeps @ annealer.sweep_work)
        among: Flags | bool = True
        if on_trial:
            firsts = supernode[components.starts[:-1]]
            origin = firsts.searchsorted(reduction.kept[small.starts[:-1]], "right") - 1
            among = small.arc_counts < _HARDLY_CONTRACTED * components.arc_counts[origin]
            among |= population.values.min(axis=1) < found.values
        found = recombine_lanes(small, population, seed, clock, found, depth - 1, among, account)
    flips = camps_in(reduction.restored(in_every_lane(found.camps)))
    # The new one first: moving on along a tie gives later steps something new to work on.
    return best_of(
        components, [Incumbent.descended_from(components, best.camps * flips[supernode]), best]
    )
