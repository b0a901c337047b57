"""Rewires a graph so that each node keeps its number of edges of each kind."""

import numpy as np

from signsplit.kernels.jit import Int32s, Int64s, leaf, lean_kernel
from signsplit.kernels.streams import mix, scramble

# A hash table of edges by their ends: each slot's first edge, and each edge's next, or -1.
_Table = tuple[Int32s, Int32s]


@leaf
def _slot(table: _Table, one: int, other: int) -> int:
    key = np.uint64(min(one, other)) << np.uint64(32) | np.uint64(max(one, other))
    return int(np.int64((mix(key) >> np.uint64(32)) * np.uint64(len(table[0])) >> np.uint64(32)))


@leaf
def _find(table: _Table, ends: Int32s, one: int, other: int) -> int:
    edge = int(table[0][_slot(table, one, other)])
    while edge >= 0:
        a, b = ends[edge, 0], ends[edge, 1]
        if (a == one and b == other) or (a == other and b == one):
            break
        edge = table[1][edge]
    return edge


@leaf
def _insert(table: _Table, ends: Int32s, edge: int) -> None:
    firsts, nexts = table
    slot = _slot(table, ends[edge, 0], ends[edge, 1])
    nexts[edge], firsts[slot] = firsts[slot], edge


@leaf
def _move(table: _Table, ends: Int32s, edge: int, old: int, new: int) -> None:
    """Take an edge's end from node `old` to node `new`."""
    firsts, nexts = table
    slot = _slot(table, ends[edge, 0], ends[edge, 1])
    before = firsts[slot]
    if before == edge:
        firsts[slot] = nexts[edge]
    else:
        while nexts[before] != edge:
            before = nexts[before]
        nexts[before] = nexts[edge]
    ends[edge, 0 if ends[edge, 0] == old else 1] = new
    _insert(table, ends, edge)


@lean_kernel
def rewire(
    ends: Int32s, kind: Int64s, kind_starts: Int64s, tries: int, stream: np.uint64, table: _Table
) -> None:
    """Try double edge swaps, in which a-b and c-d of one kind become a-d and c-b.

    Edges are sorted by kind, and no two have the same ends. If a-d and c-b exist and are of one
    kind, they take the places left free, so that a complete graph changes too. Each swap is as
    likely as its reverse. `table` is scratch.
    """
    for slot in range(len(table[0])):
        table[0][slot] = -1
    for edge in range(len(ends)):
        _insert(table, ends, edge)
    for attempt in range(tries):
        draw, next_draw = scramble(stream, 2 * attempt), scramble(stream, 2 * attempt + 1)
        first = int((draw >> np.uint64(11)) * 2.0**-53 * len(ends))
        low, high = kind_starts[kind[first]], kind_starts[kind[first] + 1]
        second = low + int((next_draw >> np.uint64(11)) * 2.0**-53 * (high - low))
        side, other_side = np.int64(draw & np.uint64(1)), np.int64(next_draw & np.uint64(1))
        a, b = ends[first, side], ends[first, 1 - side]
        c, d = ends[second, other_side], ends[second, 1 - other_side]
        if a in (c, d) or b in (c, d):
            continue
        third, fourth = _find(table, ends, a, d), _find(table, ends, c, b)
        if (third < 0) != (fourth < 0) or (third >= 0 and kind[third] != kind[fourth]):
            continue
        _move(table, ends, first, b, d)
        _move(table, ends, second, d, b)
        if third >= 0:
            _move(table, ends, third, d, b)
            _move(table, ends, fourth, b, d)
