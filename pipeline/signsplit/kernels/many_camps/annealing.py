"""Simulated annealing of each component in 16 lanes, in stages between which it can pause."""

from typing import NamedTuple

import numpy as np

from signsplit.kernels.jit import Flags, Floats, Int32s, Int64s, leaf, lean_kernel
from signsplit.kernels.many_camps.dense import Table, fill_matrix, sweep_table
from signsplit.kernels.many_camps.lanes import Lanes, below, score_lanes, sweep_lanes
from signsplit.kernels.many_camps.level import WORK_PER_CALL, Level, nodes_of
from signsplit.kernels.many_camps.vector import WIDTH, store
from signsplit.kernels.streams import scramble

# The last sweeps of an anneal, as a share of all, take the heat from `cold` to none.
_QUENCH = 0.08
_HOMING_SWEEPS = 2
_LAGGARDS = 2
_FIRST_DENSE_CAMPS = 8


class Schedule(NamedTuple):
    """By component: its sweeps, how many make a stage, the work in one, and if it is dense."""

    sweeps: Int64s
    stage: Int64s
    work: Int64s
    dense: Flags
    hot: float
    cold: float
    fresh: bool
    """Start at random, and not from the given camps."""
    selecting: bool
    """After each stage the best lanes replace the worst, which trades breadth for depth."""
    seed: np.uint64


@lean_kernel
def cool(
    level: Level,
    camps: Int32s,
    schedule: Schedule,
    lanes: Lanes,
    table: Table,
    heats: Floats,
    values: Floats,
    cursor: Int64s,
) -> None:
    """Anneal, and leave the lanes' frustrations in `values`. `heats` has room for a stage.

    Lanes that start from `camps` end by going back to them wherever that costs nothing, so that
    what still differs falls into small patches.
    """
    work = 0
    for component in range(cursor[0], len(level.allowed)):
        sweeps, stage = schedule.sweeps[component], schedule.stage[component]
        for done in range(cursor[1], sweeps, stage):
            if work > WORK_PER_CALL:
                cursor[0], cursor[1] = component, done
                return
            if done == 0:
                _start(level, camps, schedule, lanes, component)
            count = min(stage, sweeps - done)
            work += count * schedule.work[component]
            for sweep in range(count):
                heats[sweep] = _heat(schedule, (done + sweep + 1) / sweeps)
            if schedule.dense[component]:
                fill_matrix(level, lanes, component, table)
                for lane in range(WIDTH):
                    state = scramble(schedule.seed, done * WIDTH + lane)
                    sweep_table(level, lanes, component, lane, heats[:count], state, table)
            homing = _HOMING_SWEEPS * (done + count == sweeps and not schedule.fresh)
            for sweep in range(count * schedule.dense[component], count + homing):
                heat = heats[sweep] if sweep < count else -1.0
                state = scramble(schedule.seed, done + sweep)
                sweep_lanes(level, lanes, component, heat, state, camps)
            if schedule.selecting or (schedule.fresh and done + count == sweeps):
                score_lanes(level, lanes.camps, component, values)
            if schedule.selecting and done + count < sweeps:
                _select(level, lanes.camps, component, values[component * WIDTH :])
        cursor[1] = 0
    cursor[0] = len(level.allowed)


@leaf
def _heat(schedule: Schedule, progress: float) -> float:
    if progress > 1 - _QUENCH:
        return schedule.cold * ((1 - progress) / _QUENCH) ** 2
    return schedule.hot + (schedule.cold - schedule.hot) * progress / (1 - _QUENCH)


@leaf
def _start(level: Level, camps: Int32s, schedule: Schedule, lanes: Lanes, component: int) -> None:
    nodes, choices = nodes_of(level, component), level.allowed[component]
    if schedule.dense[component]:
        choices = min(choices, _FIRST_DENSE_CAMPS)
    for node in nodes:
        store(lanes.camps, node * WIDTH, camps[node])
        for lane in range(WIDTH if schedule.fresh and not level.pinned[node] else 0):
            draw = scramble(~schedule.seed, (node - nodes.start) * WIDTH + lane)
            lanes.camps[node * WIDTH + lane] = below(draw, choices)


@leaf
def _select(level: Level, camps: Int32s, component: int, values: Floats) -> None:
    used = 0
    for _ in range(_LAGGARDS):
        best = worst = -1
        for lane in range(WIDTH):
            if not used >> lane & 1:
                best = lane if best < 0 or values[lane] < values[best] else best
                worst = lane if worst < 0 or values[lane] > values[worst] else worst
        used |= 1 << best | 1 << worst
        for node in nodes_of(level, component):
            camps[node * WIDTH + worst] = camps[node * WIDTH + best]
