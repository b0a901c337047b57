"""Telling a worker's tasks that their run must publish now."""

import math
from dataclasses import replace

import numpy as np

from signsplit.model.clock import Clock
from signsplit.model.result import Result, StopReason
from signsplit.run.job import Job
from signsplit.runtime.executor import interrupted

GRACE_SECONDS = 2.0
"""After a stop, the graphs that have not been begun share this much time."""
# By run, in this process.
_reasons: dict[str, StopReason] = {}


def hurry(run_id: str, reason: StopReason) -> None:
    """The driver calls this on every worker."""
    _reasons[run_id] = reason


def clock_for(job: Job, seconds: float = math.inf) -> Clock:
    """A hurry ends the `seconds` at once, unless they are a share of the grace that follows it."""
    graced = job.run_id in _reasons and 0 < seconds <= GRACE_SECONDS
    clock = Clock(interrupted=interrupted, hurried=lambda: job.run_id in _reasons and not graced)
    return clock.within(seconds)


def with_reason(job: Job, result: Result) -> Result:
    """The engine takes every hurry for a deadline."""
    reason = np.int8(_reasons.get(job.run_id, StopReason.DEADLINE))
    reasons = np.where(result.stop_reason == StopReason.DEADLINE, reason, result.stop_reason)
    return replace(result, stop_reason=reasons)
