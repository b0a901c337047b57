"""Other good partitions, found by shaking a given one and descending again."""

from collections.abc import Iterator

import numpy as np

from signsplit.kernels.anneal.annealing import scatter
from signsplit.kernels.graph.coalescing import couplings_of
from signsplit.kernels.streams import stream
from signsplit.methods.two_camps.anchors import Anchors
from signsplit.methods.two_camps.components import Components, Incumbent
from signsplit.methods.two_camps.population import camps_in, in_every_lane
from signsplit.model.camps import Camps
from signsplit.model.clock import Clock
from signsplit.model.problem import Problem

# A shake moves a half of the nodes, a quarter, and so on down.
_STRENGTHS = 8


def variants(problem: Problem, count: int, seed: int, clock: Clock) -> Iterator[Camps]:
    """On the whole graphs, since the reductions keep only one of the partitions that tie."""
    anchors = Anchors(problem)
    graphs = Components(couplings_of(anchors.graphs), anchors.graphs.node_starts)
    start, chance = anchors.anchored(problem.start.camp), np.empty(graphs.nodes, np.uint64)
    for number in range(_STRENGTHS * (count + 8)):
        scatter(graphs.starts, stream(seed, number), chance)
        shaken = np.where(chance < 2 ** (63 - number % _STRENGTHS), -start, start)
        yield camps_in(
            anchors.released(in_every_lane(Incumbent.descended_from(graphs, shaken).camps))
        )
