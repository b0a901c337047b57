"""The semidefinite relaxation at low rank: each node is a unit vector instead of +1 or -1."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from signsplit.kernels.inequalities import Cycles, enforce
from signsplit.kernels.jit import Floats, Int8s, Int64s, kernel, leaf

Vectors = NDArray[np.float32]
RANK = 32


class Links(NamedTuple):
    """The edges between groups of nodes. Group `i` has the arcs `starts[i]:starts[i + 1]`."""

    starts: Int64s
    # Per arc.
    head: Int64s
    edge: Int64s
    # Per edge: the groups at its ends, and +1 if it is satisfied when their camps are the same.
    lower: Int64s
    upper: Int64s
    sign: Int8s


@kernel
def turn_vectors(
    links: Links, costs: Floats, vectors: Vectors, pulls: Floats, momentum: float, sweeps: int
) -> None:
    """Turn each vector to where the sum of `costs` times levels is least, and a little past.

    This is the mixing method. `pulls` gets the length of each gradient.
    """
    pull = np.empty(RANK, np.float32)
    for _ in range(sweeps):
        for group in range(len(pulls)):
            for axis in range(RANK):
                pull[axis] = 0
            for arc in range(np.uint64(links.starts[group]), np.uint64(links.starts[group + 1])):
                other, edge = np.uint64(links.head[arc]), np.uint64(links.edge[arc])
                weight = np.float32(costs[edge] * links.sign[edge])
                for axis in range(RANK):
                    pull[axis] += weight * vectors[other, axis]
            pulls[group] = math.sqrt(_dot(pull, pull))
            if pulls[group] < 1e-15:
                continue
            stretch = np.float32((1 + momentum) / pulls[group])
            for axis in range(RANK):
                pull[axis] = pull[axis] * stretch - np.float32(momentum) * vectors[group, axis]
            stretch = np.float32(1 / math.sqrt(_dot(pull, pull)))
            for axis in range(RANK):
                vectors[group, axis] = pull[axis] * stretch


@kernel
def measure_levels(links: Links, vectors: Vectors, levels: Floats) -> None:
    _measure(links, vectors, levels)


@leaf
def _measure(links: Links, vectors: Vectors, levels: Floats) -> None:
    for edge in range(len(levels)):
        cosine = _dot(vectors[np.uint64(links.lower[edge])], vectors[np.uint64(links.upper[edge])])
        levels[edge] = 0.5 - 0.5 * links.sign[edge] * cosine


@leaf
def _dot(one: Vectors, other: Vectors) -> float:
    # Four sums, so that the additions need not wait for each other.
    first = second = third = fourth = np.float32(0)
    for axis in range(0, RANK, 4):
        first += one[axis] * other[axis]
        second += one[axis + 1] * other[axis + 1]
        third += one[axis + 2] * other[axis + 2]
        fourth += one[axis + 3] * other[axis + 3]
    return float((first + third) + (second + fourth))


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
