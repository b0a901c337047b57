"""Sharing out the time before a deadline, and telling how long the rest of a run will take."""

import math
import time
from collections.abc import Hashable

# What counts of the work that ended before the latest, in learning how good the estimates are.
_MEMORY = 0.8
_LEAST_PACE = 0.02


class TimeSharing:
    """Each piece of work gets its share of the time that is left when it starts.

    So what one piece leaves over goes to the later ones, as does the time of added workers.
    """

    def __init__(self, ends: float) -> None:
        """`ends` is a time of `time.monotonic`, or infinite."""
        self.ends = ends
        self._waiting: dict[Hashable, float] = {}
        self._running: dict[Hashable, tuple[float, float]] = {}
        self._unstarted = self._planned = self._taken = 0.0

    def end_by(self, ends: float) -> None:
        """The work in progress is cut short, and so neither needs time nor tells of the pace."""
        self.ends, self._planned, self._taken = min(self.ends, ends), 0.0, 0.0
        self._running.clear()

    def expect(self, work: Hashable, seconds: float) -> None:
        """Count on so many seconds of one worker for work that has yet to start."""
        self._unstarted += seconds - self._waiting.get(work, 0)
        self._waiting[work] = seconds

    def allowance(self, work: Hashable, workers: int) -> float:
        """The seconds that `work` may take from now; infinite if there is time for all of it."""
        left, own = self.ends - time.monotonic(), self._waiting[work]
        if math.isinf(left):
            return left
        others = self._pace * max(self._unstarted - own, 0)
        share = min(left, (left * workers - self._promised()) * own / (own + others + 1e-12))
        return math.inf if share >= own else max(share, 0.0)

    def start(self, work: Hashable, workers: int) -> float:
        allowed, own = self.allowance(work, workers), self._waiting.pop(work)
        self._unstarted -= own
        self._running[work] = time.monotonic(), min(allowed, own)
        return allowed

    def end(self, work: Hashable) -> None:
        self._unstarted -= self._waiting.pop(work, 0)
        if work in self._running:
            began, planned = self._running.pop(work)
            self._planned = _MEMORY * self._planned + planned
            self._taken = _MEMORY * self._taken + time.monotonic() - began

    def seconds_left(self, workers: int) -> float:
        work = self._pace * self._unstarted + self._promised()
        return max(min(work / workers, self.ends - time.monotonic()), 0)

    @property
    def _pace(self) -> float:
        """The seconds that work takes for each that is planned, reading and writing included."""
        return max(self._taken / self._planned, _LEAST_PACE) if self._planned else 1.0

    def _promised(self) -> float:
        now = time.monotonic()
        return sum(max(began + planned - now, 0) for began, planned in self._running.values())
