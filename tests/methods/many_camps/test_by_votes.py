"""Voting and the packing in whole units, against brute force and proofs."""

import networkx as nx
import numpy as np
import pytest

from builders import batch_of
from camps_oracle import least_frustration
from signsplit.engine.solving import method_for, solve
from signsplit.kernels.graph.couplings import Couplings
from signsplit.methods.bounds.quick import bounds_in_masks
from signsplit.methods.many_camps.by_votes import search_by_votes
from signsplit.methods.many_camps.levels import frustrations
from signsplit.methods.many_camps.presolve import Presolved
from signsplit.methods.many_camps.proof import Proof
from signsplit.model.clock import Clock
from signsplit.model.problem import Problem
from signsplit.model.solver_settings import Budget, SolverSettings

SEED = np.uint64(0)


def planted(random, nodes, noise):
    """Two blocs, with loops and parallel rows."""
    bloc, ends = random.integers(3, size=nodes), random.integers(nodes, size=(3 * nodes, 2))
    friendly = (bloc[ends[:, 0]] > 0) == (bloc[ends[:, 1]] > 0)
    friendly ^= random.random(len(ends)) < noise
    return [(*pair, 2 * sign - 1) for pair, sign in zip(ends, friendly, strict=True)]


def bounds_in_units(level, units, camps):
    given = Couplings(*level[:3]), level.node_starts, camps, frustrations(level, camps)
    return bounds_in_masks(*given, units)[0]


def voted(graphs, max_camps=None):
    """The level and the poll of the graphs that suit voting, and those graphs."""
    presolved = Presolved(Problem.of(batch_of(*graphs)), max_camps, Clock())
    suited = [graphs[each] for each in presolved.graph_of_component[presolved.poll.units > 0]]
    presolved = Presolved(Problem.of(batch_of(*suited)), max_camps, Clock())
    return presolved.level, presolved.poll, suited


@pytest.mark.parametrize("max_camps", [3, 4, None])
@pytest.mark.parametrize("unit", [1.0, 0.375, 2.0**-700, 2.0**700])
def test_votes_find_the_optimum_and_no_bound_passes_it(max_camps, unit):
    random, graphs = np.random.default_rng(0), []
    for _ in range(25):
        pairs = np.transpose(np.triu_indices(7, 1))[random.random(21) < 0.7]
        graphs.append([(*pair, unit * random.choice([-3, -1, -1, 1, 1, 2, 4])) for pair in pairs])
    level, poll, graphs = voted(graphs, max_camps)
    optima = [float(least_frustration(rows, max_camps)) for rows in graphs]
    camps, values, _ = search_by_votes(level, poll, SEED)
    assert len(graphs) > 20 and camps.max() < (max_camps or 7)
    assert values.tolist() == frustrations(level, camps).tolist() == optima
    for around in (camps, *random.integers(3, size=(5, len(camps)), dtype=np.int32)):
        bounds = bounds_in_units(level, poll.units, around)
        assert (bounds <= optima).all() and bounds.any()


def test_sizes_up_to_the_largest_agree_with_proofs():
    random = np.random.default_rng(1)
    graphs = [planted(random, nodes, 0.04) for nodes in (40, 63, 64, 65, 100, 127, 128, 128)]
    level, poll, _ = voted(graphs)
    assert np.diff(level.node_starts).max() == 128
    camps, values, _ = search_by_votes(level, poll, SEED)
    assert (values == frustrations(level, camps)).all()
    best, optima = camps.copy(), np.zeros(len(values))
    Proof(level, best, optima, np.arange(len(values)), 1e-10).work(Clock())
    assert values == pytest.approx(optima)
    assert 0.9 * values.sum() < bounds_in_units(level, poll.units, camps).sum()
    for around in (camps, *random.integers(2, size=(5, len(camps)), dtype=np.int32)):
        assert (bounds_in_units(level, poll.units, around) <= values).all()


def test_more_blocs_than_votes_have_camps_for_are_found_all_the_same():
    random, graphs, planted_values = np.random.default_rng(3), [], []
    for _ in range(30):
        ends = random.integers(96, size=(384, 2))
        ends[::3, 1] += ends[::3, 0] % 8 - ends[::3, 1] % 8
        negated = random.random(len(ends)) < 0.02
        friendly = (ends[:, 0] % 8 == ends[:, 1] % 8) ^ negated
        graphs.append([(*pair, 2 * sign - 1) for pair, sign in zip(ends, friendly, strict=True)])
        planted_values.append(negated.sum())
    assert len(voted(graphs)[2]) > 25
    method = method_for(SolverSettings(max_camps="any"))
    found = solve(Problem.of(batch_of(*graphs)), Budget(), method)
    assert (found.scores.frustration <= planted_values).all()


def test_a_hub_with_the_most_votes_follows_them():
    ring = [(1 + each, 1 + (each + 1) % 28, 1) for each in range(28)]
    for friends in (15, 28):
        spokes = [(0, 1 + each, 1 if each < friends else -1) for each in range(28)]
        level, poll, _ = voted([ring + spokes])
        assert search_by_votes(level, poll, SEED)[1].tolist() == [2 if friends < 28 else 0]


@pytest.mark.parametrize(
    ("network", "weights"),
    [
        (nx.watts_strogatz_graph(100, 4, 0), [1, -1]),
        (nx.connected_caveman_graph(14, 7), [1, -1]),
        (nx.wheel_graph(30), [1, -1]),
        (nx.gnm_random_graph(100, 300, seed=0), [-1]),
        (nx.gnm_random_graph(100, 300, seed=0), [1, -3]),
        (nx.gnm_random_graph(100, 300, seed=0), [1, -1.37]),
        (nx.gnm_random_graph(100, 300, seed=0), [5e-324, -5e-324]),
    ],
    ids=["ring", "cliques", "hub", "hostile", "heavy", "reals", "tiniest"],
)
def test_other_graphs_get_the_longer_search(network, weights):
    rows = [(*pair, weights[place % len(weights)]) for place, pair in enumerate(network.edges)]
    assert not Presolved(Problem.of(batch_of(rows)), None, Clock()).poll.units.any()


@pytest.mark.parametrize("max_camps", [3, "any"])
def test_a_result_is_the_same_alone_among_its_like_and_among_others(max_camps):
    random, method = np.random.default_rng(2), method_for(SolverSettings(max_camps=max_camps))
    graphs = [planted(random, nodes, 0.3) for nodes in (90, 12, 60)]
    other = [(node, node + 1, 0.3 * node - 20) for node in range(200)]
    alone = solve(Problem.of(batch_of(graphs[2])), Budget(), method)
    for before in (graphs[:2], [graphs[0], other]):
        among = solve(Problem.of(batch_of(*before, graphs[2])), Budget(), method)
        assert (among.scores.camp[-len(alone.scores.camp) :] == alone.scores.camp).all()
        assert among.lower_bound[-1] == alone.lower_bound[0]
