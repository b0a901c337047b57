"""Exact work on 64 partitions at once: scoring, descent, enumeration and agreement."""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from signsplit.kernels.anneal.tallies import (
    ALL_LANES,
    Tally,
    add_listed,
    clear,
    empty_tally,
    is_mixed,
    lanes_within,
    listing,
)
from signsplit.kernels.graph.couplings import Couplings
from signsplit.kernels.jit import (
    Flags,
    Floats,
    Int8s,
    Int64s,
    Words,
    kernel,
    leaf,
    signed,
    unsigned,
)
from signsplit.kernels.simd.vectors import LANES
from signsplit.kernels.streams import scramble

# Six nodes with these words take all 64 combinations of camps across the lanes.
_COUNTING = np.array(
    [sum(1 << lane for lane in range(LANES) if lane >> bit & 1) for bit in range(6)], np.uint64
)
# Looked up, since a product with a truth value is compiled to a branch that cannot be predicted.
_TRUTHS = np.array([0.0, 1.0])


@leaf
def _only_if(condition: bool, size: float) -> float:
    return float(size * _TRUTHS[unsigned(condition)])


@leaf
def _frustrated_lanes(word: np.uint64, far_word: np.uint64, weight: float) -> np.uint64:
    return word ^ far_word ^ np.uint64(np.float64(weight).view(np.int64) >> 63)


@leaf
def _sum_frustrated(couplings: Couplings, words: Words, span: tuple[int, int], into: Tally) -> None:
    """Of a component."""
    (starts, neighbours, weights), common, count = couplings, 0.0, 0
    clear(into)
    for node in range(unsigned(span[0]), unsigned(span[1])):
        word, own = words[node], 0.0
        for arc in range(unsigned(starts[node]), unsigned(starts[node + unsigned(1)])):
            other, size = neighbours[arc], abs(weights[arc])
            lanes = _frustrated_lanes(word, words[other], weights[arc])
            own += _only_if((lanes == ALL_LANES) & (other < node), size)
            count = listing(into, count, lanes, size, is_mixed(lanes) & (other < node))
        common += own
    add_listed(into, count, common)


@kernel
def score_lanes(
    couplings: Couplings, component_starts: Int64s, picks: Int64s, words: Words, values: Floats
) -> None:
    """Fill `values[place, lane]` with the frustration of the component at each place of `picks`."""
    tally = empty_tally()
    for place in range(len(picks)):
        span = component_starts[picks[place]], component_starts[picks[place] + 1]
        _sum_frustrated(couplings, words, span, tally)
        for lane in range(LANES):
            values[place, lane] = tally.sums[lane]


@kernel
def choose_parents(
    couplings: Couplings,
    component_starts: Int64s,
    words: Words,
    camps: Int8s,
    limits: tuple[int, float],
    parents: Words,
) -> None:
    """Mask each component's first lanes, as many as `limits` allow: a number, and a share of nodes.

    Those are the nodes that a contraction would leave alone, as on each of their edges some
    parent differs from `camps`.
    """
    starts, neighbours, _ = couplings
    most, lone_share = limits
    lone_from = np.empty(LANES + 1, np.int64)
    for component in range(len(parents)):
        first, stop = component_starts[component], component_starts[component + 1]
        for lane in range(LANES + 1):
            lone_from[lane] = 0
        for node in range(first, stop):
            own, agreeing = words[node] ^ np.uint64(np.int64(camps[node]) >> 1), np.uint64(0)
            for arc in range(np.uint64(starts[node]), np.uint64(starts[node + 1])):
                other = neighbours[arc]
                differing = own ^ words[other] ^ np.uint64(np.int64(camps[other]) >> 1)
                agreeing |= (differing - np.uint64(1)) & ~differing
            lone_from[trailing_zeros(~agreeing)] += 1
        count, lone = 1, lone_from[0] + lone_from[1]
        while count < most and lone <= lone_share * (stop - first):
            count += 1
            lone += lone_from[count]
        parents[component] = ALL_LANES >> np.uint64(LANES - count)


@kernel
def wander(couplings: Couplings, node_starts: Int64s, words: Words) -> None:
    """Make, with even odds, each single move that costs nothing, in every lane but lane 0."""
    (starts, neighbours, weights), tally = couplings, empty_tally()
    for graph in range(len(node_starts) - 1):
        first = node_starts[graph]
        for node in range(unsigned(first), unsigned(node_starts[graph + 1])):
            arcs = range(unsigned(starts[node]), unsigned(starts[node + unsigned(1)]))
            word, content, frustrated, mixed = words[node], 0.0, 0.0, 0.0
            for arc in arcs:
                lanes = _frustrated_lanes(word, words[neighbours[arc]], weights[arc])
                size = abs(weights[arc])
                content += _only_if(lanes == 0, size)
                mixed += _only_if(is_mixed(lanes), size)
                frustrated += _only_if(lanes == ALL_LANES, size)
            free = ALL_LANES if content == frustrated else np.uint64(0)
            if mixed and abs(content - frustrated) <= mixed:
                count = 0
                clear(tally)
                for arc in arcs:
                    lanes = _frustrated_lanes(word, words[neighbours[arc]], weights[arc])
                    count = listing(tally, count, lanes, abs(weights[arc]), is_mixed(lanes))
                add_listed(tally, count, frustrated)
                half = (content + frustrated + mixed) / 2
                free = lanes_within(tally, half, half)
            words[node] ^= free & scramble(np.uint64(0), signed(node) - first) & ~np.uint64(1)


@kernel
def enumerate_components(
    couplings: Couplings, component_starts: Int64s, chosen: Flags, words: Words
) -> None:
    """Try every partition of each chosen component, and leave an optimum in one lane at least."""
    tally = empty_tally()
    for component in range(len(chosen)):
        if not chosen[component]:
            continue
        first, stop = component_starts[component], component_starts[component + 1]
        # The last node stays in camp +1, as swapping the camps changes nothing.
        rounds = 1 << max(stop - first - 7, 0)
        least, best_round = np.inf, 0
        for turn in range(rounds + 1):
            number = turn if turn < rounds else best_round
            for bit in range(stop - first):
                outer = ALL_LANES if number >> max(bit - 6, 0) & 1 else np.uint64(0)
                words[first + bit] = _COUNTING[bit] if bit < 6 else outer
            _sum_frustrated(couplings, words, (first, stop), tally)
            if lanes_within(tally, 0.0, least):
                best_round = number
                for lane in range(LANES):
                    least = min(least, tally.sums[lane])


@kernel
def face_lane_zero(component_starts: Int64s, words: Words) -> None:
    """Swap the camps of each component in the lanes where most of its nodes differ from lane 0."""
    tally = empty_tally()
    for component in range(len(component_starts) - 1):
        first, stop, count = component_starts[component], component_starts[component + 1], 0
        clear(tally)
        for node in range(unsigned(first), unsigned(stop)):
            differing = words[node] ^ -(words[node] & np.uint64(1))
            count = listing(tally, count, differing, 1.0, differing != 0)
        add_listed(tally, count, 0.0)
        swapped = ~lanes_within(tally, 0.0, (stop - first) / 2)
        for node in range(unsigned(first), unsigned(stop)):
            words[node] ^= swapped
