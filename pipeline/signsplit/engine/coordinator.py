"""The order of a search's phases, which follows from the budget here and nowhere else."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from signsplit.engine.tasks import Outcome, SearchTask
from signsplit.methods.method import RESTARTS_PER_BATCH, Method, PhaseResult
from signsplit.model.clock import working_time
from signsplit.model.solver_settings import Budget

# A task on a worker lasts about this long, or this share of a long budget. A fault loses no more
# than twice that, and what has not been saved.
TASK_SECONDS, TASK_SHARE = 4.0, 0.005
_TASKS_PER_WORKER, _MOST_TASKS = 8, 10_000
# Workers exchange their best at least this often within a time limit.
_ROUNDS, _LEAST_ROUND_SECONDS = 8, 0.25
# With less time left than this, a task on a worker would end before it began.
_USELESS_SECONDS = 0.02
# Kept back from a time limit for the last scoring, which cannot be cut short.
_FINISH_SECONDS_PER_ROW = 2.5e-8
# A target is checked after so many rows' worth of batches, wherever they run.
_ROWS_PER_CHECK = 1_000_000
# An initial search gives parts of its time to its steps. From this share on, one may have run out.
_UNHURRIED_SHARE = 0.2


class Coordinator:
    """The initial search; then restarts, or timed rounds of improvement; then the proof.

    In place each phase is one task. With `shared`, phases are cut into short tasks for workers.
    All that it needs to go on after a fault is in its `outcomes`.
    """

    def __init__(
        self, budget: Budget, rows: int, outcomes: Sequence[Outcome] = (), *, shared: bool = False
    ) -> None:
        self.outcomes = list(outcomes)
        self.running: dict[int, SearchTask] = {}
        self._budget, self._rows, self._shared = budget, rows, shared
        self._limit = (budget.time_limit or math.inf) - _FINISH_SECONDS_PER_ROW * rows
        self._useless = _USELESS_SECONDS if shared else 0.0
        # The time limit runs only while a task does.
        self._elapsed, self._since = max((o.elapsed for o in outcomes), default=0.0), 0.0
        self._ends, self._search_ends = math.inf, 0.0
        self._streams, self._most_running = itertools.count(len(outcomes)), 1
        self._batches = _batches_left(budget.restarts or 0, outcomes)

    def allow(self, seconds: float) -> None:
        """Take no more than this from now on, though the budget has more."""
        self._ends = working_time() + seconds

    def take(self, workers: int = 1, shares: int = 1) -> SearchTask | None:
        """A task that can start now, if there is one. A proof that begins gets `shares` shares."""
        if task := self._next(workers, shares):
            self._since = self._since if self.running else working_time()
            self.running[task.slot] = task
            self._most_running = max(self._most_running, len(self.running))
        return task

    def accept(self, slot: int, outcome: Outcome | None) -> None:
        """A task has ended. A round may have been lost, and then has no outcome."""
        task = self.running.pop(slot)
        # The initial search goes by its own count, which leaves out reading and compiling.
        if outcome and task.phase == "initial":
            self._elapsed = outcome.seconds
        elif task.phase != "prove":
            self._elapsed += working_time() - self._since
        self._since = working_time()
        if outcome:
            self.outcomes.append(replace(outcome, elapsed=self._elapsed))
            self._let_go(task)

    @property
    def finished(self) -> bool:
        """Whether the budget has nothing more to give."""
        if not self.outcomes or self.running:
            return False
        return self._settled() or not (self._search_needs() or self._proof_needs())

    @property
    def rushed(self) -> bool:
        """Whether a task had less time than the budget gives it, which cannot be made up for."""
        for outcome in self.outcomes:
            task = outcome.task
            if task.phase == "initial":
                short = task.seconds < min(self._limit, outcome.seconds / _UNHURRIED_SHARE)
            else:
                early = outcome.elapsed < self._limit - self._useless
                short = task.phase == "restart" and outcome.out_of_time and early
            if short or outcome.hurried:
                return True
        return False

    @property
    def cut_short(self) -> bool:
        return self.rushed or not self.finished

    def seconds_needed(self, workers: int = 1) -> float:
        """About how long the rest of the budget takes."""
        if self._settled():
            return 0.0
        return self._search_needs(workers) + self._proof_needs()

    def standing(self) -> tuple[float, float] | None:
        """The least frustration and the highest bound that the tasks of one graph have noted."""
        marks = [outcome.marks[-1] for outcome in self.outcomes if outcome.marks]
        if not marks:
            return None
        return min(m.frustration[0] for m in marks), max(m.lower_bound[0] for m in marks)

    def _next(self, workers: int, shares: int) -> SearchTask | None:
        slot, now = min(set(range(len(self.running) + 1)) - self.running.keys()), working_time()
        if not self.outcomes:
            seconds = min(self._limit, self._ends - now)
            return None if self.running else SearchTask("initial", (), slot, seconds)
        if self._settled() or self.outcomes[-1].hurried:
            return None
        if searching := self._search_needs():
            share = searching / (searching + self._proof_needs())
            self._search_ends = self._search_ends or now + share * (self._ends - now)
            if (left := min(self._limit_left(), self._search_ends - now)) > self._useless:
                if self._batches:
                    return self._restarts(slot, left, workers)
                return self._round(slot, left)
        if any(task.phase != "prove" for task in self.running.values()):
            return None
        lefts = self._proof_lefts(shares)
        for share, left in enumerate(lefts):
            if share not in self.running and (left := min(left, self._ends - now)) > self._useless:
                pause = self._task_seconds(self._budget.prove or 0)
                return SearchTask("prove", self._known(), share, left, pause, shares=len(lefts))
        return None

    def _restarts(self, slot: int, left: float, workers: int) -> SearchTask | None:
        todo, size = self._batches[0], math.inf
        if self._budget.targeted:
            # Where a target ends them must depend neither on the clock nor on other workers.
            if self.running:
                return None
            size = 4 ** max(int(math.log(_ROWS_PER_CHECK / max(self._rows, 1), 4)), 0)
        elif self._shared:
            each, undone = self._seconds_per_batch(), sum(map(len, self._batches))
            # Tasks grow as the time of a batch becomes known, and shrink toward the end.
            grown = 4 * max(len(outcome.task.batches) for outcome in self.outcomes)
            size = min(self._task_seconds(each * undone) / each, grown, undone / (2 * workers))
        count = int(min(max(size, 1), len(todo)))
        self._batches[:1] = filter(None, [todo[count:]])
        known = [self.outcomes[0].result]
        return SearchTask("restart", known, slot, left, batches=todo[:count])

    def _round(self, slot: int, left: float) -> SearchTask:
        usual = max(self._limit / _ROUNDS, _LEAST_ROUND_SECONDS)
        usual = min(usual, self._task_seconds(self._limit))
        if not self._shared or left < 1.5 * usual:
            usual = left
        seconds, stream = min(left, 2 * usual), next(self._streams)
        return SearchTask("improve", self._known(), slot, seconds, usual, stream=stream)

    def _task_seconds(self, whole: float) -> float:
        return max(TASK_SECONDS, TASK_SHARE * whole) if self._shared else math.inf

    def _known(self) -> list[PhaseResult]:
        return [outcome.result for outcome in self.outcomes if not outcome.superseded]

    def _let_go(self, task: SearchTask) -> None:
        """Keep a long search's memory, its saved state and its messages from growing."""
        live = {k: o for k, o in enumerate(self.outcomes) if not o.superseded}
        kin = [k for k in live if live[k].task.phase == task.phase]
        last = {k: live[k].marks[-1] for k in reversed(kin) if live[k].marks}
        needless = []
        if task.phase == "prove":
            needless = [k for k in kin[:-1] if live[k].task.slot == task.slot]
        elif task.phase == "improve" and last:
            best = min(last, key=lambda k: last[k].frustration[0])
            tightest = max(last, key=lambda k: last[k].lower_bound[0])
            needless = [k for k in kin[: -self._most_running] if k not in (best, tightest)]
        for k in needless:
            self.outcomes[k] = live[k].emptied()

    def _settled(self) -> bool:
        return any(outcome.result.settled for outcome in self.outcomes)

    def _limit_left(self) -> float:
        return self._limit - self._elapsed - (working_time() - self._since if self.running else 0)

    def _search_needs(self, workers: int = 1) -> float:
        needs = self._limit_left() if self._limit_left() > self._useless else 0.0
        if self._budget.restarts:
            return min(needs, self._seconds_per_batch() * sum(map(len, self._batches)) / workers)
        return needs if self._budget.time_limit else 0.0

    def _seconds_per_batch(self) -> float:
        timed = [o for o in self.outcomes if o.task.batches][-8:] or self.outcomes[:1]
        batches = max(sum(len(outcome.task.batches) for outcome in timed), 1)
        return sum(outcome.seconds for outcome in timed) / batches + 1e-6

    def _proof_lefts(self, shares: int = 1) -> list[float]:
        """The time that each share of the proof still has."""
        proofs = [outcome for outcome in self.outcomes if outcome.task.phase == "prove"]
        tasks = [*(outcome.task for outcome in proofs), *self.running.values()]
        begun = [task for task in tasks if task.phase == "prove"]
        lefts = [self._budget.prove or 0.0] * (begun[0].shares if begun else shares)
        for outcome in proofs:
            lefts[outcome.task.slot] -= outcome.seconds if outcome.out_of_time else math.inf
        return lefts

    def _proof_needs(self) -> float:
        left = max(self._proof_lefts())
        return left if left > self._useless else 0.0


def _batches_left(restarts: int, outcomes: Sequence[Outcome]) -> list[range]:
    done = sorted((each.task.batches for each in outcomes), key=lambda batches: batches.stop)
    starts = [0, *(batches.stop for batches in done)]
    stops = [*(batches.start for batches in done), -(-restarts // RESTARTS_PER_BATCH)]
    return list(filter(None, map(range, starts, stops)))


def cut(work: range, seconds_each: float, workers: int) -> list[range]:
    """Pieces of independent work, enough to keep the workers evenly busy."""
    wanted = max(_TASKS_PER_WORKER * workers, int(len(work) * seconds_each / TASK_SECONDS))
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
