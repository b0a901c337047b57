"""Whole searches for many camps, through the engine."""

import itertools
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

from builders import batch_of, random_rows, shared_data, shared_graphs
from camp_cases import cases, partial, problem_from
from camps_oracle import are_connected, frustration, margin
from signsplit.engine.solving import method_for, solve
from signsplit.methods.many_camps import annealer
from signsplit.methods.many_camps.presolve import Presolved
from signsplit.model.camps import PartialCamps
from signsplit.model.clock import Clock
from signsplit.model.problem import Problem
from signsplit.model.result import StopReason
from signsplit.model.solver_settings import SolverSettings

every_limit = pytest.mark.parametrize("max_camps", [3, 4, None])
RANDOM = np.random.default_rng(0)
# Sparse, dense, with real weights, and in several components.
HARD = [
    random_rows(RANDOM, 300, 1500),
    random_rows(RANDOM, 60, 1500),
    random_rows(RANDOM, 150, 600, "reals"),
    [(u + 50 * k, v + 50 * k, w) for k in range(4) for u, v, w in random_rows(RANDOM, 50, 250)],
]


def solved(problem, max_camps, **options):
    settings = SolverSettings(max_camps=max_camps or "any", **options)
    return solve(problem, settings, method_for(settings))


@every_limit
@pytest.mark.parametrize("prove", [None, 60])
def test_small_graphs_agree_with_brute_force(max_camps, prove):
    problem = problem_from(cases(max_camps))
    result = solved(problem, max_camps, prove=prove)
    scores = result.scores
    for number, case in enumerate(cases(max_camps)):
        nodes = problem.graphs.node_span(number, number + 1)
        camps, value = case.by_node(scores.camp[nodes]), scores.frustration[number]
        exact, total = frustration(case.rows, camps), sum(abs(w) for *_, w in case.rows)
        assert camps | case.pins == camps
        assert (
            max(camps.values()) < max_camps
            if max_camps
            else are_connected(case.rows, camps, case.pins)
        )
        assert scores.camp_count[number] == len(set(camps.values()))
        assert value == pytest.approx(float(exact), rel=1e-12, abs=0)
        assert exact <= case.optimum * (1 + Fraction(1, 10**9))
        assert result.optimal[number] or Fraction(result.lower_bound[number]) <= case.optimum
        margins = [float(margin(case.rows, camps, node, max_camps)) for node in camps]
        assert scores.margin[nodes] == pytest.approx(margins, abs=1e-12 * total)
    # Rounding can hide the lightest of weights that lie 300 orders of magnitude apart.
    assert result.optimal.mean() > (0.88 if prove else 0.6)


@every_limit
@pytest.mark.parametrize("restarts", [None, 70])
def test_a_result_does_not_depend_on_the_batch(max_camps, restarts):
    graphs = [*HARD, cases(max_camps)[1].rows]
    together = solved(Problem.of(batch_of(*graphs)), max_camps, restarts=restarts)
    alone = [solved(Problem.of(batch_of(rows)), max_camps, restarts=restarts) for rows in graphs]
    for read in (lambda r: r.scores.camp, lambda r: r.lower_bound, lambda r: r.restart_frustration):
        assert np.array_equal(read(together), np.concatenate([read(each) for each in alone]))
    if restarts:
        assert together.listed_restarts.tolist() == [70, 70, 70, 70, 1]
        assert alone[0].restart_frustration.min() >= alone[0].scores.frustration[0]


def test_restarts_give_the_same_however_they_are_cut():
    settings = SolverSettings(max_camps="any", restarts=64 * 9)
    method, problem = method_for(settings), Problem.of(batch_of(HARD[3]))
    known = [method.search(problem, settings).initial(Clock())]
    for batches in (range(7, 9), range(1), range(1, 7), range(1)):
        known.append(method.search(problem, settings).restart(known[:1], batches, Clock()))
    cut = method.search(problem, settings).finish(known, Clock())
    whole = solve(problem, settings, method)
    assert np.array_equal(cut.scores.camp, whole.scores.camp)
    assert np.array_equal(cut.restart_frustration, whole.restart_frustration)


