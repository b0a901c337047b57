"""Signed graphs as the solvers take them."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from signsplit.model.segments import spans, starts_of


@dataclass(frozen=True)
class GraphBatch:
    """Many graphs laid end to end, so that compiled code can take them in one call.

    Graph `g` owns nodes `node_starts[g]:node_starts[g + 1]` and rows
    `row_starts[g]:row_starts[g + 1]`. `source` and `target` count from the graph's first node.
    Weights are finite, and arrays are contiguous and writable.

    Results repeat exactly when the batch is canonical: nodes numbered in the order of their ids,
    and each graph's rows sorted by (lower end, higher end, weight).
    """

    node_starts: NDArray[np.int64]
    row_starts: NDArray[np.int64]
    source: NDArray[np.int32]
    target: NDArray[np.int32]
    weight: NDArray[np.float64]

    def __len__(self) -> int:
        return len(self.node_starts) - 1

    @property
    def node_counts(self) -> NDArray[np.int64]:
        return np.diff(self.node_starts)

    @property
    def row_counts(self) -> NDArray[np.int64]:
        return np.diff(self.row_starts)

    @property
    def rows(self) -> tuple[NDArray[np.int32], NDArray[np.int32], NDArray[np.float64]]:
        return self.source, self.target, self.weight

    def count_nodes(self, flags: NDArray[np.bool_]) -> NDArray[np.int64]:
        """How many of each graph's nodes are flagged."""
        return np.diff(np.searchsorted(np.flatnonzero(flags), self.node_starts))

    def node_span(self, first: int, stop: int) -> slice:
        """Where graphs `first` to `stop - 1` lie in an array with one value per node."""
        return slice(self.node_starts[first], self.node_starts[stop])

    def select(self, picks: NDArray[np.int64]) -> Self:
        """The graphs at `picks`, in that order."""
        if np.array_equal(picks, np.arange(len(self))):
            return self
        rows = spans(self.row_starts, picks)
        starts = starts_of(self.node_counts[picks]), starts_of(self.row_counts[picks])
        return type(self)(*starts, self.source[rows], self.target[rows], self.weight[rows])

    def between(self, first: int, stop: int) -> Self:
        """Graphs `first` to `stop - 1`, sharing this batch's rows."""
        rows = slice(self.row_starts[first], self.row_starts[stop])
        return type(self)(
            self.node_starts[first : stop + 1] - self.node_starts[first],
            self.row_starts[first : stop + 1] - self.row_starts[first],
            self.source[rows],
            self.target[rows],
            self.weight[rows],
        )
