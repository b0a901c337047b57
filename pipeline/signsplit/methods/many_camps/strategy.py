"""The order of the moves: in the first search and in a batch of restarts."""

from dataclasses import dataclass

import numpy as np

from signsplit.kernels.graph.couplings import Couplings
from signsplit.kernels.jit import Flags, Floats, Int32s
from signsplit.kernels.many_camps.level import Level
from signsplit.kernels.many_camps.voting import Poll
from signsplit.kernels.simd.values import BYTE_WIDTH, WIDTH
from signsplit.kernels.streams import stream
from signsplit.methods.bounds.quick import bounds_in_masks, quick_bounds
from signsplit.methods.many_camps import effort
from signsplit.methods.many_camps.annealer import COLD, REHEAT, Heat, fresh_anneal
from signsplit.methods.many_camps.by_votes import search_by_votes
from signsplit.methods.many_camps.camp_numbers import numbered_by_size
from signsplit.methods.many_camps.chains import MOST_CHAINS, chained, suits_a_chain
from signsplit.methods.many_camps.in_bytes import has_outliers, search_in_bytes, suits_bytes
from signsplit.methods.many_camps.levels import (
    Contraction,
    count_per_component,
    descended,
    frustrations,
    node_counts,
    per_node,
    sizes_of,
)
from signsplit.methods.many_camps.multilevel import agglomerate, crossed, cycled
from signsplit.methods.two_camps.components import Components
from signsplit.methods.two_camps.minimum_cuts import minimum_cuts
from signsplit.model.clock import Clock

# Where weights differ widely, only a hot start breaks up a heavy group.
_HEATS_IN_TURN = Heat(0.7, 0.05), REHEAT
_RESTART_HEATS = Heat(), Heat(), Heat(), COLD
# In less time, a first chain would hardly be laid out and crossed.
_CHAIN_SECONDS_PER_ARC = 1e-7
# Lanes can agree on a needless border between friends. Near balance that shows as a bound below
# this share of the frustration, and a V-cycle mends it.
_SUSPECT_BOUND = 0.4
# The default search of a component ends once this many restarts have tied with its best. Where
# the heaviest weight is no small multiple of the lightest, they agree on a wrong answer more often.
_ENOUGH_TIES, _ENOUGH_UNEVEN_TIES, _UNEVEN = 2, 24, 16
# That of a dense one also ends after so many rounds in a row without a gain.
_IDLE_ROUNDS = 2
_MOST_REPEATS = 6
# Under a time limit, a packing gets this much work for each second that is left.
_BOUND_WORK_PER_SECOND = 2e7


def bounds_around(
    level: Level, camps: Int32s, chosen: Flags, clock: Clock, brief: Flags | bool = False
) -> Floats:
    """Lower bounds for the chosen components, and 0 for the others."""
    nodes, arcs = sizes_of(level)
    work = np.where(brief, effort.brief_bound_work(nodes, arcs), effort.bound_work(arcs)) * chosen
    if not work.any() or clock.expired():
        return np.zeros(len(work))
    work *= min(1.0, clock.seconds_left() * _BOUND_WORK_PER_SECOND / work.sum())
    return quick_bounds(
        Couplings(*level[:3]), level.node_starts, camps, work, clock, 2 * work.astype(np.int64)
    )


