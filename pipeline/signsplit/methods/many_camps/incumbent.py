"""The best partition of the first search, and the moves that improve chosen components."""

from dataclasses import dataclass

import numpy as np

from signsplit.kernels.graph.couplings import Couplings
from signsplit.kernels.jit import Flags, Floats, Int32s
from signsplit.kernels.many_camps.level import Level
from signsplit.kernels.simd.values import WIDTH
from signsplit.kernels.streams import stream
from signsplit.methods.many_camps import effort
from signsplit.methods.many_camps.annealer import Heat, fresh_anneal
from signsplit.methods.many_camps.camp_numbers import numbered_by_size
from signsplit.methods.many_camps.chains import chained, near_two_blocs
from signsplit.methods.many_camps.levels import (
    Contraction,
    count_per_component,
    descended,
    frustrations,
    node_counts,
    per_node,
    rivalries,
    sizes_of,
    with_pins_apart,
)
from signsplit.methods.many_camps.multilevel import agglomerate, crossed, cycled
from signsplit.methods.many_camps.recolouring import recoloured
from signsplit.methods.two_camps.components import Components
from signsplit.methods.two_camps.minimum_cuts import minimum_cuts
from signsplit.model.clock import Clock, working_time
from signsplit.model.segments import owners

_GROUPINGS_IN_A_CROSS = 1.3


