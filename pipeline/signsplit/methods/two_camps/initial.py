"""The search that every graph gets. It goes on only where it is in doubt, or still gains."""

from collections.abc import Callable

import numpy as np

from signsplit.kernels.anneal.schedule import Schedule
from signsplit.kernels.jit import Flags, Floats, Int64s
from signsplit.kernels.simd.vectors import LANES
from signsplit.kernels.streams import stream
from signsplit.methods.bounds.quick import bounds_in_masks
from signsplit.methods.bounds.spectral import beyond_cycles, suits_spectral
from signsplit.methods.mixing import is_well_mixed
from signsplit.methods.two_camps import effort
from signsplit.methods.two_camps.annealer import Annealer, without_annealing
from signsplit.methods.two_camps.bounds.around import bounds_around, late_bounds
from signsplit.methods.two_camps.components import Components, Incumbent, best_of, distance
from signsplit.methods.two_camps.construction import Construction, constructed
from signsplit.methods.two_camps.cooling import USUAL_HEATS
from signsplit.methods.two_camps.memetic import MemeticSearch
from signsplit.methods.two_camps.minimum_cuts import minimum_cuts
from signsplit.methods.two_camps.pool import ALIKE
from signsplit.methods.two_camps.population import (
    Population,
    frustration_of,
    in_every_lane,
    nodes_apart,
)
from signsplit.methods.two_camps.population_annealer import deep_annealer
from signsplit.methods.two_camps.presolve import Presolved
from signsplit.methods.two_camps.recombination import crossing_paid, recombine, recombine_lanes
from signsplit.model.camps import Camps
from signsplit.model.clock import Clock, working_time
from signsplit.model.solver_settings import Budget

# A second pass that finds nothing better ends the doubt if so many first restarts were as good.
_SECONDED_LANES = 2
# Up to this size the second pass has 64 lanes too, and is this many times as long.
_SMALL_ARCS, _NARROW_LENGTH = 1000, 3
# A packing is tight only around an optimum. Before more search it gets so many visits an arc.
_EARLY_VISITS = 8
# Of a time limit, this is kept for a component that has no bound yet.
_LATE_SHARE = 0.08
# A cut that leaves edges out needs the time of so many last scorings before it can gain.
_CUT_SET_UP = 6
# A partition within this factor of the best may have parts that are better.
_CLOSE = 1.05

Guesses = Callable[[Int64s], Camps]
"""Camps for the anchored graphs, which need be good only in those at the given places."""
Watcher = Callable[[Floats, Floats], None]
"""Is told each component's frustration and each graph's gap, whenever a memetic search gains."""


