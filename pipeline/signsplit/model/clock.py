"""The time a search has, and the user's wish to stop it."""

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Self


class _WorkingTime:
    """A clock that stands still while any thread compiles or loads a kernel."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._lost = 0.0
        self._stopped_at: float | None = None

    def now(self) -> float:
        return self._stopped_at or time.perf_counter() - self._lost

    @contextmanager
    def paused(self) -> Iterator[None]:
        with self._lock:
            outer, stopped_at = self._stopped_at, self.now()
            self._stopped_at = stopped_at
            try:
                yield
            finally:
                self._lost, self._stopped_at = time.perf_counter() - stopped_at, outer


_working_time = _WorkingTime()
working_time, off_the_clock = _working_time.now, _working_time.paused


def seconds_off_the_clock() -> float:
    """How long this process has compiled or loaded kernels."""
    return time.perf_counter() - working_time()


@dataclass(frozen=True)
class Clock:
    """The time that a piece of work has, in working time."""

    deadline: float = math.inf
    interrupted: Callable[[], bool] | None = None
    """Once this is true, a look at the clock raises `KeyboardInterrupt`."""
    hurried: Callable[[], bool] | None = None
    """Once this is true, no time is left."""
    pause: float = math.inf
    """When work that can go on in another task should end, between two of its steps."""

    def seconds_left(self) -> float:
        if self.interrupted is not None and self.interrupted():
            raise KeyboardInterrupt
        return 0.0 if self.is_hurried() else self.deadline - working_time()

    def is_hurried(self) -> bool:
        return self.hurried is not None and self.hurried()

    def paused(self) -> bool:
        return self.expired() or working_time() >= self.pause

    def expired(self) -> bool:
        return self.seconds_left() <= 0

    def within(self, seconds: float | None) -> Self:
        if seconds is None or (deadline := working_time() + seconds) >= self.deadline:
            return self
        # Searches come here thousands of times a second, and `replace` is five times as slow.
        return type(self)(deadline, self.interrupted, self.hurried, self.pause)

    def share(self, fraction: float) -> Self:
        """A clock with a fraction of the time that is left."""
        return self.within(fraction * self.seconds_left())


UNTIMED = Clock()
