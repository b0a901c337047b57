"""Anneals of components that are too large for brute force."""

import numpy as np
import pytest

from builders import batch_of, random_rows, solved
from camp_cases import partial
from signsplit.engine.solving import method_for, solve
from signsplit.methods.many_camps import annealer
from signsplit.methods.many_camps.annealer import Heat, chain_anneal, fresh_anneal
from signsplit.methods.many_camps.camp_numbers import numbered_by_size
from signsplit.methods.many_camps.chains import suits_a_chain
from signsplit.methods.many_camps.incumbent import Incumbent
from signsplit.methods.many_camps.levels import descended, frustrations, node_counts, per_node
from signsplit.methods.many_camps.multilevel import agglomerate
from signsplit.methods.many_camps.presolve import Presolved, level_of
from signsplit.methods.many_camps.recolouring import recoloured, suits_recolouring
from signsplit.model.camps import PartialCamps
from signsplit.model.clock import Clock
from signsplit.model.problem import Problem
from signsplit.model.solver_settings import SolverSettings

SEED = np.uint64(0)


def level_with_camps(problem, max_camps=None):
    level = Presolved(problem, max_camps, Clock()).level
    return level, agglomerate(level, SEED, Clock())


def mixed_rows(nodes, first=0):
    random = np.random.default_rng(nodes)
    rows = random_rows(random, nodes, 8 * nodes)
    return [(first + u, first + v, random.normal()) for u, v, _ in rows]


def test_camps_are_numbered_by_size_within_their_components():
    level, camps = level_with_camps(Problem.of(batch_of(mixed_rows(200), mixed_rows(300))))
    numbered = camps.copy()
    in_use, large = numbered_by_size(level, numbered)
    assert frustrations(level, numbered).tolist() == frustrations(level, camps).tolist()
    for component in range(len(in_use)):
        nodes = slice(*level.node_starts[component : component + 2])
        sizes = np.bincount(numbered[nodes], np.diff(level.starts)[nodes])
        assert len(sizes) == in_use[component] > large[component] > 1
        assert (np.diff(sizes) <= 0).all()


def test_a_chain_beats_lanes_that_visit_as_many_nodes():
    level, camps = level_with_camps(Problem.of(batch_of(mixed_rows(1500))))
    assert suits_a_chain(level, camps).tolist() == [True]
    chained = chain_anneal(level, camps, np.array([16 * 40]), SEED, Clock(), fresh=True)
    in_lanes, _ = fresh_anneal(level, camps, np.array([40]), Heat(), SEED, Clock(), selecting=False)
    values = [frustrations(level, descended(level, each, Clock())) for each in (chained, in_lanes)]
    assert values[0] < min(values[1], frustrations(level, camps))


def test_no_chain_runs_under_a_limit_that_binds():
    assert not suits_a_chain(*level_with_camps(Problem.of(batch_of(mixed_rows(1500))), 3)).any()


def test_chains_are_for_mixed_graphs_and_not_for_lattices_of_many_camps():
    random, cells = np.random.default_rng(0), np.arange(80**2).reshape(80, 80)
    pairs = [zip(cells.flat, np.roll(cells, 1, axis).flat, strict=True) for axis in (0, 1)]
    lattice = [(u, v, random.normal(0.2)) for each in pairs for u, v in each]
    for rows, suited in (lattice, False), (random_rows(random, 6000, 18_000), True):
        assert suits_a_chain(*level_with_camps(Problem.of(batch_of(rows)))).any() == suited


def pinned_pair_of_components():
    """A large component and a small one, with three pins each."""
    graphs, pins = batch_of(mixed_rows(1200) + mixed_rows(60, 1200)), np.full(1260, -1)
    pins[[0, 1, 2, -3, -2, -1]] = range(6)
    return Problem.of(graphs, pins=partial(pins)), pins


def test_a_chain_keeps_pins_apart_and_leaves_other_components_alone():
    level, camps = level_with_camps(pinned_pair_of_components()[0])
    large = node_counts(level) > 1000
    found = chain_anneal(level, camps, 50 * large, SEED, Clock(), fresh=True)
    assert np.array_equal(found[~per_node(level, large)], camps[~per_node(level, large)])
    assert len(set(found[level.pinned & per_node(level, large)])) == 3


