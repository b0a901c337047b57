"""The third and fourth stages: fan the shards out, then keep the best of each shared search."""

import logging
import math
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from functools import partial
from itertools import compress, pairwise

from signsplit.io import storage
from signsplit.io.results import parts
from signsplit.io.results.parts import Part
from signsplit.model.errors import SignsplitError
from signsplit.model.result import StopReason
from signsplit.run import shard_tasks
from signsplit.run.hurry import GRACE_SECONDS, hurry
from signsplit.run.plan import Plan
from signsplit.run.shared_search import SharedSearch, checkpoint_folder
from signsplit.run.time_sharing import TimeSharing
from signsplit.runtime.dispatch import Dispatcher, Task, run_all
from signsplit.runtime.pool import WorkerPool

# Past this, the fault is more likely the workers' than the graphs'.
_MOST_CULPRITS = 20
# How often the driver looks for a request to stop, saves searches and reports.
_LOOK_SECONDS = 1.0
_SEARCHES_SHOWN = 2
_log = logging.getLogger(__name__)


def _finished_earlier(scratch: str, pool: WorkerPool) -> list[Part]:
    """The parts that earlier attempts left, as far as their files are still whole."""
    recorded = parts.recorded(scratch)
    if not recorded:
        return []
    whole = run_all(pool, [part.is_whole for part in recorded], "checking finished shards")
    if not all(whole):
        _log.warning("%d finished shards are damaged; they are solved again.", whole.count(False))
    return parts.without_overlaps(list(compress(recorded, whole)))


