"""The executor behind `--direct`: threads, since kernels and Arrow release the GIL."""

import concurrent.futures
import os
import threading
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any, Self, TypeVar

import psutil

from signsplit.runtime.executor import Future, stop_requested

_Result = TypeVar("_Result")


class ThreadExecutor:
    """Runs tasks on threads of this process. Use it as a context manager."""

    shares_memory = True
    elastic = False

    def __init__(self, workers: int | None = None, memory: int | None = None) -> None:
        """`memory` is the allowance in bytes of all threads together."""
        self._workers = workers or usable_cores()
        self._memory = memory or _usable_memory()
        self._pool = concurrent.futures.ThreadPoolExecutor(self._workers, "signsplit")
        self._running: dict[Future, threading.Event] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.cancel(list(self._running))
        self._pool.shutdown()

    def workers(self) -> int:
        return self._workers

    def memory_per_worker(self) -> int:
        return self._memory

    def want_more(self, wanted: bool) -> None:
        pass

    def submit(self, task: Callable[[], Any], follows: Future | None = None) -> Future:
        stop = threading.Event()

        def run() -> Any:
            stop_requested.set(stop.is_set)
            return task()

        future = self._pool.submit(run)
        self._running[future] = stop
        future.add_done_callback(self._running.pop)
        return future

    def wait(self, futures: Collection[Future], timeout: float) -> Collection[Future]:
        return concurrent.futures.wait(futures, timeout, concurrent.futures.FIRST_COMPLETED).done

    def cancel(self, futures: Collection[Future]) -> None:
        for future in futures:
            if stop := self._running.get(future):
                stop.set()
                future.cancel()

    def on_every_worker(
        self, task: Callable[[], _Result], *, urgent: bool = False
    ) -> dict[str, _Result]:
        return {"this process": task()}


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _usable_memory() -> int:
    """The machine's memory, or the container's limit where that is lower."""
    total: int = psutil.virtual_memory().total
    limit = Path("/sys/fs/cgroup/memory.max")
    if limit.exists() and (text := limit.read_text().strip()).isdigit():
        return min(total, int(text))
    return total
