"""The annealer without auxiliary nodes, against trying all camps of the graph that has them."""

import itertools

import numpy as np
import pytest

from builders import WEIGHT_KINDS, batch_of, solved
from signsplit.kernels.anneal.schedule import Schedule
from signsplit.kernels.graph.coalescing import couplings_of
from signsplit.methods.two_camps import parity
from signsplit.methods.two_camps.components import Components
from signsplit.methods.two_camps.population import frustration_of
from signsplit.methods.two_camps.quartic_annealer import QuarticAnnealer, has_auxiliaries
from signsplit.model.clock import Clock
from signsplit.model.solver_settings import SolverSettings

SEED, ORDINARY, AUXILIARY = np.uint64(0), 7, 5


def components_of(*graphs):
    batch = batch_of(*graphs)
    return Components(couplings_of(batch), batch.node_starts)


def with_auxiliaries(random, kind):
    """Auxiliary nodes may be neighbours of each other, and may have a dominant edge."""
    pairs = list(itertools.combinations(range(ORDINARY), 2))
    for node in range(ORDINARY, ORDINARY + AUXILIARY):
        pairs += [(other, node) for other in random.choice(min(node, ORDINARY + 1), 4, False)]
    weights = WEIGHT_KINDS[kind](random, len(pairs))
    return [(*pair, weight or 1.0) for pair, weight in zip(pairs, weights, strict=True)]


def least_frustration(rows):
    source, target, weight = map(np.array, zip(*rows, strict=True))
    nodes = ORDINARY + AUXILIARY
    camps = 1 - 2 * (np.arange(2**nodes)[:, None] >> np.arange(nodes) & 1)
    return np.maximum(-weight * camps[:, source] * camps[:, target], 0).sum(axis=1).min()


def parity_checks(variables):
    """Each variable is in three checks of three, which planted camps all meet; and their cost."""
    random, rows = np.random.default_rng(0), []
    planted, ground = random.choice([-1, 1], variables), 2 * variables
    order = random.permutation(variables)
    while True:
        checks = np.c_[order, random.permutation(variables), random.permutation(variables)]
        if np.diff(np.sort(checks)).all():
            break
    for extra, members in enumerate(checks, variables):
        ends = [*((member, 1) for member in members), (ground, -planted[members].prod())]
        rows += [(u, v, -a * b) for (u, a), (v, b) in itertools.combinations(ends, 2)]
        rows += [(end, extra, 2 * sign) for end, sign in ends]
    return rows, 5 * variables


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("kind", ["signs", "integers", "reals", "tiny", "huge"])
def test_each_component_reaches_its_optimum(seed, kind):
    random = np.random.default_rng(seed)
    graphs = [with_auxiliaries(random, kind) for _ in range(2)]
    components = components_of(*graphs)
    schedule = Schedule(np.array([40, 25]), 0.6, 0.1, SEED)
    camps = QuarticAnnealer(components).anneal(None, schedule, Clock())
    # Weights are rounded for the sweeps, so real ones may end a little above it.
    assert frustration_of(components, camps) == pytest.approx(
        [least_frustration(rows) for rows in graphs], rel=0.01, abs=0
    )


@pytest.mark.parametrize("seed", range(20))
def test_a_cold_anneal_never_ends_above_its_start(seed):
    random = np.random.default_rng(seed)
    components = components_of(with_auxiliaries(random, "integers"))
    start = random.choice(np.array([-1, 1], np.int8), components.nodes)
    camps = QuarticAnnealer(components).anneal(start, Schedule(np.array([2]), 1, 1, SEED), Clock())
    assert frustration_of(components, camps) <= frustration_of(components, start)


def test_a_lattice_has_nodes_with_four_edges_but_no_auxiliary_ones():
    nodes = np.arange(100).reshape(10, 10)
    pairs = [zip(nodes.flat, np.roll(nodes, 1, axis).flat, strict=True) for axis in (0, 1)]
    assert not has_auxiliaries(components_of([(*pair, 1) for pair in itertools.chain(*pairs)]))
    assert has_auxiliaries(components_of(parity_checks(30)[0]))


def test_the_annealer_alone_meets_all_of_some_parity_checks(monkeypatch):
    monkeypatch.setattr(parity, "MOST_NODES", 0)
    rows, least = parity_checks(80)
    assert solved(batch_of(rows), SolverSettings()).scores.frustration[0] == least


def test_the_default_search_meets_more_parity_checks_than_any_anneal_could():
    rows, least = parity_checks(500)
    assert solved(batch_of(rows), SolverSettings()).scores.frustration[0] == least
