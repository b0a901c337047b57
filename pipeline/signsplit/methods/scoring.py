"""Every reported number, from the true weights of the input rows."""

import numpy as np

from signsplit.kernels.graph.scoring import score_rows
from signsplit.model.camps import Camps
from signsplit.model.graph import GraphBatch
from signsplit.model.result import Scores


def score(graphs: GraphBatch, camps: Camps, *, margins: bool = True) -> Scores:
    """The margins are those of two camps."""
    margin = np.zeros((2, len(camps) * margins))
    frustrated = np.empty(len(graphs.weight), np.bool_)
    sums = np.empty((3, len(graphs)))
    starts = graphs.node_starts, graphs.row_starts
    score_rows(*starts, graphs.rows, graphs.field_marks, camps, margin, frustrated, sums)
    frustration, content, cut = sums
    total = frustration + content
    balance = 1 - 2 * np.divide(frustration, total, out=np.zeros(len(graphs)), where=total > 0)
    plus = graphs.count_nodes(camps > 0)
    return Scores(
        camps,
        margin[0].copy(),
        frustrated,
        frustration,
        frustration - content,
        cut,
        balance,
        np.sign(plus) + (plus < graphs.node_counts),
        plus,
        graphs.node_counts - plus,
    )
