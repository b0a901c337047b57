"""Population annealing in bit planes, against plain NumPy."""

import itertools

import numpy as np
import pytest

from builders import batch_of, random_rows
from signsplit.kernels.anneal.multispin import Replicas, cool_replicas, noise_table
from signsplit.kernels.anneal.schedule import Schedule, variates
from signsplit.kernels.graph.coalescing import couplings_of
from signsplit.kernels.simd.bitplanes import ADDERS, WIDE_LANES, WORDS
from signsplit.methods.two_camps.components import Components
from signsplit.methods.two_camps.population_annealer import PopulationAnnealer
from signsplit.model.clock import Clock
from sweep_oracle import cold_sweep, frustrations, spins_of

NODES, SEED = 600, np.uint64(0)
NOISE = noise_table()


@pytest.fixture(scope="module")
def components():
    """Nodes that need each adder: with hostile edges, with both signs, and with several digits."""
    random, rows = np.random.default_rng(0), []
    kinds = [-1], [-1, 1], [-7, -3, -2, 2, 5, 12]
    hubs = list(itertools.product((3, 6, 7, 13, 15, 29, 31, 100, 255, 300), kinds))
    for hub, (spokes, weights) in enumerate(hubs):
        others = random.choice(np.arange(len(hubs), NODES), spokes, replace=False)
        rows += [(hub, other, random.choice(weights)) for other in others]
    rows += [(k, k + 1, 1) for k in range(len(hubs), NODES - 1)]
    return Components(couplings_of(batch_of(rows)), np.array([0, NODES]))


def cooled(components, camps, schedule, ranges):
    terms = PopulationAnnealer(components, cold=1e-6)._terms
    replicas = Replicas(camps, np.empty(components.nodes, np.uint64), *np.array([[2**62], [0]]))
    for chosen in ranges:
        cool_replicas(terms, None, components.starts, NOISE, replicas, schedule, chosen)
    return replicas, terms


def random_camps():
    return np.random.default_rng(1).integers(2**64, size=WORDS * NODES, dtype=np.uint64)


def test_a_cold_sweep_makes_each_move_that_loses_nothing_and_keeps_the_best_lane(components):
    spins = cold_sweep(components.couplings, spins_of(random_camps(), WIDE_LANES))
    schedule = Schedule(np.array([3]), 0.4, 0.1, SEED)
    replicas, terms = cooled(components, random_camps(), schedule, [(2, 3)])
    assert set(terms.adders // 2) == set(range(len(ADDERS)))
    assert (spins_of(replicas.camps, WIDE_LANES) == spins).all()
    kept = 1 - 2 * (replicas.words[:, None] & 1).astype(int)
    assert (
        frustrations(components.couplings, kept) == frustrations(components.couplings, spins).min()
    )


@pytest.mark.parametrize(
    ("weights", "heat"), [((1, 1, 1), 0.5), ((1,) * 12, 0.9), ((1, 2, 9), 0.4), ((3, 700), 0.5)]
)
def test_a_move_is_made_as_often_as_its_cost_allows(weights, heat):
    """Each first node of many stars is content, so its move costs all its edges."""
    stars, size = 200, len(weights) + 1
    rows = [(size * k, size * k + 1 + j, w) for k in range(stars) for j, w in enumerate(weights)]
    components = Components(couplings_of(batch_of(rows)), np.array([0, stars * size]))
    camps, steady = np.zeros(WORDS * stars * size, np.uint64), np.array([2**40])
    replicas, terms = cooled(components, camps, Schedule(steady, heat, heat, SEED), [(0, 1)])
    temperature = heat * terms.units[0] * 2 ** (terms.levels[0] / 32) / 8
    expected = (temperature * variates(4096, 4096) >= sum(weights)).mean()
    assert 0.005 < expected < 0.5
    assert (spins_of(replicas.camps, WIDE_LANES)[::size] < 0).mean() == pytest.approx(
        expected, rel=0.2
    )


def test_ranges_add_up_and_selection_narrows_the_population(components):
    schedule = Schedule(np.array([200]), 0.4, 0.1, SEED)
    whole, _ = cooled(components, random_camps(), schedule, [(0, 200)])
    cut, _ = cooled(components, random_camps(), schedule, [(0, 7), (7, 60), (60, 500)])
    assert (whole.camps == cut.camps).all()
    assert (whole.words == cut.words).all()
    # Lanes are compared after every fourth sweep, so these ranges leave selection out.
    unselected, _ = cooled(
        components, random_camps(), schedule, [(k, k + 3) for k in range(0, 200, 4)]
    )
    values, others = (
        frustrations(components.couplings, spins_of(it.camps, WIDE_LANES))
        for it in (whole, unselected)
    )
    assert values.mean() < others.mean() - others.std()


def test_real_weights_are_rounded_finely_enough_to_find_an_optimum():
    rows = random_rows(np.random.default_rng(2), 14, 70, "reals")
    components = Components(couplings_of(batch_of(rows)), np.array([0, 14]))
    spins = 1 - 2 * (np.arange(2**13) >> np.arange(14)[:, None] & 1)
    schedule = Schedule(np.array([50]), 0.4, 0.1, SEED)
    found = PopulationAnnealer(components).anneal(None, schedule, Clock())
    assert found.values.min() == pytest.approx(frustrations(components.couplings, spins).min())