class Solving:
    """Hands out shards and the tasks of long searches, and gathers the parts that come of them."""

    def __init__(
        self, plan: Plan, pool: WorkerPool, ends: float, stop_asked: Callable[[], bool]
    ) -> None:
        """`ends` is the time of `time.monotonic` by which to publish."""
        self._plan, self._pool, self._stop_asked = plan, pool, stop_asked
        self._dispatcher = Dispatcher(pool)
        self._parts = _finished_earlier(plan.job.scratch, pool)
        self._graphs_done = sum(part.stop - part.first for part in self._parts)
        names = storage.names_in(checkpoint_folder(plan.job))
        self._saved = {int(name) for name in names if name.isdigit()}
        self._unstarted = deque(plan.ranges(self._parts, [*self._saved]))
        self._time = TimeSharing(ends - plan.seconds_to_publish())
        for first, stop in self._unstarted:
            self._time.expect(first, float(plan.seconds[first:stop].sum()))
        # Long searches, by their graph: all that lack a part, and those of them that have time.
        self._searches: dict[int, SharedSearch] = {}
        self._active: dict[int, SharedSearch] = {}
        # Those that have their first answer, and wait until every other graph has one too.
        self._waiting: deque[SharedSearch] = deque()
        # Why each graph that was blamed for killing workers has failed.
        self._culprits: dict[int, str] = {}
        self._ending: StopReason | None = None
        self._next_look = 0.0

    def solve(self) -> "Solving":
        if self._parts:
            _log.info("Resuming: %s graphs are finished already.", f"{self._graphs_done:,}")
        try:
            self._tick()
            self._dispatcher.run(self._offer, self._tick)
        except BaseException:
            with suppress(Exception):  # Failing to save must not hide the first error.
                for search in self._searches.values():
                    search.save(now=True)
            raise
        finally:
            self._pool.executor.want_more(False)
        return self

    def keep_the_best(self) -> list[Part]:
        """Recombine what the workers found for the last searches. Gives all parts, in order."""
        # An attempt that failed may have blamed a graph, and not yet listed it as failed.
        for graph in self._culprits.keys() - {part.first for part in self._parts}:
            self._add_culprit(graph)
        for search in self._searches.values():
            search.save(now=True)
            self._dispatcher.add(search.last_task())
        self._dispatcher.run()
        if self._plan.spread.any():
            clear = partial(shard_tasks.forget_searches, self._plan.job.run_id)
            self._pool.executor.on_every_worker(clear, urgent=True)
        if self._ending and self._plan.job.settings.keep:
            _log.warning("The run was cut short, so --keep may have found fewer partitions.")
        return sorted(self._parts, key=lambda part: part.first)

    def _offer(self) -> Task | None:
        """Graphs with no answer come first, then searches with no worker, then the others."""
        free = self._dispatcher.free_workers > 0
        # A task that waits its turn would hold up a search, or begin later than it was told.
        while self._unstarted and (free or not (self._active or self._has_deadline)):
            if task := self._start(*self._unstarted.popleft()):
                return task
        while free and self._waiting:
            if task := self._activate(self._waiting.popleft()):
                return task
        for search in sorted(self._active.values(), key=lambda each: each.running) if free else ():
            if task := self._next_task(search):
                return task
        return None

    def _start(self, first: int, stop: int) -> Task | None:
        if (self._ending or not self._plan.spread[first]) and first not in self._saved:
            seconds = self._time.start(first, self._pool.size)
            if self._ending:
                seconds = min(seconds, max(self._time.ends - time.monotonic(), 0))
            return self._shard_task(first, stop, seconds)
        shard, memory = self._plan.shard(first, first + 1), int(self._plan.memory[first])
        on_fatal = partial(self._drop_search, first)
        search = SharedSearch(self._plan.job, shard, memory, self._go_on, self._keep, on_fatal)
        self._searches[first] = search
        if first in self._saved and search.resume(self._pool.size):
            return self._line_up(search)
        return search.first_task(self._time.allowance(first, self._pool.size), self._pool.size)

    def _line_up(self, search: SharedSearch) -> Task | None:
        self._time.expect(search.shard.first, search.seconds_needed())
        if not self._has_deadline:
            return self._activate(search)
        self._waiting.append(search)
        return None

    def _activate(self, search: SharedSearch) -> Task | None:
        graph, workers = search.shard.first, self._pool.size
        seconds = self._time.start(graph, workers)
        # The last searches share the workers, so only the deadline itself limits them.
        if (
            len(self._waiting) + len(self._active) < workers
            and not self._unstarted
            and seconds < math.inf
        ):
            seconds = self._time.ends - time.monotonic()
        search.allow(seconds)
        self._active[graph] = search
        return self._next_task(search)

    def _go_on(self, search: SharedSearch, ended: Task) -> None:
        """Give the worker that has the graph in memory its next task."""
        graph = search.shard.first
        if graph in self._searches:
            task = self._next_task(search) if graph in self._active else self._line_up(search)
            if task:
                task.follows = ended.future
                self._dispatcher.add(task, urgent=True)

    def _next_task(self, search: SharedSearch) -> Task | None:
        others, workers = bool(self._unstarted or self._waiting), self._pool.size
        shares = 1 if others else max(workers // len(self._searches), 1)
        task = None if self._ending else search.next_task(workers, shares)
        if task or search.running:
            return task
        del self._active[search.shard.first]
        # The driver holds a search until it is finished, so only the last ones wait for that.
        return search.last_task() if others else None

    def _shard_task(self, first: int, stop: int, seconds: float, alone: bool = False) -> Task:
        shard, memory = self._plan.shard(first, stop), int(self._plan.memory[first:stop].sum())
        call = partial(shard_tasks.solve_shard, self._plan.job, shard, seconds)
        on_fatal = partial(self._halve, first, stop, seconds)
        return Task(call, self._keep, on_fatal, memory, alone=alone, divisible=stop > first + 1)

    def _halve(self, first: int, stop: int, seconds: float, cause: str) -> None:
        """Narrow down which graph a fatal task is to be blamed on."""
        if stop == first + 1:
            self._blame(first, cause)
            return
        for span in pairwise((first, (first + stop) // 2, stop)):
            self._dispatcher.add(self._shard_task(*span, seconds / 2, alone=True))

    def _drop_search(self, graph: int, cause: str) -> None:
        if search := self._searches.pop(graph, None):
            self._active.pop(graph, None)
            self._dispatcher.forget(lambda task: task.on_fatal is search.on_fatal)
            self._blame(graph, cause)

    def _blame(self, graph: int, cause: str) -> None:
        self._culprits[graph] = cause
        if len(self._culprits) > _MOST_CULPRITS:
            raise SignsplitError(
                f"more than {_MOST_CULPRITS} graphs each {cause}; see the workers' logs."
            )
        self._add_culprit(graph)

    def _add_culprit(self, graph: int) -> None:
        cause = self._culprits[graph]
        reason = f"it {cause}, even when it ran alone; check the workers' logs and memory"
        shard = replace(self._plan.shard(graph, graph + 1), refusal=reason)
        call = partial(shard_tasks.solve_shard, self._plan.job, shard)
        self._dispatcher.add(Task(call, self._keep))

    def _keep(self, part: Part) -> None:
        self._parts.append(part)
        self._searches.pop(part.first, None)
        self._time.end(part.first)
        self._graphs_done += part.stop - part.first
        self._report()

    @property
    def _has_deadline(self) -> bool:
        return self._time.ends < math.inf

    def _tick(self) -> None:
        now = time.monotonic()
        if not self._ending and now >= self._time.ends:
            self._ending, self._next_look = StopReason.DEADLINE, now
        if now < self._next_look:
            return
        self._next_look = now + _LOOK_SECONDS
        if not self._ending and self._stop_asked():
            _log.info("Asked to stop: publishing the best so far.")
            self._ending = StopReason.STOPPED
            self._time.end_by(now + GRACE_SECONDS)
        if self._ending:  # Said again and again, for workers that join.
            tell = partial(hurry, self._plan.job.run_id, self._ending)
            self._pool.executor.on_every_worker(tell, urgent=True)
        self._pool.executor.want_more(bool(self._active or self._waiting) and not self._ending)
        for search in self._searches.values():
            search.save()
        self._report()

    def _report(self) -> None:
        workers, active = self._pool.size, list(self._active.values())
        longest = max((each.seconds_needed(max(each.running, 1)) for each in active), default=0)
        queued = (
            self._time.seconds_left(workers)
            if self._unstarted or self._waiting or not active
            else 0
        )
        left = min(max(longest, queued), max(self._time.ends - time.monotonic(), 0))
        details = [f"about {timedelta(seconds=round(left))} left"] if left >= 1 else []
        for search in active[:_SEARCHES_SHOWN]:
            if standing := search.coordinator.standing():
                name = search.shard.ids[0].as_py()
                details.append(f"{name}: best {standing[0]:,.10g}, bound {standing[1]:,.10g}")
        total = len(self._plan.collection)
        self._pool.progress("solving graphs", self._graphs_done, total, "; ".join(details))
