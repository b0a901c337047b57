"""The driver's side of one graph whose search, proof and null samples are spread over workers."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from signsplit.engine.coordinator import Coordinator, SearchTask, cut
from signsplit.io.results.parts import Part
from signsplit.methods.method import PhaseResult
from signsplit.run import shard_tasks
from signsplit.run.job import Job, Shard
from signsplit.run.shard_tasks import Begun
from signsplit.runtime.dispatch import Dispatcher, Task

_GRACE_SECONDS = 1.0


class SharedSearch:
    """Carries a coordinator's tasks to the workers, and their results back."""

    def __init__(
        self,
        job: Job,
        shard: Shard,
        dispatcher: Dispatcher,
        memory: int,
        on_part: Callable[[Part], None],
        on_fatal: Callable[[str], None],
    ) -> None:
        self.job, self.shard, self.dispatcher = job, shard, dispatcher
        self._memory, self._on_part, self._on_fatal = memory, on_part, on_fatal
        self.coordinator = Coordinator(job.settings.search, int(shard.rows[0]), shared=True)
        self._nulls = np.empty((0, len(job.settings.samples)))
        # Whether it has its part, or has failed.
        self.closed = False

    def first_task(self) -> Task:
        return self._task(self._begun, shard_tasks.begin, *self.coordinator.due())

    def last_task(self) -> Task:
        return self._task(self._finished, shard_tasks.finish, self.coordinator.known, self._nulls)

    def for_worker(self, search_task: SearchTask) -> Task:
        task = self._task(self._accept, shard_tasks.perform, search_task)
        if search_task.phase == "improve":
            # A worker that must first load the graph may be too late to be waited for.
            grace = max(_GRACE_SECONDS, (self.job.settings.search.time_limit or 0) / 10)
            task.expires = time.monotonic() + self.coordinator.seconds_left() + grace
        return task

    def _task(self, then: Callable[[Any], None], function: Callable[..., Any], *given: Any) -> Task:
        call = partial(function, self.job, self.shard, *given)
        return Task(call, then, self._failed, self._memory, self.job.settings.search.timed)

    def _begun(self, begun: Part | Begun) -> None:
        if isinstance(begun, Part):
            self._finished(begun)
            return
        if begun.samples:
            self._nulls = np.empty((1, len(begun.samples)))
        seconds = begun.initial.seconds if begun.initial else 0.0
        for samples in cut(begun.samples, seconds, self.dispatcher.pool.size):
            keep = partial(self._sampled, samples)
            self.dispatcher.add(self._task(keep, shard_tasks.sample_nulls, samples))
        if begun.initial:
            self._accept(begun.initial)

    def _sampled(self, samples: range, frustrations: NDArray[np.float64]) -> None:
        self._nulls[:, samples.start : samples.stop] = frustrations

    def _accept(self, result: PhaseResult | None) -> None:
        self.coordinator.accept(result)
        if not self.closed:
            for task in self.coordinator.due(
                self.dispatcher.pool.size, self.dispatcher.fair_share()
            ):
                self.dispatcher.add(self.for_worker(task), urgent=self.job.settings.search.timed)

    def _finished(self, part: Part) -> None:
        self.closed = True
        self._on_part(part)

    def _failed(self, cause: str) -> None:
        if not self.closed:
            self.closed = True
            self.dispatcher.forget(lambda task: task.on_fatal == self._failed)
            self._on_fatal(cause)
