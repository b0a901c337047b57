"""The search, in steps that one process or many workers can take."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from signsplit.kernels.jit import Flags, Floats, Int64s, off_the_clock, working_time
from signsplit.kernels.streams import stream
from signsplit.methods.two_camps.annealer import Annealer, enumerable
from signsplit.methods.two_camps.components import Components, Incumbent, best_of
from signsplit.methods.two_camps.effort import RESTARTS_PER_BATCH, SECONDS_PER_ARC
from signsplit.methods.two_camps.gradient import first_answer
from signsplit.methods.two_camps.initial import bounds_around, first_pass, second_pass
from signsplit.methods.two_camps.memetic import MemeticSearch
from signsplit.methods.two_camps.phases import Blocks, Exploration, Finding, Opening, ProofShare
from signsplit.methods.two_camps.postsolve import concluded
from signsplit.methods.two_camps.presolve import Presolved
from signsplit.methods.two_camps.recombination import recombine
from signsplit.methods.two_camps.restarts import RestartTree
from signsplit.model.clock import Clock
from signsplit.model.graph import Camps, GraphBatch
from signsplit.model.result import Result
from signsplit.model.solver_settings import SolverSettings

# A timed search looks for better bounds each time its age has grown this much, and gives that
# this share of its age.
_BOUND_SPACING, _BOUND_SHARE = 4, 0.04
_MOST_PARENTS = 8
_GIANT_ROWS = 4_000_000


class _Stream(IntEnum):
    FIRST_PASS, SECOND_PASS, RESTARTS, ELITE, GATHERING, START = range(6)


@dataclass(frozen=True)
class _Remainder:
    """The components that an opening left open."""

    opening: Opening
    components: Components
    best: Incumbent
    """The opening's, in these components."""

    def among_all(self, of_open_components: Floats, of_all: Floats) -> Floats:
        merged = of_all.copy()
        merged[self.opening.open_components] = of_open_components
        return merged


