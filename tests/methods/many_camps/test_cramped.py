"""Components in which the usual heats would keep the nodes melted."""

import numpy as np
import pytest

from builders import batch_of, random_rows
from signsplit.engine.solving import method_for, solve
from signsplit.methods.many_camps.cramped import CrampedChains
from signsplit.methods.many_camps.levels import frustrations
from signsplit.methods.many_camps.multilevel import agglomerate
from signsplit.methods.many_camps.presolve import level_of
from signsplit.model.clock import UNTIMED
from signsplit.model.problem import Problem
from signsplit.model.solver_settings import SolverSettings

SEED = np.uint64(0)


def hidden_colours(nodes, colours, pairs, weight=-1.0):
    ends = np.random.default_rng(0).integers(nodes, size=(pairs, 2))
    return [
        (u, v, weight) for u, v in {(min(e), max(e)) for e in ends.tolist()} if (u - v) % colours
    ]


def frustration_with(rows, max_camps, **budget):
    settings = SolverSettings(max_camps=max_camps, **budget)
    return solve(Problem.of(batch_of(rows)), settings, method_for(settings)).scores.frustration[0]


@pytest.mark.parametrize("weight", [-1.0, -1e-200, -1e200])
def test_the_default_finds_a_hidden_colouring(weight):
    assert frustration_with(hidden_colours(300, 10, 13_000, weight), 10) == 0


def test_heavy_enemies_that_are_kept_apart_do_not_set_the_heat():
    random, nodes, camps = np.random.default_rng(1), 1200, 12
    steps = camps * random.integers(1, 99, 2 * nodes)
    mates = [(u % nodes, (u + step) % nodes) for u, step in enumerate(steps)]
    strangers = random.integers(nodes, size=(4 * nodes, 2)).tolist()
    rows = [(int(u), int(v), 1.0) for u, v in mates + strangers]
    hidden = sum((u - v) % camps > 0 for u, v in strangers)
    assert frustration_with(rows + hidden_colours(nodes, camps, 12_000, -1e3), "any") <= hidden


@pytest.mark.parametrize("pins", [0, 3])
def test_moves_keep_pins_apart_and_lose_nothing_in_any_component(pins):
    loose = random_rows(np.random.default_rng(0), 12, 40)
    level = level_of(Problem.of(batch_of(loose, hidden_colours(150, 150, 2500), loose)), 7)
    level.pinned[level.node_starts[1] + np.arange(pins)] = True
    camps = agglomerate(level, SEED, UNTIMED)
    chains, first = CrampedChains(level, camps), frustrations(level, camps)
    assert chains.cramped.tolist() == [False, True, False]
    for move in (chains.reheated, chains.chained, chains.reheated):
        before, camps = frustrations(level, camps), move(camps, np.ones(3), 1.0, SEED, UNTIMED)
        assert (frustrations(level, camps) <= before).all()
        assert len(set(camps[level.pinned])) == pins
        assert camps.max() < 7
    assert frustrations(level, camps)[1] < 0.8 * first[1]


@pytest.mark.parametrize("budget", [{"restarts": 70}, {"time_limit": 0.3}])
def test_a_last_node_without_edges_is_no_obstacle(budget):
    rows = [*random_rows(np.random.default_rng(0), 90, 330), (999, 999, 1.0)]
    assert frustration_with(rows, 3, **budget) <= frustration_with(rows, 3)
