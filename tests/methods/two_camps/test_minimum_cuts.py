"""Friends under fields are solved and proved by a maximum flow."""

import numpy as np
import pytest
from scipy import sparse
from scipy.sparse.csgraph import maximum_flow

from builders import batch_of, random_rows, solved
from oracle import least_frustration
from signsplit.kernels.graph.coalescing import couplings_of
from signsplit.methods.two_camps.components import Components
from signsplit.methods.two_camps.minimum_cuts import Outlines, minimum_cuts
from signsplit.model.clock import Clock
from signsplit.model.solver_settings import SolverSettings


def friends_under_fields(random, pairs, draw):
    """In disguise: nodes are renumbered, and half of them are switched."""
    nodes = 1 + np.max(pairs)
    rows = [(u, v, abs(draw())) for u, v in pairs if u != v]
    rows += [(node, nodes, 2 * draw()) for node in range(nodes)]
    number, sign = random.permutation(nodes + 1), random.choice([-1, 1], nodes + 1)
    return rows, [(number[u], number[v], w * sign[u] * sign[v]) for u, v, w in rows]


def grid(side):
    nodes = np.arange(side**2).reshape(side, side)
    return [
        pair for a in (0, 1) for pair in zip(nodes.flat, np.roll(nodes, 1, a).flat, strict=True)
    ]


def cuts_of(*graphs, clock=None):
    batch = batch_of(*graphs)
    components = Components(couplings_of(batch), batch.node_starts)
    return minimum_cuts(components, np.ones(len(graphs), bool), clock or Clock())


@pytest.mark.parametrize("scale", [1e-300, 1, 1e200])
def test_cuts_meet_the_brute_force_optimum(scale):
    random = np.random.default_rng(0)
    graphs = [
        friends_under_fields(random, grid(3), lambda: scale * random.normal())[1] for _ in range(20)
    ]
    cuts = cuts_of(*graphs)
    least = np.array([least_frustration(rows) for rows in graphs]) / scale
    assert cuts.chosen.all()
    assert cuts.found.values / scale == pytest.approx(least, rel=1e-12)
    assert cuts.bounds / scale == pytest.approx(least, rel=1e-12)


def test_a_frustrated_cycle_away_from_the_hub_is_left_to_the_search():
    random = np.random.default_rng(0)
    rows, disguised = friends_under_fields(random, grid(4), random.normal)
    spoiled = [(*rows[0][:2], -1.0), *rows[1:]]
    assert cuts_of(spoiled, disguised, spoiled).chosen.tolist() == [False, True, False]
    assert cuts_of(spoiled) is None


def test_a_cut_without_some_edges_is_a_bound_from_any_outline(monkeypatch):
    monkeypatch.setattr("signsplit.methods.two_camps.minimum_cuts._LEFT_OUT", 1e9)
    random = np.random.default_rng(0)
    graphs = [random_rows(random, 9, 30, "reals") for _ in range(40)]
    batch = batch_of(*graphs)
    hubs = batch.node_starts[:-1] + random.integers(batch.node_counts)
    camps = random.choice(np.int8([-1, 1]), batch.node_starts[-1])
    camps[hubs] = 1
    components = Components(couplings_of(batch), batch.node_starts)
    cuts = minimum_cuts(components, hubs >= 0, Clock(), Outlines(hubs, camps))
    least = np.array([least_frustration(rows) for rows in graphs], float)[cuts.chosen]
    assert (~cuts.whole & cuts.chosen).sum() > 20 and cuts.bounds.any()
    assert (cuts.bounds <= least).all()


def test_a_few_hostile_edges_cost_no_more_than_their_weight():
    random = np.random.default_rng(0)
    rows = [(*pair, 1) for pair in grid(70)]
    rows += [(node, 4900, 0.8 * random.normal()) for node in range(4900)]
    hostile = [(node, node + 71, -0.25) for node in range(0, 4000, 200)]
    without = solved(batch_of(rows), SolverSettings()).scores.frustration[0]
    found = solved(batch_of(rows + hostile), SolverSettings(target=without + 5))
    assert found.scores.frustration[0] <= without + 5 and found.lower_bound[0] >= without - 5


@pytest.mark.parametrize("seed", range(4))
def test_the_default_proves_what_scipy_finds(seed):
    random = np.random.default_rng(seed)
    pairs = grid(40) if seed % 2 else [row[:2] for row in random_rows(random, 1500, 3000)]
    rows, disguised = friends_under_fields(random, pairs, lambda: random.integers(-9, 10))
    source = rows[-1][1]
    arcs = [(u, v, w) for u, v, w in rows if v != source]
    arcs += [(v, u, w) for u, v, w in arcs]
    arcs += [(source, u, w) if w > 0 else (u, source + 1, -w) for u, v, w in rows if v == source]
    tails, heads, room = np.array(arcs, np.int32).T
    network = sparse.csr_array((room, (tails, heads)), (source + 2, source + 2))
    found = solved(batch_of(disguised), SolverSettings())
    assert found.scores.frustration[0] == maximum_flow(network, source, source + 1).flow_value
    assert found.optimal[0]


def test_a_flow_that_is_cut_short_is_still_a_bound():
    random = np.random.default_rng(0)
    _, rows = friends_under_fields(random, grid(40), random.normal)
    whole, hurried = cuts_of(rows), cuts_of(rows, clock=Clock(deadline=0))
    assert 0 < hurried.bounds[0] < whole.bounds[0] == pytest.approx(whole.found.total, rel=1e-12)
