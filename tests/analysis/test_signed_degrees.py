from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from scipy import stats

import signsplit
from builders import batch_of, problem_of, random_rows
from signsplit.analysis.signed_degrees import rewired_samples
from signsplit.analysis.significance import significance
from signsplit.engine.null_model import null_frustrations
from signsplit.engine.solving import method_for
from signsplit.model.solver_settings import SolverSettings

SETTINGS = SolverSettings()


def canonical(rows):
    return sorted(rows, key=lambda row: (min(row[:2]), max(row[:2]), row[2]))


def samples_of(rows, numbers):
    drawn = rewired_samples(batch_of(canonical(rows)), np.zeros(len(numbers), int), numbers, 0)
    columns = (column.reshape(len(numbers), -1).tolist() for column in drawn.rows)
    return [list(zip(*sample, strict=True)) for sample in zip(*columns, strict=True)]


def degrees(rows):
    return Counter((end, np.sign(w), u == v) for u, v, w in rows if w for end in (u, v))


def test_degrees_loops_and_weights_are_kept_in_a_multigraph():
    rows = [*random_rows(np.random.default_rng(0), 12, 60, "reals"), (3, 3, -2.0), (12, 12, 0.0)]
    same, *samples = samples_of(rows, np.arange(6))
    assert same == canonical(rows)
    for sample in samples:
        assert sample == canonical(sample) != same
        assert degrees(sample) == degrees(rows)
        assert sorted(w for *_, w in sample) == sorted(w for *_, w in rows)
    assert samples_of(rows, np.arange(3, 5)) == samples[2:4]
    assert samples_of([(0, 0, 1.0)], np.arange(2)) == [[(0, 0, 1.0)]] * 2


@pytest.mark.parametrize("complete", [False, True])
def test_every_graph_with_those_degrees_is_equally_likely(complete):
    """Six nodes have 15 perfect matchings. In a complete graph only the signs can move."""
    hostile = {(0, 1), (2, 3), (4, 5)}
    pairs = combinations(range(6), 2) if complete else hostile
    graph = batch_of(canonical([(*pair, -1 if pair in hostile else 1) for pair in pairs]))
    seen = Counter()
    for seed in range(600):
        u, v, w = rewired_samples(graph, np.zeros(1, int), np.ones(1, int), seed).rows
        seen[frozenset(map(frozenset, zip(u[w < 0], v[w < 0], strict=True)))] += 1
    assert len(seen) == 15
    assert stats.chisquare(list(seen.values())).pvalue > 0.001


def test_p_values_are_uniform_where_degrees_explain_the_balance():
    """Signs are independent, and one node is disliked. The shuffle mistakes that for balance."""
    rng = np.random.default_rng(1)
    pairs = np.array(list(combinations(range(14), 2)))
    graphs = []
    for _ in range(150):
        linked = pairs[rng.random(len(pairs)) < 0.5]
        sign = np.where(rng.random(len(linked)) < np.where(linked[:, 0], 0.15, 0.9), -1, 1)
        graphs.append(list(zip(*linked.T, sign * rng.uniform(1, 1.1, len(sign)), strict=True)))
    given = problem_of(batch_of(*graphs)), SETTINGS, method_for(SETTINGS), range(40)
    shuffled, rewired = (
        significance(null_frustrations(*given, model=model)).p_value
        for model in ("shuffle", "signed-degree")
    )
    assert stats.kstest(rewired - 1 / 80, "uniform").pvalue > 0.01
    assert shuffled.mean() < 0.3


def test_a_null_model_needs_samples():
    with pytest.raises(signsplit.InputError, match="needs a number of null samples"):
        signsplit.partition(np.eye(3) - 1, null_model="signed-degree")