def test_an_anneal_goes_on_where_a_call_ended(monkeypatch):
    """Each call is cut short here by a schedule that overstates its work."""
    problem, schedule = Problem.of(batch_of(*HARD)), annealer.Schedule
    whole = solved(problem, 3, restarts=1)
    monkeypatch.setattr(
        annealer, "Schedule", lambda a, b, work, *rest: schedule(a, b, work << 20, *rest)
    )
    assert np.array_equal(solved(problem, 3, restarts=1).scores.camp, whole.scores.camp)


@pytest.mark.parametrize("max_camps", [3, None])
def test_no_result_is_worse_than_its_start_even_without_time(max_camps):
    problem = Problem.of(batch_of(HARD[0]))
    good = solved(problem, max_camps, restarts=128).scores
    start = (good.camp + 1) % (max_camps or 10**6)
    hurried = solved(replace(problem, start=partial(start)), max_camps, time_limit=1e-6)
    assert np.array_equal(hurried.scores.camp, start)
    assert solved(problem, max_camps, time_limit=1e-6).scores.frustration > good.frustration


@every_limit
def test_no_node_gains_alone_after_others_went_back_to_their_start(max_camps):
    random, settings = np.random.default_rng(2), SolverSettings(max_camps=max_camps or "any")
    problem = Problem.of(batch_of(*(random_rows(random, 300, 1200) for _ in range(20))))
    found, method = solved(problem, max_camps, time_limit=1e-6).scores, method_for(settings)
    start = partial(random.integers(3, size=len(found.camp)))
    aligned = method.score(problem.graphs, method.align(replace(problem, start=start), found.camp))
    assert aligned.margin.min() == found.margin.min() == 0
    assert (aligned.frustration <= found.frustration).all()


def test_a_start_with_too_many_camps_is_cut_down():
    problem = Problem.of(batch_of(HARD[0]))
    start = partial(solved(problem, None).scores.camp)
    assert solved(replace(problem, start=start), 3).scores.camp.max() == 2


def test_a_timed_search_ends_at_its_target():
    problem = Problem.of(batch_of(random_rows(np.random.default_rng(1), 2000, 10_000)))
    target = solved(problem, 3).scores.frustration[0] - 1
    result = solved(problem, 3, time_limit=60, target=target)
    assert result.scores.frustration[0] <= target and result.stop_reason[0] == StopReason.TARGET


def test_a_hub_with_very_many_camps():
    """Nothing may take time or memory by the square of the camps, or of a degree."""
    pairs = 50_000
    rows = [(2 * k + 1, 2 * k + 2, 3.0) for k in range(pairs)]
    rows += [(0, node, 1.0 if node % 2 else -2.0) for node in range(1, 2 * pairs + 1)]
    result = solved(Problem.of(batch_of(rows)), None)
    assert result.scores.camp_count[0] == pairs + 1
    assert result.scores.frustration[0] == pairs and result.optimal[0]


def test_the_small_public_multicuts_get_their_optima():
    optima = pd.read_csv(shared_data("reference_camps.csv")).set_index("graph_id")
    for name, graph in list(shared_graphs("camps/multicut_small.parquet").items())[::5]:
        result = solved(Problem.of(graph), None, prove=60)
        assert result.optimal[0]
        assert result.scores.frustration[0] == pytest.approx(
            optima.published_frustration[name], abs=1e-5
        )


