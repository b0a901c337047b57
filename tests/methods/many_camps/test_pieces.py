"""The reductions, bounds and numbering, each against brute force and without a good search."""

import itertools
from dataclasses import replace

import numpy as np
import pytest

from builders import batch_of, random_rows
from camp_cases import cases, partial, problem_from
from camps_oracle import are_connected, frustration, least_frustration
from signsplit.methods.many_camps import annealer
from signsplit.methods.many_camps.alignment import align
from signsplit.methods.many_camps.in_bytes import search_in_bytes
from signsplit.methods.many_camps.levels import frustrations
from signsplit.methods.many_camps.multilevel import agglomerate
from signsplit.methods.many_camps.packing import bounds_around
from signsplit.methods.many_camps.presolve import Presolved, level_of
from signsplit.methods.many_camps.proof import Proof
from signsplit.model.clock import Clock
from signsplit.model.problem import Problem

every_limit = pytest.mark.parametrize("max_camps", [3, 4, None])


def component_optimum(level, component):
    nodes = range(*level.node_starts[component : component + 2])
    rows = [
        (node, int(level.neighbours[arc]), level.weights[arc])
        for node in nodes
        for arc in range(*level.starts[node : node + 2])
        if level.neighbours[arc] > node
    ]
    pins = {node: node for node in nodes if level.pinned[node]}
    return float(least_frustration(rows, int(level.allowed[component]), pins))


def poor_camps(presolved):
    nodes = presolved.graphs.node_starts[-1]
    return presolved.projected(partial(np.random.default_rng(0).integers(3, size=nodes)))


@every_limit
@pytest.mark.parametrize("few_nodes", [0, 128], ids=["as if large", "small"])
def test_no_reduction_loses_the_optimum(max_camps, few_nodes, monkeypatch):
    """What the reductions settle, and the optima of what they leave, add up to the optimum."""
    monkeypatch.setattr("signsplit.methods.many_camps.presolve.FEW_NODES", few_nodes)
    monkeypatch.setattr("signsplit.methods.many_camps.presolve._MOST_POLISHES", 0)
    problem = problem_from(cases(max_camps))
    presolved = Presolved(problem, max_camps, Clock())
    level = presolved.level
    assert len(level.pinned) < 0.8 * problem.graphs.node_starts[-1]
    camps, bounds = agglomerate(level, np.uint64(0), Clock()), np.zeros(len(level.allowed))
    Proof(level, camps, bounds, np.arange(len(bounds)), 1e-13).work(Clock())
    optima = [component_optimum(level, each) for each in range(len(bounds))]
    assert frustrations(level, camps) == pytest.approx(optima, rel=1e-9, abs=0)
    restored = np.split(presolved.restored(camps, Clock())[0], problem.graphs.node_starts[1:-1])
    for case, own in zip(cases(max_camps), restored, strict=True):
        assert frustration(case.rows, case.by_node(own)) <= case.optimum * (1 + 1e-9)


@every_limit
def test_bounds_around_a_poor_partition_stay_below_the_optimum(max_camps):
    problem = problem_from(cases(max_camps))
    presolved = Presolved(problem, max_camps, Clock())
    level, camps = presolved.level, poor_camps(presolved)
    optima = np.array([component_optimum(level, each) for each in range(len(level.allowed))])
    bounds = bounds_around(level, camps, level.allowed > 0, Clock())
    assert (bounds <= optima * (1 + 1e-14)).all() and bounds.any()
    Proof(level, camps, bounds, np.arange(len(bounds)), 1e-10).work(Clock())
    assert (bounds <= optima * (1 + 1e-14)).all()
    assert bounds == pytest.approx(optima, rel=1e-9, abs=1e-300)


@every_limit
def test_numbering_keeps_pins_and_adds_no_frustration(max_camps):
    problem = problem_from(cases(max_camps))
    presolved = Presolved(problem, max_camps, Clock())
    graphs, pins = problem.graphs, problem.pins
    camps = presolved.restored(poor_camps(presolved), Clock())[0]
    earlier = np.random.default_rng(1).choice([-1, 0, 1, 2, 7, 10**9], len(camps))
    aligned = align(replace(problem, start=partial(earlier)), camps, max_camps)
    assert (aligned == pins.camp)[pins.known].all()
    assert aligned.min() >= 0 and aligned.max() < (max_camps or 2**31)
    for number, case in enumerate(cases(max_camps)):
        before, after = (
            case.by_node(each[graphs.node_span(number, number + 1)]) for each in (camps, aligned)
        )
        assert frustration(case.rows, after) <= frustration(case.rows, before) * (1 + 1e-12)
        assert max_camps or are_connected(case.rows, after, case.pins)


