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
    Weights are finite, and arrays are contiguous and writable. A row that `is_field` has one node
    at both ends, and pulls it toward camp +1.

    Results repeat exactly when the batch is canonical: nodes numbered in the order of their ids,
    and each graph's rows sorted by (lower end, higher end, weight), with a node's fields last.
    """

    node_starts: NDArray[np.int64]
    row_starts: NDArray[np.int64]
    source: NDArray[np.int32]
    target: NDArray[np.int32]
    weight: NDArray[np.float64]
    is_field: NDArray[np.bool_] | None = None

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

    @property
    def field_marks(self) -> NDArray[np.bool_]:
        """`is_field` for a kernel: empty in place of None."""
        return np.empty(0, np.bool_) if self.is_field is None else self.is_field

    def count_nodes(self, flags: NDArray[np.bool_]) -> NDArray[np.int64]:
        """How many of each graph's nodes are flagged."""
        return np.diff(np.searchsorted(np.flatnonzero(flags), self.node_starts))

    def any_rows(self, flags: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """Whether each graph has a flagged row."""
        flagged = np.logical_or.reduceat(np.append(flags, False), self.row_starts[:-1])
        return flagged & (self.row_counts > 0)

    def model_terms(self) -> NDArray[np.bool_]:
        """The rows that are fields, and the self-loops beside them: a model's constant."""
        if self.is_field is None:
            return np.zeros(len(self.weight), bool)
        terms: NDArray[np.bool_] = self.source == self.target
        return terms & self.any_rows(self.is_field).repeat(self.row_counts)

    def weighted_loops(self) -> NDArray[np.float64]:
        """The weights of the self-loops that may have been meant as fields."""
        loops: NDArray[np.bool_] = self.source == self.target
        loops = loops if self.is_field is None else loops & ~self.model_terms()
        weights = self.weight[np.flatnonzero(loops)]
        return weights[np.flatnonzero(weights)]

    def node_span(self, first: int, stop: int) -> slice:
        """Where graphs `first` to `stop - 1` lie in an array with one value per node."""
        return slice(self.node_starts[first], self.node_starts[stop])

    def select(self, picks: NDArray[np.int64]) -> Self:
        """The graphs at `picks`, in that order."""
        if np.array_equal(picks, np.arange(len(self))):
            return self
        rows = spans(self.row_starts, picks)
        starts = starts_of(self.node_counts[picks]), starts_of(self.row_counts[picks])
        return self._of_rows(*starts, rows)

    def between(self, first: int, stop: int) -> Self:
        """Graphs `first` to `stop - 1`, sharing this batch's rows."""
        rows = slice(self.row_starts[first], self.row_starts[stop])
        return self._of_rows(
            self.node_starts[first : stop + 1] - self.node_starts[first],
            self.row_starts[first : stop + 1] - self.row_starts[first],
            rows,
        )

    def _of_rows(
        self,
        node_starts: NDArray[np.int64],
        row_starts: NDArray[np.int64],
        rows: slice | NDArray[np.int64],
    ) -> Self:
        columns = self.source[rows], self.target[rows], self.weight[rows]
        is_field = None if self.is_field is None else self.is_field[rows]
        return type(self)(node_starts, row_starts, *columns, is_field)
