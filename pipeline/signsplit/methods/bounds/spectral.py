"""The default bound where signs are near random, and cycles can cover little of the frustration.

Give each of `K` camps a unit vector, at the corners of a regular simplex. If `diag(d) - W` has no
negative eigenvalue, the arcs' weights times the products of their ends' vectors add up to at most
`sum(d)`. So the arcs within camps weigh at most `((K - 1) * sum(d) + sum(W)) / K`.
"""

import math
import sys
from itertools import pairwise

import numpy as np

from signsplit.kernels.bounds.semidefinite import turn_vectors
from signsplit.kernels.graph.couplings import Couplings
from signsplit.kernels.jit import Flags, Floats, Int64s
from signsplit.kernels.simd.unit_vectors import RANK
from signsplit.model.clock import Clock, off_the_clock

_FEWEST_NODES, _MOST_NODES = 100, 4096
# In sparser graphs cycles do about as well, and a full matrix is dear beside the search.
_LEAST_DEGREE, _MOST_WORK_PER_ARC = 12, 2000
_SWEEPS, _MOMENTUM = 8, 0.5
# `d` exceeds the pulls on the vectors by what costs this share of the frustration, within limits.
_CONCESSION, _STRETCHES = 0.02, (0.002, 0.08)
_TRIES, _STRETCH_GROWTH = 4, 3
# It is tried where the bound so far is below this share of the frustration.
_WEAK = 0.75


def suits_spectral(nodes: Int64s, arcs: Int64s) -> Flags:
    fits = (nodes >= _FEWEST_NODES) & (nodes <= _MOST_NODES) & (arcs >= _LEAST_DEGREE * nodes)
    return fits & (_work(nodes, arcs) <= _MOST_WORK_PER_ARC * arcs)


def spectral_memory(nodes: Int64s, arcs: Int64s) -> Int64s:
    needed: Int64s = suits_spectral(nodes, arcs) * 8 * nodes**2
    return needed


def beyond_cycles(couplings: Couplings, starts: Int64s, amounts: Floats) -> Flags:
    """Where this bound applies, and `amounts` pass all that cycles can cover: a third."""
    firsts = couplings.starts[starts]
    beyond = suits_spectral(np.diff(starts), np.diff(firsts)) & (amounts > 0)
    for each in np.flatnonzero(beyond):
        twice_all = _total_size(couplings.weights[firsts[each] : firsts[each + 1]])
        beyond[each] = amounts[each] > twice_all / 6
    return beyond


def raised_bounds(
    couplings: Couplings,
    starts: Int64s,
    camp_counts: Int64s,
    values: Floats,
    bounds: Floats,
    clock: Clock,
) -> Floats:
    """`bounds`, or higher ones where they are weak beside `values`, and there is time."""
    nodes, arcs, bounds = np.diff(starts), np.diff(couplings.starts[starts]), bounds.copy()
    for each in np.flatnonzero(suits_spectral(nodes, arcs) & (bounds < _WEAK * values)):
        if 1e-9 * _work(nodes[each], arcs[each]) < clock.seconds_left():
            own = couplings.between(starts[each], starts[each + 1])
            bounds[each] = _bound(own, camp_counts[each], values[each], bounds[each], clock)
    return bounds


def _work(nodes: Int64s, arcs: Int64s) -> Floats:
    """In about nanoseconds."""
    work: Floats = 4.0 * _SWEEPS * arcs + nodes**2.0 * (15 + nodes / 120)
    return work


def _total_size(weights: Floats) -> float:
    """Piece by piece, as fresh memory for a copy would take ten times as long."""
    return float(
        sum(np.abs(piece).sum() for piece in np.array_split(weights, 1 + len(weights) // 2**15))
    )


def _bound(couplings: Couplings, camps: int, value: float, known: float, clock: Clock) -> float:
    with off_the_clock():  # SciPy is slow to load.
        from signsplit.methods.bounds.definite import (
            diagonal_from,
            is_positive_definite,
            rounding_share,
        )

    weights, nodes = couplings.weights, len(couplings.starts) - 1
    total = _total_size(weights)
    # A power of two changes no digit.
    unit = 2.0 ** -max(math.frexp(total / len(weights))[1], -1000)
    total, net = total * unit, weights.sum() * unit
    pulls = diagonal_from(_pulls(couplings, unit))
    stretch = np.clip(_CONCESSION * value * unit / (pulls.sum() / 4), *_STRETCHES)
    for attempt in range(_TRIES):
        diagonal = (1 + stretch * _STRETCH_GROWTH**attempt) * pulls
        within = ((camps - 1) * diagonal.sum() + net) / camps
        rounding = rounding_share(nodes, len(weights)) * (total + diagonal.sum())
        bound = float((total + net) / 2 - within - rounding) / 2 / unit
        # A subnormal result may have been rounded up.
        if bound <= max(known, sys.float_info.min) or clock.expired():
            break
        if is_positive_definite(_matrix_of(couplings, -unit, diagonal)):
            return bound
    return known


def _pulls(couplings: Couplings, unit: float) -> Floats:
    """On each node's vector, near the optimum of the semidefinite relaxation."""
    pulls = np.empty(len(couplings.starts) - 1)
    vectors = np.random.default_rng(0).standard_normal((len(pulls), RANK), np.float32)
    turn_vectors(couplings, unit, vectors / math.sqrt(RANK), pulls, _MOMENTUM, _SWEEPS)
    return pulls


def _matrix_of(couplings: Couplings, unit: float, diagonal: Floats) -> Floats:
    starts, neighbours, weights = couplings
    matrix = np.diag(diagonal)
    for row, (first, stop) in zip(matrix, pairwise(starts.tolist()), strict=True):
        row[neighbours[first:stop]] = weights[first:stop] * unit
    return matrix
