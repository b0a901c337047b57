from collections import Counter

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import signsplit
from builders import batch_of, problem_of, random_rows
from signsplit.analysis.significance import null_samples, significance
from signsplit.engine import null_model
from signsplit.engine.solving import method_for
from signsplit.model.solver_settings import SolverSettings

SETTINGS = SolverSettings()


def null_frustrations(graphs, settings, samples, **given):
    problem = problem_of(graphs, **given)
    return null_model.null_frustrations(problem, settings, method_for(settings), samples)


def test_every_order_of_the_weights_is_equally_likely_and_lone_nodes_stay_lone():
    graph = batch_of([(0, 1, 1), (1, 1, 0), (1, 2, 2), (2, 3, 3), (3, 4, 4)])
    weights = null_samples(graph, np.zeros(4800, int), 1 + np.arange(4800), 0).weight.reshape(-1, 5)
    assert not weights[:, 1].any()
    orders = Counter(map(tuple, weights))
    assert len(orders) == 24
    assert stats.chisquare(list(orders.values())).pvalue > 0.001


def test_samples_depend_on_the_seed_but_not_on_how_the_work_is_cut(monkeypatch):
    rng = np.random.default_rng(0)
    graphs = batch_of(*(random_rows(rng, 20, 60, "reals") for _ in range(3)))
    whole = null_frustrations(graphs, SETTINGS, range(10))
    monkeypatch.setattr(null_model, "_ROWS_PER_CALL", 150)
    assert (null_frustrations(graphs.between(1, 3), SETTINGS, range(4, 9)) == whole[1:, 4:9]).all()
    assert (null_frustrations(graphs, SolverSettings(seed=1), range(10)) != whole).any()


def test_pins_hold_in_the_samples():
    path = [(0, 1, 2), (1, 2, 1)]
    pins = np.int8([0, 0, 0, 1, 0, -1])
    nulls = null_frustrations(batch_of(path, path), SETTINGS, range(3), pins=pins)
    assert nulls.tolist() == [[0, 0, 0], [1, 1, 1]]


def test_p_values_are_uniform_on_random_signs():
    rng = np.random.default_rng(2)
    graphs = batch_of(*(random_rows(rng, 16, 48, "reals") for _ in range(200)))
    found = significance(null_frustrations(graphs, SETTINGS, range(50)))
    assert stats.kstest(found.p_value - 0.01, "uniform").pvalue > 0.01


def test_the_summary_counts_ties_against_the_graph():
    nulls = np.array([[2.0, 4.0, 5.0, 6.0], [0.3, 0.3, 0.1 + 0.2, 0.3]])
    found = significance(nulls)
    assert found.null_mean == pytest.approx([5, 0.3])
    assert found.null_std.tolist() == [1, 0]
    np.testing.assert_equal(found.z_score, [-3, np.nan])
    assert found.p_value.tolist() == [0.25, 1]


def test_a_good_start_does_not_make_a_random_graph_significant():
    rows = pd.DataFrame(random_rows(np.random.default_rng(3), 300, 1500), columns=["u", "v", "w"])
    weak = {"solver": "gradient", "null_samples": 19}
    cold = signsplit.partition(rows, **weak)
    warm = signsplit.partition(rows, previous=signsplit.partition(rows).camps, **weak)
    assert warm.frustration < cold.frustration
    assert (warm.p_value, warm.z_score) == (cold.p_value, cold.z_score)
    assert cold.z_score == pytest.approx((cold.frustration - cold.null_mean) / cold.null_std)
