"""Hostile edges that act as rules."""

import numpy as np
import pytest
from scipy.spatial import KDTree

from builders import batch_of
from camps_oracle import frustration
from signsplit.engine.solving import method_for, solve
from signsplit.methods.many_camps.presolve import level_of
from signsplit.methods.many_camps.softening import softened
from signsplit.model.problem import Problem
from signsplit.model.solver_settings import SolverSettings


def ring_with(weight):
    return [(node, (node + 1) % 6, 1.0) for node in range(6)] + [
        (node, node + 3, weight) for node in range(3)
    ]


@pytest.mark.parametrize(
    ("weight", "camps", "pinned", "lightest"),
    [
        (-1e6, [0, 0, 0, 1, 1, 1], [], -6),
        (-1e6, [0, 0, 0, 1, 1, 1], [0], -6),
        (-1e6, [0, 0, 0, 1, 1, 1], [0, 3], None),
        (-1e6, [0, 0, 0, 0, 1, 1], [], None),
        (-20, [0, 0, 0, 1, 1, 1], [], None),
    ],
)
def test_only_heavy_edges_that_hold_are_rules(weight, camps, pinned, lightest):
    level = level_of(Problem.of(batch_of(ring_with(weight))), 2)
    level.pinned[pinned] = True
    soft, chosen = softened(level, np.array(camps, np.int32))
    assert (soft.weights.min() if chosen[0] else None) == lightest


def test_neighbours_under_rules_beat_the_camps_that_the_rules_came_from():
    random, nodes = np.random.default_rng(0), 2000
    camp = random.integers(4, size=nodes)
    points = random.normal(size=(4, 5))[camp] + random.normal(size=(nodes, 5))
    near = KDTree(points).query(points, 7)[1][:, 1:].tolist()
    rows = [(node, other, 1.0) for node, others in enumerate(near) for other in others]
    pairs = random.integers(nodes, size=(3 * nodes, 2)).tolist()
    rows += [(u, v, -1e4) for u, v in pairs if camp[u] != camp[v]]
    settings = SolverSettings(max_camps=4)
    found = solve(Problem.of(batch_of(rows)), settings, method_for(settings)).scores.frustration[0]
    assert found < 0.85 * frustration(rows, dict(enumerate(camp)))