@dataclass
class Incumbent:
    """Arrays other than `camps` are by component."""

    level: Level
    camps: Int32s
    values: Floats
    clock: Clock

    def __post_init__(self) -> None:
        self.restarts = np.zeros(len(self.values), np.int64)
        self.ties = np.zeros(len(self.values), np.int64)
        """The restarts that were as good, since the last gain."""
        self.tabled = np.zeros(len(self.values), bool)
        """Where anneals keep a table of pulls."""
        self._blocs = np.zeros(len(self.values), bool)
        self._grouping_seconds = 0.0

    def group(self, chosen: Flags, seed: np.uint64) -> None:
        """Start afresh, from groups of friends."""
        began, selection = working_time(), Contraction.selection(self.level, chosen, self.clock)
        self.keep(chosen, selection, agglomerate(selection.level, seed, self.clock))
        self._grouping_seconds = working_time() - began
        del selection
        nodes, arcs = sizes_of(self.level)
        self.tabled = chosen & effort.is_dense(nodes, arcs) & (nodes > effort.FEW_NODES)
        if self.tabled.any():
            in_use, _ = numbered_by_size(self.level, self.camps.copy())
            self.tabled &= effort.is_dense(nodes, arcs, in_use)

    def cross_with_one_camp(self, among: Flags, seed: np.uint64) -> Flags:
        """Where most nodes share a camp, a descent from all in one is a quick, unlike parent.

        Says where that is.
        """
        level, camps = self.level, self.camps.copy()
        if among.any():
            numbered_by_size(level, camps)
            among = among & (2 * count_per_component(level, camps == 0) > node_counts(level))
        if among.any() and not self.clock.expired():
            camps = with_pins_apart(level, np.zeros_like(camps))
            self.welcome(among, descended(level, camps, self.clock, per_node(level, among)), seed)
        return among

    def cut(self, among: Flags, seed: np.uint64) -> None:
        """Where a minimum cut gives the best two camps, anneals seldom find as good a border."""
        level, among = self.level, among & (count_per_component(self.level, self.level.pinned) == 0)
        components = Components(Couplings(*level[:3]), level.node_starts)
        if among.any() and (cuts := minimum_cuts(components, among, self.clock)):
            camps = np.zeros_like(self.camps)
            camps[per_node(level, cuts.chosen)] = cuts.found.camps < 0
            self.welcome(cuts.chosen, camps, seed)

    def reseat_pins(self, among: Flags, seed: np.uint64, afresh: bool = False) -> None:
        """Camps form with little regard for a few pins, which can be left in the wrong ones.

        So the pinned nodes are let go for a V-cycle, or for grouping `afresh`. That counts if they
        end in different camps.
        """
        pins = count_per_component(self.level, self.level.pinned)
        chosen = among & (pins > 0) & (self.level.allowed < node_counts(self.level))
        if not chosen.any() or self.clock.expired():
            return
        selection = Contraction.selection(self.level, chosen, self.clock)
        level, pinned = selection.level, selection.level.pinned
        freed = level._replace(pinned=np.zeros_like(pinned))
        if afresh:
            camps = agglomerate(freed, seed, self.clock)
        else:
            # The hostile edges between pinned nodes would keep any two from changing places.
            freed = freed._replace(weights=level.weights * ~rivalries(level))
            camps = cycled(freed, selection.down(self.camps), seed, self.clock)
        seats = np.unique([owners(level.node_starts)[pinned], camps[pinned]], axis=1)
        apart = chosen.copy()
        apart[chosen] = np.bincount(seats[0]) == pins[chosen]
        self.welcome(apart, selection.up(camps, self.camps), stream(seed))

    def welcome(self, chosen: Flags, camps: Int32s, seed: np.uint64) -> None:
        if chosen.any():
            selection = Contraction.selection(self.level, chosen, self.clock)
            parents = selection.down(self.camps), selection.down(camps)
            self.keep(chosen, selection, crossed(selection.level, *parents, seed, self.clock))

    def round(self, chosen: Flags, heat: Heat, seed: np.uint64) -> None:
        self.cross(chosen, heat, seed)
        nodes, arcs = sizes_of(self.level)
        self.cycle(chosen & (nodes > effort.FEW_NODES) & ~effort.is_giant(arcs), stream(seed, 2))

    def recolour(self, chosen: Flags, seed: np.uint64) -> None:
        if chosen.any() and not self.clock.expired():
            selection = Contraction.selection(self.level, chosen, self.clock)
            camps = recoloured(selection.level, selection.down(self.camps), seed, self.clock)
            self.keep(chosen, selection, camps)

    def chain(self, chosen: Flags, doublings: int, seed: np.uint64) -> Flags:
        """Says where the chain came close to the best partition.

        It is fresh unless two blocs come close. Then it starts from those, and later from the best.
        """
        start, close = self.camps, np.zeros_like(chosen)
        free = chosen & (count_per_component(self.level, self.level.pinned) == 0)
        if doublings == 0 and free.any() and not self.clock.expired():
            selection = Contraction.selection(self.level, free, self.clock)
            given = selection.level, selection.down(start), stream(seed, 2), self.clock
            blocs, self._blocs[free] = near_two_blocs(*given)
            start = selection.up(blocs, start)
        for own, fresh in ((chosen & ~self._blocs, True), (chosen & self._blocs, False)):
            if own.any() and not self.clock.expired():
                selection = Contraction.selection(self.level, own, self.clock)
                level, begun = selection.level, None if fresh else selection.down(start)
                sweeps = effort.chain_sweeps(*sizes_of(level)) << doublings
                camps = selection.down(self.camps)
                camps, close[own] = chained(level, camps, sweeps, seed, self.clock, begun)
                self.keep(own, selection, camps)
                self.restarts[own] += 1
        return close

    def cross(self, chosen: Flags, heat: Heat, seed: np.uint64, doublings: int = 0) -> None:
        if not chosen.any() or self.clock.expired():
            return
        clock, selection = self.clock, Contraction.selection(self.level, chosen, self.clock)
        level, camps = selection.level, selection.down(self.camps)
        sweeps = effort.fresh_sweeps(*sizes_of(level), self.tabled[chosen]) << doublings
        other = camps
        if not sweeps.all():
            # Grouping cannot be stopped, and is of no use without the time to cross it.
            if clock.seconds_left() < _GROUPINGS_IN_A_CROSS * self._grouping_seconds:
                return
            other = np.where(per_node(level, sweeps > 0), camps, agglomerate(level, seed, clock))
        lanes = np.full((len(sweeps), WIDTH), np.inf)
        if sweeps.any():
            found = fresh_anneal(level, other, sweeps, heat, seed, clock, selecting=doublings > 0)
            other, lanes = found or (other, lanes)
        self.keep(chosen, selection, crossed(level, camps, other, stream(seed, 1), clock))
        self.ties[chosen] += (lanes <= self.values[chosen, None] * (1 + 1e-12)).sum(axis=1)
        self.restarts[chosen] += np.where(sweeps > 0, WIDTH, 1)

    def cycle(self, chosen: Flags, seed: np.uint64) -> None:
        if chosen.any() and not self.clock.expired():
            selection = Contraction.selection(self.level, chosen, self.clock)
            camps = cycled(selection.level, selection.down(self.camps), seed, self.clock)
            self.keep(chosen, selection, camps)

    def keep(self, chosen: Flags, selection: Contraction, camps: Int32s) -> None:
        values = frustrations(selection.level, camps)
        self.ties[chosen] *= values >= self.values[chosen]
        self.camps, self.values[chosen] = selection.up(camps, self.camps), values
