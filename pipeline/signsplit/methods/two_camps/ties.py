"""Among equally good partitions, the one in which the fewest nodes have left their earlier camp.

A pull toward that camp, far lighter than any edge, makes it the best partition of another graph.
"""

import numpy as np

from signsplit.kernels.anneal.schedule import Schedule
from signsplit.kernels.graph.coalescing import coalesce_rows
from signsplit.kernels.jit import Floats, Int32s
from signsplit.methods.two_camps.annealer import Annealer
from signsplit.methods.two_camps.components import Incumbent
from signsplit.methods.two_camps.cooling import USUAL_HEATS
from signsplit.methods.two_camps.effort import broad_sweeps
from signsplit.methods.two_camps.population import camps_in, in_every_lane
from signsplit.methods.two_camps.recombination import recombine, recombine_lanes
from signsplit.methods.two_camps.reduction import reduce
from signsplit.model.camps import Camps
from signsplit.model.clock import Clock
from signsplit.model.problem import Problem
from signsplit.model.segments import owners, starts_of

# In a larger graph only changed nodes may move, and those near them that are no hubs.
_WHOLE_ROWS, _HOPS, _HUB_ROWS = 20_000, 2, 128
# All pulls together, as a share of the lightest edge.
_PULL = 2.0**-16
_REHEATS = 0.25, 0.12
# A rise this small beside the weights that it was summed from is rounding, so a tie.
_ROUNDING = 1e-15


def nearest_tie(problem: Problem, camps: Camps, only_back: bool) -> Camps:
    """Camps with no more frustration and no more switches from the start.

    With `only_back`, no node leaves the camp that it has there.
    """
    graphs = problem.graphs
    graph_of_node, graph_of_row = owners(graphs.node_starts), owners(graphs.row_starts)
    first_node = graphs.node_starts[graph_of_row]
    source, target = graphs.source + first_node, graphs.target + first_node
    kept = camps * problem.start.camp * problem.start.known
    free = (kept <= 0) | (graphs.row_counts <= _WHOLE_ROWS)[graph_of_node]
    loose = (
        np.bincount(source, minlength=len(free)) + np.bincount(target, minlength=len(free))
        <= _HUB_ROWS
    )
    for _ in range(_HOPS):
        reached = np.r_[source[free[target]], target[free[source]]]
        free[reached[loose[reached]]] = True
    free &= ~problem.pins.known & ((kept <= 0) | (not only_back))

    rows = np.flatnonzero((free[source] | free[target]) & (graphs.weight != 0))
    source, target, graph_of_row = source[rows], target[rows], graph_of_row[rows]
    costs = graphs.weight[rows] * (camps[source] * camps[target])
    lightest = np.full(len(graphs), 1e300)
    np.minimum.at(lightest, graph_of_row, np.abs(costs))
    free_counts = graphs.count_nodes(free)
    pulls = np.ldexp(_PULL * lightest, -np.frexp(free_counts)[1])[graph_of_node[free]] * kept[free]

    # Each graph's other nodes become one anchor, which comes after its free nodes.
    anchor = starts_of(free_counts + 1)[1:][graph_of_node] - 1
    place = np.where(free, free.cumsum() - 1 + graph_of_node, anchor)
    one = np.concatenate([place[source], place[free]], dtype=np.int32)
    other = np.concatenate([place[target], anchor[free]], dtype=np.int32)
    back = np.ones(free_counts.sum() + len(graphs), np.int8)
    back[place[free & (kept < 0)]] = -1
    moves = _best_moves(one, other, np.r_[costs, pulls], back)
    moved = moves[place] != moves[anchor]

    cut = np.where(moved[source] != moved[target], costs, 0)
    rise, size = (np.bincount(graph_of_row, each, len(graphs)) for each in (cut, np.abs(cut)))
    gains = (rise <= _ROUNDING * size) & (np.bincount(graph_of_node, moved * kept, len(graphs)) < 0)
    return np.where(moved & gains[graph_of_node], -camps, camps)


def _best_moves(source: Int32s, target: Int32s, weight: Floats, back: Camps) -> Camps:
    """A good partition of a graph in which one camp for all means staying, and `back` returning."""
    span = np.array([0, len(back)]), np.array([0, len(weight)])
    reduction, seed, clock = (
        reduce(coalesce_rows(*span, source, target, weight)),
        np.uint64(0),
        Clock(),
    )
    components = reduction.components
    starts = np.ones(components.nodes, np.int8), back[reduction.kept]
    best, returned = (Incumbent.descended_from(components, camps) for camps in starts)
    if len(components):
        annealer = Annealer(components)
        sweeps = broad_sweeps(*components.counts)
        for heat in _REHEATS:
            best = recombine(components, [best, returned], seed, clock)
            reheated = annealer.anneal(best, Schedule(sweeps, heat, USUAL_HEATS.cold, seed), clock)
            best = recombine_lanes(components, reheated, seed, clock, best)
    return camps_in(reduction.restored(in_every_lane(best.camps)))
