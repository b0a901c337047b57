"""The third and fourth stages: fan the shards out, then keep the best of each shared search."""

import logging
from dataclasses import replace
from functools import partial
from itertools import compress

from signsplit.io.results import parts
from signsplit.io.results.parts import Part
from signsplit.model.errors import SignsplitError
from signsplit.run import shard_tasks
from signsplit.run.plan import Plan
from signsplit.run.shared_search import SharedSearch
from signsplit.runtime.dispatch import Dispatcher, Task, run_all
from signsplit.runtime.pool import WorkerPool

# Past this, the fault is more likely the workers' than the graphs'.
_MOST_CULPRITS = 20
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
    """The parts of a run that are finished, and the shared searches that will give the rest."""

    def __init__(self, plan: Plan, pool: WorkerPool) -> None:
        self._plan, self._crew = plan, pool
        self._dispatcher = Dispatcher(pool)
        self._parts = _finished_earlier(plan.job.scratch, pool)
        self._searches: list[SharedSearch] = []
        self._graphs_done = sum(part.stop - part.first for part in self._parts)
        # Why each graph that was blamed for killing workers has failed.
        self._culprits: dict[int, str] = {}

    def solve(self) -> "Solving":
        if self._parts:
            _log.info("Resuming: %s graphs are finished already.", f"{self._graphs_done:,}")
        for first, stop in self._plan.ranges(self._parts):
            if self._plan.spread[first]:
                self._add_shared(first)
            else:
                self._add_shard(first, stop)
        self._report()
        self._run()
        return self

    def keep_the_best(self) -> list[Part]:
        """Recombine what the workers found for each shared graph. Gives all parts, in order."""
        # An attempt that failed may have blamed a graph, and not yet listed it as failed.
        for graph in self._culprits.keys() - {part.first for part in self._parts}:
            self._add_culprit(graph)
        for search in self._searches:
            if not search.closed:
                self._dispatcher.add(search.last_task())
        self._run()
        if self._searches:
            clear = partial(shard_tasks.forget_searches, self._plan.job.run_id)
            self._crew.executor.on_every_worker(clear)
        return sorted(self._parts, key=lambda part: part.first)

    def _run(self) -> None:
        self._dispatcher.run(self._spare_round)

    def _spare_round(self) -> Task | None:
        wanting = [s for s in self._searches if not s.closed and s.coordinator.wants_round()]
        search = min(wanting, key=lambda s: s.coordinator.running, default=None)
        return search.for_worker(search.coordinator.round()) if search else None

    def _add_shard(self, first: int, stop: int, *, alone: bool = False) -> None:
        call = partial(shard_tasks.solve_shard, self._plan.job, self._plan.shard(first, stop))
        memory = int(self._plan.memory[first:stop].sum())
        on_fatal = partial(self._halve, first, stop)
        task = Task(call, self._keep, on_fatal, memory, alone=alone, divisible=stop > first + 1)
        self._dispatcher.add(task)

    def _add_shared(self, graph: int) -> None:
        search = SharedSearch(
            self._plan.job,
            self._plan.shard(graph, graph + 1),
            self._dispatcher,
            int(self._plan.memory[graph]),
            self._keep,
            partial(self._halve, graph, graph + 1),
        )
        self._searches.append(search)
        self._dispatcher.add(search.first_task())

    def _halve(self, first: int, stop: int, cause: str) -> None:
        """Narrow down which graph a fatal task is to be blamed on."""
        if stop > first + 1:
            middle = (first + stop) // 2
            self._add_shard(first, middle, alone=True)
            self._add_shard(middle, stop, alone=True)
            return
        self._culprits[first] = cause
        if len(self._culprits) > _MOST_CULPRITS:
            raise SignsplitError(
                f"more than {_MOST_CULPRITS} graphs each {cause}; see the workers' logs."
            )
        self._add_culprit(first)

    def _add_culprit(self, graph: int) -> None:
        cause = self._culprits[graph]
        reason = f"it {cause}, even when it ran alone; check the workers' logs and memory"
        shard = replace(self._plan.shard(graph, graph + 1), refusal=reason)
        call = partial(shard_tasks.solve_shard, self._plan.job, shard)
        self._dispatcher.add(Task(call, self._keep))

    def _keep(self, part: Part) -> None:
        self._parts.append(part)
        self._graphs_done += part.stop - part.first
        self._report()

    def _report(self) -> None:
        self._crew.progress("solving graphs", self._graphs_done, len(self._plan.collection))
