"""The phases of the full search."""

from concurrent.futures import ThreadPoolExecutor
from enum import IntEnum
from typing import TYPE_CHECKING

import numpy as np

from signsplit.kernels.jit import Flags, Floats
from signsplit.kernels.simd.vectors import LANES
from signsplit.kernels.streams import stream
from signsplit.methods.method import RESTARTS_PER_BATCH, Known, PhaseResult, Search
from signsplit.methods.two_camps.annealer import Annealer, enumerable
from signsplit.methods.two_camps.components import Components, Incumbent, best_of
from signsplit.methods.two_camps.gradient import GradientSearch
from signsplit.methods.two_camps.initial import bounds_around, first_pass, second_pass
from signsplit.methods.two_camps.memetic import MemeticSearch
from signsplit.methods.two_camps.phases import (
    Improved,
    Initial,
    Proved,
    Restarted,
    initial_of,
    restarts_in_order,
)
from signsplit.methods.two_camps.postsolve import postsolve
from signsplit.methods.two_camps.presolve import Presolved
from signsplit.methods.two_camps.recombination import recombine
from signsplit.methods.two_camps.restarts import RestartTree
from signsplit.model.camps import Camps
from signsplit.model.clock import Clock, off_the_clock, working_time
from signsplit.model.problem import Problem
from signsplit.model.result import Result
from signsplit.model.solver_settings import Budget, SolverSettings

if TYPE_CHECKING:
    from signsplit.methods.two_camps.bounds.proof import Proof

# A timed search looks for better bounds each time its age has grown this much, and gives that
# this share of its age.
_BOUND_SPACING, _BOUND_SHARE = 4, 0.04
_MOST_PARENTS = 8
_GIANT_ROWS = 4_000_000
# What the second pass costs an arc, as a multiple of what all before it costs a row.
_SECOND_PASS_WORK = 2


class _Stream(IntEnum):
    FIRST_PASS, SECOND_PASS, RESTARTS, MEMETIC, MERGING, START = range(6)


class _Remainder:
    """The components that the initial search left open, and its best partition of them."""

    def __init__(self, components: Components, initial: Initial) -> None:
        self.initial, self.chosen = initial, initial.open_components
        self.components = components.select(self.chosen)
        self.best = initial.best.select(components, self.chosen)

    def among_all(self, of_open: Floats, of_all: Floats) -> Floats:
        merged = of_all.copy()
        merged[self.chosen] = of_open
        return merged

    def highest_bounds(self, known: Known) -> Floats:
        later = [each.bounds for each in known if isinstance(each, Improved)]
        highest: Floats = np.max([self.initial.bounds[self.chosen], *later], axis=0)
        return highest