@dataclass
class FirstSearch:
    """The default effort: rounds that each cross the best partition with a new one.

    Votes take the place of all rounds, and so do bytes unless some weights are far too heavy.
    """

    level: Level
    poll: Poll
    seed: np.uint64
    clock: Clock

    def __post_init__(self) -> None:
        self.camps, self.values = search_by_votes(self.level, self.poll, self.seed)
        self._in_bytes, self._faithful = self.poll.units > 0, self.poll.units > 0
        self.restarts, self._ties = BYTE_WIDTH * self._in_bytes, np.zeros(len(self.values), int)
        self._chained, self._tabled = np.zeros((2, len(self.values)), bool)
        if (suited := suits_bytes(self.level, ~self._in_bytes)).any():
            self._start_in_bytes(suited)
        if not self._in_bytes.all():
            self._start_from_groups(~self._in_bytes)
        self._brief = self._faithful & (node_counts(self.level) <= effort.FEW_NODES)
        """The components that get a brief packing and, as a rule, no more search."""

    def bounds(self) -> Floats:
        level, frustrated = self.level, self.values > 0
        given = Couplings(*level[:3]), level.node_starts, self.camps, self.values
        bounds, chosen = bounds_in_masks(*given, self.poll.units * frustrated)
        chosen &= frustrated
        return np.maximum(bounds, bounds_around(level, self.camps, chosen, self.clock, self._brief))

    def _start_in_bytes(self, chosen: Flags) -> None:
        selection = Contraction.selection(self.level, chosen, self.clock)
        if found := search_in_bytes(selection.level, self.seed, self.clock):
            self.camps, self.values[chosen] = selection.up(found.camps, self.camps), found.values
            self._in_bytes[chosen], self._faithful[chosen] = True, found.faithful
            self.restarts[chosen] = BYTE_WIDTH

    def _start_from_groups(self, chosen: Flags) -> None:
        seed, (nodes, arcs) = self.seed, sizes_of(self.level)
        selection = Contraction.selection(self.level, chosen, self.clock)
        self._keep(chosen, selection, agglomerate(selection.level, seed, self.clock))
        del selection
        self._tabled = chosen & effort.is_dense(nodes, arcs) & (nodes > effort.FEW_NODES)
        if self._tabled.any():
            in_use, _ = numbered_by_size(self.level, self.camps.copy())
            self._tabled &= effort.is_dense(nodes, arcs, in_use)
        # Where there is no anneal, crosses mend the gross mistakes sooner than a V-cycle does.
        large = (effort.fresh_sweeps(nodes, arcs) == 0) & ~effort.is_giant(arcs) & ~self._tabled
        self._cross(large, REHEAT, stream(seed, 0, 1))
        if self.clock.seconds_left() > _CHAIN_SECONDS_PER_ARC * len(self.level.weights):
            self._chained = self._chain(chosen & suits_a_chain(self.level, self.camps), 0)
        self._cross(large & ~self._chained, REHEAT, stream(seed, 0, 2))
        self._round(chosen & ~self._chained, REHEAT, stream(seed, 0))

    def go_on(self, unproved: Flags, bounds: Floats) -> None:
        level, seed = self.level, self.seed
        unproved = unproved & (~self._brief | (bounds < _SUSPECT_BOUND * self.values))
        if not unproved.any():
            return
        uncycled = self._in_bytes | (node_counts(level) <= effort.FEW_NODES)
        self._cycle(unproved & uncycled, stream(seed, 0, 0))
        if (rough := unproved & self._in_bytes & ~self._faithful).any():
            rough &= ~has_outliers(level)
            self._repeat_in_bytes(rough)
        rounds = effort.later_rounds(*sizes_of(level)) * (unproved & ~self._faithful & ~rough)
        self._cut(unproved & ~uncycled & ~effort.is_giant(sizes_of(level)[1]))
        gaining = self._chained & (rounds > 0)
        for done in range(1, MOST_CHAINS):
            before, rounds = self.values.copy(), rounds - gaining
            gaining = self._chain(gaining, done) & (self.values < before)
        enough = np.where(_is_uneven(level), _ENOUGH_UNEVEN_TIES, _ENOUGH_TIES)
        rounds = np.where(self._tabled, effort.table_rounds(*sizes_of(level)) * unproved, rounds)
        idle, dense = np.zeros_like(rounds), effort.is_dense(*sizes_of(level))
        for done in range(1, 1 + rounds.max(initial=0)):
            chosen = (rounds >= done) & (self._ties < enough) & (idle < _IDLE_ROUNDS)
            before, own = self.values.copy(), stream(seed, done)
            self._round(chosen & ~self._tabled, _HEATS_IN_TURN[~done & 1], own)
            # On a table, a longer anneal gains more than another round would.
            self._cross(chosen & self._tabled, Heat(), own, doublings=done)
            idle = (idle + dense) * (self.values >= before * (1 - 1e-12))
        self._cycle(self._tabled & (rounds > 0), stream(seed, 0, 3))

    def _repeat_in_bytes(self, chosen: Flags) -> None:
        """Until a search comes back to the best value: twice, if another has ended elsewhere.

        On a larger component that would take too long, and one repeat must do.
        """
        wanted, small = chosen.astype(int), node_counts(self.level) <= effort.FEW_NODES
        for done in range(_MOST_REPEATS):
            if not (chosen := (wanted > 0) & (small | (done == 0))).any():
                return
            selection = Contraction.selection(self.level, chosen, self.clock)
            seed = stream(self.seed, 1, done, 0)
            if not (found := search_in_bytes(selection.level, seed, self.clock)):
                return
            camps = descended(selection.level, found.camps, self.clock)
            values, before = frustrations(selection.level, camps), self.values[chosen]
            apart = chosen.copy()
            apart[chosen] = ~np.isclose(values, before, rtol=1e-12, atol=0)
            wanted = np.where(apart, 2, wanted - 1)
            self.restarts[chosen] += BYTE_WIDTH
            if apart.any():
                self.welcome(apart, selection.up(camps, self.camps), stream(seed))

    def _cut(self, among: Flags) -> None:
        """Where a minimum cut gives the best two camps, anneals seldom find as good a border."""
        level, among = self.level, among & (count_per_component(self.level, self.level.pinned) == 0)
        components = Components(Couplings(*level[:3]), level.node_starts)
        if among.any() and (cuts := minimum_cuts(components, among, self.clock)):
            camps = np.zeros_like(self.camps)
            camps[per_node(level, cuts.chosen)] = cuts.found.camps < 0
            self.welcome(cuts.chosen, camps, stream(self.seed, 0, 4))

    def welcome(self, chosen: Flags, camps: Int32s, seed: np.uint64) -> None:
        selection = Contraction.selection(self.level, chosen, self.clock)
        parents = selection.down(self.camps), selection.down(camps)
        self._keep(chosen, selection, crossed(selection.level, *parents, seed, self.clock))

    def _round(self, chosen: Flags, heat: Heat, seed: np.uint64) -> None:
        self._cross(chosen, heat, seed)
        nodes, arcs = sizes_of(self.level)
        self._cycle(chosen & (nodes > effort.FEW_NODES) & ~effort.is_giant(arcs), stream(seed, 2))

    def _chain(self, chosen: Flags, earlier: int) -> Flags:
        """Says where the chain came close to the best partition."""
        close = np.zeros_like(chosen)
        if chosen.any() and not self.clock.expired():
            selection = Contraction.selection(self.level, chosen, self.clock)
            level, seed = selection.level, stream(self.seed, 0, 0, earlier)
            given = selection.down(self.camps), effort.chain_sweeps(*sizes_of(level)) << earlier
            camps, close[chosen] = chained(level, *given, seed, self.clock)
            self._keep(chosen, selection, camps)
            self.restarts[chosen] += 1
        return close

    def _cross(self, chosen: Flags, heat: Heat, seed: np.uint64, doublings: int = 0) -> None:
        if not chosen.any() or self.clock.expired():
            return
        clock, selection = self.clock, Contraction.selection(self.level, chosen, self.clock)
        level, camps = selection.level, selection.down(self.camps)
        sweeps = effort.fresh_sweeps(*sizes_of(level), self._tabled[chosen]) << doublings
        other = camps
        if not sweeps.all():
            other = np.where(per_node(level, sweeps > 0), camps, agglomerate(level, seed, clock))
        lanes = np.full((len(sweeps), WIDTH), np.inf)
        if sweeps.any():
            found = fresh_anneal(level, other, sweeps, heat, seed, clock, selecting=doublings > 0)
            other, lanes = found or (other, lanes)
        self._keep(chosen, selection, crossed(level, camps, other, stream(seed, 1), clock))
        self._ties[chosen] += (lanes <= self.values[chosen, None] * (1 + 1e-12)).sum(axis=1)
        self.restarts[chosen] += np.where(sweeps > 0, WIDTH, 1)

    def _cycle(self, chosen: Flags, seed: np.uint64) -> None:
        if chosen.any() and not self.clock.expired():
            selection = Contraction.selection(self.level, chosen, self.clock)
            camps = cycled(selection.level, selection.down(self.camps), seed, self.clock)
            self._keep(chosen, selection, camps)

    def _keep(self, chosen: Flags, selection: Contraction, camps: Int32s) -> None:
        values = frustrations(selection.level, camps)
        self._ties[chosen] *= values >= self.values[chosen]
        self.camps, self.values[chosen] = selection.up(camps, self.camps), values


def restart_batch(
    level: Level, best: Int32s, seed: np.uint64, clock: Clock
) -> tuple[Int32s, Floats] | None:
    """64 restarts recombined with `best`, and by component the frustration of each restart."""
    sweeps, values = effort.restart_sweeps(*sizes_of(level)), []
    for each, heat in enumerate(_RESTART_HEATS):
        own = stream(seed, each)
        if not (found := fresh_anneal(level, best, sweeps, heat, own, clock, selecting=False)):
            return None
        best = crossed(level, best, found[0], stream(own, 0), clock)
        best = cycled(level, best, stream(own, 1), clock)
        values.append(found[1])
    return best, np.hstack(values)


def _is_uneven(level: Level) -> Flags:
    sizes, firsts = np.abs(level.weights), level.starts[level.node_starts[:-1]]
    heaviest = np.maximum.reduceat(sizes, firsts)
    sizes[sizes == 0] = np.inf
    lightest = np.minimum.reduceat(sizes, firsts)
    return (heaviest / _UNEVEN > lightest) | (heaviest % lightest > 0)
