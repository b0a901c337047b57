"""Every reported number, from the true weights of the input rows."""

from dataclasses import replace

import numpy as np

from signsplit.kernels.jit import Floats, Int32s
from signsplit.kernels.many_camps.level import Level
from signsplit.kernels.many_camps.margins import count_camps, measure_margins
from signsplit.methods.scoring import score
from signsplit.model.graph import GraphBatch
from signsplit.model.result import Scores


def margins_of(level: Level, camps: Int32s, max_camps: int | None) -> Floats:
    margins, pull = np.empty(len(camps)), np.zeros(len(camps))
    measure_margins(level, below_their_count(camps), max_camps or len(camps) + 1, pull, margins)
    return margins


def score_camps(graphs: GraphBatch, camps: Int32s, margins: Floats) -> Scores:
    counts, seen = np.empty(len(graphs), np.int64), np.full(len(camps), -1, np.int32)
    count_camps(graphs.node_starts, below_their_count(camps), seen, counts)
    scores = score(graphs, camps, margins=False)
    return replace(scores, margin=margins, camp_count=counts, size_plus=None, size_minus=None)


def below_their_count(camps: Int32s) -> Int32s:
    if camps.max(initial=0) < len(camps):
        return camps
    return np.unique(camps, return_inverse=True)[1].astype(np.int32)
