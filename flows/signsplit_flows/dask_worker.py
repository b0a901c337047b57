"""The part of the Dask executor that runs on the workers."""

import gc
import importlib
import logging
import pickle
import threading
from typing import Any

from distributed import Reschedule, Worker, get_worker
from distributed.core import Status

from signsplit.runtime.executor import stop_requested
from signsplit_flows.withheld import errors_without_secrets


def dask_setup(worker: Worker) -> None:
    """Prepare a local worker process. Dask calls this by name, as a preload."""
    # Import while Prefect's server is still starting, and spare the collector all those objects.
    gc.disable()
    importlib.import_module("signsplit.run.stages")
    gc.freeze()
    gc.enable()


def run_task(pickled_task: bytes, log_topic: str) -> tuple[str, Any]:
    """Run a task that comes pickled, so that the scheduler neither walks nor imports it."""
    worker = get_worker()
    key = worker.get_current_task()

    def unwanted() -> bool:
        state = worker.state.tasks.get(key)
        closing = worker.status in (Status.closing, Status.closed)
        return closing or state is None or state.state == "cancelled"

    logger, relay = logging.getLogger("signsplit"), _LogRelay(worker, log_topic)
    logger.setLevel(logging.INFO)
    logger.addHandler(relay)
    token = stop_requested.set(unwanted)
    try:
        with errors_without_secrets():  # Dask writes a task's error in the worker's log.
            return worker.address, pickle.loads(pickled_task)()
    except KeyboardInterrupt:
        # This is how a task obeys `stop_requested`. Dask would take it as an order to exit, and
        # would report any other outcome as the task's own even though the worker is closing.
        raise Reschedule from None
    finally:
        stop_requested.reset(token)
        logger.removeHandler(relay)


class _LogRelay(logging.Handler):
    """Sends what one task logs to the driver that submitted it."""

    def __init__(self, worker: Worker, topic: str) -> None:
        super().__init__()
        self._worker, self._topic, self._thread = worker, topic, threading.get_ident()

    def emit(self, record: logging.LogRecord) -> None:
        if record.thread == self._thread:
            self._worker.log_event(self._topic, (record.levelno, record.getMessage()))
