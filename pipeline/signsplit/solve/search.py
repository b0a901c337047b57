"""The search, in steps that one process or many workers can take."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from signsplit.kernels.jit import Flags, Floats, Words
from signsplit.model.graph import Camps, GraphBatch
from signsplit.model.solutions import Solutions, StopReason
from signsplit.model.solver_settings import SolverSettings
from signsplit.solve.annealer import Annealer, enumerable
from signsplit.solve.bounds.quick import quick_bounds
from signsplit.solve.clock import Clock
from signsplit.solve.effort import RESTARTS_PER_BLOCK, block_sweeps, bound_work
from signsplit.solve.parts import Partition
from signsplit.solve.population import in_every_lane
from signsplit.solve.problem import Problem
from signsplit.solve.recombination import merge, run_block


@dataclass(frozen=True)
class Finding:
    best: Partition
    bounds: Floats
    settled: bool
    blocks_left: range = range(0)
    values: dict[int, Floats] = field(default_factory=dict)
    seconds: float = 0.0


class Search:
    """First cut."""

    def __init__(
        self,
        graphs: GraphBatch,
        settings: SolverSettings,
        start: Camps | None = None,
        pins: Camps | None = None,
        interrupted: Callable[[], bool] | None = None,
    ) -> None:
        self.settings, self.start = settings, start
        self.clock = Clock(interrupted=interrupted)
        self.began = time.perf_counter()
        self.problem = Problem(graphs, pins)
        self.parts = self.problem.parts
        self.annealer = Annealer(self.parts)
        self.sweeps = block_sweeps(self.parts.node_counts, self.parts.arc_counts)

    def _seed(self, n: int) -> np.uint64:
        return np.uint64(
            np.random.SeedSequence([self.settings.seed, n]).generate_state(1, np.uint64)[0]
        )

    def _settled(self, best: Partition, bounds: Floats) -> bool:
        return not self.problem.open_parts(best.values, bounds, self.settings.target).any()

    def open(self) -> Finding:
        parts = self.parts
        best, pop = run_block(
            self.annealer,
            self.sweeps,
            self._seed(0),
            self.clock,
            self.problem.first_guesses(self.settings, self.start),
        )
        bounds = quick_bounds(
            parts.couplings,
            parts.starts,
            best.camps,
            bound_work(parts.node_counts, parts.arc_counts),
        )
        bounds = np.where(enumerable(parts), best.values, bounds)
        return Finding(
            best,
            bounds,
            self._settled(best, bounds),
            range(1, -(-(self.settings.restarts or 1) // RESTARTS_PER_BLOCK)),
            {0: pop.values},
        )

    def run_blocks(self, opening: Finding, blocks: range) -> list[Finding]:
        found = []
        for b in blocks:
            best, pop = run_block(self.annealer, self.sweeps, self._seed(b), self.clock)
            found.append(replace(opening, best=best, values={b: pop.values}))
        return found

    def explore(self, known: Sequence[Finding], seconds: float, stream: int) -> Finding:
        clock, best, n = self.clock.within(seconds), known[-1].best, 0
        while not clock.expired() and not self._settled(best, known[0].bounds):
            n += 1
            seed = self._seed(n + (stream + 1 << 32))
            best = merge(
                self.parts,
                [best, run_block(self.annealer, self.sweeps, seed, clock)[0]],
                seed,
                clock,
            )
        return Finding(best, known[0].bounds, self._settled(best, known[0].bounds))

    def prove(self, known: Sequence[Finding], seconds: float, share: int, shares: int) -> Finding:
        return known[-1]

    def finish(self, known: Sequence[Finding]) -> Solutions:
        known = sorted(known, key=lambda f: min(f.values, default=-1))
        best, problem, settings = known[0].best, self.problem, self.settings
        for f in known:
            best = best.or_better(self.parts, f.best)
        scores, agreement = problem.restored(in_every_lane(best.camps))
        gaps = problem.gaps(best.values, known[0].bounds)
        blocks = {b: v for f in known for b, v in f.values.items()}
        values = (
            problem.per_graph(
                np.hstack([blocks[b] for b in sorted(blocks)]) - best.values[:, None]
            )[:, : settings.restarts]
            + scores.frustration[:, None]
        )
        reason = np.where(
            gaps == 0,
            0,
            np.where(
                problem.reaches(best.values, settings.target),
                1,
                StopReason.TIME
                if settings.time_limit
                else StopReason.RESTARTS
                if settings.restarts
                else StopReason.EFFORT,
            ),
        )
        return Solutions(
            scores,
            agreement,
            np.maximum(scores.frustration - gaps, 0),
            gaps == 0,
            np.full(len(gaps), values.shape[1]),
            reason.astype(np.int8),
            np.full(len(gaps), (time.perf_counter() - self.began) / max(len(gaps), 1)),
            values.ravel() if settings.restarts else np.empty(0),
        )

    def run(self) -> Solutions:
        opening = self.open()
        if self.settings.time_limit:
            return self.finish([opening, self.explore([opening], self.settings.time_limit, 0)])
        return self.finish([opening, *self.run_blocks(opening, opening.blocks_left)])
