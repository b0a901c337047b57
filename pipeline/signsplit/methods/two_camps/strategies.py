"""Which strategies a memetic search races."""

import numpy as np

from signsplit.kernels.anneal.tabu import MOST_NODES
from signsplit.methods.two_camps import effort
from signsplit.methods.two_camps.components import Components, Incumbent
from signsplit.methods.two_camps.cooling import heat_scale
from signsplit.methods.two_camps.dense_strategies import Chains, Matrices, Tabu
from signsplit.methods.two_camps.lane_strategies import Broad, Deep, LaneTools, Long, Quartic
from signsplit.methods.two_camps.quartic_annealer import has_auxiliaries
from signsplit.methods.two_camps.strategy import Strategy

_MOST_CHAINS = 16


def strategies_for(components: Components, best: Incumbent, crossed: bool) -> list[Strategy]:
    """Those that suit the components' size and density, the most specialised last.

    `crossed` says whether crossing lanes has paid before.
    """
    lanes = LaneTools(components, crossed, heat_scale(components, best.camps))
    arcs = components.arc_counts
    with_lanes = not effort.left_to_matrices(*lanes.counts) or len(components) > _MOST_CHAINS
    strategies: list[Strategy] = [Broad(lanes), Deep(lanes)] if with_lanes else []
    dense = np.flatnonzero(effort.dense(*lanes.counts))
    dense = dense[np.argsort(-arcs[dense], kind="stable")[:_MOST_CHAINS]]
    if 2 * arcs[effort.suits_long_chain(*lanes.counts)].sum() > arcs.sum():
        strategies.append(Long(lanes))
    if 2 * arcs[dense].sum() > arcs.sum():
        matrices = Matrices(components, dense.tolist(), best)
        if components.node_counts[dense].max() <= MOST_NODES:
            strategies.append(Tabu(matrices))
        strategies.append(Chains(matrices))
    if arcs.sum() <= effort.MOST_DEEP_ARCS and has_auxiliaries(components):
        strategies.append(Quartic(lanes))
    return strategies
