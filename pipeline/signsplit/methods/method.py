"""What the engine asks of a method."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from signsplit.model.camps import Camps
from signsplit.model.clock import Clock, working_time
from signsplit.model.graph import GraphBatch
from signsplit.model.problem import Problem
from signsplit.model.result import Result, Scores
from signsplit.model.solver_settings import Budget, SolverSettings

SOLVER_VERSION = 12
"""Raised whenever the same graph and settings may give another result, which ends their reuse."""

RESTARTS_PER_BATCH = 64

_Counts = NDArray[np.int64]


@dataclass(frozen=True, kw_only=True)
class PhaseResult:
    """What one task hands to later ones, perhaps on another machine. Methods add their fields."""

    settled: bool = False
    """No further task could improve on it: each graph is proved, or has reached the target."""
    work: NDArray[np.float64] | None = None
    """By graph, its share of the task's time. By default that follows its rows."""
    restarts: int = 0
    """How many a round of `improve` made."""

    @classmethod
    def first_of(cls, known: "Known") -> Self:
        """The result of `initial`, as the method's own type."""
        assert isinstance(known[0], cls)
        return known[0]


class Mark(NamedTuple):
    """Where a search stood at some time, by graph."""

    time: float
    frustration: NDArray[np.float64]
    lower_bound: NDArray[np.float64]


Known = Sequence[PhaseResult]
"""The result of `initial`, and then any later ones, in no fixed order and perhaps twice.

Of the rounds of `improve` only the best and the latest are kept, and of a proof's share the latest.
"""


@dataclass(frozen=True, kw_only=True)
class RestartResult(PhaseResult):
    """Of a range of batches."""

    first_batch: int
    restart_values: NDArray[np.float64]
    """By graph and restart, the frustration of all the graph's components."""

    @classmethod
    def in_order(cls, known: Known) -> list[Self]:
        by_start = {each.first_batch: each for each in known if isinstance(each, cls)}
        return [by_start[start] for start in sorted(by_start)]


class Search(ABC):
    """The work on one problem. Each worker has a search of its own, and keeps it between tasks.

    A task may therefore rely only on what is `known`. A phase that a search lacks is passed over.
    """

    def __init__(self, problem: Problem, budget: Budget) -> None:
        self.problem, self.budget = problem, budget
        self.marks: list[Mark] = []

    def note(self, frustration: NDArray[np.float64], lower_bound: NDArray[np.float64]) -> None:
        """Say where the search stands, for the trace and for whoever watches it."""
        marks = self.marks
        if not marks or not np.array_equal(marks[-1][1:], (frustration, lower_bound)):
            marks.append(Mark(working_time(), frustration, lower_bound))

    @abstractmethod
    def initial(self, clock: Clock) -> PhaseResult:
        """The search that every graph gets. It gives an answer even if `clock` has run out."""

    def restart(self, known: Known, batches: range, clock: Clock) -> PhaseResult:
        """Run numbered batches of restarts. How they are cut must not change the end result."""
        return PhaseResult()

    def improve(self, known: Known, stream: int, clock: Clock) -> PhaseResult:
        """Search on until `clock` pauses. No two tasks share a `stream`."""
        return PhaseResult(settled=True)

    def prove(self, known: Known, share: int, shares: int, clock: Clock) -> PhaseResult:
        """Work on one of `shares` independent shares of the proof.

        If it returns because `clock` has paused, a later task goes on with the same share.
        """
        return PhaseResult()

    @abstractmethod
    def finish(self, known: Known, clock: Clock) -> Result:
        """The best that can be made of all that is known. Pins hold in it."""


class Method(ABC):
    """A way to search, and what its camps mean. No graph's result depends on the other graphs."""

    takes_better_variants = True
    """Whether one of `variants` that beats the search's answer takes its place."""

    def __init__(self, settings: SolverSettings) -> None:
        self.settings = settings

    @abstractmethod
    def search(self, problem: Problem, budget: Budget) -> Search: ...

    @abstractmethod
    def score(self, graphs: GraphBatch, camps: Camps) -> Scores: ...

    @abstractmethod
    def relabel(self, problem: Problem, camps: Camps) -> Camps:
        """The same partition, under the labels that agree most with the start and keep the pins."""

    @abstractmethod
    def align(self, problem: Problem, camps: Camps) -> Camps:
        """As `relabel`, but any partition that is no worse and nearer to the start will do."""

    def variants(self, problem: Problem, count: int, seed: int, clock: Clock) -> Iterator[Camps]:
        """Good partitions besides the start, enough to choose `count` distinct ones from."""
        for number in range(2 * count):
            budget = Budget(seed=(seed + 1 + number) % 2**63)
            search = self.search(Problem.of(problem.graphs, pins=problem.pins), budget)
            yield search.finish([search.initial(clock)], clock).scores.camp

    @abstractmethod
    def seconds(self, nodes: _Counts, rows: _Counts, restarts: int) -> NDArray[np.float64]:
        """Roughly what each graph's initial search and so many restarts take on one core."""

    @abstractmethod
    def memory(self, nodes: _Counts, rows: _Counts, budget: Budget) -> _Counts:
        """Bytes that solving each graph takes at its peak, beyond the graph itself."""
