"""Moves of whole groups of nodes, on ever coarser levels."""

import numpy as np

from signsplit.kernels.jit import Flags, Int32s, Int64s
from signsplit.kernels.many_camps.grouping import find_strongest_friends, grow_groups
from signsplit.kernels.many_camps.level import Level
from signsplit.kernels.many_camps.matching import UNKNOWN, match_all, matching_for
from signsplit.kernels.streams import stream
from signsplit.methods.many_camps.annealer import REHEAT, Heat, fuse_into, reheat
from signsplit.methods.many_camps.effort import cycle_sweeps
from signsplit.methods.many_camps.levels import (
    Contraction,
    connected,
    count_per_component,
    descended,
    frustrations,
    in_calls,
    node_counts,
    per_node,
    sizes_of,
    with_pins_apart,
)
from signsplit.model.clock import Clock

# A component gets a coarser level if that has at most this share of its nodes.
_SHRINKAGE = 0.9
# A node joins another by at least this share of that one's heaviest friendly edge, unless that
# leaves more than this share of the nodes.
_LEAST_PULL, _SLOW_SHRINKAGE = 0.6, 0.85
_CROSSING_SWEEPS = 12
# A coarser level, and which components it has.
_Coarse = tuple[Contraction, Flags]


def agglomerate(level: Level, seed: np.uint64, clock: Clock) -> Int32s:
    """A first partition: group friends level by level, and descend on the way back."""
    camps = np.arange(len(level.pinned), dtype=np.int32)
    camps -= per_node(level, level.node_starts[:-1].astype(np.int32))
    camps = with_pins_apart(level, camps % per_node(level, level.allowed.astype(np.int32)))
    if coarse := _coarsened(level, np.zeros_like(camps), seed, clock):
        camps = coarse[0].up(agglomerate(coarse[0].level, stream(seed), clock), camps)
    return descended(level, camps, clock)


def v_cycle(
    level: Level, camps: Int32s, sweeps: Int64s, heat: Heat, seed: np.uint64, clock: Clock
) -> Int32s:
    """Group nodes within their camps, level by level, and reheat each level on the way back."""
    camps = camps.copy()
    if not clock.expired() and (coarse := _coarsened(level, camps, seed, clock)):
        camps = _cycled_on(coarse, camps, sweeps, heat, seed, clock)
        del coarse
    reheat(level, camps, sweeps, heat, seed, clock)
    return descended(level, camps, clock)


def cycled(level: Level, camps: Int32s, seed: np.uint64, clock: Clock) -> Int32s:
    """After a V-cycle of the usual length and heat."""
    return v_cycle(level, camps, cycle_sweeps(*sizes_of(level)), REHEAT, seed, clock)


def crossed(level: Level, one: Int32s, other: Int32s, seed: np.uint64, clock: Clock) -> Int32s:
    """A partition that is no worse than either parent in any component.

    It takes the better of each patch, and then moves the groups of friends that both keep together.
    """
    swapped = per_node(level, frustrations(level, other) < frustrations(level, one))
    camps, offer = np.where(swapped, other, one), np.where(swapped, one, other)
    if clock.expired():
        return camps
    root = connected(level, one, other, by_friends=True)
    pins, nodes = np.where(level.pinned, camps, UNKNOWN), np.arange(len(camps), dtype=np.int32)
    room = matching_for(node_counts(level).max(initial=0))
    match_all(nodes, level.node_starts, level.allowed, offer, camps, pins, room)
    fuse_into(level, camps, offer.reshape(-1, 1), level.allowed > 0, clock)
    del offer, pins, nodes, room
    if not clock.expired() and (coarse := contracted(level, root, clock)):
        sweeps = np.minimum(cycle_sweeps(*sizes_of(level)), _CROSSING_SWEEPS)
        camps = _cycled_on(coarse, camps, sweeps, REHEAT, seed, clock)
    return descended(level, camps, clock)


def _cycled_on(
    coarse: _Coarse, camps: Int32s, sweeps: Int64s, heat: Heat, seed: np.uint64, clock: Clock
) -> Int32s:
    contraction, chosen = coarse
    start = contraction.down(camps)
    found = v_cycle(contraction.level, start, sweeps[chosen], heat, stream(seed), clock)
    return contraction.up(found, camps)


def _coarsened(level: Level, camps: Int32s, seed: np.uint64, clock: Clock) -> _Coarse | None:
    """Heavy edges go first: a light one could tie together what is better merged elsewhere."""
    count = len(camps)
    root, taken = np.arange(count, dtype=np.int32), np.zeros(count, np.bool_)
    floors, pull = np.empty(count), np.zeros(count)
    find_strongest_friends(level, floors)
    floors *= _LEAST_PULL
    in_calls(grow_groups, level, camps, floors, seed, root, taken, pull, clock=clock)
    if (slow := group_counts(level, root) > _SLOW_SHRINKAGE * node_counts(level)).any():
        floors[:], taken = 0, taken | per_node(level, ~slow)
        in_calls(grow_groups, level, camps, floors, seed, root, taken, pull, clock=clock)
    del floors, taken, pull
    return contracted(level, root, clock)


def group_counts(level: Level, root: Int32s) -> Int64s:
    return count_per_component(level, root == np.arange(len(root), dtype=np.int32))


def contracted(
    level: Level, root: Int32s, clock: Clock, among: Flags | bool = True
) -> _Coarse | None:
    """The groups of the components that they would shrink, if there are any."""
    chosen = among & (group_counts(level, root) <= _SHRINKAGE * node_counts(level))
    return (Contraction.of_chosen(level, root, chosen, clock), chosen) if chosen.any() else None
