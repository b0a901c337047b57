"""Feeding tasks to an executor, and finding out which task is to blame for a dead worker."""

import functools
import logging
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, TypeVar

from signsplit.model.errors import SignsplitError
from signsplit.runtime.executor import Future, WorkerLostError
from signsplit.runtime.pool import WorkerPool, no_progress

_Result = TypeVar("_Result")

_POLL_SECONDS = 0.25
# Workers also die by chance, as on preemptible machines, so one death proves nothing.
_DEATHS_TO_BLAME = 5
_log = logging.getLogger(__name__)


def _give_up(cause: str) -> None:
    raise SignsplitError(f"a task {cause}, even when it ran alone. Give the workers more memory.")


@dataclass(eq=False)
class Task:
    """A call to make on a worker, and what the driver does afterwards."""

    call: Callable[[], Any]
    on_result: Callable[[Any], None]
    # Given the cause, when the task keeps killing its worker with no other task running.
    on_fatal: Callable[[str], None] = _give_up
    memory: int = 0
    # A task that runs against the clock is started only when a worker is free.
    timed: bool = False
    # An optional task is dropped at this time of `time.monotonic`, or if its worker dies.
    # Its result is then None.
    expires: float | None = None
    alone: bool = False
    # Its `on_fatal` only splits it, which blames nobody and so need not wait for more deaths.
    divisible: bool = False
    deaths_alone: int = 0
    # The task whose worker has what this one needs in memory, and its own once it is started.
    follows: Future | None = None
    future: Future | None = None


class Dispatcher:
    """Runs tasks until none is left. Their callbacks may add more."""

    def __init__(self, pool: WorkerPool) -> None:
        self.pool = pool
        self.executor = pool.executor
        self._ready: deque[Task] = deque()
        self._suspects: deque[Task] = deque()
        self._running: dict[Future, Task] = {}

    def add(self, task: Task, *, urgent: bool = False) -> None:
        queue = self._suspects if task.alone else self._ready
        queue.appendleft(task) if urgent else queue.append(task)

    def forget(self, unwanted: Callable[[Task], bool]) -> None:
        """Drop some of the tasks that have not started."""
        self._ready = deque(task for task in self._ready if not unwanted(task))
        self._suspects = deque(task for task in self._suspects if not unwanted(task))

    @property
    def free_workers(self) -> int:
        return self.pool.size - len(self._running) - len(self._ready)

    def run(
        self,
        offer: Callable[[], Task | None] = lambda: None,
        tick: Callable[[], None] = lambda: None,
    ) -> None:
        """`offer` is asked for more tasks when there is room. `tick` is called all along."""
        try:
            while True:
                self._start_tasks(offer)
                if not self._running:
                    return
                tick()
                for future in self.executor.wait(list(self._running), _POLL_SECONDS):
                    self._settle(future)
                self._drop_expired()
        finally:
            # What a failed attempt began must not come back in the next one.
            abandoned, self._running = list(self._running), {}
            self._ready.clear()
            self._suspects.clear()
            self.executor.cancel(abandoned)

    def _start_tasks(self, offer: Callable[[], Task | None]) -> None:
        if any(task.alone for task in self._running.values()):
            return
        if self._suspects and not self._ready and not self._running:
            self._start(self._suspects.popleft())
            return
        workers = self.pool.size
        # A backlog hides the network's delay, and is what makes an adaptive cluster grow.
        backlog = 2 * workers + 2 if self.executor.elastic else workers
        while True:
            if not self._ready and len(self._running) < backlog and (offered := offer()):
                self._ready.append(offered)
            if not self._ready:
                return
            task = self._ready[0]
            if len(self._running) >= (workers if task.timed else backlog) or not self._fits(task):
                return
            self._start(self._ready.popleft())

    def _fits(self, task: Task) -> bool:
        if not self.executor.shares_memory or not self._running:
            return True
        held = sum(other.memory for other in self._running.values())
        return held + task.memory <= self.executor.memory_per_worker()

    def _start(self, task: Task) -> None:
        task.future = self.pool.submit(task.call, task.follows)
        self._running[task.future], task.follows = task, None

    def _settle(self, future: Future) -> None:
        task = self._running.pop(future)
        try:
            result = future.result()
        except (WorkerLostError, MemoryError) as error:
            cause = "ran out of memory" if isinstance(error, MemoryError) else "killed its worker"
            task.deaths_alone += task.alone
            certain = isinstance(error, MemoryError) or task.deaths_alone >= _DEATHS_TO_BLAME
            if task.expires is not None:
                task.on_result(None)
            elif task.alone and (certain or task.divisible):
                task.on_fatal(cause)
            else:
                # Every task on a worker shares the blame for its death.
                _log.warning("A task was lost (%s); it will run again, alone.", str(error) or cause)
                task.alone = True
                self.add(task)
        else:
            task.on_result(result)

    def _drop_expired(self) -> None:
        now = time.monotonic()
        for future, task in list(self._running.items()):
            if task.expires is not None and task.expires < now:
                self.executor.cancel([future])
                del self._running[future]
                task.on_result(None)


def run_all(
    pool: WorkerPool, calls: Sequence[Callable[[], _Result]], activity: str
) -> list[_Result]:
    """The results of independent calls, in their order."""
    results: dict[int, _Result] = {}

    def keep(index: int, result: _Result) -> None:
        results[index] = result
        pool.progress(activity, len(results), len(calls))

    dispatcher = Dispatcher(pool)
    for index, call in enumerate(calls):
        dispatcher.add(Task(call, functools.partial(keep, index)))
    pool.progress(activity, 0, len(calls))
    dispatcher.run()
    return [results[index] for index in range(len(calls))]


def run_in_waves(
    pool: WorkerPool, calls: Sequence[Callable[[], _Result]], activity: str
) -> Iterator[_Result]:
    """As `run_all`, for results too large to hold all at once."""
    quiet = replace(pool, progress=no_progress)
    # The first is short, for callers that may need no more.
    for first, stop in pairwise([0, *range(pool.size, len(calls), 4 * pool.size), len(calls)]):
        yield from run_all(quiet, calls[first:stop], activity)
        pool.progress(activity, stop, len(calls))