class FullSearch(Search):
    def __init__(self, problem: Problem, budget: Budget, optimiser: SolverSettings) -> None:
        super().__init__(problem, budget)
        self._optimiser = optimiser
        self._reduced: Presolved | None = None
        self._left: _Remainder | None = None
        self._memetic: MemeticSearch | None = None
        self._proof: Proof | None = None
        self._age, self._next_bound_age = 0.0, 0.01

    def initial(self, clock: Clock) -> PhaseResult:
        """The default search. Under a time limit alone, only its first pass."""
        presolved, guess = self._presolved_and_guessed(clock)
        components, budget = presolved.components, self.budget
        seed = self._seed(_Stream.FIRST_PASS)
        best, restarts, bounds = first_pass(components, presolved.projected(guess), seed, clock)

        doubtful = presolved.open_components(best.values, bounds, budget.target)
        doubtful &= ~restarts.concurs_with(best) & bool(budget.restarts or not budget.time_limit)
        if doubtful.any() and not clock.expired():
            chosen = components.select(doubtful), best.select(components, doubtful)
            better, higher = second_pass(*chosen, self._seed(_Stream.SECOND_PASS), clock)
            best = best.replacing(components, doubtful, better)
            bounds[doubtful] = np.maximum(bounds[doubtful], higher)
        if self.problem.start:
            # The start comes in last, so that it cannot draw the search away from a better answer.
            start, unproved = (
                presolved.projected(self.problem.start.over(guess)),
                bounds < best.values,
            )
            members, seed = (
                [each.select(components, unproved) for each in (start, best)],
                self._seed(_Stream.START),
            )
            crossed = recombine(components.select(unproved), members, seed, clock)
            best = best.replacing(components, unproved, crossed)

        open_components = presolved.open_components(best.values, bounds, budget.target)
        lane_values = np.empty((len(presolved.graphs), 0))
        if budget.restarts:
            exact = enumerable(components)[:, None]
            lane_values = presolved.per_graph(
                np.where(exact, best.values[:, None], restarts.values)
            )
        initial = Initial(
            best=best,
            bounds=bounds,
            settled=not open_components.any(),
            work=presolved.graphs.row_counts + _SECOND_PASS_WORK * self._arcs_in(doubtful),
            open_components=open_components,
            ties=restarts.words,
            tied_lanes=restarts.tied_with(best),
            lane_values=lane_values,
            anneals=1 + 2 * (self._arcs_in(doubtful) > 0),
        )
        if (budget.traced or budget.prove) and not initial.settled:
            self._note([initial], None)
        return initial

    def restart(self, known: Known, batches: range, clock: Clock) -> PhaseResult:
        left, presolved = self._remainder(known), self._presolved
        tree = RestartTree(left.components, self._seed(_Stream.RESTARTS), clock)
        annealer, best, values = Annealer(left.components), left.best, []
        closed = left.initial.best.values[:, None].repeat(RESTARTS_PER_BATCH, axis=1)
        for batch in batches:
            found = tree.run_batch(annealer, batch)
            values.append(presolved.per_graph(left.among_all(found, closed)))
            best = best_of(left.components, [best, tree.subtrees[-1].best])
            self._note(known, best)
            reached = presolved.reaches(
                left.among_all(best.values, closed[:, 0]), self.budget.target
            )
            if reached.all() or clock.expired():
                break
        return Restarted(
            settled=bool(reached.all()),
            work=self._arcs_in(left.chosen),
            first_batch=batches.start,
            subtrees=tree.subtrees,
            restart_values=np.hstack(values),
        )

    def improve(self, known: Known, stream: int, clock: Clock) -> PhaseResult:
        born, left = working_time() - self._age, self._remainder(known)
        seed = self._seed(_Stream.MEMETIC, stream)
        memetic = self._memetic = self._memetic or MemeticSearch(left.components, left.best, seed)
        bounds, anneals = left.highest_bounds(known), 0
        for each in known:
            if isinstance(each, Improved):
                memetic.welcome(each.leaders)
        standing = None
        while not (settled := self._settles(left, memetic.best, bounds)) and not clock.paused():
            age = working_time() - born
            if age < self._next_bound_age:
                memetic.step(clock)
                anneals += 1
            else:
                self._next_bound_age = _BOUND_SPACING * age
                ample = np.multiply(left.components.arc_counts, 1e6)
                brief = clock.within(_BOUND_SHARE * age)
                found = bounds_around(left.components, memetic.best, ample, brief)
                bounds = np.maximum(bounds, found)
            if standing != (standing := (memetic.best.total, bounds.sum())):
                self._note(known, memetic.best, bounds)
        self._age = working_time() - born
        best, leaders = memetic.best, memetic.leaders()
        return Improved(
            best=best,
            bounds=bounds,
            settled=settled,
            leaders=leaders,
            restarts=RESTARTS_PER_BATCH * anneals,
        )

    def prove(self, known: Known, share: int, shares: int, clock: Clock) -> PhaseResult:
        with off_the_clock():
            from signsplit.methods.two_camps.bounds.proof import Proof

        components = self._remainder(known).components
        if self._proof is None or self._proof.share != share:
            searched = self._presolved.per_graph(initial_of(known).best.values)
            # The other half is for the units that bounds are counted in.
            tolerance = self._presolved.precision.tolerance(searched)[0] / 2
            camps = self._merged(known, clock).camps
            self._proof = Proof(components.couplings, camps, share, shares, tolerance)
        proof, earlier = self._proof, [each for each in known if isinstance(each, Proved)]
        proof.bounds = np.max([proof.bounds, *(each.block_bounds for each in earlier)], axis=0)
        proof.work(clock)
        found = Incumbent.descended_from(components, proof.camps)
        best = best_of(components, [found, *(each.best for each in earlier)])
        proved = Proved(best=best, block_bounds=proof.bounds.copy())
        self._note([*known, proved], best)
        return proved

    def finish(self, known: Known, clock: Clock) -> Result:
        presolved, best = self._presolved, initial_of(known).best
        if len(known) > 1:
            chosen = self._remainder(known).chosen
            best = best.replacing(presolved.components, chosen, self._merged(known, clock))
        gaps = self._gaps(known, best.values)
        return postsolve(presolved, best, gaps, known, self.budget.restarts)

    def _gaps(self, known: Known, values: Floats, bounds: Floats | None = None) -> Floats:
        """By graph, given the `values` of all components and perhaps new `bounds` of the open."""
        presolved, initial = self._presolved, initial_of(known)
        if len(known) == 1 and bounds is None:
            return presolved.gaps(values, initial.bounds)
        left = self._remainder(known)
        bounds = left.among_all(
            left.highest_bounds(known) if bounds is None else bounds, initial.bounds
        )
        gaps = presolved.gaps(values, bounds)
        if shares := [each.block_bounds for each in known if isinstance(each, Proved)]:
            # A proof is of one graph, and its blocks make up the open components.
            others = presolved.gaps(values, np.where(left.chosen, values, bounds))
            unproved = values[left.chosen].sum() - np.max(shares, axis=0).sum()
            gaps = np.minimum(gaps, others + max(unproved, 0))
        return gaps

    def _note(self, known: Known, best: Incumbent | None, bounds: Floats | None = None) -> None:
        """`best` and `bounds` are those of the open components."""
        presolved, values = self._presolved, initial_of(known).best.values
        values = self._remainder(known).among_all(best.values, values) if best else values
        searched, gaps = presolved.per_graph(values), self._gaps(known, values, bounds)
        frustration = presolved.fixed_cost + searched
        self.note(frustration, presolved.precision.certified(frustration, gaps, searched)[0])

    @property
    def _presolved(self) -> Presolved:
        # Not a `cached_property`: on Python 3.11 all threads would take turns at that.
        self._reduced = self._reduced or Presolved(self.problem)
        return self._reduced

    def _presolved_and_guessed(self, clock: Clock) -> tuple[Presolved, Camps]:
        """Each takes seconds on a giant graph, which tends to leave other cores idle."""
        gradient = GradientSearch(self.problem, self.budget, self._optimiser)
        if len(self.problem.graphs.weight) < _GIANT_ROWS:
            return self._presolved, gradient.camps(0, clock.share(0.2))
        with ThreadPoolExecutor(1) as thread:
            guess = thread.submit(gradient.camps, 0, clock.share(0.2))
            return self._presolved, guess.result()

    def _merged(self, known: Known, clock: Clock) -> Incumbent:
        """The best partitions of the open components, recombined."""
        left = self._remainder(known)
        tree = RestartTree(left.components, self._seed(_Stream.RESTARTS), clock)
        for restarted in restarts_in_order(known):
            tree.add(restarted.subtrees)
        members = [left.best, *(subtree.best for subtree in tree.subtrees)]
        timed = [each.best for each in known if isinstance(each, Improved | Proved)]
        timed.sort(key=lambda partition: partition.total)
        members += [best_of(left.components, timed), *timed[1:_MOST_PARENTS]] if timed else []
        if len(members) > LANES:  # A stop has left gaps between the batches.
            members = sorted(members, key=lambda partition: partition.total)[:LANES]
        return recombine(left.components, members, self._seed(_Stream.MERGING), clock)

    def _remainder(self, known: Known) -> _Remainder:
        self._left = self._left or _Remainder(self._presolved.components, initial_of(known))
        return self._left

    def _settles(self, left: _Remainder, best: Incumbent, bounds: Floats) -> bool:
        values = left.among_all(best.values, left.initial.best.values)
        bounds = left.among_all(bounds, left.initial.bounds)
        return not self._presolved.open_components(values, bounds, self.budget.target).any()

    def _arcs_in(self, chosen: Flags) -> Floats:
        return self._presolved.per_graph(
            np.where(chosen, self._presolved.components.arc_counts, 0.0)
        )

    def _seed(self, *path: int) -> np.uint64:
        return stream(self.budget.seed, *path)