def renumber(rows, camps, earlier=None, max_camps=None):
    problem = Problem.of(batch_of(rows), start=partial(earlier or [-1] * len(camps)))
    return align(problem, np.array(camps, np.int32), max_camps).tolist()


THREE_BLOCS = [(0, 1, -1), (1, 2, 1), (2, 3, -1), (3, 4, 1), (4, 5, 1)]


def test_the_largest_camp_is_first():
    assert renumber(THREE_BLOCS, [0, 1, 1, 2, 2, 2]) == [2, 1, 1, 0, 0, 0]


def test_camps_keep_their_numbers_and_a_new_one_takes_none_that_was_in_use():
    assert renumber(THREE_BLOCS, [0, 1, 1, 2, 2, 2], [9, 9, 9, 0, 4, 4]) == [1, 9, 9, 4, 4, 4]


@pytest.mark.parametrize("max_camps", [3, None])
def test_a_tied_group_stays_where_it_was(max_camps):
    rows = [(0, 1, -9), (0, 2, 1), (2, 3, 5), (3, 1, 1), (0, 4, 9), (0, 5, 9), (0, 6, 9)]
    earlier = [2, 1, 1, 1, 2, 2, 2]
    assert renumber(rows, [0, 1, 0, 0, 0, 0, 0], earlier, max_camps) == earlier


@pytest.mark.parametrize(
    ("spokes", "weights", "faithful"),
    [
        (6, [1, -1, 2], True),
        (6, [3e-200, -3e-200], True),
        (6, [1, -1.37, 0.61], False),
        (6, [1, -1, 1, -1, 1, 500], False),
        (120, [1, -1], False),
    ],
)
def test_bytes_say_when_they_lose_weights_and_still_score_truly(spokes, weights, faithful):
    """On a wheel: reals, an outlier and a hub do not fit."""
    ends = [(0, 1 + each) for each in range(spokes)]
    ends += [(1 + each, 1 + (each + 1) % spokes) for each in range(spokes)]
    rows = [(*pair, weight) for pair, weight in zip(ends, itertools.cycle(weights))]
    level = level_of(Problem.of(batch_of(rows)), None)
    found = search_in_bytes(level, np.uint64(0), Clock())
    assert found.faithful[0] == faithful
    assert found.values == pytest.approx(frustrations(level, found.camps), rel=1e-12, abs=0)


def test_bytes_join_a_chain_although_no_two_lanes_agree():
    level = level_of(Problem.of(batch_of([(node, node + 1, 1.0) for node in range(100)])), None)
    assert search_in_bytes(level, np.uint64(0), Clock()).values[0] == 0


def test_grouping_does_not_tie_a_light_friend_to_a_node_that_has_a_heavy_one():
    """In each path, node 0 would otherwise often take 1, and then keep its enemy 2 away from it."""
    motif = (0, 1, 3.0), (1, 2, 10.0), (0, 2, -11.0)
    level = level_of(Problem.of(batch_of(*[motif] * 20)), None)
    for seed in range(5):
        camps = agglomerate(level, np.uint64(seed), Clock())
        assert frustrations(level, camps).tolist() == [3.0] * 20


def test_a_table_in_16_bits_anneals_as_well_as_one_in_floats(monkeypatch):
    """Beside it lies a component that is too small for 16 bits, and so takes the other way."""
    random = np.random.default_rng(0)
    graphs = batch_of(random_rows(random, 200, 20_000, "reals"), random_rows(random, 60, 1500))
    level, scales = level_of(Problem.of(graphs), None), []
    camps = agglomerate(level, np.uint64(0), Clock())

    def values(share):
        def scaled(*given):
            scales.append(in_16_bits(*given))
            return share * scales[-1]

        monkeypatch.setattr(annealer, "scales_in_16_bits", scaled)
        given = level, camps, np.array([300, 300]), annealer.Heat(), np.uint64(0), Clock()
        return annealer.fresh_anneal(*given, selecting=False)[1]

    in_16_bits = annealer.scales_in_16_bits
    rounded, exact = values(1), values(0)
    assert (scales[0] > 0).tolist() == [True, False]
    assert abs(rounded[0].mean() - exact[0].mean()) < exact[0].std()
    assert rounded[0].max() < frustrations(level, camps)[0]
    assert (rounded[1] == exact[1]).all()
