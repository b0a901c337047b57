"""Population annealing of 512 lanes, in bit planes."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from signsplit.kernels.anneal.schedule import Schedule, heat_at, variates
from signsplit.kernels.anneal.terms import COLDEST, OCTAVE, Terms
from signsplit.kernels.jit import Int32s, Int64s, Words, kernel, leaf, signed, unsigned
from signsplit.kernels.simd.bitplanes import (
    NODE_BITS,
    NOISE_BITS,
    NOISE_PLANES,
    NOISE_ROW,
    WIDE_LANES,
    WORDS,
    adopt,
    multiply,
    sum_edges,
    update,
)
from signsplit.kernels.simd.prefetching import prefetch
from signsplit.kernels.simd.vectors import LANES
from signsplit.kernels.streams import advanced, scramble

# Hotter nodes use the table's top octave, shifted by whole digits.
_LEVELS = 9 * OCTAVE
_NOISE_BLOCK = (NOISE_PLANES + 1) * NOISE_ROW
_MOST_PLANES = 64
_CACHED_NODES, _TERMS_AHEAD = 30_000, 80
# Lanes are compared about this often in an anneal, within these numbers of sweeps apart.
_SELECTIONS, _SHORTEST_WAIT, _LONGEST_WAIT = 80, 4, 16
# A lane is replaced about once in so many sweeps, within these numbers of times in an anneal.
_SWEEPS_PER_TURNOVER, _LEAST_TURNOVER, _MOST_TURNOVER = 50, 8, 50
# Beyond so many sweeps, lanes settle by themselves. Replacing them then mostly wipes out the basins
# that would win only at the cold end, so it is done less often.
_AMPLE_SWEEPS, _AMPLE_PER_NODE = 80, 1 / 6
_ONE = np.uint64(1)

Bytes = NDArray[np.uint8]


class Replicas(NamedTuple):
    """The state of an anneal."""

    camps: Words
    """`WORDS` for each node."""
    words: Words
    """One for each node. Lane 0 has the best partition seen, and the others are filled last."""
    least: Int64s
    """By component, the rounded frustration of lane 0."""
    found_at: Int64s
    """By component, the sweep after which that was first seen."""


class Products(NamedTuple):
    """Terms of four nodes. Each acts as an edge from one of them to the product of the other three.

    A spare node holds that product, and is set just before it is read.
    """

    moving: Int64s
    """By component, the end of the nodes that are swept. The spare ones come later."""
    starts: Int64s
    """By node, where the products that its arcs need start in `factors`."""
    factors: Int32s
    """In fours: a spare node and three others."""


def noise_table() -> Bytes:
    """By level and by the parity of a node's summed weight, planes of half of what a move may cost.

    A plane of zeros follows, which stands for all other digits.
    """
    temperatures = COLDEST * 2 ** (np.arange(_LEVELS, dtype=np.float32) / OCTAVE)
    temperatures[0] = 0
    draws = variates(8 << NOISE_BITS, 8 * NOISE_ROW).astype(np.float32)
    limits = np.outer(temperatures, draws).astype(np.uint16)
    halves = (np.stack([limits, limits + 1], axis=1) >> 1).astype(np.uint8)
    table = np.zeros((_LEVELS, 2, NOISE_PLANES + 1, NOISE_ROW), np.uint8)
    for plane in range(NOISE_PLANES):
        table[:, :, plane] = np.packbits(halves & (1 << plane), axis=-1, bitorder="little")
    return table.ravel()


@kernel
def cool_replicas(
    terms: Terms,
    products: Products | None,
    component_starts: Int64s,
    noise: Bytes,
    replicas: Replicas,
    schedule: Schedule,
    chosen: tuple[int, int],
) -> None:
    """Run a range of each component's sweeps, with selection between them."""
    planes, masks = np.empty(_MOST_PLANES * WORDS, np.uint64), np.empty(WORDS, np.uint64)
    values = np.empty(WIDE_LANES, np.int64)
    for component in range(len(schedule.sweeps)):
        span, sweeps = (
            (component_starts[component], component_starts[component + 1]),
            schedule.sweeps[component],
        )
        wait = min(max(sweeps // _SELECTIONS, _SHORTEST_WAIT), _LONGEST_WAIT)
        turnover = min(max(sweeps / _SWEEPS_PER_TURNOVER, _LEAST_TURNOVER), _MOST_TURNOVER)
        turnover /= max(sweeps / (_AMPLE_SWEEPS + _AMPLE_PER_NODE * (span[1] - span[0])), 1) ** 1.2
        # A lead of so many standard deviations is about as rare as a replacement should be.
        lead = 0.75 * math.log(max(sweeps / wait / turnover, 2.0))
        moving = span if products is None else (span[0], products.moving[component])
        for sweep in range(chosen[0], min(chosen[1], sweeps)):
            level = int(math.log2(heat_at(schedule, component, sweep)) * OCTAVE)
            state = scramble(~schedule.seed, sweep)
            at = terms.node_sums[component]
            _sweep(terms, products, noise, replicas.camps, moving, at, level, state)
            if (sweeps - 1 - sweep) % wait:
                continue
            _set_products(products, replicas.camps, moving[1], span[1])
            _read_out(
                planes,
                sum_edges(replicas.camps, terms.sums, terms.edge_sums[component], planes),
                values,
            )
            if _keep_best(replicas, component, span, values):
                replicas.found_at[component] = sweep
            if sweep < sweeps - 1:
                turn = 1 + signed(state % np.uint64(LANES - 1))
                _select(replicas.camps, span, values, lead, turn, masks)
            else:
                _fold(replicas, span, values, masks)


@leaf
def _set_products(products: Products | None, camps: Words, first: int, stop: int) -> None:
    if products is not None:
        for at in range(products.starts[unsigned(first)], products.starts[unsigned(stop)], 4):
            multiply(camps, products.factors, at)


@leaf
def _sweep(
    terms: Terms,
    products: Products | None,
    noise: Bytes,
    camps: Words,
    span: tuple[int, int],
    at: int,
    heat_level: int,
    state: np.uint64,
) -> None:
    sums, adders, levels = terms.sums, terms.adders, terms.levels
    fetched, last = at, len(sums) if span[1] - span[0] > _CACHED_NODES else 0
    for node in range(unsigned(span[0]), unsigned(span[1])):
        # Counts and masks are taken for terms too, which does no harm.
        while last and fetched < min(at + _TERMS_AHEAD, last):
            prefetch(camps, min(sums[unsigned(fetched)] & 2**NODE_BITS - 1, span[1]) * WORDS)
            fetched += 1
        state, adder = advanced(state), adders[node]
        level, lowest = max(levels[node] + heat_level, 0), 0
        while level >= _LEVELS:
            level, lowest = level - OCTAVE, lowest + 1
        window = (2 * level + (adder & 1)) * _NOISE_BLOCK
        window += signed(state >> np.uint64(64 - NOISE_BITS))
        _set_products(products, camps, node, node + unsigned(1))
        at = update(camps, sums, at, node, adder >> 1, noise, window, lowest)


@leaf
def _read_out(planes: Words, count: int, values: Int64s) -> None:
    for lane in range(WIDE_LANES):
        values[lane] = 0
    for at in range(count * WORDS):
        bits, first = planes[at], unsigned(at % WORDS * LANES)
        for lane in range(unsigned(LANES if bits else 0)):
            values[first + lane] += signed(bits >> lane & _ONE) << at // WORDS


@leaf
def _keep_best(replicas: Replicas, component: int, span: tuple[int, int], values: Int64s) -> bool:
    least = replicas.least[component]
    for lane in range(WIDE_LANES):
        least = min(least, values[lane])
    gained: bool = least < replicas.least[component]
    if gained:
        replicas.least[component], best = least, 0
        while values[best] > least:
            best += 1
        for node in range(span[0], span[1]):
            word = replicas.camps[unsigned(node * WORDS + best // LANES)]
            replicas.words[unsigned(node)] = word >> unsigned(best % LANES) & _ONE
    return gained


@leaf
def _select(
    camps: Words, span: tuple[int, int], values: Int64s, lead: float, turn: int, masks: Words
) -> None:
    """A tournament: each lane becomes a copy of its rival, if that one leads by enough."""
    total = size = 0
    for lane in range(WIDE_LANES):
        total += values[lane]
    for lane in range(WIDE_LANES):
        size += abs(values[lane] - total // WIDE_LANES)
    # The mean deviation is four fifths of the standard one, and cannot overflow.
    enough = int(lead * 1.25 * size / WIDE_LANES)
    for word in range(WORDS):
        losers, rivals = np.uint64(0), (word + 1) % WORDS * LANES
        for lane in range(LANES):
            rival = values[unsigned(rivals + ((lane + turn) & (LANES - 1)))]
            behind = values[unsigned(word * LANES + lane)] - rival
            losers |= np.uint64(behind > enough) << np.uint64(lane)
        masks[word] = losers
    for node in range(span[0], span[1]):
        adopt(camps, node, masks, turn)


@leaf
def _fold(replicas: Replicas, span: tuple[int, int], values: Int64s, masks: Words) -> None:
    """Of the lanes that have the same place in their words, keep the best."""
    for word in range(WORDS):
        masks[word] = 0
    for lane in range(1, LANES):
        best = 0
        for word in range(WORDS):
            best = word if values[word * LANES + lane] < values[best * LANES + lane] else best
        masks[best] |= _ONE << np.uint64(lane)
    for node in range(span[0], span[1]):
        for word in range(WORDS):
            replicas.words[node] |= replicas.camps[unsigned(node * WORDS + word)] & masks[word]
