"""The executor that fans tasks out as plain Dask futures."""

import asyncio
import concurrent.futures
import logging
import time
import uuid
import weakref
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

import cloudpickle
import tenacity
from distributed import Future as DaskFuture
from distributed import KilledWorker
from distributed.client import FutureCancelledError
from distributed.comm.core import CommClosedError
from distributed.system import MEMORY_LIMIT

from signsplit.model.errors import SignsplitError
from signsplit.runtime.executor import Future, WorkerLostError
from signsplit_flows.dask_worker import run_task

_Result = TypeVar("_Result")
_log = logging.getLogger("signsplit.cluster")

_RELIST_SECONDS = 1.0
_URGENT_SECONDS = 5.0
_SILENT = "its worker stopped answering"
# What a worker process holds before its first task: Dask, Arrow, Numba and the kernels.
_WORKER_BASE_BYTES = 300 * 2**20
# Dask kills a worker at this share of its memory limit.
_USABLE_SHARE = 0.95


class DaskExecutor:
    """Runs tasks through a Dask client. No wait is unbounded."""

    shares_memory = False

    def __init__(
        self, client: Any, *, elastic: bool, worker_timeout: float, adaptive: Any = None
    ) -> None:
        self._adaptive, self._fewest = adaptive, adaptive and adaptive.minimum
        self._ran_on: weakref.WeakKeyDictionary[Any, list[str]] = weakref.WeakKeyDictionary()
        self.elastic = elastic
        # It may raise, to end the run.
        self.on_wait: Callable[[], None] = lambda: None
        self._client = client
        self._address = client.scheduler.address
        self._timeout = worker_timeout
        self._workers: list[dict[str, Any]] = []
        self._listed_at = -_RELIST_SECONDS
        self._no_worker_since: float | None = None
        # The workers that owe an urgent answer, and the tasks that are out.
        self._silent: set[str] = set()
        self._out: dict[object, DaskFuture[Any]] = {}
        self._logged: set[str] = set()
        self._log_topic = f"signsplit-{client.id}"
        client.subscribe_topic(self._log_topic, self._log_once)

    def workers(self) -> int:
        return sum(worker["nthreads"] for worker in self._working())

    def memory_per_worker(self) -> int:
        limits = [(w["memory_limit"] or MEMORY_LIMIT, w["nthreads"]) for w in self._await_workers()]
        shares = [(limit * _USABLE_SHARE - _WORKER_BASE_BYTES) / tasks for limit, tasks in limits]
        return max(int(min(shares)), 0)

    def want_more(self, wanted: bool) -> None:
        # Dask goes by the tasks that wait, and a timed task is never kept waiting.
        if self._adaptive:
            self._adaptive.minimum = self._adaptive.maximum if wanted else self._fewest

    def submit(self, task: Callable[[], Any], follows: Future | None = None) -> Future:
        if self._client.status != "running":
            raise self._scheduler_lost()
        workers = self._ran_on.get(follows) if follows else None
        placing = {"workers": workers, "allow_other_workers": True} if workers else {}
        if self._silent:
            placing = {"workers": [worker["address"] for worker in self._working()]}
        key, pickled = f"signsplit-{uuid.uuid4().hex}", cloudpickle.dumps(task)
        ran_on: list[str] = []
        future = self._client.submit(run_task, pickled, self._log_topic, key=key, **placing)
        fetched = asyncio.run_coroutine_threadsafe(
            self._fetch(future, ran_on), self._client.loop.asyncio_loop
        )
        self._ran_on[fetched] = ran_on
        return fetched

    def wait(self, futures: Collection[Future], timeout: float) -> Collection[Future]:
        self.on_wait()
        done = concurrent.futures.wait(futures, timeout, concurrent.futures.FIRST_COMPLETED).done
        if not done:
            self._working()
        return done

    def cancel(self, futures: Collection[Future]) -> None:
        for future in futures:
            future.cancel()

    def on_every_worker(
        self, task: Callable[[], _Result], *, urgent: bool = False
    ) -> dict[str, _Result]:
        workers = [worker["address"] for worker in self._await_workers()]
        pickled = cloudpickle.dumps(task)

        def run() -> Any:  # Travels by value, so it reaches a worker that lacks signsplit.
            import pickle

            try:
                loaded = pickle.loads(pickled)
            except (ImportError, AttributeError) as error:
                raise ImportError(str(error)) from None
            return loaded()

        ask = partial(self._client.run, run, on_error="return")
        outcomes = self._ask(self._prompt_answers, ask, workers) if urgent else self._ask(ask)
        # A worker may leave before it can answer.
        results = {w: each for w, each in outcomes.items() if not isinstance(each, CommClosedError)}
        for address, outcome in results.items():
            if isinstance(outcome, ImportError):
                raise SignsplitError(
                    f"worker {address} cannot load the tasks ({outcome}); install the same "
                    "signsplit on every worker."
                )
            if isinstance(outcome, Exception):
                raise outcome
        return results

    async def _prompt_answers(self, ask: Callable[..., Any], workers: list[str]) -> dict[str, Any]:
        """Those that come in time. Where some do, the other workers' tasks are taken back."""
        answers: dict[str, Any] = {}

        async def hear(worker: str) -> None:
            with suppress(OSError):
                answers.update(await ask(workers=[worker]))
            self._silent.discard(worker)

        asked = {asyncio.create_task(hear(worker)): worker for worker in workers}
        _, late = await asyncio.wait(asked, timeout=_URGENT_SECONDS)
        if answers and (silent := [asked[each] for each in late]):
            _log.warning("Going on without %s, which does not answer.", ", ".join(silent))
            self._silent.update(silent)
            held = (await self._client.processing(silent)).values()
            futures = [self._out[key] for keys in held for key in keys if key in self._out]
            await self._client.cancel(futures, reason=_SILENT)
        return dict(answers)

    async def _fetch(self, future: DaskFuture[Any], ran_on: list[str]) -> Any:
        """Bring a result home at once, since it would die with its worker."""
        self._out[future.key] = future
        try:
            worker, result = await future
            ran_on.append(worker)
            return result
        except KilledWorker as error:
            raise WorkerLostError(f"worker {error.last_worker.address} died") from None
        except FutureCancelledError as error:
            if error.reason == _SILENT:
                raise WorkerLostError(_SILENT) from None
            raise self._scheduler_lost() from error
        finally:
            del self._out[future.key]
            future.release()

    def _working(self) -> list[dict[str, Any]]:
        """The workers that take tasks. Raises once there has been none for too long."""
        now = time.monotonic()
        if now - self._listed_at >= _RELIST_SECONDS or not self._workers:
            if self._client.status != "running":
                raise self._scheduler_lost()
            known = self._ask(self._client.scheduler.identity, n_workers=-1)["workers"]
            self._workers = [
                worker | {"address": address}
                for address, worker in known.items()
                if worker["status"] == "running"
            ]
            self._listed_at = now
        if self._workers:
            self._no_worker_since = None
        elif self._no_worker_since is None:
            self._no_worker_since = now
        elif now - self._no_worker_since > self._timeout:
            raise SignsplitError(
                f"the Dask scheduler at {self._address} has had no working worker for "
                f"{self._timeout:g} s; start some, look in the logs of those that should have "
                "started, or raise --worker-timeout."
            )
        return [w for w in self._workers if w["address"] not in self._silent] or self._workers

    def _await_workers(self) -> list[dict[str, Any]]:
        while not (workers := self._working()):
            self._log_once((0, (logging.INFO, f"Waiting for a worker to join {self._address}.")))
            self.on_wait()
            time.sleep(0.25)
        return workers

    def _ask(self, request: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        # One broken connection of the client's pool says nothing about the scheduler.
        @tenacity.retry(
            retry=tenacity.retry_if_exception_type(CommClosedError),
            stop=tenacity.stop_after_attempt(3),
            reraise=True,
        )
        async def ask() -> Any:
            return await request(*arguments, **options)

        try:
            return self._client.sync(ask, asynchronous=False, callback_timeout=self._timeout)
        except OSError as error:
            raise self._scheduler_lost() from error

    def _scheduler_lost(self) -> SignsplitError:
        return SignsplitError(
            f"the Dask scheduler at {self._address} stopped answering; run again to resume."
        )

    def _log_once(self, event: tuple[float, tuple[int, str]]) -> None:
        """Every worker says the same things."""
        _, (level, message) = event
        if message not in self._logged:
            self._logged.add(message)
            _log.log(level, "%s", message)
