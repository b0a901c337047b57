"""The phases of the search for many camps."""

from dataclasses import replace
from enum import IntEnum
from typing import TYPE_CHECKING

import numpy as np

from signsplit.kernels.jit import Floats, Int32s
from signsplit.kernels.streams import stream
from signsplit.methods.many_camps.alignment import numbered
from signsplit.methods.many_camps.first_search import FirstSearch
from signsplit.methods.many_camps.levels import frustrations, node_counts
from signsplit.methods.many_camps.multilevel import crossed
from signsplit.methods.many_camps.packing import packed_anew, spectral_bounds
from signsplit.methods.many_camps.phases import (
    Initial,
    Remainder,
    Restarted,
)
from signsplit.methods.many_camps.presolve import Presolved
from signsplit.methods.many_camps.restarts import restart_batch
from signsplit.methods.many_camps.scoring import margins_of, score_camps
from signsplit.methods.many_camps.timed import TimedSearch
from signsplit.methods.method import RESTARTS_PER_BATCH, Known, PhaseResult, Search
from signsplit.model.clock import Clock, off_the_clock, working_time
from signsplit.model.problem import Problem
from signsplit.model.result import Result
from signsplit.model.solver_settings import Budget

if TYPE_CHECKING:
    from signsplit.methods.many_camps.proof import Proof

# A timed search looks for better bounds each time its age has grown this much.
_BOUND_SPACING = 4


class _Stream(IntEnum):
    INITIAL, START, RESTARTS, TIMED, MERGING = range(5)


