"""Every reported number, from the true weights of the input rows."""

from dataclasses import replace

import numpy as np

from signsplit.kernels.many_camps.level import Level
from signsplit.kernels.many_camps.margins import measure_margins
from signsplit.methods.scoring import score
from signsplit.model.camps import Camps
from signsplit.model.graph import GraphBatch
from signsplit.model.result import Scores


def score_camps(graphs: GraphBatch, whole: Level, camps: Camps, max_camps: int | None) -> Scores:
    """`whole` has the graphs' couplings."""
    camps = small = camps.astype(np.int32, copy=False)
    if camps.max(initial=0) >= len(camps):
        small = np.unique(camps, return_inverse=True)[1].astype(np.int32)
    margin, counts = np.empty(len(camps)), np.zeros(len(graphs), np.int64)
    measure_margins(whole, small, max_camps or len(camps) + 1, margin, counts)
    scores = score(graphs, camps)
    return replace(scores, margin=margin, camp_count=counts, size_plus=None, size_minus=None)
