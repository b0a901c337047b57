"""A run as a whole: totals, balance, gaps and changes, each cut down to what a page can show."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from signsplit.io.arrays import take, to_numpy
from signsplit.io.id_order import id_order
from signsplit.report.charts import Chart, histogram, over_time
from signsplit.report.portraits import Record

_MOST_BAD_GRAPHS = 100
_MOST_LISTED_IN_FULL = 100
_MOST_RANKED = 10
_MOST_SWITCHERS = 300


@dataclass(frozen=True)
class Changes:
    """Counts by kind of change, the graphs with the most switches, and who switched in them."""

    counts: dict[str, int]
    graphs: list[Record]
    graph_count: int


@dataclass(frozen=True)
class Overview:
    """`solved` holds the `ok` rows of the graphs table in id order, with each one's `gap`."""

    solved: pa.Table
    bad: pa.Table
    in_time_order: bool

    @classmethod
    def of(cls, graphs: pa.Table, series: bool) -> "Overview":
        graphs = (
            take(graphs, id_order(graphs["graph_id"])) if series else graphs.sort_by("graph_id")
        )
        is_ok = pc.equal(graphs["status"], "ok")
        solved = graphs.filter(is_ok)
        frustration, bound = to_numpy(solved["frustration"]), to_numpy(solved["lower_bound"])
        is_open = ~to_numpy(solved["optimal"]) & (frustration > 0)
        gap = np.divide(frustration - bound, frustration, np.zeros(len(solved)), where=is_open)
        dated = pa.types.is_temporal(graphs["graph_id"].type)
        solved = solved.append_column("gap", pa.array(gap))
        return cls(solved, graphs.filter(pc.invert(is_ok)), series or dated)

    def total(self, column: str) -> float:
        return pc.sum(self.solved[column]).as_py() or 0

    def median(self, column: str) -> float:
        return float(np.median(to_numpy(self.solved[column])))

    def has(self, column: str) -> bool:
        return column in self.solved.column_names

    def bad_graphs(self) -> list[Record]:
        return list(self.bad[:_MOST_BAD_GRAPHS].to_pylist())

    def every_graph(self) -> list[Record]:
        """All graphs if they are few, and else none."""
        return self.solved.to_pylist() if len(self.solved) <= _MOST_LISTED_IN_FULL else []

    def ranked(self, column: str, order: str) -> list[Record]:
        return list(self.solved.sort_by([(column, order)])[:_MOST_RANKED].to_pylist())

    def balance_chart(self) -> Chart:
        balance = to_numpy(self.solved["balance"])
        if self.in_time_order:
            return over_time(balance, self._label, joined=True, ceiling=1)
        return histogram(balance, "graphs", (min(np.floor(balance.min() * 5) / 5, 0.8), 1))

    def gap_chart(self) -> Chart:
        gaps = to_numpy(self.solved["gap"])[~to_numpy(self.solved["optimal"])]
        return histogram(100 * gaps, "graphs")

    def p_value_chart(self) -> Chart:
        return histogram(to_numpy(self.solved["p_value"].drop_null()), "graphs", (0, 1))

    def switch_chart(self, changes: pa.Table) -> Chart:
        switched = changes["graph_id"].filter(pc.equal(changes["change"], "switched"))
        steps = pc.index_in(switched, self.solved["graph_id"].combine_chunks()).drop_null()
        counts = np.bincount(to_numpy(steps), minlength=len(self.solved))
        return over_time(counts, self._label, joined=False)

    def _label(self, step: int) -> str:
        return str(self.solved["graph_id"][step].as_py())


def summarise_changes(changes: pa.Table, in_id_order: bool) -> Changes:
    kinds = ("switched", "joined", "left")
    flags = {kind: pc.equal(changes["change"], kind) for kind in kinds}
    by_graph = (
        pa.table({"graph_id": changes["graph_id"], **flags})
        .group_by("graph_id")
        .aggregate([(kind, "sum") for kind in kinds])
        .rename_columns({f"{kind}_sum": kind for kind in kinds})
        .sort_by([*((kind, "descending") for kind in kinds), ("graph_id", "ascending")])
    )
    shown = by_graph[:_MOST_RANKED]
    if in_id_order:
        shown = by_graph[:_MOST_LISTED_IN_FULL]
        shown = take(shown, id_order(shown["graph_id"]))
    switchers = changes.filter(flags["switched"])
    owners = pc.index_in(switchers["graph_id"], shown["graph_id"].combine_chunks())
    owner = to_numpy(owners.fill_null(-1))
    each = max(12, _MOST_SWITCHERS // max(1, len(shown)))
    graphs = [
        graph | {"switchers": take(switchers, np.flatnonzero(owner == place)[:each]).to_pylist()}
        for place, graph in enumerate(shown.to_pylist())
    ]
    counts = {kind: pc.sum(by_graph[kind]).as_py() or 0 for kind in kinds}
    return Changes(counts, graphs, len(by_graph))