@pytest.mark.parametrize("time_limit", [None, 1.0])
def test_a_search_with_chains_keeps_pins(time_limit):
    problem, pins = pinned_pair_of_components()
    settings = SolverSettings(max_camps="any", time_limit=time_limit)
    camps = solve(problem, settings, method_for(settings), Clock()).scores.camp
    assert camps[pins >= 0].tolist() == pins[pins >= 0].tolist()


def test_a_graph_with_a_chain_gets_the_same_camps_in_any_batch():
    settings, rows = SolverSettings(max_camps="any"), mixed_rows(1100)
    alone, among = (solved(batch_of(rows, *more), settings) for more in ([], [mixed_rows(1300)]))
    assert alone.scores.camp.tolist() == among.scores.camp[:1100].tolist()


def test_an_anneal_that_is_short_of_time_cools_quickly_and_is_kept(monkeypatch):
    class Short(Clock):
        def seconds_left(self):
            return 1e-9 if calls else 1.0

    def counted(*arguments):
        calls.append(cool(*arguments))

    level, camps = level_with_camps(Problem.of(batch_of(mixed_rows(1500))))
    calls, cool = [], annealer.cool
    monkeypatch.setattr(annealer, "cool", counted)
    found = chain_anneal(level, camps, np.array([10**6]), SEED, Short(), fresh=True)
    assert len(calls) == 2
    assert frustrations(level, descended(level, found, Clock())) < 1.1 * frustrations(level, camps)


def test_a_few_friends_among_slight_enemies_are_melted():
    """Modularity. Were the friends taken for outliers, no heat would move a node."""
    random, nodes = np.random.default_rng(0), 300
    linked = np.triu(random.random((nodes, nodes)) < 0.02, 1)
    degrees = (linked | linked.T).sum(axis=0)
    weights = linked - np.outer(degrees, degrees) / degrees.sum()
    rows = [(u, v, weights[u, v]) for u, v in zip(*np.triu_indices(nodes, 1), strict=True)]
    level, camps = level_with_camps(Problem.of(batch_of(rows)))
    sweeps = np.full(len(level.allowed), 200)
    _, values = fresh_anneal(level, camps, sweeps, Heat(), SEED, Clock(), selecting=False)
    assert np.median(values.sum(axis=0)) < 0.96 * frustrations(level, camps).sum()


def test_a_first_chain_finds_two_faint_blocs_in_a_large_graph():
    """A chain of this length with five camps leaves a quarter more frustration."""
    random = np.random.default_rng(0)
    bloc, (one, other) = random.integers(2, size=50_000), random.integers(50_000, size=(2, 150_000))
    wrong = random.random(len(one)) < 0.15
    signs = np.where((bloc[one] == bloc[other]) ^ wrong, 1, -1)
    graph = batch_of(list(zip(one.tolist(), other.tolist(), signs.tolist(), strict=True)))
    level, camps = level_with_camps(Problem.of(graph))
    best = Incumbent(level, camps, frustrations(level, camps), Clock())
    best.chain(suits_a_chain(level, camps), 0, SEED)
    assert best.values.sum() < 0.75 * wrong.sum()


@pytest.mark.parametrize("pinned", [False, True])
def test_recolouring_takes_down_a_wall_between_two_numberings(pinned):
    """A band of three blocs, of which two have swapped their numbers in the second half."""
    nodes = np.arange(3000)
    rows = [(u, u + step, 1 if step % 3 == 0 else -1) for u in range(2990) for step in range(1, 10)]
    graph, known = batch_of(rows), pinned & (nodes[:-1] < 3)
    level = level_of(Problem.of(graph, pins=PartialCamps(nodes[:-1] % 3, known)), 3)
    camps = np.where(nodes < 1500, nodes % 3, -nodes % 3)[:-1].astype(np.int32)
    assert frustrations(level, descended(level, camps.copy(), Clock()))[0] > 0
    assert suits_recolouring(level, camps, np.array([True])).all()
    assert frustrations(level, recoloured(level, camps, SEED, Clock()))[0] == 0
