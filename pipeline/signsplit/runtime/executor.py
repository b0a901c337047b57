"""What the stages need from the thing that runs their tasks."""

import concurrent.futures
from collections.abc import Callable, Collection
from contextvars import ContextVar
from typing import Any, Protocol, TypeVar

from signsplit.model.errors import SignsplitError

_Result = TypeVar("_Result")

Future = concurrent.futures.Future[Any]
"""A submitted task. Its `result` raises what the task raised, or `WorkerLostError`."""


class Progress(Protocol):
    """Called on the driver as work goes on."""

    def __call__(self, activity: str, done: int, total: int, detail: str = "") -> None: ...


stop_requested: ContextVar[Callable[[], bool] | None] = ContextVar("stop_requested", default=None)
"""An executor sets this around a task, which then polls it and stops once it is true."""


def interrupted() -> bool:
    asked = stop_requested.get()
    return asked is not None and asked()


class WorkerLostError(SignsplitError):
    """A worker died while it held a task, which may or may not be to blame."""


class Executor(Protocol):
    """Runs plain functions. Any of them may run twice."""

    @property
    def shares_memory(self) -> bool:
        """Whether tasks run in the driver's process, where results are not copied."""

    @property
    def elastic(self) -> bool:
        """Whether workers may join during a run."""

    def workers(self) -> int:
        """How many tasks can run at once just now. It is asked often, and may be 0."""

    def memory_per_worker(self) -> int:
        """Bytes that one task may use; with `shares_memory`, all tasks together."""

    def submit(self, task: Callable[[], Any], follows: Future | None = None) -> Future:
        """Start a picklable callable, whose arguments are to be left unexamined.

        If it `follows` a finished task, it goes to the same worker where that is possible.
        """

    def want_more(self, wanted: bool) -> None:
        """Say whether any number of workers would be of use, to a cluster that can grow."""

    def wait(self, futures: Collection[Future], timeout: float) -> Collection[Future]:
        """Those that have finished, as soon as there is one; none after `timeout` seconds.

        Raises `SignsplitError` once there has been no worker for too long.
        """

    def cancel(self, futures: Collection[Future]) -> None:
        """Drop tasks that are no longer wanted, and ask those that are running to stop."""

    def on_every_worker(
        self, task: Callable[[], _Result], *, urgent: bool = False
    ) -> dict[str, _Result]:
        """Run a short task once in each worker process, and give the results by worker name.

        If that is `urgent`, a worker that is slow to answer counts as lost until it does.
        """
