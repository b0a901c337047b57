"""Budgets, repeatability, and the steps that workers share."""

import pickle
import random
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from builders import batch_of, problem_of, random_rows, shared_data, shared_graphs, solved
from signsplit.engine.solving import method_for
from signsplit.kernels.graph.coalescing import coalesce_rows
from signsplit.methods.two_camps import search
from signsplit.methods.two_camps.components import Components, Incumbent
from signsplit.model.clock import Clock
from signsplit.model.result import StopReason
from signsplit.model.solver_settings import SolverSettings

HARD_ROWS = random_rows(np.random.default_rng(0), 400, 2400)
HARD = batch_of(HARD_ROWS)
# So hard that restarts end at different values.
HARDER = batch_of(random_rows(np.random.default_rng(0), 2400, 7000, "reals"))


def shipped(result):
    return pickle.loads(pickle.dumps(result))


def new_search(settings, graph=HARD):
    return method_for(settings).search(problem_of(graph), settings)


@pytest.mark.parametrize("solver", ["auto", "gradient"])
@pytest.mark.parametrize("restarts", [None, 5, 300])
def test_a_graphs_result_does_not_depend_on_its_batch(solver, restarts):
    rng, settings = np.random.default_rng(1), SolverSettings(solver=solver, restarts=restarts)
    kinds = ["signs", "reals", "integers"] * 4
    graphs = [random_rows(rng, 3 + 20 * k, 4 + 70 * k, kind) for k, kind in enumerate(kinds)]
    together = solved(batch_of(*graphs), settings)
    alone = [solved(batch_of(rows), settings) for rows in graphs]
    assert (together.scores.camp == np.concatenate([each.scores.camp for each in alone])).all()
    for field in ("agreement", "lower_bound", "restarts", "stop_reason", "restart_frustration"):
        assert getattr(together, field).tolist() == [
            value for each in alone for value in getattr(each, field)
        ]


@pytest.mark.parametrize("solver", ["auto", "gradient"])
def test_any_cut_of_the_batches_gives_the_same_result(solver):
    settings = SolverSettings(restarts=64 * 22 - 9, seed=3, solver=solver)
    whole = solved(HARDER, settings)
    initial = shipped(new_search(settings, HARDER).initial(Clock()))
    cuts = [range(1), range(1, 7), range(7, 21), range(7, 21), range(21, 22)]
    later = [
        shipped(new_search(settings, HARDER).restart([initial], each, Clock())) for each in cuts
    ]
    random.Random(0).shuffle(later)
    cut = new_search(settings, HARDER).finish([initial, *later], Clock())
    assert (cut.scores.camp == whole.scores.camp).all()
    assert cut.restart_frustration.tolist() == whole.restart_frustration.tolist()
    assert cut.restarts == len(cut.restart_frustration) == settings.restarts
    assert cut.scores.frustration <= cut.restart_frustration.min() < cut.restart_frustration.max()
    assert whole.stop_reason == StopReason.RESTARTS


def test_seeds_give_other_restarts():
    one, other = (solved(HARDER, SolverSettings(restarts=64, seed=seed)) for seed in (0, 1))
    assert one.restart_frustration.tolist() != other.restart_frustration.tolist()


def test_workers_exploring_together_keep_the_best_of_all():
    settings = SolverSettings(time_limit=60)
    workers = [new_search(settings) for _ in range(2)]
    known = [shipped(workers[0].initial(Clock()))]
    for stream in range(4):
        known.append(shipped(workers[stream % 2].improve(known, stream, Clock().within(0.02))))
    totals = [each.best.total for each in known]
    assert totals == sorted(totals, reverse=True)
    alone, together = (new_search(settings).finish(each, Clock()) for each in (known[:1], known))
    assert together.scores.frustration <= alone.scores.frustration - (totals[0] - totals[-1])


@pytest.mark.parametrize("solver", ["auto", "gradient"])
@pytest.mark.parametrize("restarts", [None, 10**9])
def test_a_time_limit_ends_the_search(solver, restarts):
    found = solved(HARD, SolverSettings(solver=solver, restarts=restarts, time_limit=0.2))
    assert found.stop_reason == StopReason.TIME
    assert 0 < found.restarts < 10**9


def test_no_time_at_all_still_gives_a_local_optimum():
    found = solved(HARD, SolverSettings(time_limit=1e-9))
    assert (found.scores.margin >= 0).all()
    assert found.stop_reason == StopReason.TIME


@pytest.mark.parametrize("budget", [{}, {"time_limit": 3600}, {"restarts": 10**9}])
def test_a_target_ends_the_search(budget):
    target = solved(HARD, SolverSettings()).scores.frustration[0]
    found = solved(HARD, SolverSettings(target=target, **budget))
    assert found.stop_reason == StopReason.TARGET
    assert found.scores.frustration <= target


def test_a_proof_ends_the_search():
    ring = [(k, (k + step) % 40, 1) for k in range(40) for step in (1, 2, 3)]
    found = solved(batch_of([*ring, (0, 20, -1)]), SolverSettings(time_limit=3600))
    assert (found.stop_reason, found.lower_bound, found.optimal) == (StopReason.OPTIMAL, 1, True)


