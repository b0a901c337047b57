"""Exact reductions, and the way back to the original nodes."""

from dataclasses import dataclass

import numpy as np

from signsplit.kernels.couplings import Couplings
from signsplit.kernels.elimination import copy_kept, eliminate, find_parts, no_edits, restore
from signsplit.kernels.jit import UInt32s, Words
from signsplit.kernels.netting import net_rows
from signsplit.model.graph import Camps, GraphBatch
from signsplit.solve.parts import Parts
from signsplit.solve.population import in_every_lane


@dataclass(frozen=True)
class Reduction:
    """A partition of `parts`, once restored, has their frustration plus a constant.

    No partition of the original does better than its own camps on the kept nodes, restored.
    """

    parts: Parts
    kept: UInt32s
    """The original number of each node of `parts`."""
    settled: Camps
    ballots: UInt32s

    def restored(self, words: Words) -> Words:
        original = in_every_lane(self.settled)
        original[self.kept] = words
        restore(self.ballots, original)
        return original


def couplings_of(graphs: GraphBatch) -> Couplings:
    return net_rows(
        graphs.node_starts, graphs.row_starts, graphs.source, graphs.target, graphs.weight
    )


def reduce(couplings: Couplings) -> Reduction:
    nodes = len(couplings.starts) - 1
    edits = no_edits(couplings)
    ballots = np.empty((nodes, 4), np.uint32)
    removed = eliminate(couplings, edits, ballots)

    settled, kept = np.zeros(nodes, np.int8), np.empty(nodes, np.uint32)
    part_starts = np.zeros(nodes + 1, np.int64)
    count = find_parts(couplings, edits, settled, kept, part_starts)
    kept = kept[: part_starts[count]]

    # No reduction adds to the number of edges.
    starts = np.empty(len(kept) + 1, np.int64)
    neighbours, weights = np.empty_like(couplings.neighbours), np.empty_like(couplings.weights)
    copy_kept(couplings, edits, kept, Couplings(starts, neighbours, weights))
    left = Couplings(starts, neighbours[: starts[-1]], weights[: starts[-1]])
    return Reduction(Parts(left, part_starts[: count + 1].copy()), kept, settled, ballots[:removed])
