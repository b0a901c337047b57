"""One graph up close: its camps, its conflicts and its restarts."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from signsplit.io.arrays import take, to_numpy
from signsplit.io.results.published import PublishedRun
from signsplit.report.charts import Chart, histogram

_DOTS_PER_CAMP = 30
_MOST_CHORDS = 250
_MOST_CONFLICTED = 10
_MOST_MEMBERS = 250

Record = dict[str, Any]


class Dot(NamedTuple):
    """A node on the unit circle, with camp +1 on the left. `size` runs from 0 to 1."""

    x: float
    y: float
    size: float
    node: Record


class Chord(NamedTuple):
    """A frustrated edge between two dots."""

    start: Dot
    end: Dot
    hostile: bool


@dataclass(frozen=True)
class Portrait:
    """`graph` is a row of the graphs table, and `reason` says why it is shown."""

    graph: Record
    reason: str
    dots: list[Dot]
    chords: list[Chord]
    frustrated_edges: int
    conflicted: list[Record]
    members: dict[int, list[Any]]
    restarts: Chart | None


def draw_portraits(run: PublishedRun, graphs: pa.Table, reasons: list[str]) -> list[Portrait]:
    """Each table is scanned once for all of the graphs."""
    if not len(graphs):
        return []
    wanted = pc.field("graph_id").isin(graphs["graph_id"].combine_chunks())
    tables = [run.read(name, filters=wanted) for name in ("nodes", "frustrated_edges", "restarts")]
    return [
        _portrait(graph, reason, *(t.filter(pc.equal(t["graph_id"], graph_id)) for t in tables))
        for graph, graph_id, reason in zip(
            graphs.to_pylist(), graphs["graph_id"], reasons, strict=True
        )
    ]


def _portrait(
    graph: Record, reason: str, nodes: pa.Table, edges: pa.Table, restarts: pa.Table
) -> Portrait:
    ends = [pc.index_in(edges[end], nodes["node"].combine_chunks()) for end in ("source", "target")]
    source, target = map(to_numpy, ends)
    weight, camp = to_numpy(edges["weight"]).astype(float), to_numpy(nodes["camp"])
    conflict = np.bincount(source, abs(weight), len(nodes))
    conflict = conflict + np.bincount(target, abs(weight) * (source != target), len(nodes))
    nodes = nodes.append_column("conflict", pa.array(conflict, pa.float64()))
    # The most conflicted come first, and of the rest those that matter most to their camp.
    ranked = np.lexsort((-to_numpy(nodes["margin"]), -conflict))
    by_camp = {side: ranked[camp[ranked] == side] for side in (1, -1)}

    dots: dict[int, Dot] = {}
    for side, members in by_camp.items():
        dots |= _arc(nodes, members[:_DOTS_PER_CAMP], side, conflict.max() or 1)
    is_drawn = np.zeros(len(nodes), bool)
    is_drawn[list(dots)] = True
    drawn = np.flatnonzero(is_drawn[source] & is_drawn[target] & (source != target))
    drawn = drawn[np.argsort(-abs(weight[drawn]), kind="stable")[:_MOST_CHORDS]]

    most = ranked[:_MOST_CONFLICTED]
    return Portrait(
        graph,
        reason,
        list(dots.values()),
        [Chord(dots[source[row]], dots[target[row]], weight[row] < 0) for row in drawn],
        len(edges),
        take(nodes, most[conflict[most] > 0]).to_pylist(),
        {
            side: take(nodes["node"], np.flatnonzero(camp == side)[:_MOST_MEMBERS]).to_pylist()
            for side in by_camp
        },
        histogram(to_numpy(restarts["frustration"]), "restarts") if len(restarts) else None,
    )


def _arc(nodes: pa.Table, members: NDArray[np.intp], side: int, most: float) -> dict[int, Dot]:
    """Spread a camp over its side of the circle, with the first members in the middle."""
    members = np.concatenate([members[1::2][::-1], members[::2]])
    step = min(math.radians(150) / max(1, len(members)), math.radians(16))
    dots = {}
    for place, node in enumerate(take(nodes, members).to_pylist()):
        angle = (place - (len(members) - 1) / 2) * step
        size = math.sqrt(node["conflict"] / most)
        dots[int(members[place])] = Dot(-side * math.cos(angle), math.sin(angle), size, node)
    return dots
