"""Each node's camp along a series."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from signsplit.io.arrays import encode, take, to_numpy
from signsplit.io.ids import Ids, find
from signsplit.report.charts import Tick, time_ticks
from signsplit.report.labels import fitting, shown_ids

_MOST_SPELLS = 12_000
_ROOM_FOR_NAMES = 150_000


class Spell(NamedTuple):
    """A node stays in one camp for so many steps from `first`."""

    first: int
    steps: int
    camp: int


@dataclass(frozen=True)
class Timeline:
    lives: list[tuple[str, list[Spell]]]
    # Of the whole series. If not all are drawn, those with the most switches are.
    nodes: int
    steps: int
    ticks: list[Tick]


def draw_timeline(nodes: pa.Table, graph_ids: Ids) -> Timeline:
    """`graph_ids` are in the order of the series."""
    ids, node = encode(nodes["node"])
    step = find(graph_ids, nodes["graph_id"])
    order = np.lexsort((step, node))
    node, step, camp = node[order], step[order], to_numpy(nodes["camp"])[order]
    stays = (np.diff(node) == 0) & (np.diff(step) == 1)
    switches = stays & (np.diff(camp) != 0)
    firsts = np.flatnonzero(np.append(True, ~stays | switches))
    lengths = np.diff(firsts, append=len(node))
    spell_starts = node[firsts].searchsorted(np.arange(len(ids) + 1))

    drawn = np.argsort(-np.bincount(node[1:], switches, len(ids)), kind="stable")
    drawn = drawn[np.diff(spell_starts)[drawn].cumsum() <= _MOST_SPELLS]
    names = shown_ids(take(ids, drawn))
    lives = []
    for name, each in zip(names[: fitting(names, 50, _ROOM_FOR_NAMES)], drawn, strict=False):
        own = slice(*spell_starts[each : each + 2])
        columns = (step[firsts[own]], lengths[own], camp[firsts[own]])
        lives.append((name, list(map(Spell, *(column.tolist() for column in columns)))))
    # Nodes with like histories lie together, going back from where they end.
    lives.sort(key=lambda life: [(abs(s.camp - 0.1), s.first) for s in reversed(life[1])])
    return Timeline(lives, len(ids), len(graph_ids), time_ticks(graph_ids))
