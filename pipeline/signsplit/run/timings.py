"""How long a run's stages take, with compiling booked apart."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from signsplit.model.clock import seconds_off_the_clock
from signsplit.model.errors import SignsplitError
from signsplit.runtime.executor import Executor

KERNELS = "compile or load kernels"


@contextmanager
def timed(stage: str, timings: dict[str, float], executor: Executor) -> Iterator[None]:
    """Workers compile side by side, or wait for one that does, so the longest wait counts."""
    # Asking a cluster takes a round trip, and nearly all of its kernels run in this stage.
    asked = executor.shares_memory or stage == "solve"
    before, began = _waits(executor) if asked else {}, time.perf_counter()
    yield
    seconds, after = time.perf_counter() - began, _waits(executor) if asked else {}
    waits = (wait - before.get(worker, 0) for worker, wait in after.items())
    kernels = max(0, min(max(waits, default=0), seconds))
    timings[KERNELS] = round(timings.get(KERNELS, 0) + kernels, 3)
    timings[stage] = round(seconds - kernels, 3)


def _waits(executor: Executor) -> dict[str, float]:
    with suppress(SignsplitError):  # A finished run is published even if its cluster is lost.
        if executor.workers():
            return executor.on_every_worker(seconds_off_the_clock, urgent=True)
    return {}
