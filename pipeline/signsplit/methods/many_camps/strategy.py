"""The order of the moves: in the first search, in a batch of restarts and in a timed search."""

from dataclasses import dataclass

import numpy as np

from signsplit.kernels.graph.couplings import Couplings
from signsplit.kernels.jit import Flags, Floats, Int32s, Int64s
from signsplit.kernels.many_camps.level import Level
from signsplit.kernels.many_camps.voting import Poll
from signsplit.kernels.simd.values import BYTE_WIDTH, WIDTH
from signsplit.kernels.streams import stream
from signsplit.methods.bounds.quick import bounds_in_masks, quick_bounds
from signsplit.methods.many_camps import effort
from signsplit.methods.many_camps.annealer import Heat, chain_anneal, fresh_anneal
from signsplit.methods.many_camps.by_votes import search_by_votes
from signsplit.methods.many_camps.chains import suits_a_chain
from signsplit.methods.many_camps.in_bytes import search_in_bytes, suits_bytes
from signsplit.methods.many_camps.levels import (
    Contraction,
    arc_counts,
    descended,
    frustrations,
    node_counts,
    per_node,
)
from signsplit.methods.many_camps.multilevel import agglomerate, recombine, v_cycle
from signsplit.model.clock import Clock, working_time

_REHEAT = Heat(0.3, 0.05)
# Where weights differ widely, only a hot start breaks up a heavy group.
_HEATS_IN_TURN = Heat(0.7, 0.05), _REHEAT
# Near balance, most nodes are held firmly, and the rest settle only far below the usual heat.
_COLD = Heat(0.06, 0.01)
_RESTART_HEATS = Heat(), Heat(), Heat(), _COLD
# In less time, a first chain would hardly be laid out and crossed.
_CHAIN_SECONDS_PER_ARC = 1e-7
# The default search has up to so many chains, each twice as long as the last, while they gain.
# Each takes the place of a round.
_MOST_CHAINS = 4
# A chain is of use within this factor of the best.
_CLOSE = 1.05
# Lanes can agree on a needless border between friends. Near balance that shows as a bound below
# this share of the frustration, and a V-cycle mends it.
_SUSPECT_BOUND = 0.4
# The default search of a component ends once this many restarts have tied with its best. Where
# the heaviest weight is no small multiple of the lightest, they agree on a wrong answer more often.
_ENOUGH_TIES, _ENOUGH_UNEVEN_TIES, _UNEVEN = 2, 48, 16
# The moves of a timed search.
_CYCLE, _CROSS, _ANNEAL, _CHAIN = range(4)
# The move that made the latest gain gets this many times the time of each other one.
_LEAD = 6.0
# It loses that lead once the search has grown this much older with no gain.
_PATIENCE = 1.3
# Each anneal is so many times as long as the last. On a dense graph, even one with a sweep for each
# node often ends in the wrong basin, so from there on more of them do better.
_GROWTH, _SLOW_GROWTH = 2.0, 1.15
# Under a time limit, a packing gets this much work for each second that is left.
_BOUND_WORK_PER_SECOND = 2e7


