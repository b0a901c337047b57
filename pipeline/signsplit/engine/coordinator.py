"""The order of a search's phases, which follows from the budget here and nowhere else."""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from signsplit.methods.method import RESTARTS_PER_BATCH, Known, Method, PhaseResult, Search
from signsplit.model.clock import Clock, working_time
from signsplit.model.solver_settings import Budget

_TASKS_PER_WORKER, _MOST_TASKS = 8, 10_000
# Work is cut finer than this for workers that have yet to join.
_USUAL_TASK_SECONDS = 10.0
_ROUNDS, _LEAST_ROUND_SECONDS = 8, 0.25
# With less time left than this, a round on a worker would end before it began.
_USELESS_SECONDS = 0.02
# Kept back from a time limit for the last scoring, which cannot be cut short.
_FINISH_SECONDS_PER_ROW = 2.5e-8

Phase = Literal["initial", "restart", "improve", "prove"]
Interrupted = Callable[[], bool] | None


@dataclass(frozen=True)
class SearchTask:
    """A call of one of a search's phases, which can be sent to a worker."""

    phase: Phase
    arguments: tuple[Any, ...]
    seconds: float

    def perform(self, search: Search, interrupted: Interrupted) -> PhaseResult:
        began, clock = working_time(), Clock(interrupted=interrupted).within(self.seconds)
        result: PhaseResult = getattr(search, self.phase)(*self.arguments, clock)
        return replace(result, seconds=working_time() - began)


class Coordinator:
    """The initial search; then restarts, or timed rounds of improvement; then the proof.

    In place each phase is one task. With `shared`, phases are cut up for several workers.
    """

    def __init__(
        self, budget: Budget, rows: int, known: Known = (), *, shared: bool = False
    ) -> None:
        self.known: list[PhaseResult] = []
        self.running = len(known)
        self._budget, self._shared = budget, shared
        self._limit = (budget.time_limit or math.inf) - _FINISH_SECONDS_PER_ROW * rows
        self._deadline, self._most_running = 0.0, 0
        self._streams = itertools.count()
        self._begun: set[Phase] = set()
        for result in known:
            self.accept(result)

    def due(self, workers: int = 1, idle: int = 1) -> list[SearchTask]:
        """The tasks to start now. The search is over when there are none, and none is running."""
        budget, known = self._budget, list(self.known)
        if self.running or self._settled():
            return []
        if not known:
            return [self._begin("initial", (), self._limit)]
        if budget.restarts and "restart" not in self._begun:
            batches = range(-(-budget.restarts // RESTARTS_PER_BATCH))
            # A clock or a target ends the restarts at a point that depends on all before it.
            divisible = self._shared and not budget.time_limit and budget.target is None
            pieces = cut(batches, known[0].seconds, workers) if divisible else [batches]
            return [self._begin("restart", (known, each), self.seconds_left()) for each in pieces]
        if self.wants_round():
            return [self.round()]
        if budget.prove and "prove" not in self._begun:
            return [self._begin("prove", (known, k, idle), budget.prove) for k in range(idle)]
        return []

    def wants_round(self) -> bool:
        """Whether one more worker could improve the result just now."""
        if (
            self._budget.restarts
            or not self._budget.time_limit
            or not self.known
            or self._settled()
        ):
            return False
        return self.seconds_left() > (_USELESS_SECONDS if self._shared else 0)

    def round(self) -> SearchTask:
        """One worker's next round of search, starting from what all have found."""
        left, usual = self.seconds_left(), max(self._limit / _ROUNDS, _LEAST_ROUND_SECONDS)
        self._most_running = max(self._most_running, self.running + 1)
        # It is not known which worker found what; the last few rounds cover them all.
        known = [self.known[0], *self.known[1:][-self._most_running :]]
        seconds = usual if self._shared and left > 1.5 * usual else left
        return self._begin("improve", (known, next(self._streams)), seconds)

    def accept(self, result: PhaseResult | None) -> None:
        """A task has ended. A round may have been lost, and then has no result."""
        self.running -= 1
        if result is not None:
            self.known.append(result)
            if len(self.known) == 1:
                # By the task's own count, which leaves out waiting, reading and compiling.
                self._deadline = working_time() + self._limit - result.seconds

    def seconds_left(self) -> float:
        return self._deadline - working_time()

    def _settled(self) -> bool:
        return any(result.settled for result in self.known)

    def _begin(self, phase: Phase, arguments: tuple[Any, ...], seconds: float) -> SearchTask:
        self.running += 1
        self._begun.add(phase)
        return SearchTask(phase, arguments, seconds)


def cut(work: range, seconds_each: float, workers: int) -> list[range]:
    """Pieces of independent work, enough to keep the workers evenly busy."""
    wanted = max(_TASKS_PER_WORKER * workers, int(len(work) * seconds_each / _USUAL_TASK_SECONDS))
    pieces = min(wanted, len(work), _MOST_TASKS)
    return [work[len(work) * k // pieces : len(work) * (k + 1) // pieces] for k in range(pieces)]


def estimated_seconds(
    nodes: NDArray[np.int64], rows: NDArray[np.int64], budget: Budget, method: Method
) -> NDArray[np.float64]:
    """Rough solver time for each graph on one core, if no proof cuts it short."""
    seconds = method.seconds(nodes, rows, budget.restarts or 0)
    if limit := budget.time_limit:
        seconds = np.minimum(seconds, limit) if budget.restarts else np.full(len(rows), limit)
    return seconds + (budget.prove or 0.0)
