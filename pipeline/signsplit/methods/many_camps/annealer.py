"""Anneals of every component of a level, from a partition or from nothing."""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np

from signsplit.kernels.jit import Flags, Floats, Int8s, Int32s, Int64s
from signsplit.kernels.many_camps.annealing import Schedule, cool
from signsplit.kernels.many_camps.fusion import fuse_all, patches_for
from signsplit.kernels.many_camps.lanes import STRONGEST, Lanes, exponential_variates, scale_weights
from signsplit.kernels.many_camps.level import WORK_PER_CALL, Level
from signsplit.kernels.many_camps.table import Table
from signsplit.kernels.simd.cache_lines import aligned_zeros
from signsplit.kernels.simd.values import BYTE_WIDTH, WIDTH
from signsplit.methods.many_camps.camp_numbers import (
    FEW_CAMPS,
    enough_numbers,
    numbered_by_size,
)
from signsplit.methods.many_camps.effort import chain_work, is_dense, sweep_work
from signsplit.methods.many_camps.levels import (
    arc_counts,
    count_per_component,
    in_calls,
    node_counts,
    per_node,
    with_pins_apart,
)
from signsplit.methods.many_camps.tables import dense_table, scales_in_16_bits, sparse_table
from signsplit.model.clock import Clock, working_time

_SHORTEST_STAGE, _MOST_STAGES = 40, 100
_FIRST_DENSE_CAMPS = 8
# While most nodes move, a sweep over a table costs so many times the usual. The clock must know.
_HOT_TABLE_COST = 8
_SLOW_WORK_SECONDS = 2e-9
_MOST_BYTE_CAMPS = 128
_variates = functools.cache(exponential_variates)


@dataclass(frozen=True)
class Heat:
    """Where an anneal starts and ends, as shares of a node's typical pull."""

    hot: float = 0.22
    cold: float = 0.07