def test_no_result_is_worse_than_its_start():
    large = batch_of(random_rows(np.random.default_rng(0), 2000, 10_000))
    good = solved(large, SolverSettings()).scores
    for solver in ("auto", "gradient"):
        hasty = SolverSettings(solver=solver, time_limit=1e-9)
        assert solved(large, hasty).scores.frustration > good.frustration
        assert solved(large, hasty, start=good.camp).scores.frustration <= good.frustration


def test_an_interrupt_ends_the_search():
    polls = iter(range(10**9))
    with pytest.raises(KeyboardInterrupt):
        solved(HARD, SolverSettings(restarts=10**8), interrupted=lambda: next(polls) > 100)


def test_scaling_the_weights_scales_the_result():
    plain = solved(HARD, SolverSettings()).scores.frustration
    for scale in (2.0**-400, 2.0**400):
        scaled = solved(replace(HARD, weight=HARD.weight * scale), SolverSettings())
        assert scaled.scores.frustration == plain * scale


def test_the_defaults_reach_every_proved_optimum_of_a_real_network():
    reference = pd.read_csv(shared_data("reference.csv"), index_col="graph_id")
    proved = reference[(reference.family == "signed-real") & (reference.status == "proved")]
    graphs = {
        name: graph for file in set(proved.file) for name, graph in shared_graphs(file).items()
    }
    found = [solved(graphs[name], SolverSettings()) for name in proved.index]
    assert [each.scores.frustration[0] for each in found] == proved.published_frustration.tolist()
    assert len(found) == 51


@pytest.mark.parametrize(("name", "best_known"), [("epinions_2500", 686), ("wiki_politics", 52122)])
def test_the_defaults_on_large_real_networks(name, best_known):
    graph = shared_graphs(f"real/{name}.parquet")[name]
    assert solved(graph, SolverSettings()).scores.frustration <= best_known


def test_a_giant_graphs_second_thread_changes_nothing(monkeypatch):
    usual = solved(HARD, SolverSettings()).scores.camp
    monkeypatch.setattr(search, "_GIANT_ROWS", 0)
    assert (solved(HARD, SolverSettings()).scores.camp == usual).all()


def test_descent_is_linear_along_a_chain_of_ever_heavier_edges():
    """Each pass in node order moves every wall by one node: minutes, if nothing else is done."""
    rng, nodes = np.random.default_rng(0), 200_000
    source, target = np.arange(nodes - 1, dtype=np.int32), np.arange(1, nodes, dtype=np.int32)
    weight = 10.0 * target * rng.choice([-1, 1], nodes - 1)
    couplings = coalesce_rows(
        np.array([0, nodes]), np.array([0, nodes - 1]), source, target, weight
    )
    path = Components(couplings, np.array([0, nodes]))
    assert Incumbent.descended_from(path, np.ones(nodes, np.int8)).total == 0


@pytest.mark.parametrize("solver", ["auto", "gradient"])
def test_a_time_limit_and_an_interrupt_cut_gradient_descent_short(solver):
    endless = SolverSettings(solver=solver, steps=10**8, time_limit=0.05)
    assert solved(HARD, endless).stop_reason == StopReason.TIME
    with pytest.raises(KeyboardInterrupt):
        solved(HARD, endless.model_copy(update={"time_limit": 1e6}), interrupted=lambda: True)


def test_a_target_that_is_met_at_once_does_not_discard_a_better_start():
    good = solved(HARD, SolverSettings()).scores
    easy = SolverSettings(solver="gradient", target=2400)
    assert solved(HARD, easy, start=good.camp).scores.frustration == good.frustration


@pytest.mark.parametrize("budget", [{"steps": 10**8}, {"restarts": 10**12}])
def test_a_budget_that_would_never_end_is_refused(budget):
    with pytest.raises(ValueError, match="need a time limit"):
        SolverSettings(**budget)


@pytest.mark.parametrize("budget", [{"target": 12.0}, {"time_limit": 0.002}])
def test_small_graphs_are_solved_together_under_a_target_or_a_tiny_limit(budget, monkeypatch):
    rng, searches, begin = np.random.default_rng(1), [], search.FullSearch.initial
    graphs = [random_rows(rng, 10 + k % 30, 30 + 3 * (k % 30)) for k in range(300)]
    settings = SolverSettings(**budget)
    alone = [solved(batch_of(rows), SolverSettings(target=settings.target)) for rows in graphs[:30]]
    monkeypatch.setattr(
        search.FullSearch, "initial", lambda *given: searches.append(given) or begin(*given)
    )
    together = solved(batch_of(*graphs), settings)
    assert len(searches) == 1
    other = StopReason.TARGET if settings.target else StopReason.TIME
    assert set(together.stop_reason) - {StopReason.EFFORT} == {StopReason.OPTIMAL, other}
    if settings.target:
        for field in ("lower_bound", "stop_reason"):
            assert getattr(together, field)[:30].tolist() == [getattr(it, field) for it in alone]
