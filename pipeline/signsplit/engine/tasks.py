"""One call of a phase of a search, and what comes of it."""

import math
from dataclasses import dataclass, replace
from typing import Literal

from signsplit.methods.method import Known, Mark, PhaseResult, Search
from signsplit.model.clock import Clock, working_time

Phase = Literal["initial", "restart", "improve", "prove"]


@dataclass(frozen=True)
class SearchTask:
    """It can be sent to a worker."""

    phase: Phase
    known: Known
    # Tasks that run at once have different slots. A proof's slot is its share.
    slot: int
    seconds: float
    pause: float = math.inf
    batches: range = range(0)
    stream: int = 0
    shares: int = 1

    def perform(self, search: Search, clock: Clock) -> "Outcome":
        began, search.marks = working_time(), []
        clock = replace(clock.within(self.seconds), pause=began + self.pause)
        match self.phase:
            case "initial":
                result = search.initial(clock)
            case "restart":
                result = search.restart(self.known, self.batches, clock)
            case "improve":
                result = search.improve(self.known, self.stream, clock)
            case "prove":
                result = search.prove(self.known, self.slot, self.shares, clock)
        marks = [mark._replace(time=mark.time - began) for mark in search.marks]
        seconds, task = working_time() - began, replace(self, known=())
        return Outcome(task, result, seconds, marks, clock.paused(), clock.is_hurried())


@dataclass(frozen=True)
class Outcome:
    task: SearchTask
    result: PhaseResult
    seconds: float
    marks: list[Mark]
    """Their times count from the task's start."""
    out_of_time: bool
    hurried: bool
    elapsed: float = 0.0
    """How much of the time limit was gone when it came in."""
    superseded: bool = False
    """Its result has been emptied, as later ones hold all that it found."""

    def emptied(self) -> "Outcome":
        return replace(self, result=PhaseResult(restarts=self.result.restarts), superseded=True)
