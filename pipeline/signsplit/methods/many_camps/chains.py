"""One long anneal, where that beats 16 short ones."""

import numpy as np

from signsplit.kernels.graph.couplings import Couplings
from signsplit.kernels.jit import Flags, Floats, Int32s, Int64s
from signsplit.kernels.many_camps.level import Level
from signsplit.kernels.streams import stream
from signsplit.methods.many_camps.annealer import chain_anneal, two_blocs
from signsplit.methods.many_camps.camp_numbers import (
    FEW_CAMPS,
    FEWEST_NUMBERS,
    enough_numbers,
    numbered_by_size,
)
from signsplit.methods.many_camps.effort import chain_sweeps, fresh_sweeps, is_giant
from signsplit.methods.many_camps.levels import (
    Contraction,
    arc_counts,
    count_per_component,
    descended,
    frustrations,
    node_counts,
    sizes_of,
)
from signsplit.methods.many_camps.multilevel import crossed, cycled
from signsplit.methods.mixing import is_well_mixed
from signsplit.model.clock import Clock

MOST_CHAINS = 4
"""Of the default search. Each is twice as long as the last, and takes the place of a round."""
# A chain is of use within this factor of the best.
_CLOSE = 1.05
# Two blocs are looked for with this share of a first chain's sweeps, and are of use within this.
_BLOC_SHARE, _CLOSE_BLOCS = 0.7, 1.1
_NODES_PER_SWEEP = 30


def suits_a_chain(level: Level, camps: Int32s) -> Flags:
    """Large, sparse components that have a few large camps, or no patches to work on one by one.

    Under a limit that binds, lanes are as good, if they can afford to cool slowly.
    """
    nodes, arcs = node_counts(level), arc_counts(level)
    suits = chain_sweeps(nodes, arcs) > 0
    suits &= count_per_component(level, level.pinned) < FEWEST_NUMBERS
    if suits.any():
        _, large = numbered_by_size(level, camps.copy())
        rushed = _NODES_PER_SWEEP * fresh_sweeps(nodes, arcs) < nodes
        suits &= rushed | (level.allowed > enough_numbers(level, large))
        # Where grouping has found a giant's few camps, a chain would add little for its time.
        suits &= (large > FEW_CAMPS) | ~is_giant(arcs)
        for component in np.flatnonzero(suits & (large > FEW_CAMPS)).tolist():
            suits[component] = is_well_mixed(Couplings(*level[:3]), level.node_starts, component)
    return suits


def near_two_blocs(
    level: Level, camps: Int32s, seed: np.uint64, clock: Clock
) -> tuple[Int32s, Flags]:
    """Two blocs, and the components in which they come close to `camps` after a descent."""
    sweeps = (_BLOC_SHARE * chain_sweeps(*sizes_of(level))).astype(np.int64)
    if (blocs := two_blocs(level, sweeps, seed, clock)) is None:
        return camps, np.zeros(len(sweeps), bool)
    values = frustrations(level, descended(level, blocs.copy(), clock))
    return blocs, values < _CLOSE_BLOCS * frustrations(level, camps)


def chained(
    level: Level,
    camps: Int32s,
    sweeps: Int64s,
    seed: np.uint64,
    clock: Clock,
    start: Int32s | None = None,
) -> tuple[Int32s, Flags]:
    """`camps` crossed with a chain in the components where that came close, and those.

    Without a `start`, the chain is fresh.
    """
    given = camps if start is None else start
    if (found := chain_anneal(level, given, sweeps, seed, clock, fresh=start is None)) is None:
        return camps, np.zeros(len(sweeps), bool)
    values = frustrations(level, descended(level, found, clock), sweeps > 0)
    return crossed_if_close(level, camps, found, values, seed, clock)


def crossed_if_close(
    level: Level, camps: Int32s, found: Int32s, values: Floats, seed: np.uint64, clock: Clock
) -> tuple[Int32s, Flags]:
    """A chain has `found` these `values`. A V-cycle then parts the camps that share a number."""
    if not (close := values < _CLOSE * frustrations(level, camps)).any():
        return camps, close
    selection = Contraction.selection(level, close, clock)
    parents = selection.down(camps), selection.down(found)
    child = crossed(selection.level, *parents, stream(seed, 0), clock)
    if not is_giant(arc_counts(selection.level)).any():
        child = cycled(selection.level, child, stream(seed, 1), clock)
    return selection.up(child, camps), close
