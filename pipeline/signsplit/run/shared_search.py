"""The driver's side of one long search: it is cut into tasks, spread over workers and saved."""

import logging
import time
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from signsplit.engine.coordinator import TASK_SECONDS, TASK_SHARE, Coordinator, cut
from signsplit.engine.tasks import Outcome
from signsplit.io.results import checkpoints
from signsplit.io.results.parts import Part
from signsplit.run import shard_tasks
from signsplit.run.job import Job, Shard
from signsplit.run.shard_tasks import SearchState
from signsplit.runtime.dispatch import Task

_GRACE_SECONDS = 1.0
# Less work than this is not worth a file, and saving may take this share of the time.
_LEAST_SAVED_SECONDS, _SAVING_SHARE = 0.5, 0.01

_log = logging.getLogger(__name__)


def checkpoint_folder(job: Job) -> str:
    return f"{job.scratch}/searches"


class SharedSearch:
    """Carries a coordinator's tasks to the workers, and their outcomes back.

    `on_idle` hears of each task that has ended, and `on_part` of the result.
    """

    def __init__(
        self,
        job: Job,
        shard: Shard,
        memory: int,
        on_idle: Callable[["SharedSearch", Task], None],
        on_part: Callable[[Part], None],
        on_fatal: Callable[[str], None],
    ) -> None:
        self.job, self.shard, self.on_fatal = job, shard, on_fatal
        self._memory, self._on_idle, self._on_part = memory, on_idle, on_part
        self.coordinator = Coordinator(job.settings.search, int(shard.rows[0]), shared=True)
        self.running = 0
        self._nulls, self._samples = np.empty((0, 0)), deque[range]()
        self._sample_seconds, self._ends = 0.0, np.inf
        self._url = f"{checkpoint_folder(job)}/{shard.first}"
        self._unsaved, self._save_due = 0.0, time.monotonic() + TASK_SECONDS

    def resume(self, workers: int) -> bool:
        """Go on from the saved state, if that is sound."""
        packages = "signsplit.engine", "signsplit.methods", type(self.job.method).__module__
        if (saved := checkpoints.load(self._url, packages)) is None:
            return False
        self._take_up(SearchState(*saved), workers)
        spent = sum(outcome.seconds for outcome in self.coordinator.outcomes)
        _log.info("Resuming graph %r after %.0f s of search.", self.shard.ids[0].as_py(), spent)
        return True

    def first_task(self, seconds: float, workers: int) -> Task:
        def begun(state: Part | SearchState) -> None:
            if isinstance(state, Part):
                self._on_part(state)
            else:
                self._take_up(state, workers)
                self._unsaved += sum(outcome.seconds for outcome in state.outcomes)

        return self._task(begun, shard_tasks.begin, seconds)

    def allow(self, seconds: float) -> None:
        self.coordinator.allow(seconds)
        self._ends = time.monotonic() + seconds

    def next_task(self, workers: int, shares: int) -> Task | None:
        # A graph whose partition is reused has no outcomes, and only its null samples to do.
        if self.coordinator.outcomes and (due := self.coordinator.take(workers, shares)):
            task = self._task(partial(self._accept, due.slot), shard_tasks.perform, due)
            if due.phase == "improve":
                # A worker that must first load the graph may be too late to be waited for.
                grace = max(_GRACE_SECONDS, (self.job.settings.search.time_limit or 0) / 10)
                task.expires = time.monotonic() + self.coordinator.seconds_needed() + grace
            return task
        if self._samples and time.monotonic() < self._ends:
            samples = self._samples.popleft()
            return self._task(partial(self._sampled, samples), shard_tasks.sample_nulls, samples)
        return None

    def last_task(self) -> Task:
        state = SearchState(self.coordinator.outcomes, self._nulls)
        call = partial(shard_tasks.finish, self.job, self.shard, state)
        return Task(call, self._on_part, self.on_fatal, self._memory)

    def seconds_needed(self, workers: int = 1) -> float:
        sampling = self._sample_seconds * sum(map(len, self._samples)) / workers
        return sampling + (
            self.coordinator.seconds_needed(workers) if self.coordinator.outcomes else 0
        )

    def save(self, *, now: bool = False) -> None:
        began = time.monotonic()
        if self._unsaved < _LEAST_SAVED_SECONDS or not (now or began >= self._save_due):
            return
        if not self.coordinator.rushed:
            checkpoints.save(self._url, (self.coordinator.outcomes, self._nulls))
        whole = max((outcome.elapsed for outcome in self.coordinator.outcomes), default=0)
        pause = max(
            TASK_SECONDS / 2, TASK_SHARE * whole, (time.monotonic() - began) / _SAVING_SHARE
        )
        self._unsaved, self._save_due = 0.0, began + pause

    def _take_up(self, state: SearchState, workers: int) -> None:
        budget, self._nulls = self.job.settings.search, state.nulls.copy()
        self.coordinator = Coordinator(budget, int(self.shard.rows[0]), state.outcomes, shared=True)
        initial = state.outcomes[0].seconds if state.outcomes else 0.0
        self._sample_seconds = budget.time_limit or initial * (1 + (budget.restarts or 0) / 64)
        pieces = cut(range(self._nulls.size), self._sample_seconds, workers)
        self._samples = deque(each for each in pieces if np.isnan(self._nulls[:, each]).any())

    def _task(self, then: Callable[[Any], None], function: Callable[..., Any], given: Any) -> Task:
        def ended(result: Any) -> None:
            self.running -= 1
            then(result)
            self._on_idle(self, task)

        self.running += 1
        call = partial(function, self.job, self.shard, given)
        task = Task(call, ended, self.on_fatal, self._memory, timed=True)
        return task

    def _accept(self, slot: int, outcome: Outcome | None) -> None:
        self.coordinator.accept(slot, outcome)
        self._unsaved += outcome.seconds if outcome else 0

    def _sampled(self, samples: range, frustrations: NDArray[np.float64]) -> None:
        self._nulls[:, samples] = frustrations
        self._unsaved += max(self._sample_seconds * len(samples), _LEAST_SAVED_SECONDS)
