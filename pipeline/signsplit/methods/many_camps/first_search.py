"""The default effort: which moves each kind of component gets, and in what order."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from signsplit.kernels.graph.couplings import Couplings
from signsplit.kernels.graph.growth import grown
from signsplit.kernels.jit import Flags, Floats, Int32s, Int64s
from signsplit.kernels.many_camps.level import Level
from signsplit.kernels.many_camps.voting import Poll
from signsplit.kernels.simd.values import BYTE_WIDTH
from signsplit.kernels.streams import stream
from signsplit.methods.bounds.quick import bounds_in_masks
from signsplit.methods.many_camps import effort
from signsplit.methods.many_camps.annealer import REHEAT, Heat
from signsplit.methods.many_camps.by_votes import search_by_votes
from signsplit.methods.many_camps.camp_numbers import numbered_by_size
from signsplit.methods.many_camps.chains import MOST_CHAINS, suits_a_chain
from signsplit.methods.many_camps.cramped import CrampedChains
from signsplit.methods.many_camps.in_bytes import has_outliers, search_in_bytes, suits_bytes
from signsplit.methods.many_camps.incumbent import Incumbent
from signsplit.methods.many_camps.levels import (
    Contraction,
    count_per_component,
    descended,
    frustrations,
    node_counts,
    per_node,
    sizes_of,
)
from signsplit.methods.many_camps.multilevel import agglomerate
from signsplit.methods.many_camps.packing import bounds_around
from signsplit.methods.many_camps.recolouring import suits_recolouring
from signsplit.methods.many_camps.softening import softened
from signsplit.model.clock import Clock

# Where weights differ widely, only a hot start breaks up a heavy group.
_HEATS_IN_TURN = Heat(0.7, 0.05), REHEAT
# In less time, a first chain would hardly be laid out and crossed.
_CHAIN_SECONDS_PER_ARC = 1e-7
# From this mean degree on, a chain may beat bytes, and has if it gains this share.
_CHAINED_DEGREE, _TELLING_GAIN = 9, 0.004
# With less time than this, a search in bytes may be rushed.
_BYTE_SECONDS_PER_WORK = 1e-8
# Lanes can agree on a needless border between friends. Near balance that shows as a bound below
# this share of the frustration, and a V-cycle mends it.
_SUSPECT_BOUND = 0.4
# The default search of a component ends once this many restarts have tied with its best. Where
# the heaviest weight is no small multiple of the lightest, they agree on a wrong answer more often.
_ENOUGH_TIES, _ENOUGH_UNEVEN_TIES, _UNEVEN = 2, 24, 16
# That of a dense or large one also ends after so many rounds in a row without a gain.
_IDLE_ROUNDS = 2
_MOST_REPEATS = 6
# A grown partition within this factor of the best may have parts that are better.
_CLOSE = 1.05
# Length and warmth. One is hotter, as hidden camps may form far above where the others freeze.
_CRAMPED_CHAINS = (1.0, 1.0), (1.0, 2.5), (3.0, 1.0), (8.0, 1.0)
# Where cramped chains or softer rules gain this share, the usual rounds have nothing to add.
_DECISIVE_GAIN = 0.01


@dataclass
class FirstSearch:
    """A component starts by votes, in bytes or from groups, and goes on by its kind."""

    level: Level
    poll: Poll
    seed: np.uint64
    clock: Clock

    def __post_init__(self) -> None:
        level, voted = self.level, self.poll.units > 0
        camps, values, crowded = search_by_votes(level, self.poll, self.seed)
        self.best = Incumbent(level, camps, values, self.clock)
        self._in_bytes, self._faithful = voted.copy(), voted.copy()
        self._chained, built = np.zeros_like(voted), _grown(level, self.clock)
        if (suited := suits_bytes(level, ~voted | crowded)).any():
            self._start_in_bytes(suited)
        self.best.restarts += BYTE_WIDTH * self._in_bytes
        if not self._in_bytes.all():
            self._start_from_groups(~self._in_bytes)
        if built:
            suited, camps, values = built
            self.best.welcome(suited & (values <= _CLOSE * self.best.values), camps, self.seed)
        self._brief = self._faithful & ~crowded & (node_counts(level) <= effort.FEW_NODES)
        """The components that get a brief packing and, as a rule, no more search."""

    def bounds(self) -> Floats:
        level, camps, values = self.level, self.best.camps, self.best.values
        given = Couplings(*level[:3]), level.node_starts, camps, values
        bounds, chosen = bounds_in_masks(*given, self.poll.units * (values > 0))
        chosen &= values > 0
        return np.maximum(bounds, bounds_around(level, camps, chosen, self.clock, self._brief))

    def go_on(self, unproved: Flags, bounds: Floats) -> None:
        best, seed, (nodes, arcs) = self.best, self.seed, sizes_of(self.level)
        searched = unproved & (~self._brief | (bounds < _SUSPECT_BOUND * best.values))
        if not searched.any() or self.clock.expired():
            return
        unproved = searched & ~self._softened_search(searched)
        unproved &= ~self._cramped_chains(unproved, bounds)
        uncycled = self._in_bytes | (nodes <= effort.FEW_NODES)
        best.cycle(unproved & uncycled, stream(seed, 0, 0))
        best.cut(unproved & ~uncycled & ~effort.is_giant(arcs), stream(seed, 0, 4))
        chained = self._chains_after_bytes(unproved & self._in_bytes)
        unproved &= ~self._faithful & ~chained
        if (rough := unproved & self._in_bytes).any():
            rough &= ~has_outliers(self.level)
            self._repeat_in_bytes(rough)
        rounds = effort.later_rounds(nodes, arcs) * (unproved & ~rough & ~best.tabled)
        self._more_rounds(rounds - self._chains(self._chained & (rounds > 0), 1))
        self._longer_anneals(unproved & best.tabled)
        best.reseat_pins(searched & (best.values > bounds), stream(seed, 0, 5))

    def _start_in_bytes(self, chosen: Flags) -> None:
        best, selection = self.best, Contraction.selection(self.level, chosen, self.clock)
        level, (nodes, arcs) = selection.level, sizes_of(selection.level)
        work = effort.byte_sweeps(nodes, arcs, level.allowed) @ effort.sweep_work(nodes, arcs)
        # An anneal that is rushed leaves borders between friends, which grouping does not.
        short = self.clock.seconds_left() < _BYTE_SECONDS_PER_WORK * work
        grouped = agglomerate(level, self.seed, self.clock) if short else None
        if found := search_in_bytes(level, self.seed, self.clock):
            best.camps, best.values[chosen] = selection.up(found.camps, best.camps), found.values
            self._in_bytes[chosen], self._faithful[chosen] = True, found.faithful
        if found and grouped is not None:
            behind = chosen.copy()
            behind[chosen] = frustrations(level, grouped) < found.values
            best.welcome(behind, selection.up(grouped, best.camps), stream(self.seed))

    def _start_from_groups(self, chosen: Flags) -> None:
        best, seed, (nodes, arcs) = self.best, self.seed, sizes_of(self.level)
        best.group(chosen, seed)
        best.reseat_pins(chosen, seed, afresh=True)
        # Where there is no anneal, crosses mend the gross mistakes sooner than a V-cycle does.
        large = (effort.fresh_sweeps(nodes, arcs) == 0) & ~effort.is_giant(arcs) & ~best.tabled
        lopsided = best.cross_with_one_camp(large, stream(seed, 0, 6))
        best.cross(large & ~lopsided, REHEAT, stream(seed, 0, 1))
        if self.clock.seconds_left() > _CHAIN_SECONDS_PER_ARC * len(self.level.weights):
            suited = chosen & suits_a_chain(self.level, best.camps)
            self._chained = best.chain(suited, 0, stream(seed, 0, 0, 0))
        best.cross(large & ~self._chained, REHEAT, stream(seed, 0, 2))
        best.round(chosen & ~self._chained, REHEAT, stream(seed, 0))

    def _softened_search(self, among: Flags) -> Flags:
        """Under a limit on the camps, rules wall groups in. Says where softer ones have gained."""
        best, nodes = self.best, node_counts(self.level)
        chosen: Flags = among & (nodes > effort.FEW_NODES) & (self.level.allowed < nodes)
        chosen &= ~effort.is_giant(sizes_of(self.level)[1])
        if chosen.any():
            selection = Contraction.selection(self.level, chosen, self.clock)
            soft, ruled = softened(selection.level, selection.down(best.camps))
            chosen[chosen] = ruled
        if not chosen.any():
            return chosen
        level, before = Contraction.selection(soft, ruled, self.clock).level, best.values.copy()
        poll, seed = Poll._make(each[chosen] for each in self.poll), stream(self.seed, 3)
        search, camps = FirstSearch(level, poll, seed, self.clock), best.camps.copy()
        search.go_on(search.best.values > 0, np.zeros(len(poll.units)))
        camps[per_node(self.level, chosen)] = search.best.camps
        offer = Incumbent(self.level, camps, frustrations(self.level, camps), self.clock)
        offer.cycle(chosen, seed)  # It may have broken a few rules.
        best.welcome(chosen, offer.camps, seed)
        return best.values < (1 - _DECISIVE_GAIN) * before

    def _cramped_chains(self, among: Flags, bounds: Floats) -> Flags:
        """Until the first, or two in a row, gain little. Says where they leave nothing to add."""
        decided: Flags = np.zeros_like(among)
        (nodes, arcs), unvoted = sizes_of(self.level), self.poll.units == 0
        among = among & effort.may_be_cramped(nodes, arcs, self.level.allowed) & unvoted
        if not among.any():
            return decided
        best, selection = self.best, Contraction.selection(self.level, among, self.clock)
        level, camps = selection.level, selection.down(best.camps)
        chains, values = CrampedChains(level, camps, brief=True), [best.values[among]]
        going = chains.cramped
        for done, (length, warmth) in enumerate(_CRAMPED_CHAINS):
            if not going.any():
                break
            seed = stream(self.seed, 2, done)
            camps = chains.chained(camps, np.where(going, length, 0), warmth, seed, self.clock)
            best.restarts[among] += going
            best.keep(among, selection, camps)
            values.append(best.values[among])
            gaining = values[-1] < (1 - _TELLING_GAIN) * values[max(done - 1, 0)]
            going = going & gaining & (values[-1] > bounds[among])
        decided[among] = values[-1] < (1 - _DECISIVE_GAIN) * values[0]
        decided &= nodes > effort.FEW_NODES
        return decided

    def _chains_after_bytes(self, chosen: Flags) -> Flags:
        """Says where a chain has gained more than another anneal in bytes is likely to."""
        nodes, arcs = sizes_of(self.level)
        if (chosen := chosen & (arcs >= _CHAINED_DEGREE * nodes)).any():
            chosen &= suits_a_chain(self.level, self.best.camps)
        return self._chains(chosen, 0, _TELLING_GAIN) > 1

    def _repeat_in_bytes(self, chosen: Flags) -> None:
        """Until a search comes back to the best value: twice, if another has ended elsewhere.

        On a larger component that would take too long, and one repeat must do.
        """
        best = self.best
        wanted, small = chosen.astype(int), node_counts(self.level) <= effort.FEW_NODES
        for done in range(_MOST_REPEATS):
            if not (chosen := (wanted > 0) & (small | (done == 0))).any():
                return
            selection = Contraction.selection(self.level, chosen, self.clock)
            seed = stream(self.seed, 1, done, 0)
            if not (found := search_in_bytes(selection.level, seed, self.clock)):
                return
            camps = descended(selection.level, found.camps, self.clock)
            values, before = frustrations(selection.level, camps), best.values[chosen]
            apart = chosen.copy()
            apart[chosen] = ~np.isclose(values, before, rtol=1e-12, atol=0)
            wanted = np.where(apart, 2, wanted - 1)
            best.restarts[chosen] += BYTE_WIDTH
            best.welcome(apart, selection.up(camps, best.camps), stream(seed))

    def _chains(self, gaining: Flags, first: int, least_gain: float = 0) -> Int64s:
        """Ever longer ones, while they gain over this share. Counts those of each component."""
        best, chains = self.best, np.zeros(len(gaining), np.int64)
        for done in range(first, MOST_CHAINS):
            before, chains = best.values.copy(), chains + gaining
            gaining = best.chain(gaining, done, stream(self.seed, 0, 0, done))
            gaining &= best.values < (1 - least_gain) * before
        return chains

    def _more_rounds(self, most: Int64s) -> None:
        """Recolouring takes a round's place if it has gained as much as the last round did."""
        best, by_round = self.best, np.full(len(most), np.inf)
        by_colours = np.where(suits_recolouring(self.level, best.camps, most > 0), np.inf, 0)
        for done, chosen in self._turns(most):
            before, recolouring = best.values.copy(), (by_colours >= by_round) & (by_colours > 0)
            best.recolour(chosen & recolouring, stream(self.seed, done))
            best.round(chosen & ~recolouring, _HEATS_IN_TURN[~done & 1], stream(self.seed, done))
            by_colours = np.where(recolouring, before - best.values, by_colours)
            by_round = np.where(recolouring, by_round, before - best.values)

    def _longer_anneals(self, tabled: Flags) -> None:
        """On a table, a longer anneal gains more than another round would."""
        if not tabled.any():
            return
        in_use, _ = numbered_by_size(self.level, self.best.camps.copy())
        most = tabled * effort.table_rounds(*sizes_of(self.level), in_use)
        for done, chosen in self._turns(most):
            self.best.cross(chosen, Heat(), stream(self.seed, done), doublings=done)
        self.best.cycle(most > 0, stream(self.seed, 0, 3))

    def _turns(self, most: Int64s) -> Iterator[tuple[int, Flags]]:
        """Each turn's number, and the components that have neither used theirs up nor settled."""
        if not (most > 0).any():
            return
        best = self.best
        enough = np.where(_is_uneven(self.level), _ENOUGH_UNEVEN_TIES, _ENOUGH_TIES)
        idle, sizes = np.zeros_like(most), sizes_of(self.level)
        dear = effort.is_dense(*sizes) | (effort.fresh_sweeps(*sizes) == 0)
        for done in range(1, 1 + most.max()):
            before = best.values.copy()
            yield done, (most >= done) & (best.ties < enough) & (idle < _IDLE_ROUNDS)
            idle = (idle + dear) * (best.values >= before * (1 - 1e-12))


def _grown(level: Level, clock: Clock) -> tuple[Flags, Int32s, Floats] | None:
    """Under a limit on the camps, regions that form apart may not fit their numbers together.

    Gives the components that suit growth from one node, and their camps and frustrations.
    """
    if (suited := effort.suits_growth(*sizes_of(level), level.allowed)).any():
        suited &= count_per_component(level, level.pinned) == 0
    if not suited.any():
        return None
    given = Couplings(*level[:3]), level.node_starts, level.allowed * suited
    camps = grown(*given, np.full(len(suited), -1)).astype(np.int32)
    descended(level, camps, clock, per_node(level, suited))
    return suited, camps, frustrations(level, camps, suited)


def _is_uneven(level: Level) -> Flags:
    sizes, firsts = np.abs(level.weights), level.starts[level.node_starts[:-1]]
    heaviest = np.maximum.reduceat(sizes, firsts)
    sizes[sizes == 0] = np.inf
    lightest = np.minimum.reduceat(sizes, firsts)
    return (heaviest / _UNEVEN > lightest) | (heaviest % lightest > 0)
