"""Anneals of every component of a level, from a partition or from nothing."""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np

from signsplit.kernels.jit import Flags, Floats, Int8s, Int32s, Int64s
from signsplit.kernels.many_camps.annealing import Schedule, cool
from signsplit.kernels.many_camps.dense import Table
from signsplit.kernels.many_camps.fusion import fuse_all, patches_for
from signsplit.kernels.many_camps.lanes import Lanes, exponential_variates, scale_weights
from signsplit.kernels.many_camps.level import WORK_PER_CALL, Level
from signsplit.kernels.simd.cache_lines import aligned_zeros
from signsplit.kernels.simd.values import BYTE_WIDTH, WIDTH
from signsplit.methods.many_camps.effort import chain_sweeps, chain_work, is_dense, sweep_work
from signsplit.methods.many_camps.levels import (
    arc_counts,
    count_per_component,
    in_calls,
    node_counts,
    per_node,
    renumbered,
    with_pins_apart,
)
from signsplit.model.clock import Clock
from signsplit.model.segments import owners, starts_of

_SHORTEST_STAGE, _MOST_STAGES = 40, 100
_FIRST_DENSE_CAMPS = 8
# While most nodes move, a sweep over a table costs so many times the usual. The clock must know.
_HOT_TABLE_COST = 8
_FEWEST_NUMBERS, _SPARE_NUMBERS = 5, 2
_MOST_BYTE_CAMPS = 128
# With more large camps, as in a picture, each node is offered one of its own instead.
_FEW_CAMPS = 40
_variates = functools.cache(exponential_variates)


@dataclass(frozen=True)
class Heat:
    """Where an anneal starts and ends, as shares of a node's typical pull."""

    hot: float = 0.22
    cold: float = 0.07


_BYTE_HEAT, _CHAIN_HEAT = Heat(0.25, 0.06), Heat(0.26, 0.06)


def faithful_in_bytes(level: Level, chosen: Flags) -> Flags:
    """Those of the chosen components whose weights lose next to nothing as pulls in bytes."""
    return _lanes(level, chosen, np.int8, np.int8)[1]


