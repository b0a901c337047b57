"""Bounds and proofs against exact arithmetic, where weights of very different scales meet."""

import itertools
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

import signsplit
from builders import random_rows, shared_data

SCALES = [5e-324, 1e-320, 1e-300, 1e-150, 1e-9, 1e-3, 1, 1e3, 1e9, 1e12, 1e15]


def solved(rows, **options):
    return signsplit.partition(pd.DataFrame(rows, columns=["u", "v", "weight"]), **options)


def exact_frustration(rows, camps):
    return sum(Fraction(abs(w)) for u, v, w in rows if (w < 0) == (camps[u] == camps[v]))


def exact_optimum(rows):
    """Brute force in Python's integers, in units of the smallest float."""
    nodes = sorted({end for row in rows for end in row[:2]})
    choices = np.arange(2 ** (len(nodes) - 1))
    side = {node: choices >> bit & 1 for bit, node in enumerate(nodes)}
    totals = np.zeros(len(choices), object)
    for u, v, w in rows:
        totals[(w < 0) == (side[u] == side[v])] += int(Fraction(abs(w)) * 2**1074)
    return Fraction(totals.min(), 2**1074)


def mixed_rows(rng):
    nodes = rng.choice([4, 6, 8, 10, 15], p=[0.2, 0.25, 0.25, 0.2, 0.1])
    rows = random_rows(rng, nodes, rng.integers(nodes, 6 * nodes))
    scales = rng.choice(SCALES, rng.integers(1, 4))
    scales = rng.choice(scales, len(rows), p=rng.dirichlet(np.ones(len(scales))))
    # Powers of two make exact ties, which are the hard case, and no ties up to rounding.
    sizes = (
        2.0 ** rng.integers(3, size=len(rows))
        if rng.random() < 0.5
        else 1 + 3 * rng.random(len(rows))
    )
    return [(u, v, sign * size) for (u, v, sign), size in zip(rows, sizes * scales, strict=True)]


@pytest.mark.parametrize("budget", [{}, {"prove": 0.05}])
def test_no_bound_or_proof_is_false_at_any_mix_of_scales(budget):
    rng, proved = np.random.default_rng(len(budget)), 0
    for _ in range(250):
        rows = mixed_rows(rng)
        result, optimum = solved(rows, **budget), exact_optimum(rows)
        value = exact_frustration(rows, result.camps)
        assert result.frustration == pytest.approx(float(value), rel=3e-16, abs=0)
        assert float(value) <= float(optimum) * (1 + 1e-13)
        if result.optimal:
            assert value == optimum and result.lower_bound == result.frustration, rows
        else:
            assert Fraction(result.lower_bound) <= optimum, rows
        proved += result.optimal
    assert proved > 100


def test_a_few_heavy_enemies_do_not_end_the_search_or_loosen_the_bound():
    rows = random_rows(np.random.default_rng(0), 2000, 8000, "reals")
    rows += [(u, v, -1e12) for u, v in itertools.combinations(range(3), 2)]
    first, longer = solved(rows), solved(rows, time_limit=0.2)
    assert not first.optimal and longer.stop_reason == "time"
    assert first.lower_bound < min(first.frustration, longer.frustration) - 100


def test_the_smallest_weights_there_are_give_the_optimum():
    rng = np.random.default_rng(2)
    for _ in range(200):
        rows = [(u, v, w * 5e-324) for u, v, w in random_rows(rng, 8, 18, "integers")]
        result = solved(rows)
        assert result.optimal and Fraction(result.frustration) == exact_optimum(rows)


def test_correlations_with_all_their_digits_are_proved():
    rng = np.random.default_rng(3)
    returns = rng.normal(size=(300, 200)) + np.outer(rng.normal(0, 0.6, 300), rng.normal(size=200))
    assert signsplit.partition(np.corrcoef(returns), prove=60).optimal


def test_stock_correlations_are_proved():
    years = ["fin_ynet_2004", "fin_ynet_2005", "fin_ynet_2008"]
    path = shared_data("collections/stock_correlations.parquet")
    for year in years:
        rows = pd.read_parquet(path, filters=[("graph_id", "=", year)])
        assert signsplit.partition(rows, prove=60).optimal, year
