"""The semidefinite relaxation at low rank: each node is a unit vector instead of +1 or -1."""

import math
from typing import NamedTuple

import numpy as np

from signsplit.kernels.bounds.inequalities import Cycles, enforce
from signsplit.kernels.graph.couplings import Couplings
from signsplit.kernels.jit import Floats, Int8s, Int64s, UInt32s, kernel, leaf
from signsplit.kernels.simd.unit_vectors import RANK, Vectors, blend, dot


class Links(NamedTuple):
    """The edges between groups of nodes. Group `i` has the arcs `starts[i]:starts[i + 1]`."""

    starts: Int64s
    # Per arc.
    head: UInt32s
    edge: Int64s
    # Per edge: the groups at its ends, and +1 if it is satisfied when their camps are the same.
    lower: Int64s
    upper: Int64s
    sign: Int8s

    def couplings(self, costs: Floats) -> Couplings:
        return Couplings(self.starts, self.head, (costs * self.sign).take(self.edge))


@kernel
def turn_vectors(
    couplings: Couplings, unit: float, vectors: Vectors, pulls: Floats, momentum: float, sweeps: int
) -> None:
    """Turn each vector to where its weights, times `unit`, pull it, and a little past.

    This is the mixing method. `pulls` gets the length of each gradient.
    """
    (starts, heads, weights), pull = couplings, np.zeros((1, RANK), np.float32)
    for _ in range(sweeps):
        for group in range(len(pulls)):
            blend(pull, 0, pull, 0, 0.0, 0.0)
            for arc in range(np.uint64(starts[group]), np.uint64(starts[group + 1])):
                blend(pull, 0, vectors, heads[arc], 1.0, weights[arc] * unit)
            pulls[group] = math.sqrt(dot(pull, 0, pull, 0))
            if pulls[group] > 1e-15:
                blend(pull, 0, vectors, group, (1 + momentum) / pulls[group], -momentum)
                blend(vectors, group, pull, 0, 0.0, 1 / math.sqrt(dot(pull, 0, pull, 0)))


@kernel
def measure_levels(links: Links, vectors: Vectors, levels: Floats) -> None:
    _measure(links, vectors, levels)


@leaf
def _measure(links: Links, vectors: Vectors, levels: Floats) -> None:
    for edge in range(len(levels)):
        cosine = dot(vectors, links.lower[edge], vectors, links.upper[edge])
        levels[edge] = 0.5 - 0.5 * links.sign[edge] * cosine


@kernel
def reprice(
    links: Links, vectors: Vectors, cycles: Cycles, gains: Floats, costs: Floats, aim: Floats
) -> None:
    """Move the cycles' amounts against what the vectors violate, and take that out of `costs`.

    `aim` gets the costs with the change made twice over. Turning the vectors to those damps the
    swing between them and the amounts.
    """
    before = np.empty(len(costs))
    _measure(links, vectors, before)
    for edge in range(len(costs)):
        aim[edge] = before[edge]
    for cycle in range(len(cycles.amounts)):
        enforce(cycles, cycle, aim, gains)
    for edge in range(len(costs)):
        load = (aim[edge] - before[edge]) / gains[edge]
        costs[edge] -= load
        aim[edge] = costs[edge] - load