def byte_anneal(
    level: Level, sweeps: Int64s, seed: np.uint64, clock: Clock
) -> tuple[Int8s, Floats, Flags] | None:
    """The lanes of 64 restarts, by component their frustrations, and if its pulls were faithful.
    None if time ran out.
    """
    lanes, faithful = _lanes(level, sweeps > 0, np.int8, np.int8)
    numbers = _offered(level, node_counts(level))
    pins = count_per_component(level, level.pinned)
    level = level._replace(
        allowed=np.minimum(level.allowed, pins + numbers).clip(max=_MOST_BYTE_CAMPS)
    )
    first_camps = np.minimum(level.allowed, pins + (numbers + 1) // 2)
    work, dense = 2 * arc_counts(level), np.zeros_like(faithful)
    heat, manner = _BYTE_HEAT, (True, False, seed)
    numbers = first_camps, level.allowed
    schedule = Schedule(sweeps, sweeps + 1, work, dense, *numbers, heat.hot, heat.cold, *manner)
    camps = with_pins_apart(level, np.zeros(len(level.pinned), np.int32))
    values, heats = np.empty((len(sweeps), BYTE_WIDTH)), np.empty(sweeps.max(initial=0))
    given = level, camps, schedule, lanes, None, heats, values.ravel()
    finished = in_calls(cool, *given, clock=clock, may_stop=True)
    return (lanes.camps, values, faithful) if finished else None


def fresh_anneal(
    level: Level,
    camps: Int32s,
    sweeps: Int64s,
    heat: Heat,
    seed: np.uint64,
    clock: Clock,
    *,
    selecting: bool,
) -> tuple[Int32s, Floats] | None:
    """The best of 16 restarts, and by component the frustration of each. None if time ran out.

    Pinned nodes, and components with no sweeps, stay in `camps`.
    """
    camps = camps.copy()
    annealed = _annealed(level, camps, sweeps, heat, (True, selecting, seed), clock)
    if annealed is None:
        return None
    lanes, values = annealed
    best = lanes[np.arange(len(camps)), per_node(level, values.argmin(axis=1))]
    values[sweeps == 0] = np.inf
    return np.where(per_node(level, sweeps > 0), best, camps), values


def suits_a_chain(level: Level, camps: Int32s) -> Flags:
    """Large, sparse components with a few large camps, where one long anneal beats 16 short ones.

    Under a limit that binds, lanes lose less by chance offers, and are as good.
    """
    nodes, arcs = node_counts(level), arc_counts(level)
    suits = (chain_sweeps(nodes, arcs) > 0) & (
        count_per_component(level, level.pinned) < _FEWEST_NUMBERS
    )
    if suits.any():
        _, large = _numbered_by_size(level, camps.copy())
        suits &= (large <= _FEW_CAMPS) & (level.allowed > _offered(level, large))
    return suits


def chain_anneal(
    level: Level, camps: Int32s, sweeps: Int64s, seed: np.uint64, clock: Clock
) -> Int32s | None:
    """One restart, with about as many camps as `camps` has large ones. None if time ran out."""
    camps, nodes = camps.copy(), node_counts(level)
    numbers = _offered(level, _numbered_by_size(level, camps)[1])
    level, side = level._replace(allowed=numbers), nodes.max() + WIDTH
    lanes, _ = _lanes(level, sweeps > 0, np.int32, np.float32)
    pulls = aligned_zeros((side * numbers.max(),), np.float32)
    by_arc = np.empty_like(lanes.pulls), np.empty_like(lanes.heads)
    table = Table(*by_arc, pulls, *np.zeros((2, side), np.int32))
    work, heat = _HOT_TABLE_COST * chain_work(nodes, arc_counts(level)), _CHAIN_HEAT
    stage, manner = 1 + WORK_PER_CALL // work, (True, False, seed)
    schedule = Schedule(
        sweeps, stage, work, sweeps > 0, numbers, numbers, heat.hot, heat.cold, *manner
    )
    given = level, with_pins_apart(level, camps), schedule, lanes, table
    room = np.empty(stage.max()), np.empty(len(nodes) * WIDTH)
    finished = in_calls(cool, *given, *room, clock=clock, may_stop=True)
    return lanes.camps[::WIDTH].copy() if finished else None


def reheat(
    level: Level, camps: Int32s, sweeps: Int64s, heat: Heat, seed: np.uint64, clock: Clock
) -> None:
    """Anneal from `camps`, and change them wherever a lane has done as well or better."""
    if sweeps.any() and (
        found := _annealed(level, camps, sweeps, heat, (False, False, seed), clock)
    ):
        fuse_into(level, camps, found[0], sweeps > 0, clock)


def fuse_into(level: Level, camps: Int32s, offers: Int32s, chosen: Flags, clock: Clock) -> None:
    room = patches_for(len(camps))
    in_calls(fuse_all, level, camps, offers, chosen, room, clock=clock, may_stop=True)


def _annealed(
    level: Level,
    camps: Int32s,
    sweeps: Int64s,
    heat: Heat,
    manner: tuple[bool, bool, np.uint64],
    clock: Clock,
) -> tuple[Int32s, Floats] | None:
    """The lanes, and their frustrations if they are fresh. `camps` get the lowest numbers."""
    if clock.expired():
        return None
    nodes, arcs = node_counts(level), arc_counts(level)
    in_use, large = _numbered_by_size(level, camps)
    dense, work = is_dense(nodes, arcs, in_use), sweep_work(nodes, arcs, in_use)
    stage = np.maximum(sweeps // _MOST_STAGES, _SHORTEST_STAGE)
    stage = np.minimum(stage, 1 + WORK_PER_CALL // work)
    lanes, _ = _lanes(level, sweeps > 0, np.int32, np.float32)
    # Heat would add camps without end, and each is a row of the table.
    level = level._replace(
        allowed=np.minimum(level.allowed, np.where(dense, 2 * in_use + 16, nodes))
    )
    side = nodes[dense].max(initial=0) + WIDTH
    matrix, pulls = (aligned_zeros((side * side,), np.float32) for _ in range(2))
    table = Table(
        matrix, np.empty(0, np.uint32), pulls, np.zeros(side, np.int32), np.zeros(side, np.int32)
    )
    offered = np.where(large <= _FEW_CAMPS, _offered(level, large), level.allowed)
    numbers = np.where(dense, np.minimum(level.allowed, _FIRST_DENSE_CAMPS), offered), offered
    work = np.where(dense, _HOT_TABLE_COST * work, work)
    schedule = Schedule(sweeps, stage, work, dense, *numbers, heat.hot, heat.cold, *manner)
    heats, values = np.empty(stage.max(initial=0)), np.zeros(len(nodes) * WIDTH)
    if in_calls(
        cool, level, camps, schedule, lanes, table, heats, values, clock=clock, may_stop=True
    ):
        return lanes.camps.reshape(-1, WIDTH), values.reshape(-1, WIDTH)
    return None


def _offered(level: Level, large: Int64s) -> Int64s:
    """How many camp numbers an anneal draws from, given how many camps are large.

    Camps that do not touch can share a number, so a node's degree is about enough. With so few,
    groups also merge and split by chance, and heat does not just leave each node on its own.
    """
    enough = np.minimum(large + _SPARE_NUMBERS, arc_counts(level) // node_counts(level))
    offered: Int64s = np.minimum(level.allowed, np.maximum(enough, _FEWEST_NUMBERS))
    return offered


def _numbered_by_size(level: Level, camps: Int32s) -> tuple[Int64s, Int64s]:
    """Give the lowest numbers to the camps with most arcs. By component, count the camps.

    The second count is of equal camps, of which two arcs would as often lie in the same. It is the
    first again where most arcs lie beyond the few largest.
    """
    in_use = 1 + np.maximum.reduceat(renumbered(level, camps), level.node_starts[:-1]).astype(int)
    starts = starts_of(in_use)
    among_all, owner = camps + per_node(level, starts[:-1]), owners(starts)
    sizes = np.bincount(among_all, np.diff(level.starts))
    number = np.empty(len(sizes), np.int32)
    number[np.lexsort((-sizes, owner))] = np.arange(len(sizes)) - starts[owner]
    camps[:] = number[among_all]
    arcs = arc_counts(level)
    large = arcs**2 / np.add.reduceat(sizes**2, starts[:-1]).clip(1)
    in_few = np.add.reduceat(sizes * (number < _FEW_CAMPS), starts[:-1])
    return in_use, np.where(2 * in_few > arcs, np.rint(large).astype(np.int64), in_use)


def _lanes(
    level: Level, chosen: Flags, camp_type: type[np.signedinteger], pull_type: type[Any]
) -> tuple[Lanes, Flags]:
    nodes, faithful = len(level.pinned), np.zeros_like(chosen)
    lanes = Lanes(
        aligned_zeros((nodes * BYTE_WIDTH // np.dtype(camp_type).itemsize,), camp_type),
        np.empty_like(level.neighbours),
        np.empty(len(level.weights), pull_type),
        np.empty(nodes, np.uint32),
        _variates(),
        aligned_zeros(_variates().shape, pull_type),
    )
    scale_weights(level, level.weights.view(np.int64), chosen, lanes, faithful)
    return lanes, faithful
