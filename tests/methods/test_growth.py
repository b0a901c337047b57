"""Partitions that are built, on graphs where an anneal leaves walls or freezes its hubs."""

import itertools

import numpy as np
import pytest

from builders import batch_of, random_rows, solved
from signsplit.engine.solving import method_for, solve
from signsplit.kernels.graph.coalescing import couplings_of
from signsplit.kernels.graph.growth import grown
from signsplit.methods.scoring import score
from signsplit.methods.two_camps.components import Components
from signsplit.methods.two_camps.construction import constructed
from signsplit.model.clock import Clock
from signsplit.model.problem import Problem
from signsplit.model.solver_settings import SolverSettings


def band(random, nodes, noise):
    """Rows between nodes that lie close in a line, and how many of them were negated."""
    source = np.arange(nodes - 10).repeat(6)
    target, camps = source + random.integers(1, 11, len(source)), random.choice([-1, 1], nodes)
    negated = random.random(len(source)) < noise
    signs = camps[source] * camps[target] * (1 - 2 * negated)
    return list(zip(source, target, signs, strict=True)), negated.sum()


def built(*graphs):
    batch = batch_of(*graphs)
    return constructed(Components(couplings_of(batch), batch.node_starts), np.uint64(0), Clock())


@pytest.mark.parametrize("scale", [5e-324, 1, 1e280])
def test_growth_balances_each_graph_that_can_be_whatever_node_is_left_out(scale):
    random = np.random.default_rng(0)
    graphs = [band(random, nodes, 0)[0] for nodes in (20, 300, 50)]
    sizes = scale * 10.0 ** random.integers(12, size=2000)
    batch = batch_of(*([(u, v, w * sizes[u]) for u, v, w in rows] for rows in graphs))
    given = couplings_of(batch), batch.node_starts, np.array([2, 2, 0])
    camps = grown(*given, np.array([-1, 100, -1]))
    frustrated = score(batch, 1 - 2 * camps).frustrated[: batch.row_starts[2]]
    left_out = 100 - batch.node_starts[1]
    at_left_out = ((batch.source == left_out) | (batch.target == left_out))[: len(frustrated)]
    assert not (frustrated & ~at_left_out).any()
    assert camps[100] == 0 and not camps[batch.node_starts[2] :].any()


def test_a_long_band_is_ordered_even_without_time_to_search():
    rows, planted = band(np.random.default_rng(0), 5000, 0.1)
    settings = SolverSettings()
    found = solve(Problem.of(batch_of(rows)), settings, method_for(settings), Clock(deadline=0))
    assert found.scores.frustration[0] <= 1.01 * planted


def test_what_is_built_does_not_depend_on_the_batch():
    random = np.random.default_rng(0)
    (small, _), (large, _) = band(random, 100, 0.2), band(random, 3000, 0.2)
    alone, among = built(large), built(small, large)
    assert built(small) is None and among.chosen.tolist() == [False, True]
    assert (among.best.camps[-len(alone.best.camps) :] == alone.best.camps).all()


def test_voters_and_bills_find_their_main_axis():
    random = np.random.default_rng(0)
    voter, views = np.arange(4000).repeat(10), random.normal(size=(4100, 3)) * [1.15, 1, 1]
    bill = 4000 + random.integers(100, size=len(voter))
    votes = np.sign((views[voter] * views[bill]).sum(axis=1) + random.normal(size=len(voter)))
    rows = list(zip(voter, bill, votes, strict=True))
    batch = batch_of(rows)
    along = score(batch, np.where(views[:, 0] > 0, 1, -1).astype(np.int8)).frustration[0]
    assert score(batch, built(rows).best.camps).frustration[0] < 0.95 * along


def test_penalties_lower_the_heats_and_a_spin_glass_keeps_them():
    random, choices = np.random.default_rng(0), 8
    groups = np.arange(3200).reshape(-1, choices)
    one_hot = [(*pair, -100) for group in groups for pair in itertools.combinations(group, 2)]
    one_hot += [(node, 3200, -100 * (choices - 2) + random.normal()) for node in groups.flat]
    glass = random_rows(random, 3000, 12_000)
    scales = built(one_hot, glass).heat_scales
    assert scales[0] < 0.35 and scales[1] == 1


def test_a_weighted_triangular_lattice_gets_its_three_colours():
    random, side = np.random.default_rng(0), 40
    cells = [(row, column) for row in range(side - 1) for column in range(side - 1)]
    steps = 1, side, side + 1
    rows = [(r * side + c, r * side + c + s, -random.random()) for r, c in cells for s in steps]
    assert solved(batch_of(rows), SolverSettings(max_camps=3)).scores.frustration[0] == 0
