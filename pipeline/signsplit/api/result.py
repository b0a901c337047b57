"""What the Python calls return."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from signsplit.analysis.components import components_of
from signsplit.engine.samples import Samples
from signsplit.model.camps import Camps, are_signs
from signsplit.model.graph import GraphBatch
from signsplit.model.wording import balance_text

if TYPE_CHECKING:
    import pandas as pd

_NODES_SHOWN = 5


@dataclass(frozen=True, eq=False, repr=False)
class Partition:
    """Camps and their scores. Names mean what they do in a run's tables.

    `camp`, `margin`, `agreement` and `component` have a value for each of `nodes`, in that order.
    """

    nodes: list[Hashable]
    camp: Camps
    margin: NDArray[np.float64]
    agreement: NDArray[np.float32] | None
    frustration: float
    energy: float
    cut: float
    balance: float
    lower_bound: float
    optimal: bool
    camp_count: int
    restarts: int
    stop_reason: str
    seconds: float
    _graph: GraphBatch = field(kw_only=True)
    _frustrated: NDArray[np.bool_] = field(kw_only=True)
    # With `time_limit` or `restarts`: the seconds, frustration and lower bound at each improvement.
    trace: list[tuple[float, float, float]] = field(kw_only=True)
    _samples: Samples | None = field(default=None, kw_only=True)
    # With two camps.
    size_plus: int | None = None
    size_minus: int | None = None
    # With `null_samples`.
    null_mean: float | None = None
    null_std: float | None = None
    z_score: float | None = None
    p_value: float | None = None
    # With `triangles`.
    triangles: int | None = None
    balanced_triangles: float | None = None

    @cached_property
    def camps(self) -> dict[Hashable, int]:
        """Each node's camp: +1 or -1, or beyond two camps a number from 0."""
        return dict(zip(self.nodes, self.camp.tolist(), strict=True))

    @cached_property
    def members(self) -> dict[int, list[Hashable]]:
        """The nodes of each camp that is in use."""
        members: dict[int, list[Hashable]] = {camp: [] for camp in np.unique(self.camp).tolist()}
        for node, camp in self.camps.items():
            members[camp].append(node)
        return members

    @cached_property
    def component(self) -> NDArray[np.int32]:
        """Each node's connected component. Camps are comparable only within one."""
        return components_of(self._graph)

    @cached_property
    def plus(self) -> list[Hashable]:
        """The nodes of camp +1."""
        return self._side(1)

    @cached_property
    def minus(self) -> list[Hashable]:
        """The nodes of camp -1."""
        return self._side(-1)

    @cached_property
    def frustrated_edges(self) -> list[tuple[Hashable, Hashable, float]]:
        """The (source, target, weight) of each edge that the camps go against."""
        return self._rows(self._frustrated & ~self._is_field)

    @cached_property
    def frustrated_fields(self) -> list[tuple[Hashable, float]]:
        """The (node, field) of each field that the camps go against."""
        return [(node, field) for node, _, field in self._rows(self._frustrated & self._is_field)]

    @property
    def _is_field(self) -> NDArray[np.bool_] | np.bool_:
        return np.False_ if self._graph.is_field is None else self._graph.is_field

    def _rows(self, chosen: NDArray[np.bool_]) -> list[tuple[Hashable, Hashable, float]]:
        rows = (column[chosen].tolist() for column in self._graph.rows)
        return [(self.nodes[u], self.nodes[v], w) for u, v, w in zip(*rows, strict=True)]

    def to_pandas(self) -> "pd.DataFrame":
        """A row per node, with the columns of a run's `nodes` table."""
        import pandas as pd

        columns = ("camp", "margin", "agreement", "component")
        return pd.DataFrame({"node": self.nodes} | {name: getattr(self, name) for name in columns})

    @cached_property
    def samples(self) -> list[tuple[float, dict[Hashable, int]]]:
        """With `keep`, the frustration and camps of each distinct partition. This one is first."""
        kept = self._samples
        pairs = (
            zip(kept.frustration[:, 0].tolist(), kept.camps.tolist(), strict=True) if kept else ()
        )
        return [(f, dict(zip(self.nodes, camps, strict=True))) for f, camps in pairs if f < np.inf]

    def _side(self, sign: int) -> list[Hashable]:
        if not are_signs(self.camp):
            raise AttributeError("only two camps are plus and minus; use `members`.")
        return list(compress(self.nodes, (self.camp == sign).tolist()))

    def __repr__(self) -> str:
        proof = "optimal" if self.optimal else f"lower_bound={self.lower_bound:.10g}"
        balance = balance_text(self.balance, self.frustration)
        chance = "" if self.p_value is None else f", p_value={self.p_value:.3g}"
        camps = f"camp_count={self.camp_count}"
        if are_signs(self.camp):
            camps = f"plus={_abridged(self.plus)}, minus={_abridged(self.minus)}"
        energy = f", energy={self.energy:.10g}" if self._is_field.any() else ""
        return (
            f"Partition(frustration={self.frustration:.10g}, {proof}, balance={balance}"
            f"{energy}{chance}, {camps})"
        )


def _abridged(nodes: list[Hashable]) -> str:
    shown = ", ".join(map(repr, nodes[:_NODES_SHOWN]))
    return f"[{shown}, ... {len(nodes):,} nodes]" if nodes[_NODES_SHOWN:] else f"[{shown}]"
