"""Metropolis sweeps over 64 restarts at once, in small integers."""

import math
from typing import NamedTuple

import numpy as np

from signsplit.kernels.anneal.schedule import Schedule, local_heat, log_heat_at, variates
from signsplit.kernels.graph.couplings import Couplings
from signsplit.kernels.jit import (
    Floats,
    Int8s,
    Int32s,
    Int64s,
    Words,
    kernel,
    leaf,
    lean_kernel,
    unsigned,
)
from signsplit.kernels.simd.prefetching import prefetch
from signsplit.kernels.simd.values import bits as bits_of
from signsplit.kernels.simd.values import less, load, width_of
from signsplit.kernels.simd.vectors import (
    HAS_MASK_REGISTERS,
    LANES,
    WIDE_SHIFT,
    move_in_8_bits,
    move_in_16_bits,
    move_in_32_bits,
    spread_out,
)
from signsplit.kernels.streams import advanced, scramble

# Temperatures come in levels this far apart in their logarithm, from `_COLDEST` rounded units up.
_LEVELS, _LEVEL_STEP, _COLDEST = 256, 0.022, 0.25
_WINDOW_BITS = 10
_ROW = 2**_WINDOW_BITS + LANES
# A wide node is scaled so that its typical field comes to between half of this and all of it.
_WIDE_FIELD = 100 << WIDE_SHIFT
_CACHED_NODES, _ARCS_AHEAD = 300_000, 96
# Words are spread out where they stay in the cache even so, for enough sweeps to repay that.
MOST_SPREAD_NODES, _FEWEST_SPREAD_SWEEPS = 4096, 3


class RoundedCouplings(NamedTuple):
    """Weights in each node's own unit, so that a hub or a heavy edge widens no other node.

    `pulls` holds -2 × weight by arc and `totals` the sum of weights by node, each repeated to
    fill 32 bits. `levels` is the temperature level of the node at a heat of 1.
    """

    pulls: Int32s
    totals: Int32s
    bits: Int8s
    levels: Int32s


def limit_table() -> Int8s:
    """By level, the most that a move may cost: random variates times the temperature."""
    temperatures = _COLDEST * np.exp(_LEVEL_STEP * np.arange(_LEVELS))
    temperatures[0] = 0
    limits: Int8s = (
        np.outer(temperatures, variates(2**_WINDOW_BITS, _ROW)).clip(max=127).astype(np.int8)
    )
    return limits.ravel()


def levels_of(scales: Floats) -> Int32s:
    """How many levels higher a temperature is that is so many times as high."""
    return np.rint(np.log(scales) / _LEVEL_STEP).astype(np.int32)


@leaf
def _power_of_two_below(value: float) -> float:
    """By clearing the fraction's bits, which is far quicker than `frexp`."""
    return float(np.int64(np.float64(value).view(np.int64) & -(2**52)).view(np.float64))


@leaf
def _rough_levels(value: float) -> float:
    """A logarithm in levels, to a fifth of one: the exponent's bits, and a parabola between."""
    octaves = np.float64(value).view(np.int64) * 2.0**-52 - 1023
    between = octaves - np.floor(octaves)
    return float(octaves + 0.347 * between * (1 - between)) * (math.log(2) / _LEVEL_STEP)


@leaf
def _packed(value: int, bits: int) -> int:
    if bits == 8:
        return (value & 0xFF) * 0x01010101
    return (value & 0xFFFF) * 0x00010001 if bits == 16 else value


