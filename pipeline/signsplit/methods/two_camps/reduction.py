"""Exact reductions, and the way back to the original nodes."""

from dataclasses import dataclass

import numpy as np

from signsplit.kernels.graph.couplings import Couplings
from signsplit.kernels.graph.elimination import (
    copy_kept,
    eliminate,
    find_components,
    no_edits,
    restore,
)
from signsplit.kernels.jit import UInt32s, Words
from signsplit.methods.two_camps.components import Components
from signsplit.methods.two_camps.effort import left_to_matrices
from signsplit.methods.two_camps.population import in_every_lane
from signsplit.model.camps import Camps


@dataclass(frozen=True)
class Reduction:
    """A partition of `components`, once restored, has their frustration plus a constant.

    No partition of the original does better than its own camps on the kept nodes, restored.
    """

    components: Components
    kept: UInt32s
    """The original number of each node of `components`."""
    settled: Camps
    ballots: UInt32s

    def restored(self, words: Words) -> Words:
        original = in_every_lane(self.settled)
        original[self.kept] = words
        restore(self.ballots, original)
        return original


def reduce(couplings: Couplings) -> Reduction:
    nodes = len(couplings.starts) - 1
    edits = no_edits(couplings)
    ballots = np.empty((nodes, 4), np.uint32)
    removed = eliminate(couplings, edits, ballots)

    settled, kept = np.zeros(nodes, np.int8), np.empty(nodes, np.uint32)
    component_starts = np.zeros(nodes + 1, np.int64)
    count = find_components(couplings, edits, settled, kept, component_starts)
    kept = kept[: component_starts[count]]

    sizes = np.array([[nodes], [len(couplings.weights)]])
    if count == 1 and len(kept) == nodes and left_to_matrices(*sizes):
        # Only lanes gain from the new order of the nodes.
        whole = Components(couplings, np.array([0, nodes]))
        return Reduction(whole, np.arange(nodes, dtype=np.uint32), settled, ballots[:0])

    # No reduction adds to the number of edges.
    starts = np.empty(len(kept) + 1, np.int64)
    neighbours, weights = np.empty_like(couplings.neighbours), np.empty_like(couplings.weights)
    copy_kept(couplings, edits, kept, Couplings(starts, neighbours, weights))
    left = Couplings(starts, neighbours[: starts[-1]], weights[: starts[-1]])
    return Reduction(
        Components(left, component_starts[: count + 1].copy()), kept, settled, ballots[:removed]
    )
