"""Couplings rounded to a few signed powers of two each, and laid out as sums of bit planes."""

import math
from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from signsplit.kernels.anneal.schedule import local_heat, log_field_of
from signsplit.kernels.graph.couplings import Couplings
from signsplit.kernels.jit import (
    Floats,
    Int8s,
    Int32s,
    Int64s,
    helper,
    kernel,
    leaf,
    signed,
    unsigned,
)
from signsplit.kernels.simd.bitplanes import ADDERS, GENERAL, HOSTILE, NODE_BITS, PLAIN

# Temperatures come in levels, so many to a doubling, from `COLDEST` units up.
OCTAVE, COLDEST = 32, 0.125
_DIGITS = 32
_SIGN = -(2**NODE_BITS)
_ADDERS = np.array(ADDERS)
# Frustration is compared between lanes to this share of the error that is allowed at a node.
_FINER = 1 / 16


class Terms(NamedTuple):
    """A sum for each node, in a unit of its own, and one for each component's frustration."""

    sums: Int32s
    node_sums: Int64s
    """By component, where the sum of its first node starts. The others follow."""
    edge_sums: Int64s
    adders: Int8s
    """By node, twice the number of its adder, plus 1 if its summed weight is odd."""
    levels: Int32s
    """By node, its temperature level at a heat of 1."""
    units: Floats
    """By node, and then by component."""


@helper
def _unit(weights: Floats, tolerance: float) -> float:
    """The coarsest unit that errs by at most `tolerance` of the weights' norm.

    It is a power of two times the smallest weight, so that ties stay ties.
    """
    largest, smallest, squares = 0.0, np.inf, 0.0
    for weight in weights:
        largest, smallest = max(largest, abs(weight)), min(smallest, abs(weight))
    if largest == smallest:
        return largest
    base = max(smallest / largest, 2.0**-30)
    for weight in weights:
        squares += (weight / largest) ** 2
    unit = math.ldexp(base, 1 - math.frexp(base)[1]) / 2
    while unit > 2.0**-24:
        spare, per_unit = (tolerance / unit) ** 2 * squares, 1 / unit
        for weight in weights:
            exact = weight / largest * per_unit
            spare -= (exact - np.rint(exact)) ** 2
            if spare < 0:
                break
        if spare >= 0:
            break
        unit /= 2
    return max(unit * largest, 5e-324)


@leaf
def _signed_digits(whole: int) -> tuple[int, int]:
    """The fewest powers of two to add and to subtract: the non-adjacent form."""
    size = abs(whole)
    more, less = (3 * size & ~size) >> 1, (size & ~(3 * size)) >> 1
    return (more, less) if whole > 0 else (less, more)


@helper
def _write_sum(
    sums: Int32s, at: int, weights: Floats, unit: float, ends: Int32s, own: int, counts: Int64s
) -> tuple[int, int]:
    """Lay out the sum for the node `own`, or for edges with two `ends` each if that is -1.

    Nothing is written if `sums` is empty. Returns the next position and the entry for `adders`.
    """
    width = 1 if own >= 0 else 2
    for digit in range(_DIGITS):
        counts[digit] = 0
    reach = digits = friends = 0
    for weight in weights:
        friendly, hostile = _signed_digits(int(np.rint(weight / unit)))
        left = friendly | hostile
        reach, friends = reach + left, friends | friendly
        while left:
            digit = trailing_zeros(left)
            counts[digit] += 1
            left, digits = left & (left - 1), max(digits, digit + 1)
    held, adder = 0, GENERAL if digits != 1 else PLAIN if friends else HOSTILE
    if own < 0 or reach >> _ADDERS[PLAIN - 1, 0]:
        adder = GENERAL if own >= 0 else len(_ADDERS) - 1
    for digit in range(digits):
        held = (held >> 1) + counts[digit]
        while held >> _ADDERS[adder, 0]:
            adder += 1
    height, group = _ADDERS[adder, 0], _ADDERS[adder, 1]

    # A flip costs nothing when half of the reach is frustrated. The masks hold that, inverted.
    half, writing = (reach + 1) >> 1, len(sums) > 0
    if adder < GENERAL:
        # The sum is to reach its top plane there. Without signs, the padding counts as frustrated.
        half = ~((1 << height - 1) - half - -reach % group * (adder < PLAIN))
    if writing:
        sums[at] = digits
    at += 1
    for digit in range(digits + height - 1):
        if digit < digits:
            groups = -(-counts[digit] // group)
            counts[digit], stop = at + 1, at + 1 + groups * group * width
            if writing:
                sums[at] = groups
                # An edge from a node to itself pads the last group.
                for slot in range(max(at + 1, stop - group * width), stop):
                    sums[slot] = own if own >= 0 else ends[0]
            at = stop
        if writing:
            sums[at] = (half >> digit & 1) - 1
        at += 1
    for edge in range(len(weights) if writing else 0):
        friendly, hostile = _signed_digits(int(np.rint(weights[edge] / unit)))
        left = friendly | hostile
        while left:
            digit = trailing_zeros(left)
            slot = unsigned(counts[digit])
            sums[slot + unsigned(width - 1)] = ends[width * edge + width - 1]
            sums[slot] = ends[width * edge] + _SIGN * (hostile >> digit & 1) * (adder >= PLAIN)
            counts[digit] += width
            left &= left - 1
    return at, 2 * adder + (reach & 1)


@kernel
def write_terms(
    couplings: Couplings, component_starts: Int64s, tolerance: float, terms: Terms
) -> int:
    """Return the length of `sums`. A first call, in which that is empty, chooses the units.

    A component's frustration is that of its arcs to earlier nodes.
    """
    starts, neighbours, weights = couplings
    sums, units, nodes = terms.sums, terms.units, len(starts) - 1
    counts, far = np.empty(_DIGITS, np.int64), neighbours.view(np.int32)
    ends, listed = np.empty(len(weights) + 2, np.int32), np.empty(len(weights) // 2 + 1)
    at, log_fields = signed(0), np.empty(nodes)
    for component in range(len(component_starts) - 1):
        members = range(component_starts[component], component_starts[component + 1])
        terms.node_sums[component], edges, typical = at, 0, 0.0
        for node in members:
            first, stop = starts[node], starts[node + 1]
            if len(sums) == 0:
                units[node] = _unit(weights[first:stop], tolerance)
                log_fields[node] = log_field_of(weights[first:stop])
                typical += log_fields[node] / len(members)
            at, terms.adders[node] = _write_sum(
                sums, at, weights[first:stop], units[node], far[first:stop], node, counts
            )
            for arc in range(first, stop):
                ends[2 * edges], ends[2 * edges + 1], listed[edges] = far[arc], node, weights[arc]
                edges += far[arc] < node
        if len(sums) == 0:
            units[nodes + component] = _unit(listed[:edges], _FINER * tolerance)
            for node in members:
                heat = log_fields[node] + local_heat(log_fields[node] - typical)
                octaves = (heat - math.log(units[node])) / math.log(2) - math.log2(COLDEST)
                terms.levels[node] = np.rint(octaves * OCTAVE)
        terms.edge_sums[component] = at
        at, _ = _write_sum(
            sums, at, listed[:edges], units[nodes + component], ends, signed(-1), counts
        )
    return int(at)
