"""Each strategy on the kind of graph that it is there for, and how the search shares out work."""

import itertools

import numpy as np
import pytest

from builders import batch_of, random_rows, solved
from signsplit.kernels.anneal.schedule import Schedule
from signsplit.kernels.graph.coalescing import couplings_of
from signsplit.methods.two_camps.annealer import Annealer
from signsplit.methods.two_camps.chain_annealer import ChainAnnealer
from signsplit.methods.two_camps.components import Incumbent
from signsplit.methods.two_camps.cooling import USUAL_HEATS
from signsplit.methods.two_camps.memetic import MemeticSearch
from signsplit.methods.two_camps.reduction import reduce
from signsplit.methods.two_camps.strategies import Broad, Chains, Deep
from signsplit.model.clock import Clock
from signsplit.model.solver_settings import SolverSettings

SEED = np.uint64(0)


def components_of(rows):
    return reduce(couplings_of(batch_of(rows))).components


def choice_of(items, count, costs):
    """A model with a penalty for taking any other number of items, and its least cost."""
    rows = [(one, other, -1.0) for one, other in itertools.combinations(range(items), 2)]
    rows += [(item, items, 2.0 * count - items - cost) for item, cost in enumerate(costs)]
    camps = np.full(items + 1, -1)
    camps[[*np.argsort(costs)[:count], items]] = 1
    return rows, sum(abs(weight) for u, v, weight in rows if weight * camps[u] * camps[v] < 0)


def lattice(side):
    random, nodes = np.random.default_rng(0), np.arange(side**2).reshape(side, side)
    pairs = [zip(nodes.flat, np.roll(nodes, 1, axis).flat, strict=True) for axis in (0, 1)]
    return [(one, other, random.choice([-1, 1])) for one, other in itertools.chain(*pairs)]


def work_by_strategy(rows, steps):
    components = components_of(rows)
    start = Incumbent.descended_from(components, np.ones(components.nodes, np.int8))
    search = MemeticSearch(components, start, np.zeros(len(components)), SEED)
    for _ in range(steps):
        search.step(Clock())
    return {type(pool.strategy): pool.strategy.work for pool in search._pools}


def test_tiny_costs_under_a_large_penalty_are_told_apart():
    rows, least = choice_of(60, 2, np.random.default_rng(0).uniform(0, 1e-4, 60))
    found = solved(batch_of(rows), SolverSettings())
    assert found.scores.frustration[0] == pytest.approx(least, abs=1e-9)


def test_heats_are_measured_lower_where_there_are_penalties():
    rows, _ = choice_of(60, 2, np.zeros(60))
    plain = components_of(random_rows(np.random.default_rng(0), 400, 2400))
    assert Annealer(plain).heats(SEED, Clock()) == pytest.approx(USUAL_HEATS, rel=0.3)
    assert Annealer(components_of(rows)).heats(SEED, Clock()).cold < USUAL_HEATS.cold / 3


def test_a_chain_returns_the_best_that_it_saw_and_not_the_last():
    components = components_of(random_rows(np.random.default_rng(0), 60, 900, "reals"))
    annealer = ChainAnnealer(components, 0)
    cooled = annealer.anneal(None, Schedule(np.array([3000]), *USUAL_HEATS, SEED), Clock())
    good = Incumbent.descended_from(components, cooled)
    melted = annealer.anneal(good.camps, Schedule(np.array([5]), 9.0, 9.0, SEED), Clock())
    assert Incumbent.descended_from(components, melted).total == pytest.approx(good.total)
    assert abs(int(melted.astype(int) @ good.camps)) == components.nodes


def test_work_goes_to_the_strategy_that_yields():
    on_lattice = work_by_strategy(lattice(80), 30)
    assert on_lattice[Broad] > 2 * on_lattice[Deep]
    on_random = work_by_strategy(random_rows(np.random.default_rng(0), 1000, 5000), 30)
    assert on_random[Deep] > 2 * on_random[Broad]
    assert Chains not in on_lattice | on_random


def test_a_long_time_limit_begins_with_the_default_search():
    graph = batch_of(lattice(30))
    default = solved(graph, SolverSettings())
    timed = solved(graph, SolverSettings(time_limit=3600, target=default.scores.frustration[0]))
    assert timed.scores.frustration == default.scores.frustration
    assert timed.restarts <= default.restarts


@pytest.mark.parametrize(("largest", "kind"), [(100, np.int8), (128, np.int16), (300, np.int16)])
def test_rows_are_kept_in_bytes_only_where_the_chain_stays_the_same(largest, kind, monkeypatch):
    random, pairs = np.random.default_rng(0), itertools.combinations(range(80), 2)
    rows = [(*pair, random.integers(-largest, largest + 1)) for pair in pairs]
    components = components_of([*rows, *((k, 80, 900.5 * (-1) ** k) for k in range(80))])
    schedule = Schedule(np.array([20]), *USUAL_HEATS, SEED)
    wide = ChainAnnealer(components, 0).anneal(None, schedule, Clock())
    monkeypatch.setattr("signsplit.methods.two_camps.chain_annealer._CACHED_BYTES", 0)
    annealer = ChainAnnealer(components, 0)
    assert annealer._matrix.rows.dtype == kind
    assert (annealer.anneal(None, schedule, Clock()) == wide).all()
