"""Simulated annealing of each component in lanes, in stages between which it can pause."""

from typing import NamedTuple

import numpy as np

from signsplit.kernels.jit import Flags, Floats, Int32s, Int64s, leaf, lean_kernel
from signsplit.kernels.many_camps.lanes import Integers, Lanes, score_lanes, sweep_lanes
from signsplit.kernels.many_camps.level import WORK_PER_CALL, Level, nodes_of
from signsplit.kernels.many_camps.table import Table, fill_matrix, sweep_table
from signsplit.kernels.simd.values import BYTE_WIDTH, WIDTH, store, width_of
from signsplit.kernels.streams import scramble, stream

# The last sweeps of an anneal, as a share of all, take the heat from `cold` to none.
_QUENCH = 0.08
_HOMING_SWEEPS = 2
_LAGGARDS = 2
_ODD_FACTORS = np.array([stream(lane) for lane in range(BYTE_WIDTH)]).astype(np.uint32) | 1


class Schedule(NamedTuple):
    """By component: its sweeps, how many make a stage, the work in one, and if it uses a table."""

    sweeps: Int64s
    stage: Int64s
    work: Int64s
    by_table: Flags
    first_camps: Int64s
    """How many camps a random start uses."""
    offered: Int64s
    """Among how many a node is offered one at random, until the quench."""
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
    table: Table | None,
    heats: Floats,
    values: Floats,
    cursor: Int64s,
) -> None:
    """Anneal, and leave the lanes' frustrations in `values`. `heats` has room for a stage.

    Lanes that start from `camps` end by going back to them wherever that costs nothing, so that
    what still differs falls into small patches.
    """
    work, width = 0, width_of(lanes.camps)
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
            if table is not None and schedule.by_table[component]:
                if done == 0:
                    fill_matrix(level, lanes, component, table)
                for lane in range(1 if len(table.heads) else WIDTH):
                    state = scramble(schedule.seed, done * WIDTH + lane)
                    sweep_table(level, lanes, component, lane, heats[:count], state, table)
            homing = _HOMING_SWEEPS * (done + count == sweeps and not schedule.fresh)
            for sweep in range(count * schedule.by_table[component], count + homing):
                heat = heats[sweep] if sweep < count else -1.0
                state = scramble(schedule.seed, done + sweep)
                warm = heat >= schedule.cold
                offered = schedule.offered[component] if warm else level.allowed[component]
                sweep_lanes(level, lanes, component, offered, heat, state, camps)
            if schedule.selecting or (schedule.fresh and done + count == sweeps):
                score_lanes(level, lanes.camps, component, values)
            if schedule.selecting and done + count < sweeps:
                _select(level, lanes.camps, component, values[component * width :])
        cursor[1] = 0
    cursor[0] = len(level.allowed)


@leaf
def _heat(schedule: Schedule, progress: float) -> float:
    if progress > 1 - _QUENCH:
        return schedule.cold * ((1 - progress) / _QUENCH) ** 2
    return schedule.hot + (schedule.cold - schedule.hot) * progress / (1 - _QUENCH)


@leaf
def _start(level: Level, camps: Int32s, schedule: Schedule, lanes: Lanes, component: int) -> None:
    nodes, width = nodes_of(level, component), width_of(lanes.camps)
    choices = np.uint32(schedule.first_camps[component])
    for node in nodes:
        store(lanes.camps, node * width, camps[node])
        if schedule.fresh and not level.pinned[node]:
            # Each lane takes the top bits of its own multiple of one draw.
            draw = np.uint32(scramble(~schedule.seed, node - nodes.start))
            for lane in range(width):
                own = np.uint32(draw * _ODD_FACTORS[lane])
                lanes.camps[np.uint64(node * width + lane)] = own * choices >> np.uint64(32)


@leaf
def _select(level: Level, camps: Integers, component: int, values: Floats) -> None:
    used, width = 0, width_of(camps)
    for _ in range(_LAGGARDS):
        best = worst = -1
        for lane in range(width):
            if not used >> lane & 1:
                best = lane if best < 0 or values[lane] < values[best] else best
                worst = lane if worst < 0 or values[lane] > values[worst] else worst
        used |= 1 << best | 1 << worst
        for node in nodes_of(level, component):
            camps[node * width + worst] = camps[node * width + best]
