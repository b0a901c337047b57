"""How much work a component gets, and what that costs.

A unit of work is about a nanosecond.
"""

import numpy as np
from numpy.typing import NDArray

_Counts = NDArray[np.int64]
_Flags = NDArray[np.bool_]
_FEWEST_DENSE_NODES, _MOST_DENSE_NODES = 48, 4096
_MOST_BYTE_ARCS, _GIANT_ARCS = 50_000, 10_000_000
_ANNEAL_WORK, _ROUNDS_WORK = 15_000_000, 200_000_000
_FEWEST_SWEEPS, _MOST_TABLE_ROUNDS = 100, 4
_FEWEST_CHAINED_NODES, _FEWEST_CRAMPED_NODES, _MOST_GROWN_CAMPS = 1000, 24, 8
FEW_NODES = 128
"""Up to this size a byte can number each node, and lanes alone mostly settle a component."""


def is_dense(nodes: _Counts, arcs: _Counts, camps: _Counts | int = 0) -> _Flags:
    """Whether a table of each camp's pull on each node is cheaper than going over the arcs."""
    fits = (nodes >= _FEWEST_DENSE_NODES) & (nodes <= _MOST_DENSE_NODES)
    return fits & (6 * arcs >= nodes**2) & (camps <= 32 + nodes // 32)


def is_giant(arcs: _Counts) -> _Flags:
    """By default such a component gets neither a V-cycle nor a packing, each of many seconds."""
    return arcs > _GIANT_ARCS


def suits_growth(nodes: _Counts, arcs: _Counts, camps: _Counts) -> _Flags:
    few_camps = (camps <= _MOST_GROWN_CAMPS) & (nodes > FEW_NODES)
    return few_camps & ~is_dense(nodes, arcs) & ~is_giant(arcs)


def sweep_work(nodes: _Counts, arcs: _Counts, camps: _Counts | int = 0) -> _Counts:
    """The work of one sweep over all 16 lanes."""
    by_table = nodes * (64 + nodes // 8 + 4 * camps)
    return np.where(is_dense(nodes, arcs, camps), by_table, 1 + 8 * nodes + arcs)


def fits_bytes(nodes: _Counts, arcs: _Counts) -> _Flags:
    """Whether a component can afford to start with anneals in bytes, and has no better way."""
    return (arcs <= _MOST_BYTE_ARCS) & ~is_dense(nodes, arcs)


def byte_sweeps(nodes: _Counts, arcs: _Counts, camps: _Counts) -> _Counts:
    """Small components come by the thousand, and get few. Under a limit on the camps, a node cannot
    step aside into one of its own, and cooling takes longer.
    """
    wanted = 4 + arcs // 48 + np.maximum(nodes - FEW_NODES, 0) // 2
    affordable = _ANNEAL_WORK // sweep_work(nodes, arcs)
    sweeps: _Counts = np.minimum(np.where(camps < nodes, 2 * wanted, wanted), affordable)
    return sweeps


def fresh_sweeps(nodes: _Counts, arcs: _Counts, tabled: _Flags | bool = False) -> _Counts:
    """Of the first anneal. Without a table, a component that can afford only a few gets none."""
    affordable = np.maximum(_ANNEAL_WORK // sweep_work(nodes, arcs), _FEWEST_SWEEPS * tabled)
    return np.where(affordable >= _FEWEST_SWEEPS, np.minimum(12 + nodes // 2, affordable), 0)


def table_rounds(nodes: _Counts, arcs: _Counts, camps: _Counts) -> _Counts:
    """The most anneals after the first, of which each is twice as long as the last."""
    first = fresh_sweeps(nodes, arcs, tabled=True) * sweep_work(nodes, arcs, camps)
    return np.log2(_ROUNDS_WORK / first).clip(0, _MOST_TABLE_ROUNDS).astype(np.int64)


def chain_work(nodes: _Counts, arcs: _Counts) -> _Counts:
    """Of one sweep."""
    return 4 * nodes + arcs // 4


def chain_sweeps(nodes: _Counts, arcs: _Counts) -> _Counts:
    """Of the first chain. There is none where lanes can afford to cool slowly."""
    sweeps = np.maximum(_ANNEAL_WORK // chain_work(nodes, arcs), 30)
    return sweeps * ((nodes >= _FEWEST_CHAINED_NODES) & ~is_dense(nodes, arcs))


def may_be_cramped(nodes: _Counts, arcs: _Counts, camps: _Counts) -> _Flags:
    """Lanes settle a smaller component at any heat."""
    fewest = np.where(camps < nodes, _FEWEST_CRAMPED_NODES, FEW_NODES + 1)
    return (nodes >= fewest) & ~is_giant(arcs)


def cramped_sweeps(nodes: _Counts, arcs: _Counts) -> _Counts:
    """Of the first chain in a cramped component."""
    return np.clip(_ANNEAL_WORK // chain_work(nodes, arcs), 30, 3 * nodes)


def restart_sweeps(nodes: _Counts, arcs: _Counts) -> _Counts:
    """Sweeps of a restart. Larger components need slower cooling, until a sweep costs too much."""
    return np.minimum(16 + 2 * nodes, 16 + 100_000_000 // sweep_work(nodes, arcs))


def cycle_sweeps(nodes: _Counts, arcs: _Counts) -> _Counts:
    """Sweeps on each level of a V-cycle."""
    return np.clip(np.minimum(nodes // 4, 30_000_000 // sweep_work(nodes, arcs)), 6, 24)


def colouring_sweeps(nodes: _Counts, arcs: _Counts) -> _Counts:
    """Of the anneal that gives numbers to the camps that were found without a limit."""
    return np.minimum(restart_sweeps(nodes, arcs), 16 + _ANNEAL_WORK // sweep_work(nodes, arcs))


def later_rounds(nodes: _Counts, arcs: _Counts) -> _Counts:
    """The most rounds after the first, for a component that is not yet proved."""
    sweeps = fresh_sweeps(nodes, arcs) + 3 * cycle_sweeps(nodes, arcs)
    affordable: _Counts = _ROUNDS_WORK // (sweeps * sweep_work(nodes, arcs))
    return np.where(affordable < 8, affordable + (4 * arcs < _GIANT_ARCS), 8)


def bound_work(arcs: _Counts) -> NDArray[np.float64]:
    """Arcs that the packing of cycles may visit."""
    return np.where(is_giant(arcs), 0, 4 * arcs + np.minimum(24.0 * arcs, 3e6))


def brief_bound_work(nodes: _Counts, arcs: _Counts) -> NDArray[np.float64]:
    """Enough for the triangles and a path for each frustrated edge, which are most of a bound."""
    return np.minimum(np.maximum(0.6 * arcs / nodes, 3) * arcs + 300, bound_work(arcs))


def estimated_seconds(nodes: _Counts, rows: _Counts, restarts: int) -> NDArray[np.float64]:
    sizes = nodes, 2 * rows
    # All levels of a V-cycle cost about three times the first, and a round has a cross as well.
    cycles = np.where(is_giant(2 * rows), 0, 4 * cycle_sweeps(*sizes))
    rounds = 1 + later_rounds(*sizes) / 2
    anneals = 4 * np.ceil(restarts / 64)
    first = rounds * (fresh_sweeps(*sizes) + cycles)
    first = np.where(nodes <= FEW_NODES, 3 * byte_sweeps(*sizes, nodes), first)
    sweeps = first + anneals * (restart_sweeps(*sizes) + cycles)
    seconds: NDArray[np.float64] = 2e-7 * rows + 1e-9 * sweeps * sweep_work(*sizes)
    return seconds
