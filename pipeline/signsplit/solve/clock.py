"""The time a search has, and the user's wish to stop it."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self


@dataclass(frozen=True)
class Clock:
    deadline: float = math.inf
    interrupted: Callable[[], bool] | None = None

    def seconds_left(self) -> float:
        """Also the point at which an interrupt takes effect."""
        if self.interrupted is not None and self.interrupted():
            raise KeyboardInterrupt
        return self.deadline - time.perf_counter()

    def expired(self) -> bool:
        return self.seconds_left() <= 0

    def within(self, seconds: float | None) -> Self:
        if seconds is None:
            return self
        return replace(self, deadline=min(self.deadline, time.perf_counter() + seconds))

    def share(self, fraction: float) -> Self:
        """A clock with a fraction of the time that is left."""
        return self.within(fraction * self.seconds_left())
