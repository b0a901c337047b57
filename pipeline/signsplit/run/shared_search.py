"""The driver's side of one graph whose search, proof and null samples are spread over workers."""

import itertools
import time
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from signsplit.io.results.parts import Part
from signsplit.run import shard_tasks
from signsplit.run.job import Job, Shard
from signsplit.run.shard_tasks import Opened
from signsplit.runtime.dispatch import Dispatcher, Task

if TYPE_CHECKING:
    from signsplit.methods.two_camps.phases import Finding

_TASKS_PER_WORKER = 8
# Work is cut finer than this for workers that have yet to join.
_USUAL_TASK_SECONDS = 10.0
_MOST_TASKS = 10_000
_ROUNDS = 8
_LEAST_ROUND_SECONDS = 0.25
# With less time left than this, a round would end before it began.
_USELESS_SECONDS = 0.02
_GRACE_SECONDS = 1.0


class SharedSearch:
    """Opens the graph; then hands out blocks of restarts, or timed rounds; then the proof."""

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
        self._settings = job.settings.search
        self._known: list[Finding] = []
        self._nulls = np.empty((1, job.settings.null_samples))
        self._streams = itertools.count()
        self._deadline = 0.0
        self._blocks_running = self._most_rounds = 0
        self.rounds_running = 0
        # Whether it has its part, or has failed.
        self.closed = False

    def opening_task(self) -> Task:
        return self._task(shard_tasks.open_graph, (), self._opened)

    def finishing_task(self) -> Task:
        return self._task(shard_tasks.finish_graph, (self._known, self._nulls), self._finished)

    def wants_round(self) -> bool:
        has_time = self._deadline - time.monotonic() > _USELESS_SECONDS
        return has_time and not self.closed and not self._settled()

    def round_task(self) -> Task:
        """One worker's next stretch of search, starting from what all have found."""
        limit = self._settings.time_limit or 0.0
        left, usual = self._deadline - time.monotonic(), max(limit / _ROUNDS, _LEAST_ROUND_SECONDS)
        seconds = left if left < 1.5 * usual else usual
        self.rounds_running += 1
        self._most_rounds = max(self._most_rounds, self.rounds_running)
        # The driver does not know which worker found what; the last few rounds cover them all.
        known = [self._known[0], *self._known[1:][-self._most_rounds :]]
        task = self._task(
            shard_tasks.explore, (known, seconds, next(self._streams)), self._explored
        )
        # A worker that must first load the graph may be too late to be waited for.
        task.expires = self._deadline + max(_GRACE_SECONDS, limit / 10)
        return task

    def _task(
        self, function: Callable[..., Any], arguments: tuple[Any, ...], then: Callable[[Any], None]
    ) -> Task:
        call = partial(function, self.job, self.shard, *arguments)
        timed = bool(self._settings.time_limit or self._settings.prove)
        return Task(call, then, self._failed, self._memory, timed)

    def _settled(self) -> bool:
        return any(finding.settled for finding in self._known)

    def _opened(self, opened: Part | Opened) -> None:
        if isinstance(opened, Part):
            self._finished(opened)
            return
        opening = opened.opening
        # The solver's own count, which leaves out reading and compiling.
        seconds = float(opening.seconds[0]) if opening else 0.0
        for samples in self._cut(range(self.job.settings.null_samples), seconds):
            keep = partial(self._sampled, samples)
            self.dispatcher.add(self._task(shard_tasks.sample_nulls, (samples,), keep))
        if opening is None:
            return
        self._known.append(opening)
        if self._settings.time_limit:
            self._deadline = time.monotonic() + self._settings.time_limit - seconds
        elif not opening.settled:
            for blocks in self._cut(opening.blocks_left, seconds):
                self._blocks_running += 1
                task = self._task(shard_tasks.run_blocks, (opening, blocks), self._ran_blocks)
                self.dispatcher.add(task)
        self._go_on()

    def _cut(self, work: range, seconds_each: float) -> list[range]:
        wanted = max(
            _TASKS_PER_WORKER * self.dispatcher.pool.size,
            int(len(work) * seconds_each / _USUAL_TASK_SECONDS),
        )
        pieces = min(wanted, len(work), _MOST_TASKS)
        return [
            work[len(work) * k // pieces : len(work) * (k + 1) // pieces] for k in range(pieces)
        ]

    def _sampled(self, samples: range, frustrations: NDArray[np.float64]) -> None:
        self._nulls[:, samples.start : samples.stop] = frustrations

    def _ran_blocks(self, findings: list["Finding"]) -> None:
        self._known += findings
        self._blocks_running -= 1
        self._go_on()

    def _explored(self, finding: "Finding | None") -> None:
        self.rounds_running -= 1
        if finding is not None:
            self._known.append(finding)
        self._go_on()

    def _go_on(self) -> None:
        """Keep one worker on the graph while it has time; once the search is over, prove."""
        if self.rounds_running or self._blocks_running or self.closed:
            return
        if self.wants_round():
            self.dispatcher.add(self.round_task(), urgent=True)
            return
        self._deadline = 0.0
        if self._settings.prove and not self._settled():
            known, shares = list(self._known), self.dispatcher.fair_share()
            for share in range(shares):
                task = self._task(shard_tasks.prove, (known, share, shares), self._known.append)
                self.dispatcher.add(task, urgent=True)

    def _finished(self, part: Part) -> None:
        self.closed = True
        self._on_part(part)

    def _failed(self, cause: str) -> None:
        if not self.closed:
            self.closed = True
            self.dispatcher.forget(lambda task: task.on_fatal == self._failed)
            self._on_fatal(cause)
