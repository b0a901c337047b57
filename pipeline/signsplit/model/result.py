"""What the solvers return."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from enum import IntEnum
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from signsplit.model.camps import Camps

SCORES = ("frustration", "energy", "cut", "balance", "camp_count", "size_plus", "size_minus")
SEARCH_FACTS = ("lower_bound", "optimal", "restarts", "stop_reason", "seconds")


class StopReason(IntEnum):
    """What ended a search. Tables hold the name in lower case."""

    OPTIMAL = 0
    TARGET = 1
    TIME = 2
    RESTARTS = 3
    EFFORT = 4
    # These two cut a search short, so the next run repeats it.
    DEADLINE = 5
    STOPPED = 6


@dataclass(frozen=True)
class Scores:
    """A partition of each graph in a batch, scored from the true weights."""

    # One value per node.
    camp: Camps
    margin: NDArray[np.float64]
    # One value per row.
    frustrated: NDArray[np.bool_]
    # One value per graph.
    frustration: NDArray[np.float64]
    energy: NDArray[np.float64]
    cut: NDArray[np.float64]
    balance: NDArray[np.float64]
    camp_count: NDArray[np.int64]
    # None beyond two camps.
    size_plus: NDArray[np.int64] | None
    size_minus: NDArray[np.int64] | None


@dataclass(frozen=True)
class Result:
    """The best partition found for each graph in a batch, and how the search went."""

    scores: Scores
    # Per node: the share of the tied best partitions that put it in the same camp. It is
    # published for two camps only.
    agreement: NDArray[np.float32]
    # One value per graph.
    lower_bound: NDArray[np.float64]
    optimal: NDArray[np.bool_]
    restarts: NDArray[np.int64]
    stop_reason: NDArray[np.int8]
    seconds: NDArray[np.float64]
    listed_restarts: NDArray[np.int64]
    # Each graph's listed restarts, end to end: none unless a number of restarts was asked for.
    restart_frustration: NDArray[np.float64]
    # Each graph's improvements, end to end, as rows of seconds, frustration and lower bound.
    trace: NDArray[np.float64] = field(default_factory=lambda: np.empty((0, 3)))
    trace_rows: NDArray[np.int64] = field(default_factory=lambda: np.empty(0, np.int64))

    @classmethod
    def plain(cls, scores: Scores) -> Self:
        """With no bound, ties or restarts. The engine fills in `stop_reason` and `seconds`."""
        count, sure = len(scores.frustration), np.ones(len(scores.camp), np.float32)
        bounds, seconds = np.zeros((2, count))
        restarts, listed = np.zeros((2, count), np.int64)
        reasons, optimal = np.zeros(count, np.int8), scores.frustration == 0
        return cls(scores, sure, bounds, optimal, restarts, reasons, seconds, listed, np.empty(0))

    def listing(self, frustration: NDArray[np.float64], ran: NDArray[np.bool_]) -> Self:
        """With the restarts that `ran`, both given by graph and restart."""
        counts = ran.sum(axis=1)
        listed = frustration[ran]
        return replace(self, restarts=counts, listed_restarts=counts, restart_frustration=listed)

    @property
    def cut_short(self) -> NDArray[np.bool_]:
        return self.stop_reason >= StopReason.DEADLINE

    def columns(self) -> dict[str, NDArray[Any]]:
        """What it has of the `graphs` table, by name."""
        scored = {name: getattr(self.scores, name) for name in SCORES}
        scored = {name: values for name, values in scored.items() if values is not None}
        return scored | {name: getattr(self, name) for name in SEARCH_FACTS}


_Record = TypeVar("_Record", Scores, Result)


def joined(records: Sequence[_Record]) -> _Record:
    """The record of several batches laid end to end."""
    if len(records) == 1:
        return records[0]
    columns = ([getattr(record, each.name) for record in records] for each in fields(records[0]))
    return type(records[0])(*map(_joined_field, columns))


def _joined_field(values: list[Any]) -> Any:
    if values[0] is None:
        return None
    return joined(values) if isinstance(values[0], Scores) else np.concatenate(values)
