"""The phases of the full search."""

from concurrent.futures import ThreadPoolExecutor
from enum import IntEnum
from typing import TYPE_CHECKING

import numpy as np

from signsplit.kernels.jit import Flags, Floats
from signsplit.kernels.simd.vectors import LANES
from signsplit.kernels.streams import stream
from signsplit.methods.method import RESTARTS_PER_BATCH, Known, PhaseResult, Search
from signsplit.methods.two_camps import effort
from signsplit.methods.two_camps.anchors import Anchors
from signsplit.methods.two_camps.components import Components, Incumbent, best_of
from signsplit.methods.two_camps.gradient import Descent
from signsplit.methods.two_camps.initial import DefaultSearch, Guesses
from signsplit.methods.two_camps.memetic import MemeticSearch
from signsplit.methods.two_camps.phases import (
    Improved,
    Initial,
    Proved,
    Restarted,
)
from signsplit.methods.two_camps.postsolve import postsolve
from signsplit.methods.two_camps.presolve import Presolved
from signsplit.methods.two_camps.recombination import recombine
from signsplit.methods.two_camps.restarts import RestartTree
from signsplit.model.clock import Clock, off_the_clock
from signsplit.model.problem import Problem
from signsplit.model.result import Result
from signsplit.model.solver_settings import Budget, SolverSettings

if TYPE_CHECKING:
    from signsplit.methods.two_camps.bounds.proof import Proof

_MOST_PARENTS = 8
_GIANT_ROWS = 4_000_000