@kernel
def round_couplings(
    couplings: Couplings, component_starts: Int64s, rounded: RoundedCouplings
) -> None:
    starts, _, weights = couplings
    log_fields = np.empty(len(starts) - 1)
    for component in range(len(component_starts) - 1):
        first, stop = component_starts[component], component_starts[component + 1]
        typical = 0.0
        for node in range(first, stop):
            arcs = range(np.uint64(starts[node]), np.uint64(starts[node + 1]))
            largest, smallest = 0.0, np.inf
            for arc in arcs:
                largest, smallest = (
                    max(largest, abs(weights[arc])),
                    min(smallest, abs(weights[arc])),
                )
            # Units are a power of two times the smallest weight, so that ties stay ties.
            per_base = 1 / max(smallest, largest * 2.0**-30, 1e-300)
            size = squares = 0.0
            for arc in arcs:
                size += abs(weights[arc] * per_base)
                squares += (weights[arc] * per_base) ** 2
            field = math.sqrt(squares)
            scale, bits = _power_of_two_below(127 / size), 8
            while True:
                total = reach = 0
                error = 0.0
                for arc in arcs:
                    exact = weights[arc] * per_base * scale
                    whole = int(np.rint(exact))
                    rounded.pulls[arc] = _packed(-2 * whole, bits)
                    total, reach = total + whole, reach + abs(whole)
                    error += (whole - exact) ** 2
                if bits == 8 and (reach > 127 or error > (0.02 * field * scale) ** 2):
                    scale, bits = _power_of_two_below(_WIDE_FIELD / field), 16
                elif bits == 16 and reach > 32767:
                    bits = 32
                else:
                    break
            rounded.totals[node], rounded.bits[node] = _packed(total, bits), bits
            in_table_units = field * scale * (1 if bits == 8 else 2.0**-WIDE_SHIFT)
            rounded.levels[node] = int(_rough_levels(in_table_units / _COLDEST) + 0.5)
            log_fields[node] = (_rough_levels(field) - _rough_levels(per_base)) * _LEVEL_STEP
            typical += log_fields[node]
        typical /= stop - first
        for node in range(first, stop):
            rounded.levels[node] += int(
                np.rint(local_heat(log_fields[node] - typical) / _LEVEL_STEP)
            )


@kernel
def scatter(component_starts: Int64s, seed: np.uint64, words: Words) -> None:
    """Put every node in a random camp in every lane."""
    for component in range(len(component_starts) - 1):
        for node in range(component_starts[component], component_starts[component + 1]):
            words[node] = scramble(seed, node - component_starts[component])


@lean_kernel
def cool(
    couplings: Couplings,
    rounded: RoundedCouplings,
    component_starts: Int64s,
    limits: Int8s,
    words: Words,
    room: Int8s,
    schedule: Schedule,
    chosen: tuple[int, int],
) -> None:
    """Run a range of each component's sweeps. Ranges add up to the same however they are cut.

    Components that fit into `room` may be spread out there, which changes no move.
    """
    for component in range(len(schedule.sweeps)):
        span = first, last = component_starts[component], component_starts[component + 1]
        sweeps = range(chosen[0], min(chosen[1], schedule.sweeps[component]))
        spread = (last - first) * LANES <= len(room) and len(sweeps) >= _FEWEST_SPREAD_SWEEPS
        spread &= not HAS_MASK_REGISTERS
        for node in range(first, last if spread else 0):
            spread_out(words[unsigned(node)], room, node - first)
        for sweep in sweeps:
            heat_level = int(log_heat_at(schedule, component, sweep) / _LEVEL_STEP)
            state = scramble(~schedule.seed, sweep)
            if spread:
                _sweep(couplings, rounded, limits, room, first, span, heat_level, state)
            else:
                _sweep(couplings, rounded, limits, words, 0, span, heat_level, state)
        for node in range(first, last if spread else 0):
            words[unsigned(node)] = bits_of(less(load(room, (node - first) * LANES), 0))


@leaf
def _sweep(
    couplings: Couplings,
    rounded: RoundedCouplings,
    limits: Int8s,
    camps: Words | Int8s,
    first: int,
    span: tuple[int, int],
    heat_level: int,
    state: np.uint64,
) -> None:
    (starts, neighbours, _), (pulls, totals, widths, levels) = couplings, rounded
    beyond_cache = span[1] - span[0] > _CACHED_NODES and width_of(camps) < LANES
    for node in range(unsigned(span[0]), unsigned(span[1])):
        state = advanced(state)
        level = min(max(levels[node] + heat_level, 0), _LEVELS - 1)
        window = level * _ROW + np.int64(state >> np.uint64(64 - _WINDOW_BITS))
        start, stop = starts[node], starts[node + unsigned(1)]
        if beyond_cache:
            for arc in range(start + _ARCS_AHEAD, min(stop + _ARCS_AHEAD, starts[span[1]])):
                prefetch(camps, neighbours[unsigned(arc)])
        given = camps, first, neighbours, pulls, start, stop, node, totals[node], limits, window
        if widths[node] == 8:
            move_in_8_bits(*given)
        elif widths[node] == 16:
            move_in_16_bits(*given)
        else:
            move_in_32_bits(*given)