class DefaultSearch:
    """Two passes over all components of a batch at once, and then a memetic search by graph.

    The first pass has 64 short, independent restarts. The second, a deeper anneal, is for
    components that are not proved and on which few restarts agree.
    """

    best: Incumbent
    restarts: Population

    def __init__(self, presolved: Presolved, budget: Budget, seed: np.uint64, clock: Clock) -> None:
        self._presolved, self._budget, self._seed, self._clock = presolved, budget, seed, clock
        components = self._components = presolved.components
        self._counts = components.counts
        self._last: tuple[Flags, MemeticSearch] | None = None
        self._built: Construction | None = None
        self.anneals = np.ones(len(presolved.graphs), np.int64)
        self.memetic_seconds = np.zeros(len(presolved.graphs))
        self.bounds, self._paid = np.zeros(len(components)), np.zeros(len(components), bool)

    def run(self, guesses: Guesses, watcher: Watcher | None) -> None:
        """The result is no worse than the guesses."""
        if not len(self._components):
            self.restarts = Population(np.empty(0, np.uint64), np.empty((0, LANES)))
            self.best = Incumbent(np.empty(0, np.int8), np.empty(0))
            self._presolved.good = self.best.camps
            return
        self._built = constructed(self._components, stream(self._seed, 4), self._clock)
        if effort.left_to_matrices(*self._counts) or self._too_late_for_lanes():
            self._without_lanes(guesses, watcher)
            unpacked = np.zeros(len(self._components), bool)
        else:
            unpacked = self._from_lanes(guesses, watcher)
        if unpacked.any() or suits_spectral(*self._counts).any():
            self._bound_late(unpacked)

    def memetic_of(self, chosen: Flags) -> MemeticSearch | None:
        """The search of just these components, if there was one, so that it can go on."""
        return self._last[1] if self._last and np.array_equal(self._last[0], chosen) else None

    def _from_lanes(self, guesses: Guesses, watcher: Watcher | None) -> Flags:
        """Says which components were in doubt after both passes."""
        self.restarts, self.best = self._first_pass()
        if self._built:
            self._cross_with(self._built.best)
        self._presolved.good = self.best.camps
        # On a small component, a proof is likelier and cheaper than a second pass.
        small = self._counts[1] <= _SMALL_ARCS
        if small.any():
            self._bound_early(small, np.zeros_like(small))
        unbounded = ~small if small.all() else self._cut(~small)
        self._consider(guesses, small)
        founders, doubtful = [self.best], ~self.restarts.concurs_with(self.best)
        if doubtful.any():
            doubtful &= self._open()
        seconded = self._worth_a_second_pass(doubtful, small)
        if seconded.any() and not self._clock.expired():
            second, confirmed = self._second_pass(seconded, small)
            founders.append(second)
            self.best = best_of(self._components, founders)
            # Heats that were not measured mislead both passes alike, above all with penalties.
            doubtful &= ~(confirmed & (small | ~effort.dense(*self._counts)))
        if unbounded.any():
            self._bound_early(unbounded, doubtful)
        if not doubtful.any() or not (doubtful := doubtful & self._open()).any():
            return doubtful
        graph_of = self._presolved.graph_of_component
        for graph in np.unique(graph_of[doubtful]):
            chosen = doubtful & (graph_of == graph)
            self._go_on(graph, chosen, founders[: 1 + seconded[chosen].any()], watcher)
        return doubtful

    def _without_lanes(self, guesses: Guesses, watcher: Watcher | None) -> None:
        """For a lone graph on which a first pass, or the guess, costs as much as several chains."""
        components, exact = self._components, self._components.enumerable
        self.best = without_annealing(components)
        if self._built:
            self._cross_with(self._built.best)
        self.bounds[exact] = self.best.values[exact]
        self._presolved.good = self.best.camps
        if (doubtful := self._cut(~exact) & self._open()).any():
            self._go_on(0, doubtful, [], watcher)
        seconds = effort.SECONDS_PER_ARC * len(components.couplings.weights)
        if self._open().any() and seconds < _LATE_SHARE * self._clock.seconds_left():
            self._consider(guesses, exact)
        values = self.best.values[:, None].repeat(LANES, axis=1)
        self.restarts = Population(in_every_lane(self.best.camps), values)
        # Near balance a packing may well be a proof. Far from it, it would cover a few percent.
        beyond = beyond_cycles(components.couplings, components.starts, self.best.values)
        self._bound_early(doubtful & ~beyond & self._open(), np.zeros_like(beyond))

    def _too_late_for_lanes(self) -> bool:
        """Without sweeps, they would do worse than what has been built."""
        arcs, built = self._counts[1], self._built
        return bool(built and self._clock.expired() and 2 * arcs @ built.chosen > arcs.sum())

    def _cross_with(self, rival: Incumbent) -> None:
        """Take the better in each component, and cross the two where the rival comes close."""
        components = self._components
        if (close := rival.values <= _CLOSE * self.best.values).any():
            members = [each.select(components, close) for each in (self.best, rival)]
            found = recombine(components.select(close), members, stream(self._seed, 3), self._clock)
            self.best = self.best.replacing(components, close, found)

    def _first_pass(self) -> tuple[Population, Incumbent]:
        components, (nodes, arcs), clock = self._components, self._counts, self._clock
        schedule = Schedule(effort.first_sweeps(nodes, arcs), *USUAL_HEATS, stream(self._seed, 0))
        annealer = Annealer(components)
        if self._built:
            annealer.scale_heats(self._built.heat_scales)
        restarts = annealer.anneal(None, schedule, clock.share(0.7))
        del annealer
        crossed = effort.worth_crossing(nodes, arcs) & ~self._left_to_chains(restarts)
        return restarts, recombine_lanes(components, restarts, schedule.seed, clock, among=crossed)

    def _left_to_chains(self, restarts: Population) -> Flags:
        """Large random glasses. Crossing their lanes takes longer than a chain that does better."""
        components, left = self._components, effort.suits_long_chain(*self._counts)
        if left.any():
            left &= effort.glassy(self._counts[0], nodes_apart(components, restarts.words))
        for component in np.flatnonzero(left).tolist():
            left[component] = is_well_mixed(components.couplings, components.starts, component)
        return left

    def _cut(self, among: Flags) -> Flags:
        """Solve what minimum cuts can, and return the others."""
        # A flow needs as much memory as a packing.
        components, tried = self._components, among & (effort.bound_visits(*self._counts) > 0)
        clock, arcs = self._clock, len(components.couplings.weights)
        has_time = clock.seconds_left() > _CUT_SET_UP * effort.SECONDS_PER_ARC * arcs
        outlines = self._built.outlines if self._built and has_time else None
        if clock.expired() or not (cuts := minimum_cuts(components, tried, clock, outlines)):
            return among
        self.bounds[cuts.chosen] = cuts.bounds
        cut = self.best.replacing(components, cuts.chosen, cuts.found)
        rough = cuts.chosen & ~cuts.whole
        self._cross_with(Incumbent(cut.camps, np.where(rough, cut.values, np.inf)))
        self.best = best_of(components, [self.best, cut])
        return among & ~cuts.whole

    def _consider(self, guesses: Guesses, small: Flags) -> None:
        """No guess can beat a proof, so most small graphs are spared theirs."""
        components, values = self._components, self.best.values
        if not len(unproved := np.flatnonzero(self.bounds < values)):
            return
        guess = guesses(np.unique(self._presolved.graph_of_component[unproved]))
        guess, close = self._presolved.projected(guess), np.zeros(len(values), bool)
        # On a large, sparse component it can be right in outline, and wrong only in single nodes.
        close[unproved] = (~small & effort.crosses_well(*self._counts))[unproved]
        close[unproved] |= frustration_of(components, guess, unproved) < values[unproved]
        if close.any():
            selected, best = components.select(close), self.best.select(components, close)
            descended = Incumbent.descended_from(selected, guess[components.per_node(close)])
            self.best = self.best.replacing(components, close, best_of(selected, [best, descended]))

    def _worth_a_second_pass(self, doubtful: Flags, small: Flags) -> Flags:
        if not (doubtful & ~small).any():
            return doubtful
        apart = nodes_apart(self._components, self.restarts.words)
        self._paid = crossing_paid(self.restarts, self.best) & ~small
        return doubtful & effort.gets_second_pass(*self._counts, self._paid, apart)

    def _second_pass(self, seconded: Flags, small: Flags) -> tuple[Incumbent, Flags]:
        """Its best, and where that leaves no doubt.

        On a small component, comparing 512 lanes would cost more than annealing them.
        """
        found, clock, confirmed = self.best, self._clock, np.zeros_like(seconded)
        for kind, length, chosen in (
            (Annealer, _NARROW_LENGTH, seconded & small),
            (deep_annealer, 1, seconded & ~small),
        ):
            if chosen.any():
                components = self._components.select(chosen)
                sweeps, seed = (
                    length * effort.deep_sweeps(*components.counts),
                    stream(self._seed, 1),
                )
                schedule = Schedule(sweeps, *USUAL_HEATS, seed)
                lanes = kind(components).anneal(None, schedule, clock.share(0.9))
                best, confirmed[chosen] = self._compared(chosen, components, lanes, seed)
                found = found.replacing(self._components, chosen, best)
        self.anneals += self._presolved.per_graph(seconded.astype(float)) > 0
        return found, confirmed

    def _compared(
        self, chosen: Flags, components: Components, lanes: Population, seed: np.uint64
    ) -> tuple[Incumbent, Flags]:
        """The best that comes of the chosen components' second lanes, and where it is confirmed.

        That takes two first lanes as good, or else crosses of each pass that tie and are alike.
        """
        clock, crossed = self._clock, effort.worth_crossing(*components.counts)
        restarts = self.restarts.select(self._components, chosen)
        first = self.best.select(self._components, chosen)
        second = recombine_lanes(components, lanes, seed, clock, among=crossed)
        confirmed = restarts.concurs_with(best_of(components, [first, second]), _SECONDED_LANES)
        sparse = effort.worth_crossing_in_doubt(*components.counts)
        if (late := ~confirmed & sparse & ~crossed).any():
            first = recombine_lanes(components, restarts, seed, clock, first, among=late)
            second = recombine_lanes(components, lanes, seed, clock, second, among=late)
            self._paid[chosen] |= late & crossing_paid(restarts, first)
        tied = sparse & np.isclose(first.values, second.values, rtol=1e-13, atol=0)
        for component in np.flatnonzero(tied & ~confirmed):
            own = slice(*components.starts[component : component + 2])
            confirmed[component] = distance(first.camps[own], second.camps[own]) <= ALIKE
        first = Incumbent(first.camps, np.where(late, first.values, np.inf))
        return best_of(components, [second, first]), confirmed

    def _go_on(
        self, graph: int, chosen: Flags, founders: list[Incumbent], watcher: Watcher | None
    ) -> None:
        """Search one graph's chosen components for as long as that gains."""
        began, clock = working_time(), self._clock.within(self._budget.time_limit)
        if not self.bounds[chosen].any():
            clock = clock.share(1 - _LATE_SHARE)
        if clock.expired():
            return
        components = self._components
        given = components.select(chosen), self.best.select(components, chosen), self.bounds[chosen]
        memetic = MemeticSearch(*given, stream(self._seed, 2), bool(self._paid[chosen].any()))
        memetic.welcome([[each.select(components, chosen)] for each in founders])
        self._last, standing = (chosen, memetic), None
        while True:
            if standing != (standing := memetic.standing):
                self.best = self.best.replacing(components, chosen, memetic.best)
                self.bounds[chosen] = memetic.bounds
                if watcher:
                    watcher(self.best.values, self._presolved.gaps(self.best.values, self.bounds))
                if not self._open()[chosen].any():
                    break
            if memetic.exhausted or clock.expired():
                break
            memetic.step(clock)
        self.anneals[graph] += memetic.steps
        self.memetic_seconds[graph] = working_time() - began

    def _bound_early(self, chosen: Flags, doubtful: Flags) -> None:
        """A proof spares all further search, but is not to be hoped for in dense doubt."""
        visits, reached = effort.bound_visits(*self._counts), self._reached()
        brief = np.minimum(visits, _EARLY_VISITS * self._counts[1])
        visits = np.where(doubtful, brief * ~effort.dense(*self._counts), visits)
        # Where a target has ended the search, the partition is seldom good enough to pack around.
        visits *= chosen & (self.restarts.concurs_with(self.best) | ~reached)
        components, steps = self._components, self._presolved.precision.steps
        steps = steps[self._presolved.graph_of_component] * (visits > 0) * ~components.enumerable
        given = components.couplings, components.starts, self.best.camps, self.best.values
        masked, further = bounds_in_masks(*given, steps)
        self.bounds, visits = np.maximum(self.bounds, masked), visits * further
        spare = effort.SPARE_VISITS * ~reached
        found = bounds_around(self._components, self.best, visits, self._clock, spare)
        self.bounds = np.maximum(self.bounds, found)

    def _bound_late(self, unpacked: Flags) -> None:
        # Under a time limit the search goes on afterwards, and keeps most of what is left.
        seconds = max(self._clock.seconds_left() / 3, _LATE_SHARE * (self._budget.time_limit or 0))
        given = self._components, self.best, self.bounds, self._open(), unpacked
        self.bounds = late_bounds(*given, self._clock.within(seconds))

    def _reached(self) -> Flags:
        reached = self._presolved.reaches(self.best.values, self._budget.target)
        return reached[self._presolved.graph_of_component]

    def _open(self) -> Flags:
        return self._presolved.open_components(self.best.values, self.bounds, self._budget.target)