class ManyCampSearch(Search):
    def __init__(self, problem: Problem, budget: Budget, max_camps: int | None) -> None:
        super().__init__(problem, budget)
        self._max_camps = max_camps
        self._reduced: Presolved | None = None
        self._left: Remainder | None = None
        self._proofs: dict[int, Proof] = {}
        self._timed: TimedSearch | None = None
        self._age, self._next_bound_age = 0.0, 0.05

    def initial(self, clock: Clock) -> PhaseResult:
        presolved = self._presolved(clock)
        level, target = presolved.level, self.budget.target
        search = FirstSearch(level, presolved.poll, self._seed(_Stream.INITIAL), clock)
        best, bounds = search.best, search.bounds()
        first_values, presolved.good = best.values.copy(), best.camps
        search.go_on(presolved.open_components(first_values, bounds, target), bounds)
        if self.problem.start:
            # The start comes in last, so that it cannot draw the search away from a better answer.
            given = self.problem.graphs.count_nodes(self.problem.start.known) > 0
            chosen = given[presolved.graph_of_component] & (bounds < best.values)
            best.welcome(chosen, presolved.projected(self.problem.start), self._seed(_Stream.START))
        camps, values = best.camps, best.values
        short = ~presolved.reaches(values, target)[presolved.graph_of_component]
        bounds = spectral_bounds(level, values * short, bounds, clock)
        bounds = packed_anew(level, camps, values < first_values, bounds, clock)
        still_open = presolved.open_components(values, bounds, target)
        if (self.budget.traced or self.budget.prove) and still_open.any():
            self._note(values, bounds, clock)
        restarts = np.ones(len(self.problem.graphs), np.int64)
        np.maximum.at(restarts, presolved.graph_of_component, best.restarts)
        return Initial(
            camps=camps,
            values=values,
            bounds=bounds,
            open_components=still_open,
            restart_counts=restarts,
            settled=not still_open.any(),
        )

    def restart(self, known: Known, batches: range, clock: Clock) -> PhaseResult:
        left, presolved = self._remainder(known, clock), self._presolved(clock)
        best, reached, listed = left.first, False, [np.empty((len(self.problem.graphs), 0))]
        values = left.initial.values[:, None].repeat(RESTARTS_PER_BATCH, axis=1)
        for batch in batches:
            seed = self._seed(_Stream.RESTARTS, batch)
            if not (found := restart_batch(left.level, left.first.leaders[0], seed, clock)):
                break
            values[left.initial.open_components] = found[1]
            listed.append(presolved.per_graph(values))
            # The initial partition stays out, or each range of batches would bring it in again.
            this = left.result(found[0], best.bounds)
            best = this if batch == batches.start else left.best_of([best, this])
            settled = self._stands_settled(left, best.values[0], best.bounds, clock)
            # A proof does not end the restarts, or it would matter how they are cut.
            if reached := settled and self.budget.target is not None:
                break
        return Restarted(
            leaders=best.leaders,
            values=best.values,
            bounds=best.bounds,
            settled=reached,
            first_batch=batches.start,
            restart_values=np.hstack(listed),
        )

    def improve(self, known: Known, stream: int, clock: Clock) -> PhaseResult:
        born, left = working_time() - self._age, self._remainder(known, clock)
        best, seed = left.best_known(known), self._seed(_Stream.TIMED, stream)
        timed = self._timed = self._timed or TimedSearch(left.level, best.leaders[0], seed)
        for camps in best.leaders[: len(known) - 1]:
            timed.welcome(camps, clock)
        bounds, restarts = best.bounds, timed.restarts
        while not (settled := self._stands_settled(left, timed.values, bounds, clock)):
            if clock.paused():
                break
            timed.step(clock)
            if (age := working_time() - born) > self._next_bound_age:
                improved = timed.values < left.first.values[0]
                bounds = packed_anew(left.level, timed.camps, improved, bounds, clock)
                self._next_bound_age = _BOUND_SPACING * age
        self._age, restarts = working_time() - born, timed.restarts - restarts
        return replace(left.result(timed.camps, bounds), settled=settled, restarts=restarts)

    def prove(self, known: Known, share: int, shares: int, clock: Clock) -> PhaseResult:
        with off_the_clock():
            from signsplit.methods.many_camps.proof import Proof

        presolved, left = self._presolved(clock), self._remainder(known, clock)
        if share not in self._proofs:
            # The other half is for the units that bounds are counted in.
            tolerance = presolved.precision.tolerance(presolved.per_graph(left.initial.values)) / 2
            chosen = np.argsort(-node_counts(left.level), kind="stable")[share::shares]
            camps, bounds = self._merged(known, clock)
            self._proofs = {share: Proof(left.level, camps, bounds, chosen, tolerance[0])}
        proof = self._proofs[share]
        proof.work(clock)
        # This result takes the place of the share's earlier ones, which others may have found.
        best = left.best_of([left.result(proof.camps, proof.bounds), left.best_known(known)])
        self._stands_settled(left, best.values[0], best.bounds, clock)
        return left.result(best.leaders[0], best.bounds)

    def finish(self, known: Known, clock: Clock) -> Result:
        presolved, initial, problem = self._presolved(clock), Initial.first_of(known), self.problem
        camps, values, bounds = initial.camps, initial.values, initial.bounds
        if len(known) > 1:
            left, (merged, higher) = self._remainder(known, clock), self._merged(known, clock)
            camps = left.selection.up(merged, camps)
            values, bounds = left.among_all(frustrations(left.level, merged), higher)
        camps, margins, gains = presolved.restored(camps, clock)
        whole, afresh = presolved.whole(), Problem.of(problem.graphs, pins=problem.pins)
        camps = numbered(whole, afresh, camps, self._max_camps, rounds=0)
        if problem.pins:  # They were merged.
            margins = margins_of(whole, camps, self._max_camps)
        scores = score_camps(problem.graphs, camps, margins)
        gaps, searched = (
            (presolved.gaps(values, bounds) - gains).clip(0),
            presolved.per_graph(values),
        )
        bound, optimal = presolved.precision.certified(scores.frustration, gaps, searched)
        result = replace(Result.plain(scores), lower_bound=bound, optimal=optimal)
        if not self.budget.restarts:
            later = sum(each.restarts for each in known)
            return replace(result, restarts=initial.restart_counts + later)

        listed = [
            each.restart_values for each in Restarted.in_order(known) if each.restart_values.size
        ]
        # Where the initial search was enough, or took all the time, it is the one restart.
        values = np.hstack(listed or [searched[:, None]])[:, : self.budget.restarts]
        was_open = presolved.per_graph(initial.open_components.astype(float)) > 0
        above = ((values - searched[:, None]).clip(0) + gains[:, None]) * was_open[:, None]
        ran = was_open[:, None] | (np.arange(values.shape[1]) == 0)
        return result.listing(scores.frustration[:, None] + above, ran)

    def _presolved(self, clock: Clock) -> Presolved:
        self._reduced = self._reduced or Presolved(self.problem, self._max_camps, clock)
        return self._reduced

    def _remainder(self, known: Known, clock: Clock) -> Remainder:
        presolved, initial = self._presolved(clock), Initial.first_of(known)
        self._left = self._left or Remainder(presolved.level, initial, clock)
        presolved.good = initial.camps
        return self._left

    def _stands_settled(
        self, left: Remainder, values: Floats, bounds: Floats, clock: Clock
    ) -> bool:
        """Note where the open components stand, and say whether that ends the search."""
        values, bounds = left.among_all(values, bounds)
        self._note(values, bounds, clock)
        return not self._presolved(clock).open_components(values, bounds, self.budget.target).any()

    def _note(self, values: Floats, bounds: Floats, clock: Clock) -> None:
        presolved = self._presolved(clock)
        self.note(*presolved.standing(values, presolved.gaps(values, bounds)))

    def _merged(self, known: Known, clock: Clock) -> tuple[Int32s, Floats]:
        """The best partitions of the open components, recombined, and the highest bounds."""
        left = self._remainder(known, clock)
        best = left.best_known(known)
        camps = best.leaders[0]
        for place, other in enumerate(best.leaders[1:]):
            if not clock.expired():
                camps = crossed(left.level, camps, other, self._seed(_Stream.MERGING, place), clock)
        return camps, best.bounds

    def _seed(self, *path: int) -> np.uint64:
        return stream(self.budget.seed, *path)