def bounds_around(
    level: Level, camps: Int32s, chosen: Flags, clock: Clock, brief: Flags | bool = False
) -> Floats:
    """Lower bounds for the chosen components, and 0 for the others."""
    nodes, arcs = _sizes(level)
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

    Where votes apply or bytes are faithful, the search in them takes the place of all rounds.
    """

    level: Level
    poll: Poll
    seed: np.uint64
    clock: Clock

    def __post_init__(self) -> None:
        self.camps, self.values = search_by_votes(self.level, self.poll, self.seed)
        self._in_bytes, self._faithful = self.poll.units > 0, self.poll.units > 0
        self.restarts, self._ties = BYTE_WIDTH * self._in_bytes, np.zeros(len(self.values), int)
        self._chained = np.zeros(len(self.values), bool)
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
        seed, (nodes, arcs) = self.seed, _sizes(self.level)
        selection = Contraction.selection(self.level, chosen, self.clock)
        self._keep(chosen, selection, agglomerate(selection.level, seed, self.clock))
        del selection
        # Where there is no anneal, crosses mend the gross mistakes sooner than a V-cycle does.
        large = (effort.fresh_sweeps(nodes, arcs) == 0) & ~effort.is_giant(arcs)
        self._cross(large, _REHEAT, stream(seed, 0, 1))
        if self.clock.seconds_left() > _CHAIN_SECONDS_PER_ARC * len(self.level.weights):
            self._chained = self._chain(chosen & suits_a_chain(self.level, self.camps), 0)
        self._cross(large & ~self._chained, _REHEAT, stream(seed, 0, 2))
        self._round(chosen & ~self._chained, _REHEAT, stream(seed, 0))

    def go_on(self, unproved: Flags, bounds: Floats) -> None:
        level, seed = self.level, self.seed
        unproved = unproved & (~self._brief | (bounds < _SUSPECT_BOUND * self.values))
        if not unproved.any():
            return
        uncycled = self._in_bytes | (node_counts(level) <= effort.FEW_NODES)
        self._cycle(unproved & uncycled, stream(seed, 0, 0))
        rounds = effort.later_rounds(*_sizes(level)) * (unproved & ~self._faithful)
        gaining = self._chained & (rounds > 0)
        for done in range(1, _MOST_CHAINS):
            before, rounds = self.values.copy(), rounds - gaining
            gaining = self._chain(gaining, done) & (self.values < before)
        enough = np.where(_is_uneven(level), _ENOUGH_UNEVEN_TIES, _ENOUGH_TIES)
        for done in range(1, 1 + rounds.max(initial=0)):
            chosen = (rounds >= done) & (self._ties < enough)
            self._round(chosen, _HEATS_IN_TURN[~done & 1], stream(seed, done))

    def welcome(self, chosen: Flags, camps: Int32s, seed: np.uint64) -> None:
        selection = Contraction.selection(self.level, chosen, self.clock)
        parents = selection.down(self.camps), selection.down(camps)
        self._keep(chosen, selection, crossed(selection.level, *parents, seed, self.clock))

    def _round(self, chosen: Flags, heat: Heat, seed: np.uint64) -> None:
        self._cross(chosen, heat, seed)
        nodes, arcs = _sizes(self.level)
        self._cycle(chosen & (nodes > effort.FEW_NODES) & ~effort.is_giant(arcs), stream(seed, 2))

    def _chain(self, chosen: Flags, earlier: int) -> Flags:
        """Says where the chain came close to the best partition."""
        close = np.zeros_like(chosen)
        if chosen.any() and not self.clock.expired():
            selection = Contraction.selection(self.level, chosen, self.clock)
            level, seed = selection.level, stream(self.seed, 0, 0, earlier)
            given = selection.down(self.camps), effort.chain_sweeps(*_sizes(level)) << earlier
            camps, close[chosen] = _chained(level, *given, seed, self.clock)
            self._keep(chosen, selection, camps)
            self.restarts[chosen] += 1
        return close

    def _cross(self, chosen: Flags, heat: Heat, seed: np.uint64) -> None:
        if not chosen.any() or self.clock.expired():
            return
        clock, selection = self.clock, Contraction.selection(self.level, chosen, self.clock)
        level, camps = selection.level, selection.down(self.camps)
        sweeps, other = effort.fresh_sweeps(*_sizes(level)), camps
        if not sweeps.all():
            other = np.where(per_node(level, sweeps > 0), camps, agglomerate(level, seed, clock))
        lanes = np.full((len(sweeps), WIDTH), np.inf)
        if sweeps.any():
            found = fresh_anneal(level, other, sweeps, heat, seed, clock, selecting=False)
            other, lanes = found or (other, lanes)
        self._keep(chosen, selection, crossed(level, camps, other, stream(seed, 1), clock))
        self._ties[chosen] += (lanes <= self.values[chosen, None] * (1 + 1e-12)).sum(axis=1)
        self.restarts[chosen] += np.where(sweeps > 0, WIDTH, 1)

    def _cycle(self, chosen: Flags, seed: np.uint64) -> None:
        if chosen.any() and not self.clock.expired():
            selection = Contraction.selection(self.level, chosen, self.clock)
            camps = _cycled(selection.level, selection.down(self.camps), seed, self.clock)
            self._keep(chosen, selection, camps)

    def _keep(self, chosen: Flags, selection: Contraction, camps: Int32s) -> None:
        values = frustrations(selection.level, camps)
        self._ties[chosen] *= values >= self.values[chosen]
        self.camps, self.values[chosen] = selection.up(camps, self.camps), values


def crossed(level: Level, one: Int32s, other: Int32s, seed: np.uint64, clock: Clock) -> Int32s:
    sweeps = np.minimum(effort.cycle_sweeps(*_sizes(level)), 12)
    return recombine(level, (one, other), sweeps, _REHEAT, seed, clock)


def _chained(
    level: Level, camps: Int32s, sweeps: Int64s, seed: np.uint64, clock: Clock
) -> tuple[Int32s, Flags]:
    """`camps` crossed with a fresh chain in the components where that came close, and those.

    A V-cycle then parts the camps that share a number.
    """
    if (found := chain_anneal(level, camps, sweeps, seed, clock)) is None:
        return camps, np.zeros(len(sweeps), bool)
    values = frustrations(level, descended(level, found, clock))
    if not (close := (sweeps > 0) & (values < _CLOSE * frustrations(level, camps))).any():
        return camps, close
    selection = Contraction.selection(level, close, clock)
    parents = selection.down(camps), selection.down(found)
    child = crossed(selection.level, *parents, stream(seed, 0), clock)
    if not effort.is_giant(arc_counts(selection.level)).any():
        child = _cycled(selection.level, child, stream(seed, 1), clock)
    return selection.up(child, camps), close


def restart_batch(
    level: Level, best: Int32s, seed: np.uint64, clock: Clock
) -> tuple[Int32s, Floats] | None:
    """64 restarts recombined with `best`, and by component the frustration of each restart."""
    sweeps, values = effort.restart_sweeps(*_sizes(level)), []
    for each, heat in enumerate(_RESTART_HEATS):
        own = stream(seed, each)
        if not (found := fresh_anneal(level, best, sweeps, heat, own, clock, selecting=False)):
            return None
        best = crossed(level, best, found[0], stream(own, 0), clock)
        best = _cycled(level, best, stream(own, 1), clock)
        values.append(found[1])
    return best, np.hstack(values)


class TimedSearch:
    """A race between moves. V-cycles and crosses suit graphs whose patches are independent, and
    ever longer anneals from nothing suit the others. Where chains apply, they always lead too."""

    def __init__(self, level: Level, camps: Int32s, seed: np.uint64) -> None:
        self.level, self.camps, self.values = level, camps, frustrations(level, camps)
        self.restarts = 0
        self._random, self._nodes = np.random.default_rng(seed), node_counts(level)
        self._cycle_sweeps = float(effort.cycle_sweeps(*_sizes(level)).max())
        self._fresh_sweeps = max(effort.restart_sweeps(*_sizes(level)).max() / 2, 100.0)
        self._dense = effort.is_dense(*_sizes(level)).all()
        self._pace = 2e-9 * effort.sweep_work(*_sizes(level)).sum()
        """Seconds for a sweep."""
        self._moves = self._cycle, self._cross, self._anneal, self._chain
        chained = suits_a_chain(level, camps)
        self._chain_sweeps = chained * effort.chain_sweeps(*_sizes(level)) << _MOST_CHAINS - 1
        self._chain_pace = 2e-9 * float(effort.chain_work(*_sizes(level)) @ self._chain_sweeps)
        """Seconds for the next chain, or 0 if there is none."""
        self._charged = np.zeros(len(self._moves))
        anneals_pay = self._dense or effort.fresh_sweeps(*_sizes(level)).all()
        self._leader = self._favourite = _ANNEAL if anneals_pay else _CYCLE
        self._age = self._age_at_gain = 0.0

    def welcome(self, camps: Int32s, clock: Clock) -> None:
        self._keep(crossed(self.level, self.camps, camps, self._seed(), clock))

    def step(self, clock: Clock) -> None:
        began, before = working_time(), self.values
        # An anneal is charged in advance, so that it waits until the others have had their share.
        sweeps = self._affordable_sweeps(clock)
        ahead = sweeps * self._pace / self._share(_ANNEAL) if sweeps >= 100 else np.inf
        no_chain = 0 if self._chain_pace else np.inf
        move = int(np.argmin(self._charged + np.array([0, 0, ahead, no_chain])))
        self._moves[move](clock)
        spent = working_time() - began
        self._age += spent
        if (self.values < before).any():
            self._leader, self._age_at_gain = move, self._age
        elif self._age > _PATIENCE * self._age_at_gain:
            self._leader = self._favourite
        self._charged[move] += spent / self._share(move)

    def _share(self, move: int) -> float:
        return _LEAD if move in (self._leader, _CHAIN) else 1.0

    def _affordable_sweeps(self, clock: Clock) -> int:
        return int(np.clip(0.8 * clock.seconds_left() / self._pace, 1, self._fresh_sweeps))

    def _cycle(self, clock: Clock) -> None:
        before, sweeps = self.values, np.minimum(int(self._cycle_sweeps), 4 * self._nodes)
        hot = 0.6 * 0.07 ** self._random.random() ** 2
        heat = Heat(hot, min(hot / 4, _REHEAT.cold))
        self._keep(v_cycle(self.level, self.camps, sweeps, heat, self._seed(), clock))
        if not (self.values < before).any():
            longest = 24 + 0.02 * min(self._charged[_CYCLE], clock.seconds_left()) / self._pace
            self._cycle_sweeps = min(1.1 * self._cycle_sweeps, longest)

    def _cross(self, clock: Clock) -> None:
        self.restarts += 1
        self.welcome(agglomerate(self.level, self._seed(), clock), clock)

    def _anneal(self, clock: Clock) -> None:
        # On a small component, many anneals find more than one long one.
        longest = np.maximum(100 + self._nodes**2 // 40, int(0.03 * self._age / self._pace))
        sweeps = np.minimum(self._affordable_sweeps(clock), longest)
        given = self.level, self.camps, sweeps // 10, _COLD, self._seed(), clock
        if found := fresh_anneal(*given, selecting=False):
            self.welcome(found[0], clock)
        began = working_time()
        heat = Heat(self._random.uniform(0.19, 0.25), self._random.uniform(0.06, 0.09))
        given = self.level, self.camps, sweeps, heat, self._seed(), clock
        if found := fresh_anneal(*given, selecting=True):
            self._pace = (working_time() - began) / sweeps.max()
            ample = self._dense and sweeps.max() >= self._nodes.max()
            self._fresh_sweeps = (_SLOW_GROWTH if ample else _GROWTH) * sweeps.max()
            self.restarts += 2 * WIDTH
            self.welcome(found[0], clock)

    def _chain(self, clock: Clock) -> None:
        began, share = working_time(), min(0.7 * clock.seconds_left() / self._chain_pace, 1)
        sweeps = np.ceil(self._chain_sweeps * max(share, 0.01)).astype(np.int64)
        camps, close = _chained(self.level, self.camps, sweeps, self._seed(), clock)
        self._keep(camps)
        self._chain_sweeps = 2 * sweeps * close
        self._chain_pace = 2 * (working_time() - began) * close.any()
        self.restarts += 1

    def _keep(self, camps: Int32s) -> None:
        self.camps, self.values = camps, frustrations(self.level, camps)

    def _seed(self) -> np.uint64:
        return self._random.integers(2**63, dtype=np.uint64)


def _sizes(level: Level) -> tuple[Int64s, Int64s]:
    return node_counts(level), arc_counts(level)


def _is_uneven(level: Level) -> Flags:
    sizes, firsts = np.abs(level.weights), level.starts[level.node_starts[:-1]]
    heaviest = np.maximum.reduceat(sizes, firsts)
    sizes[sizes == 0] = np.inf
    lightest = np.minimum.reduceat(sizes, firsts)
    return (heaviest / _UNEVEN > lightest) | (heaviest % lightest > 0)


def _cycled(level: Level, camps: Int32s, seed: np.uint64, clock: Clock) -> Int32s:
    return v_cycle(level, camps, effort.cycle_sweeps(*_sizes(level)), _REHEAT, seed, clock)
