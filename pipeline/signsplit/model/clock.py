"""The time a search has, and the user's wish to stop it."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

from signsplit.kernels.jit import working_time


@dataclass(frozen=True)
class Clock:
    deadline: float = math.inf
    interrupted: Callable[[], bool] | None = None

    def seconds_left(self) -> float:
        """Also the point at which an interrupt takes effect."""
        if self.interrupted is not None and self.interrupted():
            raise KeyboardInterrupt
        return self.deadline - working_time()

    def expired(self) -> bool:
        return self.seconds_left() <= 0

    def within(self, seconds: float | None) -> Self:
        if seconds is None:
            return self
        return replace(self, deadline=min(self.deadline, working_time() + seconds))

    def share(self, fraction: float) -> Self:
        """A clock with a fraction of the time that is left."""
        return self.within(fraction * self.seconds_left())