REHEAT = Heat(0.3, 0.05)
COLD = Heat(0.06, 0.01)
"""Near balance, most nodes are held firmly, and the rest settle only far below the usual heat."""
_BYTE_HEAT, _CHAIN_HEAT, _BLOC_HEAT = Heat(0.25, 0.06), Heat(0.26, 0.06), Heat(0.55, 0.25)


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
    numbers = enough_numbers(level, node_counts(level))
    pins = count_per_component(level, level.pinned)
    level = level._replace(
        allowed=np.minimum(level.allowed, pins + numbers).clip(max=_MOST_BYTE_CAMPS)
    )
    first_camps = np.minimum(level.allowed, pins + (numbers + 1) // 2)
    work, dense = 2 * arc_counts(level), np.zeros_like(faithful)
    manner = _BYTE_HEAT.hot, _BYTE_HEAT.cold, True, False, seed
    schedule = Schedule(sweeps, sweeps + 1, work, dense, first_camps, level.allowed, *manner)
    camps = with_pins_apart(level, np.zeros(len(level.pinned), np.int32))
    values = _cooled(level, camps, schedule, lanes, None, clock)
    return None if values is None else (lanes.camps, values, faithful)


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


def chain_anneal(
    level: Level, camps: Int32s, sweeps: Int64s, seed: np.uint64, clock: Clock, *, fresh: bool
) -> Int32s | None:
    """One restart, or a reheat of `camps`, with about as many camps as that has large ones.

    Components with no sweeps stay in `camps`. None if time ran out.
    """
    by_size = camps.copy()
    numbers = enough_numbers(level, numbered_by_size(level, by_size)[1])
    camps = camps.copy() if fresh else by_size % per_node(level, numbers.astype(np.int32))
    with_pins_apart(level, camps)
    return _chain(level._replace(allowed=numbers), camps, sweeps, _CHAIN_HEAT, fresh, seed, clock)


def two_blocs(level: Level, sweeps: Int64s, seed: np.uint64, clock: Clock) -> Int32s | None:
    """A hot chain with two camps, in which faint blocs form far sooner than among more."""
    level = level._replace(allowed=level.allowed.clip(max=2))
    camps = with_pins_apart(level, np.zeros(len(level.pinned), np.int32))
    return _chain(level, camps, sweeps, _BLOC_HEAT, True, seed, clock)


def chain_in_units(
    level: Level,
    camps: Int32s,
    sweeps: Int64s,
    units: Floats,
    heat: Heat,
    seed: np.uint64,
    clock: Clock,
    *,
    fresh: bool,
) -> Int32s | None:
    """A node's heat is a share of its component's unit, times the root of its relative degree."""
    lanes, _ = _lanes(level, np.zeros(len(units), bool), np.int32, np.float32)
    roots = np.sqrt(degrees := np.diff(level.starts))
    typical = np.add.reduceat(roots, level.node_starts[:-1]) / node_counts(level)
    own = (per_node(level, units / typical) * roots).repeat(degrees)
    lanes.heads[:], lanes.friends[:] = level.neighbours, 0
    with np.errstate(all="ignore"):  # A component with no sweeps may have no unit.
        lanes.pulls[:] = np.clip(level.weights / own, -STRONGEST, STRONGEST)
    return _chain(level, camps, sweeps, heat, fresh, seed, clock, lanes)


def _chain(
    level: Level,
    camps: Int32s,
    sweeps: Int64s,
    heat: Heat,
    fresh: bool,
    seed: np.uint64,
    clock: Clock,
    lanes: Lanes | None = None,
) -> Int32s | None:
    chosen, nodes, numbers = sweeps > 0, node_counts(level), level.allowed
    lanes = lanes or _lanes(level, chosen, np.int32, np.float32)[0]
    table = sparse_table(level, chosen)
    work = _HOT_TABLE_COST * chain_work(nodes, arc_counts(level))
    stage, manner = np.minimum(1 + WORK_PER_CALL // work, 1 + sweeps), (fresh, False, seed)
    schedule = Schedule(sweeps, stage, work, chosen, numbers, numbers, heat.hot, heat.cold, *manner)
    if _cooled(level, camps, schedule, lanes, table, clock) is None:
        return None
    return np.where(per_node(level, chosen), lanes.camps[::WIDTH], camps)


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
    in_use, large = numbered_by_size(level, camps)
    dense, work = is_dense(nodes, arcs, in_use), sweep_work(nodes, arcs, in_use)
    stage = np.maximum(sweeps // _MOST_STAGES, _SHORTEST_STAGE)
    stage = np.minimum(stage, 1 + WORK_PER_CALL // work)
    lanes, _ = _lanes(level, sweeps > 0, np.int32, np.float32)
    # Heat would add camps without end, and each is a row of the table.
    level = level._replace(
        allowed=np.minimum(level.allowed, np.where(dense, 2 * in_use + 16, nodes))
    )
    offered = np.where(large <= FEW_CAMPS, enough_numbers(level, large), level.allowed)
    first = np.where(dense, np.minimum(level.allowed, _FIRST_DENSE_CAMPS), offered)
    work = np.where(dense, _HOT_TABLE_COST * work, work)
    schedule = Schedule(sweeps, stage, work, dense, first, offered, heat.hot, heat.cold, *manner)
    scales = scales_in_16_bits(level, lanes, dense & (sweeps > 0))
    values = np.zeros((len(sweeps), WIDTH))
    for chosen, scaled in ((scales == 0, None), (scales > 0, scales)):
        if sweeps[chosen].any():
            own = schedule._replace(sweeps=sweeps * chosen)
            table = dense_table(level, dense & chosen, scaled)
            if (found := _cooled(level, camps, own, lanes, table, clock)) is None:
                return None
            values += found
    return lanes.camps.reshape(-1, WIDTH), values


def _cooled(
    level: Level, camps: Int32s, schedule: Schedule, lanes: Lanes, table: Table | None, clock: Clock
) -> Floats | None:
    """By component, the frustrations of fresh lanes. None if time ran out."""
    work = schedule.work.clip(1)
    per_call = np.maximum(schedule.stage, WORK_PER_CALL // work)
    # The first call cannot be stopped either, so it must fit.
    fitting = np.maximum(clock.seconds_left() / _SLOW_WORK_SECONDS / work, 1)
    sweeps = np.minimum(schedule.sweeps, np.where(fitting < per_call, fitting, np.inf))
    schedule = schedule._replace(sweeps=sweeps.astype(np.int64))
    heats = np.empty(schedule.stage.max(initial=0))
    values = np.zeros((len(schedule.sweeps), BYTE_WIDTH // lanes.camps.itemsize))

    def cool_on(level: Level, cursor: Int64s) -> None:
        began = working_time()
        cool(level, camps, schedule, lanes, table, heats, values.ravel(), cursor)
        # A quick end is worth more than an anneal that is given up while hot.
        if 0 < (left := clock.seconds_left()) < (two_calls := 2 * (working_time() - began)):
            most = cursor[1] + 1 + (left / two_calls * per_call).astype(np.int64)
            np.minimum(schedule.sweeps, most, out=schedule.sweeps)

    return values if in_calls(cool_on, level, clock=clock, may_stop=True) else None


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
