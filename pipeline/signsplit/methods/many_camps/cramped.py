"""Chains for *cramped* components, in which many nodes have a second camp that is nearly as good.

That comes of many camps, as in colouring, or of heavy hostile edges that are never frustrated. The
usual heats, which go by a node's weights, would keep such a component melted. These go by margins.
"""

import numpy as np

from signsplit.kernels.jit import Flags, Floats, Int32s
from signsplit.kernels.many_camps.level import Level
from signsplit.methods.many_camps import effort
from signsplit.methods.many_camps.annealer import Heat, chain_in_units, fuse_into
from signsplit.methods.many_camps.camp_numbers import enough_numbers, numbered_by_size
from signsplit.methods.many_camps.chains import crossed_if_close
from signsplit.methods.many_camps.levels import (
    count_per_component,
    descended,
    frustrations,
    per_node,
    sizes_of,
)
from signsplit.methods.many_camps.scoring import margins_of
from signsplit.model.clock import Clock
from signsplit.model.segments import owners, spans, starts_of

# A quarter of the margins must be below this share of their nodes' fields. Under a limit on the
# camps, where most nodes have no friend, a brief search already gains at the second.
_CRAMPED, _CRAMPED_AMONG_ENEMIES = 0.3, 0.7
_SAMPLED_NODES = 200
# A margin below this share of a field is what rounding left of a tie.
_RESIDUE = 1e-12
# As shares of the lower quartile of the margins.
_HEAT, _REHEAT = Heat(0.48, 0.13), Heat(0.22, 0.08)
_SPARE_CAMPS = 1.2


class CrampedChains:
    """For the components that are cramped in `camps`. A `length` counts in first chains."""

    def __init__(self, level: Level, camps: Int32s, brief: bool = False) -> None:
        """`brief` says that the search has no time for lanes to cool slowly."""
        self._level, self._units = level, _low_margins(level, camps, brief)
        self.cramped: Flags = self._units > 0
        self.least = np.full(len(self.cramped), np.inf)
        """By component, the lowest end of a fresh chain. Its heat serves the later ones."""

    def chained(
        self, camps: Int32s, length: Floats, warmth: float, seed: np.uint64, clock: Clock
    ) -> Int32s:
        """`camps` crossed with a fresh chain, at `warmth` times the heat, where that came close."""
        level, units = self._level, warmth * self._units
        if not (ran := self._annealed(camps, length, units, True, seed, clock)):
            return camps
        camps, found, chosen = ran
        descended(level, found, clock, per_node(level, chosen))
        values = frustrations(level, found, chosen)
        self._units = np.where(values < self.least, units, self._units)
        self.least = np.minimum(self.least, values)
        return crossed_if_close(level, camps, found, values, seed, clock)[0]

    def reheated(
        self, camps: Int32s, length: Floats, warmth: float, seed: np.uint64, clock: Clock
    ) -> Int32s:
        """`camps` with each patch in which a chain from them has done as well or better."""
        if not (ran := self._annealed(camps, length, warmth * self._units, False, seed, clock)):
            return camps
        camps, found, chosen = ran
        fuse_into(self._level, camps, found.reshape(-1, 1), chosen, clock)
        return descended(self._level, camps, clock, per_node(self._level, chosen))

    def _annealed(
        self,
        camps: Int32s,
        length: Floats,
        units: Floats,
        fresh: bool,
        seed: np.uint64,
        clock: Clock,
    ) -> tuple[Int32s, Int32s, Flags] | None:
        """`camps` in the chain's numbers, where it ended, and the components that had one."""
        if clock.expired() or not (chosen := self.cramped & (length > 0)).any():
            return None
        level, camps = self._level, camps.copy()
        in_use, _ = numbered_by_size(level, camps)
        numbers = enough_numbers(level, (_SPARE_CAMPS * in_use).astype(np.int64))
        # Camps can share a number, but not those of two pins.
        chosen &= (in_use <= numbers) | (count_per_component(level, level.pinned) < 2)
        if not chosen.any():
            return None
        sweeps = np.ceil(chosen * length * effort.cramped_sweeps(*sizes_of(level))).astype(np.int64)
        level = level._replace(allowed=np.where(chosen, numbers, level.allowed))
        start = camps % per_node(level, level.allowed.astype(np.int32))
        heat = _HEAT if fresh else _REHEAT
        found = chain_in_units(level, start, sweeps, units, heat, seed, clock, fresh=fresh)
        return None if found is None else (camps, found, chosen)


def _low_margins(level: Level, camps: Int32s, brief: bool) -> Floats:
    """By component, the lower quartile of the margins that are no ties. 0 unless it is cramped."""
    (nodes, arcs), lows = sizes_of(level), np.zeros(len(level.allowed))
    if not (among := effort.may_be_cramped(nodes, arcs, level.allowed)).any():
        return lows
    counts = np.minimum(nodes, _SAMPLED_NODES) * among
    owner = owners(firsts := starts_of(counts))
    places = (np.arange(len(owner)) - firsts[owner]) * nodes[owner] // counts[owner]
    sample, limited = level.node_starts[owner] + places, level.allowed < nodes
    linked = level.starts[sample + 1] > level.starts[sample]
    sample, owner = sample[linked], owner[linked]
    margins = margins_of(level, camps, int(level.allowed.max()) if limited.any() else None)[sample]
    weights = level.weights[spans(level.starts, sample)]
    starts = starts_of(np.diff(level.starts)[sample])[:-1]
    fields = np.hypot.reduceat(np.abs(weights), starts)
    unfriended = np.bincount(owner, np.maximum.reduceat(weights, starts) <= 0, len(lows))
    most = np.where(brief & limited & (2 * unfriended > counts), _CRAMPED_AMONG_ENEMIES, _CRAMPED)
    untied = (margins > _RESIDUE * fields) & ~level.pinned[sample]
    margins, fields, owner = margins[untied], fields[untied], owner[untied]
    counts = np.bincount(owner, minlength=len(lows))
    cramped = 4 * np.bincount(owner, margins < most[owner] * fields, len(lows)) > counts
    quartiles = (starts_of(counts)[:-1] + counts // 4)[cramped]
    lows[cramped] = margins[np.lexsort((margins, owner))[quartiles]]
    return lows
