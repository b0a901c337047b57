"""The bound from an eigenvalue check, for two camps and for more."""

import itertools
from fractions import Fraction

import numpy as np
import pytest

from builders import WEIGHT_KINDS, batch_of, solved
from camp_cases import cases, problem_from
from camps_oracle import least_frustration
from signsplit.engine.solving import method_for, solve
from signsplit.kernels.graph.coalescing import couplings_of
from signsplit.methods.bounds import spectral
from signsplit.methods.many_camps import first_search
from signsplit.model.clock import Clock
from signsplit.model.solver_settings import SolverSettings


def complete(random, nodes, kind="reals", shift=0.0):
    pairs = list(itertools.combinations(range(nodes), 2))
    weights = WEIGHT_KINDS[kind](random, len(pairs))
    weights -= shift * np.abs(weights).mean()
    return [(*pair, weight) for pair, weight in zip(pairs, weights.tolist(), strict=True)]


def bounds_of(graphs, camps, values, clock=Clock()):  # noqa: B008
    batch = batch_of(*graphs)
    given = np.full(len(graphs), camps), np.array(values, float), np.zeros(len(graphs)), clock
    return spectral.raised_bounds(couplings_of(batch), batch.node_starts, *given)


@pytest.mark.parametrize("sweeps", [1, 8])
@pytest.mark.parametrize("camps", [2, 3, 4])
def test_it_never_passes_the_optimum_however_rough_its_vectors(camps, sweeps, monkeypatch):
    monkeypatch.setattr(spectral, "suits_spectral", lambda nodes, arcs: arcs > 0)
    monkeypatch.setattr(spectral, "_SWEEPS", sweeps)
    random = np.random.default_rng(camps)
    graphs = [complete(random, 8, kind, shift) for kind in WEIGHT_KINDS for shift in (0, 0, 0.5, 3)]
    optima = [least_frustration(rows, camps) for rows in graphs]
    bounds = bounds_of(graphs, camps, optima)
    assert all(Fraction(bound) <= least for bound, least in zip(bounds, optima, strict=True))
    assert bounds.any()


@pytest.mark.parametrize("camps", [3, 4, None])
def test_it_holds_after_reductions_with_pins_and_at_any_scale(camps, monkeypatch):
    monkeypatch.setattr(spectral, "suits_spectral", lambda nodes, arcs: arcs > 0)
    monkeypatch.setattr(first_search.FirstSearch, "bounds", lambda self: 0 * self.best.values)
    settings = SolverSettings(max_camps=camps or "any")
    result = solve(problem_from(cases(camps)), settings, method_for(settings))
    for case, bound, optimal in zip(cases(camps), result.lower_bound, result.optimal, strict=True):
        assert Fraction(bound) <= case.optimum * (1 + Fraction(int(optimal), 10**9))


@pytest.mark.parametrize(("camps", "share"), [(2, 0.93), (3, 0.88), ("any", 0.7)])
def test_the_default_bound_is_close_where_signs_are_random(camps, share):
    graphs = [complete(np.random.default_rng(seed), 120, "signs") for seed in range(2)]
    both, alone = (
        solved(batch_of(*it), SolverSettings(max_camps=camps)) for it in (graphs, graphs[1:])
    )
    assert (both.lower_bound > share * both.scores.frustration).all()
    assert (both.lower_bound < both.scores.frustration).all()
    assert both.lower_bound[1] == alone.lower_bound[0]


def test_it_is_not_begun_without_the_time():
    assert not bounds_of([complete(np.random.default_rng(0), 120)], 2, [1e9], Clock().within(0))[0]