class Search:
    """`open`, then any of `run_blocks`, `explore` and `prove` on any workers, then `finish`.

    A search with a time limit, a target or a proof takes one graph; others take any number.
    """

    def __init__(
        self,
        graphs: GraphBatch,
        settings: SolverSettings,
        start: Camps | None = None,
        pins: Camps | None = None,
        interrupted: Callable[[], bool] | None = None,
    ) -> None:
        self._began = working_time()
        self._graphs, self._settings, self._start, self._pins = graphs, settings, start, pins
        self._untimed = Clock(interrupted=interrupted)
        finishing = SECONDS_PER_ARC * len(graphs.weight)
        self._clock = self._untimed.within(settings.time_limit and settings.time_limit - finishing)
        self._reduced: Presolved | None = None
        self._left: _Remainder | None = None
        self._elite: MemeticSearch | None = None
        self._age, self._next_bound_age = 0.0, 0.01

    def run(self) -> Result:
        """All the steps, in this process."""
        opening, settings = self.open(), self._settings
        known: list[Finding] = [opening]
        if not opening.settled and settings.restarts:
            known += self.run_blocks(opening, opening.blocks_left)
        elif not opening.settled and settings.time_limit:
            known.append(self.explore(known, self._clock.seconds_left(), 0))
        if settings.prove and not known[-1].settled:
            known.append(self.prove(known, settings.prove, 0, 1))
        return self.finish(known)

    def open(self) -> Opening:
        """The default search. Under a time limit alone, only its first pass."""
        problem, guess = self._reduced_and_guessed()
        components, settings = problem.components, self._settings
        best, restarts, bounds = first_pass(
            components, problem.projected(guess), self._seed(_Stream.FIRST_PASS), self._clock
        )
        seconds = self._shared_out(self._began, problem.graphs.row_counts)

        doubtful = problem.open_components(best.values, bounds, settings.target)
        doubtful &= ~restarts.concurs_with(best) & bool(
            settings.restarts or not settings.time_limit
        )
        if doubtful.any() and not self._clock.expired():
            began, seed = working_time(), self._seed(_Stream.SECOND_PASS)
            better, higher = second_pass(
                components.select(doubtful), best.select(components, doubtful), seed, self._clock
            )
            best = best.replacing(components, doubtful, better)
            bounds[doubtful] = np.maximum(bounds[doubtful], higher)
            seconds += self._shared_out(began, self._arcs_in(doubtful))

        if self._start is not None:
            began = working_time()
            best = self._crossed_with(np.where(self._start == 0, guess, self._start), best, bounds)
            seconds += self._shared_out(began, problem.graphs.row_counts)

        open_components = problem.open_components(best.values, bounds, settings.target)
        lane_values = np.empty((len(problem.graphs), 0))
        if settings.restarts:
            exact = enumerable(components)[:, None]
            lane_values = problem.per_graph(np.where(exact, best.values[:, None], restarts.values))
        return Opening(
            best=best,
            bounds=bounds,
            seconds=seconds,
            settled=not open_components.any(),
            open_components=open_components,
            ties=restarts.words,
            tied_lanes=restarts.tied_with(best),
            lane_values=lane_values,
            anneals=1 + 2 * (self._arcs_in(doubtful) > 0),
            blocks_left=range(-(-(settings.restarts or 0) // RESTARTS_PER_BATCH)),
        )

    def run_blocks(self, opening: Finding, blocks: range) -> list[Finding]:
        """Any cut of `opening.blocks_left` gives the same final result."""
        began, left, problem = working_time(), self._remainder([opening]), self._problem
        tree = RestartTree(left.components, self._seed(_Stream.RESTARTS), self._clock)
        annealer, values = Annealer(left.components), []
        best = left.best
        closed = opening.best.values[:, None].repeat(RESTARTS_PER_BATCH, axis=1)
        for block in blocks:
            values.append(
                problem.per_graph(left.among_all(tree.run_block(annealer, block), closed))
            )
            best = best_of(left.components, [best, tree.subtrees[-1].best])
            reached = problem.reaches(
                left.among_all(best.values, closed[:, 0]), self._settings.target
            )
            if reached.all() or self._clock.expired():
                break
        return [
            Blocks(
                best=best,
                bounds=opening.bounds[left.opening.open_components],
                seconds=self._shared_out(began, self._arcs_in(left.opening.open_components)),
                settled=bool(reached.all()),
                blocks=blocks[: len(values)],
                subtrees=tree.subtrees,
                restart_values=np.hstack(values),
            )
        ]

    def explore(self, known: Sequence[Finding], seconds: float, stream: int) -> Finding:
        """Search on by the clock from all that is `known`. No two workers may share a `stream`."""
        began, clock, left = working_time(), self._untimed.within(seconds), self._remainder(known)
        if self._elite is None:
            self._elite = MemeticSearch(
                left.components, left.best, self._seed(_Stream.ELITE, stream)
            )
        elite, bounds, anneals = self._elite, self._highest_bounds(known), 0
        for finding in known:
            if isinstance(finding, Exploration):
                elite.welcome(finding.leaders)
        while not (settled := self._settles(left, elite.best, bounds)) and not clock.expired():
            age = self._age + working_time() - began
            if age < self._next_bound_age:
                elite.step(clock)
                anneals += 1
            else:
                self._next_bound_age = _BOUND_SPACING * age
                ample = np.multiply(left.components.arc_counts, 1e6)
                found = bounds_around(
                    left.components, elite.best, ample, clock.within(_BOUND_SHARE * age)
                )
                bounds = np.maximum(bounds, found)
        spent = self._shared_out(began, np.ones(1))
        self._age += spent[0]
        return Exploration(
            best=elite.best,
            bounds=bounds,
            seconds=spent,
            settled=settled,
            leaders=elite.leaders(),
            anneals=anneals,
        )

    def prove(self, known: Sequence[Finding], seconds: float, share: int, shares: int) -> Finding:
        """Work on the proof of one of `shares` shares of the graph's independent blocks."""
        with off_the_clock():
            from signsplit.methods.two_camps.bounds.proof import prove

        began, left = working_time(), self._remainder(known)
        camps = self._gathered(known).camps
        searched = self._problem.per_graph(left.opening.best.values)
        # The other half is for the units that bounds are counted in.
        tolerance = self._problem.precision.tolerance(searched)[0] / 2
        proof = prove(
            left.components.couplings,
            camps,
            seconds,
            share,
            shares,
            self._untimed.interrupted,
            tolerance,
        )
        return ProofShare(
            best=Incumbent.descended_from(left.components, proof.camps),
            bounds=self._highest_bounds(known),
            seconds=self._shared_out(began, np.ones(1)),
            block_bounds=proof.bounds,
        )

    def finish(self, known: Sequence[Finding]) -> Result:
        """Recombine all that is `known`, in whatever order it comes."""
        began, problem = working_time(), self._problem
        opening = Opening.among(known)
        best, bounds = opening.best, opening.bounds
        if len(known) > 1:
            left, found = self._remainder(known), self._gathered(known)
            highest = self._highest_bounds(known)
            shares = [each.block_bounds for each in known if isinstance(each, ProofShare)]
            if shares and (proved := np.max(shares, axis=0).sum()) > highest.sum():
                # Blocks cut across no component, but only the sum of their bounds matters.
                highest = found.values * (proved / found.total)
            best = best.replacing(problem.components, opening.open_components, found)
            bounds = left.among_all(highest, bounds)
        solutions = concluded(problem, self._settings, best, bounds, opening, known)
        solutions.seconds[:] += self._shared_out(began, problem.graphs.row_counts)
        return solutions

    @property
    def _problem(self) -> Presolved:
        # Not a `cached_property`: on Python 3.11 all threads would take turns at that.
        self._reduced = self._reduced or Presolved(self._graphs, self._pins)
        return self._reduced

    def _reduced_and_guessed(self) -> tuple[Presolved, Camps]:
        """Each takes seconds on a giant graph, which tends to leave other cores idle."""
        given = self._graphs, self._settings, self._pins, self._clock.share(0.2)
        if len(self._graphs.weight) < _GIANT_ROWS:
            return self._problem, first_answer(*given)
        with ThreadPoolExecutor(1) as thread:
            guess = thread.submit(first_answer, *given)
            return self._problem, guess.result()

    def _crossed_with(self, start: Camps, best: Incumbent, bounds: Floats) -> Incumbent:
        """The start comes in last, so that it cannot draw the search away from a better answer."""
        components, unproved = self._problem.components, bounds < best.values
        members = [
            each.select(components, unproved) for each in (self._problem.projected(start), best)
        ]
        crossed = recombine(
            components.select(unproved), members, self._seed(_Stream.START), self._clock
        )
        return best.replacing(components, unproved, crossed)

    def _gathered(self, known: Sequence[Finding]) -> Incumbent:
        """The cross of the best partitions of the open components."""
        left, seed = self._remainder(known), self._seed(_Stream.GATHERING)
        tree = RestartTree(left.components, self._seed(_Stream.RESTARTS), self._clock)
        for blocks in Blocks.in_order(known):
            tree.add(blocks.subtrees)
        members = [left.best, *(subtree.best for subtree in tree.subtrees)]
        timed = [each.best for each in known if isinstance(each, Exploration | ProofShare)]
        timed.sort(key=lambda partition: partition.total)
        members += [best_of(left.components, timed), *timed[1:_MOST_PARENTS]] if timed else []
        # Proof shares come after the time limit, and each may have improved other blocks.
        clock = self._untimed if self._settings.prove else self._clock
        return recombine(left.components, members, seed, clock)

    def _highest_bounds(self, known: Sequence[Finding]) -> Floats:
        opening = self._remainder(known).opening
        later = [finding.bounds for finding in known if not isinstance(finding, Opening)]
        highest: Floats = np.max([opening.bounds[opening.open_components], *later], axis=0)
        return highest

    def _remainder(self, known: Sequence[Finding]) -> _Remainder:
        if self._left is None:
            opening = Opening.among(known)
            components, chosen = self._problem.components, opening.open_components
            best = opening.best.select(components, chosen)
            self._left = _Remainder(opening, components.select(chosen), best)
        return self._left

    def _settles(self, left: _Remainder, best: Incumbent, bounds: Floats) -> bool:
        values = left.among_all(best.values, left.opening.best.values)
        bounds = left.among_all(bounds, left.opening.bounds)
        return not self._problem.open_components(values, bounds, self._settings.target).any()

    def _arcs_in(self, chosen: Flags) -> Floats:
        return self._problem.per_graph(np.where(chosen, self._problem.components.arc_counts, 0.0))

    def _seed(self, *path: int) -> np.uint64:
        return stream(self._settings.seed, *path)

    @staticmethod
    def _shared_out(began: float, work: Floats | Int64s) -> Floats:
        """The time since `began`, split over graphs that were handled in the same calls."""
        return np.multiply(work, (working_time() - began) / max(work.sum(), 1), dtype=np.float64)
