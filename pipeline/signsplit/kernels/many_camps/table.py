"""Sweeps over one lane at a time, with a table of each camp's pull on each node.

A refused move then costs one look, and an accepted one two passes over a row of the matrix. That
suits dense components and, with rows of just their arcs, a single long chain on sparse ones.
"""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from signsplit.kernels.jit import Floats, Int32s, UInt32s, helper, leaf, unsigned
from signsplit.kernels.many_camps.lanes import TIE, VARIATE_BITS, Integers, Lanes, Singles
from signsplit.kernels.many_camps.level import Level, arcs_of, nodes_of
from signsplit.kernels.simd.values import (
    WIDTH,
    add,
    at_most,
    bits,
    equal,
    full,
    less,
    load,
    multiply,
    store,
    subtract,
    where,
    width_of,
)
from signsplit.kernels.streams import advanced, below

_Pulls = Singles | NDArray[np.int16]


class Table(NamedTuple):
    """Room for one component, in floats or in 16 bits. Rows are padded to whole vectors."""

    matrix: _Pulls  # by node, its pull on each node or, if there are `heads`, along each arc
    heads: UInt32s
    pulls: _Pulls  # by camp, its pull on each node
    limits: _Pulls  # one vector
    camps: Integers  # as wide as the pulls
    sizes: Int32s
    scales: Floats  # by component, what a pull of 1 in the lanes is here


@leaf
def _stride(nodes: int, width: int) -> int:
    return -(-nodes // width) * width


@helper
def fill_matrix(level: Level, lanes: Lanes, component: int, table: Table) -> None:
    nodes, width = nodes_of(level, component), width_of(table.pulls)
    stride = _stride(len(nodes), width)
    if len(table.heads):
        for node in nodes:
            table.camps[node - nodes.start] = 0
        for node in nodes:
            for arc in arcs_of(level, node):
                head = lanes.heads[arc]
                slot = level.starts[head] + table.camps[head - nodes.start]
                table.heads[slot], table.matrix[slot] = node - nodes.start, lanes.pulls[arc]
                table.camps[head - nodes.start] += 1
        return
    for entry in range(0, len(nodes) * stride, width):
        store(table.matrix, entry, 0.0)
    for node in nodes:
        for arc in arcs_of(level, node):
            row, pull = lanes.heads[arc] - nodes.start, lanes.pulls[arc] * table.scales[component]
            table.matrix[row * stride + node - nodes.start] = (
                np.rint(pull) if width > WIDTH else pull
            )


@helper
def sweep_table(
    level: Level,
    lanes: Lanes,
    component: int,
    lane: int,
    heats: Floats,
    state: np.uint64,
    table: Table,
) -> None:
    """For each heat, offer each node the best other camp, and take it by Metropolis's rule."""
    matrix, heads, pulls, limits, camps, sizes, scales = table
    width = width_of(pulls)
    no_pull = -(2.0**15) if width > WIDTH else -np.inf
    first, count = level.node_starts[component], len(nodes_of(level, component))
    stride, allowed, rows = _stride(count, width), level.allowed[component], 0
    for node in range(count):
        camp = camps[node] = lanes.camps[(first + node) * WIDTH + lane]
        while rows < min(camp + 2, allowed):
            rows = _add_row(table, rows, stride)
        sizes[camp] += 1
        if len(heads):
            for arc in arcs_of(level, first + node):
                pulls[unsigned(camp * stride) + heads[arc]] += matrix[arc]
            continue
        for block in range(0, stride, width):
            entry = camp * stride + block
            store(pulls, entry, add(load(pulls, entry), load(matrix, node * stride + block)))

    for heat in heats:
        while rows > 2 and not sizes[rows - 1] and not sizes[rows - 2]:
            rows -= 1
        for block in range(0, count, width):
            state = advanced(state)
            window, own = below(state, 1 << VARIATE_BITS), load(camps, block)
            for at in range(0, width, WIDTH):
                drawn = multiply(load(lanes.variates, window + at), heat * scales[component])
                store(limits, at, add(drawn, TIE))
            to_own = to_best = full(pulls, no_pull)
            for camp in range(rows):
                pull = load(pulls, camp * stride + block)
                is_own = equal(own, camp)
                to_own, pull = where(is_own, pull, to_own), where(is_own, no_pull, pull)
                to_best = where(less(to_best, pull), pull, to_best)
            movers = bits(at_most(subtract(to_own, load(limits, 0)), to_best))
            while movers:
                node = block + trailing_zeros(movers)
                movers &= movers - 1
                if node >= count or level.pinned[first + node]:
                    continue
                # An earlier move in this block may have changed the node's pulls.
                old = new = camps[node] + 0
                strongest = pulls[unsigned(old * stride + node)] - limits[unsigned(node - block)]
                strongest -= width > WIDTH  # In whole numbers, a tie must pass too.
                camp, alone = below(state << np.uint64(12), rows), sizes[old] == 1
                for _ in range(rows):
                    offer = pulls[np.uint64(camp * stride + node)]
                    better = (offer > strongest) & (camp != old) & (sizes[np.uint64(camp)] >= alone)
                    new, strongest = camp if better else new, offer if better else strongest
                    camp = camp + 1 if camp + 1 < rows else 0
                if new != old:
                    _move(table, node, arcs_of(level, first + node), new, stride)
                    if new == rows - 1 and rows < allowed:
                        rows = _add_row(table, rows, stride)
    for node in range(count):
        lanes.camps[(first + node) * WIDTH + lane] = camps[node]


@leaf
def _add_row(table: Table, rows: int, stride: int) -> int:
    table.sizes[rows] = 0
    for block in range(0, stride, width_of(table.pulls)):
        store(table.pulls, rows * stride + block, 0.0)
    return rows + 1


@leaf
def _move(table: Table, node: int, arcs: range, new: int, stride: int) -> None:
    matrix, heads, pulls, _, camps, sizes, _ = table
    old, camps[node] = camps[node], new
    sizes[old] -= 1
    sizes[new] += 1
    if len(heads):
        for arc in arcs:
            head, pull = heads[arc], matrix[arc]
            pulls[unsigned(old * stride) + head] -= pull
            pulls[unsigned(new * stride) + head] += pull
        return
    for block in range(0, stride, width_of(pulls)):
        row = load(matrix, node * stride + block)
        store(pulls, old * stride + block, subtract(load(pulls, old * stride + block), row))
        store(pulls, new * stride + block, add(load(pulls, new * stride + block), row))
