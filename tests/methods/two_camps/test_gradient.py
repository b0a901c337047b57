import numba
import numpy as np
import pytest

from builders import batch_of, random_rows, shared_graphs, solved
from signsplit.kernels.anneal.gradient import loss_and_gradient
from signsplit.model.result import StopReason
from signsplit.model.solver_settings import SolverSettings


@numba.njit
def loss_at(rows, state):
    gradient = np.zeros(len(state))
    return loss_and_gradient(rows, (0, len(rows[0])), 1.0, state, gradient), gradient


@pytest.mark.parametrize("size", [0.1, 30], ids=["positive energy", "negative energy"])
def test_the_gradient_matches_finite_differences(size):
    random = np.random.default_rng(0)
    graph = batch_of([(u, v, abs(w)) for u, v, w in random_rows(random, 10, 60, "reals")])
    state = size * random.random(10)
    differences = [
        (loss_at(graph.rows, state + nudge)[0] - loss_at(graph.rows, state - nudge)[0]) / 2e-5
        for nudge in 1e-5 * np.eye(10)
    ]
    assert loss_at(graph.rows, state)[1] == pytest.approx(differences, rel=1e-6)


@pytest.mark.parametrize(("name", "frustration"), [("bitcoin_otc", 1650), ("bitcoin_alpha", 1100)])
def test_the_published_methods_results(name, frustration):
    graph = shared_graphs(f"real/{name}.parquet")[name]
    found = solved(graph, SolverSettings(solver="gradient", restarts=1))
    assert found.scores.frustration == frustration


def test_only_random_restarts_component_a_hostile_pair():
    pair = batch_of([("a", "b", -1)])
    found = solved(pair, SolverSettings(solver="gradient", restarts=50))
    assert found.restart_frustration.tolist() == [1, 0]
    assert (found.restarts, found.stop_reason) == (2, StopReason.OPTIMAL)


def test_auto_is_never_worse():
    random = np.random.default_rng(1)
    graphs = batch_of(*(random_rows(random, 80, 300, "reals") for _ in range(30)))
    gradient, auto = (
        solved(graphs, SolverSettings(solver=solver)).scores.frustration
        for solver in ("gradient", "auto")
    )
    assert (auto <= gradient).all()