def test_close_knit_groups_move_as_wholes():
    """No single move parts two cliques that share a camp, and few lanes get all pairs right."""
    rng, size, count = np.random.default_rng(0), 6, 20
    rows = [
        (size * clique + one, size * clique + other, 1.0)
        for clique in range(count)
        for one, other in itertools.combinations(range(size), 2)
    ]
    # Round a ring, each clique has one friend and two enemies in the next, or the reverse.
    for clique, sign in enumerate(rng.choice([-1.0, 1.0], count)):
        near, far = size * clique, size * ((clique + 1) % count) + 3
        rows += [(near + each, far + each, sign if each else -sign) for each in range(3)]
    assert solved(Problem.of(batch_of(rows)), None).scores.frustration[0] == count


@pytest.mark.parametrize(("nodes", "pinned"), [(128, 124), (300, 60), (300, 150)])
def test_many_different_pins_hold(nodes, pinned):
    """The pins come last, so that they do not name the groups that are contracted."""
    rng = np.random.default_rng(0)
    rows = [(node, (node + 1) % nodes, 1.0) for node in range(nodes)]
    rows += [(u, v, 1.0) for u, v in rng.integers(nodes, size=(3 * nodes, 2)).tolist()]
    pins = partial([-1] * (nodes - pinned) + list(range(pinned)))
    camps = solved(Problem.of(batch_of(rows), pins=pins), None, restarts=1).scores.camp
    assert camps[-pinned:].tolist() == list(range(pinned))


@every_limit
def test_ladders_of_friends_are_not_cut(max_camps):
    """Borders between camps move along them in step, so many lanes can keep the same number."""
    ladders = [
        [(node, node + 2, 1.0) for node in range(nodes - 2)]
        + [(node, node + 1, 1.0) for node in range(0, nodes, 2)]
        for nodes in (*range(10, 130, 2), 1000)
    ]
    assert not solved(Problem.of(batch_of(*ladders)), max_camps).scores.frustration.any()


@pytest.mark.parametrize("max_camps", [3, "any"])
def test_friends_around_one_hub_do_no_worse_than_in_two_camps(max_camps):
    random, nodes = np.random.default_rng(0), np.arange(60**2).reshape(60, 60)
    pairs = [zip(nodes.flat, np.roll(nodes, 1, axis).flat, strict=True) for axis in (0, 1)]
    rows = [(one, other, 1.0) for each in pairs for one, other in each]
    graphs = batch_of(rows + [(node, nodes.size, random.normal(0, 1.1)) for node in nodes.flat])
    two, more = (solved(Problem.of(graphs), most) for most in (2, max_camps))
    assert more.scores.frustration[0] <= two.scores.frustration[0] + 1e-9


@pytest.mark.parametrize("heavy", [1, 1e9])
@pytest.mark.parametrize("seed", range(4))
def test_a_few_true_pins_do_not_spoil_a_balanced_graph(seed, heavy):
    random, nodes = np.random.default_rng(seed), 5000
    ends, planted = random.integers(nodes, size=(2, 4 * nodes)), random.integers(3, size=nodes)
    weights = np.where(np.equal(*planted[ends]), 1.0, -1) * heavy ** (
        random.random(4 * nodes) < 0.15
    )
    used, problem = np.unique(ends), Problem.of(batch_of(list(zip(*ends, weights, strict=True))))
    pins = PartialCamps(planted[used].astype(np.int32), np.isin(used, ends[0, :3]))
    scores = solved(replace(problem, pins=pins), 3).scores
    assert scores.frustration[0] == 0 and (pins.over(scores.camp) == scores.camp).all()


@pytest.mark.parametrize("max_camps", [3, 4])
def test_a_signed_tree_is_settled_by_the_reductions(max_camps):
    random, children = np.random.default_rng(0), np.arange(1, 20_000)
    parents, signs = random.integers(children), random.choice([-1.0, 1.0], len(children))
    problem = Problem.of(batch_of(list(zip(children, parents, signs, strict=True))))
    assert not len(Presolved(problem, max_camps, Clock()).level.allowed)
    scores = solved(problem, max_camps).scores
    assert scores.frustration[0] == 0 and scores.camp.max() < max_camps
