"""Sweeps over one lane at a time, with a table of each camp's pull on each node.

A refused move then costs one look, and an accepted one two passes over a row of the matrix. That
suits dense components and, with rows of just their arcs, a single long chain on sparse ones.
"""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from signsplit.kernels.jit import Floats, Int32s, UInt32s, helper, leaf, unsigned
from signsplit.kernels.many_camps.lanes import TIE, VARIATE_BITS, Lanes, Singles
from signsplit.kernels.many_camps.level import Level, arcs_of, nodes_of
from signsplit.kernels.simd.values import (
    WIDTH,
    add,
    bits,
    equal,
    full,
    less,
    load,
    multiply,
    store,
    subtract,
    where,
)
from signsplit.kernels.streams import advanced, below


class Table(NamedTuple):
    """Room for one component. Rows are padded to whole vectors."""

    matrix: Singles  # by node, its pull on each node or, if there are `heads`, along each arc
    heads: UInt32s
    pulls: Singles  # by camp, its pull on each node
    camps: Int32s
    sizes: Int32s


@leaf
def _stride(nodes: int) -> int:
    return -(-nodes // WIDTH) * WIDTH


@helper
def fill_matrix(level: Level, lanes: Lanes, component: int, table: Table) -> None:
    nodes = nodes_of(level, component)
    stride = _stride(len(nodes))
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
    for entry in range(0, len(nodes) * stride, WIDTH):
        store(table.matrix, entry, 0.0)
    for node in nodes:
        for arc in arcs_of(level, node):
            row = lanes.heads[arc] - nodes.start
            table.matrix[row * stride + node - nodes.start] = lanes.pulls[arc]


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
    matrix, heads, pulls, camps, sizes = table
    first, count = level.node_starts[component], len(nodes_of(level, component))
    stride, allowed, rows = _stride(count), level.allowed[component], 0
    for node in range(count):
        camp = camps[node] = lanes.camps[(first + node) * WIDTH + lane]
        while rows < min(camp + 2, allowed):
            rows = _add_row(table, rows, stride)
        sizes[camp] += 1
        if len(heads):
            for arc in arcs_of(level, first + node):
                pulls[unsigned(camp * stride) + heads[arc]] += matrix[arc]
            continue
        for block in range(0, stride, WIDTH):
            entry = camp * stride + block
            store(pulls, entry, add(load(pulls, entry), load(matrix, node * stride + block)))

    for heat in heats:
        while rows > 2 and not sizes[rows - 1] and not sizes[rows - 2]:
            rows -= 1
        for block in range(0, count, WIDTH):
            state = advanced(state)
            window, own = below(state, 1 << VARIATE_BITS), load(camps, block)
            to_own = to_best = full(pulls, -np.inf)
            for camp in range(rows):
                pull = load(pulls, camp * stride + block)
                is_own = equal(own, camp)
                to_own, pull = where(is_own, pull, to_own), where(is_own, -np.inf, pull)
                to_best = where(less(to_best, pull), pull, to_best)
            limit = add(multiply(load(lanes.variates, window), heat), TIE)
            movers = bits(less(subtract(to_own, to_best), limit))
            while movers:
                node = block + trailing_zeros(movers)
                movers &= movers - 1
                if node >= count or level.pinned[first + node]:
                    continue
                # An earlier move in this block may have changed the node's pulls.
                old = new = camps[node] + 0
                strongest = pulls[np.uint64(old * stride + node)] - np.float32(
                    TIE + heat * lanes.variates[window + node - block]
                )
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
    for block in range(0, stride, WIDTH):
        store(table.pulls, rows * stride + block, 0.0)
    return rows + 1


@leaf
def _move(table: Table, node: int, arcs: range, new: int, stride: int) -> None:
    matrix, heads, pulls, camps, sizes = table
    old, camps[node] = camps[node], new
    sizes[old] -= 1
    sizes[new] += 1
    if len(heads):
        for arc in arcs:
            head, pull = heads[arc], matrix[arc]
            pulls[unsigned(old * stride) + head] -= pull
            pulls[unsigned(new * stride) + head] += pull
        return
    for block in range(0, stride, WIDTH):
        row = load(matrix, node * stride + block)
        store(pulls, old * stride + block, subtract(load(pulls, old * stride + block), row))
        store(pulls, new * stride + block, add(load(pulls, new * stride + block), row))