class _Stream(IntEnum):
    DEFAULT, RESTARTS, MEMETIC, MERGING, START = range(5)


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
        self._anchors = Anchors(problem)
        self._descent = Descent(self._anchors.graphs, optimiser, budget.seed)
        self._reduced: Presolved | None = None
        self._left: _Remainder | None = None
        self._memetic: MemeticSearch | None = None
        self._proof: Proof | None = None

    def initial(self, clock: Clock) -> PhaseResult:
        presolved, guesses = self._presolved_with_guesses(clock)
        components, budget = presolved.components, self.budget
        default = DefaultSearch(presolved, budget, self._seed(_Stream.DEFAULT), clock)
        default.run(guesses, self._mark if budget.traced else None)
        best, bounds, restarts = default.best, default.bounds, default.restarts
        if self.problem.start:
            # The start comes in last, so that it cannot draw the search away from a better answer.
            guess = self._anchors.released_camps(guesses(np.arange(len(presolved.graphs))))
            camps = self._anchors.anchored(self.problem.start.over(guess))
            start = Incumbent.descended_from(components, presolved.projected(camps))
            unproved, seed = bounds < best.values, self._seed(_Stream.START)
            members = [each.select(components, unproved) for each in (start, best)]
            crossed = recombine(components.select(unproved), members, seed, clock)
            best = best.replacing(components, unproved, crossed)

        open_components = presolved.open_components(best.values, bounds, budget.target)
        self._memetic = default.memetic_of(open_components)
        lane_values = np.empty((len(presolved.graphs), 0))
        if budget.restarts:
            exact = components.enumerable[:, None]
            lane_values = presolved.per_graph(
                np.where(exact, best.values[:, None], restarts.values)
            )
        initial = Initial(
            best=best,
            bounds=bounds,
            settled=not open_components.any(),
            work=presolved.graphs.row_counts + default.memetic_seconds / effort.SECONDS_PER_ROW,
            open_components=open_components,
            ties=restarts.words,
            tied_lanes=restarts.tied_with(best),
            lane_values=lane_values,
            anneals=default.anneals,
        )
        if (budget.traced or budget.prove) and not initial.settled:
            self._note([initial], None)
        return initial

    def restart(self, known: Known, batches: range, clock: Clock) -> PhaseResult:
        left, presolved = self._remainder(known), self._presolved
        tree = RestartTree(left.components, self._seed(_Stream.RESTARTS), clock)
        best, values = left.best, []
        closed = left.initial.best.values[:, None].repeat(RESTARTS_PER_BATCH, axis=1)
        for batch in batches:
            found = tree.run_batch(batch)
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
        left, seed = self._remainder(known), self._seed(_Stream.MEMETIC, stream)
        bounds = left.highest_bounds(known)
        memetic = self._memetic or MemeticSearch(left.components, left.best, bounds, seed)
        self._memetic, memetic.bounds, before = memetic, bounds, memetic.steps
        for each in known:
            if isinstance(each, Improved):
                memetic.welcome(each.leaders)
        standing, settled = None, False
        while True:
            if standing != (standing := memetic.standing):
                self._note(known, memetic.best, memetic.bounds)
                settled = self._settles(left, memetic)
            if settled or clock.paused():
                break
            memetic.step(clock)
        return Improved(
            best=memetic.best,
            bounds=memetic.bounds,
            settled=settled,
            leaders=memetic.leaders(),
            restarts=RESTARTS_PER_BATCH * (memetic.steps - before),
        )

    def prove(self, known: Known, share: int, shares: int, clock: Clock) -> PhaseResult:
        with off_the_clock():
            from signsplit.methods.two_camps.bounds.proof import Proof

        components = self._remainder(known).components
        if self._proof is None or self._proof.share != share:
            searched = self._presolved.per_graph(Initial.first_of(known).best.values)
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
        presolved, best = self._presolved, Initial.first_of(known).best
        if len(known) > 1:
            chosen = self._remainder(known).chosen
            best = best.replacing(presolved.components, chosen, self._merged(known, clock))
        gaps = self._gaps(known, best.values)
        return postsolve(presolved, best, gaps, known, self.budget.restarts)

    def _gaps(self, known: Known, values: Floats, bounds: Floats | None = None) -> Floats:
        """By graph, given the `values` of all components and perhaps new `bounds` of the open."""
        presolved, initial = self._presolved, Initial.first_of(known)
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
        values = Initial.first_of(known).best.values
        values = self._remainder(known).among_all(best.values, values) if best else values
        self._mark(values, self._gaps(known, values, bounds))

    def _mark(self, values: Floats, gaps: Floats) -> None:
        self.note(*self._presolved.standing(values, gaps))

    @property
    def _presolved(self) -> Presolved:
        # Not a `cached_property`: on Python 3.11 all threads would take turns at that.
        self._reduced = self._reduced or Presolved(self.problem.graphs, self._anchors)
        return self._reduced

    def _presolved_with_guesses(self, clock: Clock) -> tuple[Presolved, Guesses]:
        """The gradient method's camps. A lone graph's come first, while there is time for them."""
        problem = self.problem
        graphs = problem.graphs
        # A chain on a full matrix gets further in the same time.
        late = len(graphs) > 1 or effort.left_to_matrices(graphs.node_counts, 2 * graphs.row_counts)
        if late and not problem.start:
            return self._presolved, lambda picks: self._descent.signs(0, clock.share(0.2), picks)
        if len(graphs.weight) < _GIANT_ROWS:
            camps = self._descent.signs(0, clock.share(0.2))
            return self._presolved, lambda _: camps
        # This and the reductions each take seconds, and a giant graph tends to leave cores idle.
        with ThreadPoolExecutor(1) as thread:
            guess = thread.submit(self._descent.signs, 0, clock.share(0.2))
            return self._presolved, lambda _: guess.result()

    def _merged(self, known: Known, clock: Clock) -> Incumbent:
        """The best partitions of the open components, recombined."""
        left = self._remainder(known)
        tree = RestartTree(left.components, self._seed(_Stream.RESTARTS), clock)
        for restarted in Restarted.in_order(known):
            tree.add(restarted.subtrees)
        members = [left.best, *(subtree.best for subtree in tree.subtrees)]
        timed = [each.best for each in known if isinstance(each, Improved | Proved)]
        timed.sort(key=lambda partition: partition.total)
        members += [best_of(left.components, timed), *timed[1:_MOST_PARENTS]] if timed else []
        if len(members) > LANES:  # A stop has left gaps between the batches.
            members = sorted(members, key=lambda partition: partition.total)[:LANES]
        return recombine(left.components, members, self._seed(_Stream.MERGING), clock)

    def _remainder(self, known: Known) -> _Remainder:
        self._left = self._left or _Remainder(self._presolved.components, Initial.first_of(known))
        self._presolved.good = self._left.initial.best.camps
        return self._left

    def _settles(self, left: _Remainder, memetic: MemeticSearch) -> bool:
        values = left.among_all(memetic.best.values, left.initial.best.values)
        bounds = left.among_all(memetic.bounds, left.initial.bounds)
        return not self._presolved.open_components(values, bounds, self.budget.target).any()

    def _arcs_in(self, chosen: Flags) -> Floats:
        return self._presolved.per_graph(
            np.where(chosen, self._presolved.components.arc_counts, 0.0)
        )

    def _seed(self, *path: int) -> np.uint64:
        return stream(self.budget.seed, *path)
