"""Each strategy on the kind of graph that it is there for, and how the search shares out work."""

import itertools

import numpy as np
import pytest

from builders import batch_of, random_rows, solved
from oracle import least_frustration
from signsplit.kernels.anneal.schedule import FROZEN, Schedule
from signsplit.kernels.graph.coalescing import couplings_of
from signsplit.methods.two_camps import recombination
from signsplit.methods.two_camps.annealer import Annealer
from signsplit.methods.two_camps.chain_annealer import ChainAnnealer
from signsplit.methods.two_camps.components import Components, Incumbent
from signsplit.methods.two_camps.cooling import USUAL_HEATS
from signsplit.methods.two_camps.dense_strategies import Chains
from signsplit.methods.two_camps.effort import Account, crossing_work
from signsplit.methods.two_camps.lane_strategies import Broad, Deep
from signsplit.methods.two_camps.memetic import MemeticSearch
from signsplit.methods.two_camps.population import frustration_of
from signsplit.methods.two_camps.population_annealer import PopulationAnnealer
from signsplit.methods.two_camps.reduction import reduce
from signsplit.model.clock import Clock
from signsplit.model.segments import owners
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


def test_lanes_start_colder_where_linear_terms_keep_them_alike():
    """An independent set: a node is seldom in it, so few change even when all is forgotten."""
    pairs = [(u, v) for u, v, _ in random_rows(np.random.default_rng(0), 400, 2000) if u != v]
    degrees = np.bincount(np.ravel(pairs))
    rows = [(*pair, -1) for pair in pairs] + [(k, 400, 1 - d) for k, d in enumerate(degrees)]
    assert Annealer(components_of(rows)).heats(SEED, Clock()).hot < USUAL_HEATS.hot / 2


def test_a_chain_returns_the_best_that_it_saw_and_not_the_last():
    components = components_of(random_rows(np.random.default_rng(0), 60, 900, "reals"))
    annealer = ChainAnnealer(components, 0)
    cooled = annealer.anneal(None, Schedule(np.array([3000]), *USUAL_HEATS, SEED), Clock())
    good = Incumbent.descended_from(components, cooled)
    melted = annealer.anneal(good.camps, Schedule(np.array([5]), 9.0, 9.0, SEED), Clock())
    assert Incumbent.descended_from(components, melted).total == pytest.approx(good.total)
    assert abs(int(melted.astype(int) @ good.camps)) == components.nodes


@pytest.mark.parametrize("items", [5, 13, 31, 32, 70])
def test_tabu_search_climbs_out_of_local_optima_and_returns_the_best_that_it_saw(items):
    costs = np.random.default_rng(items).uniform(0, 0.5, items)
    rows, least = choice_of(items, 2, costs)
    components = Components(couplings_of(batch_of(rows)), np.array([0, items + 1]))
    worst = np.append(np.where(costs >= np.sort(costs)[-2], 1, -1), 1).astype(np.int8)
    assert Incumbent.descended_from(components, worst).total > least
    camps = ChainAnnealer(components, 0).tabu_search(worst, 10**5, 6, SEED, Clock())
    assert frustration_of(components, camps)[0] == pytest.approx(least)


def portfolio(random, items, count, penalty):
    """Whole weights under a penalty for taking any other number of items."""
    pairs = itertools.combinations(range(items), 2)
    rows = [(one, other, random.integers(-3, 4) - penalty) for one, other in pairs]
    return rows + [(item, items, penalty * (2 * count - items)) for item in range(items)]


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("items", [12, 31, 32, 70])
@pytest.mark.parametrize("length", [2, 4])
def test_cold_compound_moves_end_where_no_pair_gains(seed, items, length):
    random = np.random.default_rng(seed)
    components = components_of(portfolio(random, items, items // 4, 40))
    annealer, (starts, neighbours, weights) = ChainAnnealer(components, 0), components.couplings
    schedule = Schedule(np.array([200]), FROZEN, FROZEN, np.uint64(seed))
    camps = annealer.anneal(None, schedule, Clock(), length)
    agreement = np.zeros((components.nodes, components.nodes))
    agreement[owners(starts), neighbours] = weights * camps[owners(starts)] * camps[neighbours]
    singly = agreement.sum(axis=1)
    movable = np.arange(components.nodes) != annealer._hub
    assert (singly[:, None] + singly - 2 * agreement)[movable][:, movable].min() >= 0


def assignment(random, size, penalty):
    """Things go to places, one each, and pairs of choices have costs."""
    each, every, ground = np.eye(size), np.ones(size), size**2
    groups = np.vstack([np.kron(each, every), np.kron(every, each)])
    pairs = np.triu(random.integers(0, 10, (ground, ground)) + 2 * penalty * groups.T @ groups, 1)
    matrix = np.zeros((ground + 1, ground + 1))
    matrix[:-1, :-1], matrix[:-1, -1] = -pairs, 4 * penalty - (pairs + pairs.T).sum(axis=1)
    orders = np.array(list(itertools.permutations(range(size))))
    return with_least(matrix, size * np.arange(size) + orders)


def with_least(matrix, choices):
    """The rows, and their least frustration where one of `choices` joins the last node."""
    camps = np.full((len(choices), len(matrix)), -1.0)
    camps[np.arange(len(choices))[:, None], choices], camps[:, -1] = 1, 1
    rows = list(zip(*matrix.nonzero(), matrix[matrix != 0], strict=True))
    return rows, (np.abs(matrix).sum() - ((camps @ matrix) * camps).sum(axis=1).max()) / 2


def test_moves_are_compounded_only_as_far_as_a_penalty_needs():
    random, lengths = np.random.default_rng(0), []
    models = portfolio(random, 60, 15, 300), assignment(random, 6, 300)[0]
    for rows in *models, random_rows(random, 200, 9000):
        annealer = ChainAnnealer(components_of(rows), 0)
        schedule = Schedule(np.array([500]), *annealer.heats(SEED, Clock()), SEED)
        moves = annealer.compound_moves(annealer.anneal(None, schedule, Clock()), SEED)
        lengths.append(moves and moves.length)
    assert lengths == [2, 4, None]


@pytest.mark.parametrize("seed", range(4))
def test_the_default_search_finds_the_best_assignment_under_a_large_penalty(seed):
    rows, least = assignment(np.random.default_rng(seed), 8, 1000)
    assert solved(batch_of(rows), SolverSettings()).scores.frustration[0] == least


def test_the_default_search_swaps_its_way_to_the_best_choice_under_a_large_penalty():
    items, count = 40, 4
    source, target, weight = np.array(portfolio(np.random.default_rng(0), items, count, 1000)).T
    matrix = np.zeros((items + 1, items + 1))
    matrix[source, target] = weight
    rows, least = with_least(matrix, np.array(list(itertools.combinations(range(items), count))))
    assert solved(batch_of(rows), SolverSettings()).scores.frustration[0] == least


def test_an_anneal_tells_whether_its_cold_half_was_idle():
    schedule = Schedule(np.array([400]), *USUAL_HEATS, SEED)
    for side, idle in (5, True), (60, False):
        annealer = PopulationAnnealer(components_of(lattice(side)))
        annealer.anneal(None, schedule, Clock())
        assert (annealer.found_after < 0.5) == idle


def test_a_held_anneal_does_not_depend_on_how_the_clock_cuts_it():
    annealer = PopulationAnnealer(components_of(lattice(20)))
    schedule = Schedule(np.array([20]), *USUAL_HEATS, SEED)
    whole = annealer.cooled(None, schedule, Clock(), held=300)
    assert (whole != annealer.cooled(None, schedule, Clock())).any()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("signsplit.methods.two_camps.cooling._MOST_CALL_WORK", 1e4)
        assert (whole == annealer.cooled(None, schedule, Clock(), held=300)).all()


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


def first_lanes(rows):
    components = components_of(rows)
    schedule = Schedule(np.full(len(components), 50), *USUAL_HEATS, SEED)
    return components, Annealer(components).anneal(None, schedule, Clock())


def test_crossing_pays_on_a_lattice_and_ends_at_once_on_a_random_graph(monkeypatch):
    def paid_and_levels(rows):
        components, lanes = first_lanes(rows)
        levels.clear()
        crossed = recombination.recombine_lanes(components, lanes, SEED, Clock())
        return recombination.crossing_paid(lanes, crossed).any(), len(levels)

    levels, reduced = [], recombination.reduce
    monkeypatch.setattr(recombination, "reduce", lambda given: levels.append(1) or reduced(given))
    assert paid_and_levels(lattice(40))[0]
    assert paid_and_levels(random_rows(np.random.default_rng(0), 3000, 12_000)) == (False, 1)


@pytest.mark.parametrize("largest", [1, 100, 2**14])
def test_a_chains_short_sums_add_up_to_the_true_fields(largest):
    """All nodes move the same way at first, which fills the sums soonest."""
    random, nodes = np.random.default_rng(0), 800
    weights = np.triu(random.integers(largest // 2, largest + 1, (nodes, nodes)), 1)
    rows = [(u, v, -float(weights[u, v])) for u, v in zip(*weights.nonzero(), strict=True)]
    annealer = ChainAnnealer(components_of(rows), 0)
    chain = annealer._chain(np.ones(nodes, np.int8), SEED)
    annealer._run(chain, Schedule(np.array([20]), 0.5, 0.1, SEED), (0, 20))
    assert abs(chain.spins.sum()) < nodes / 4
    assert chain.fields[:nodes] == pytest.approx(
        annealer._matrix.rows[:, :nodes] @ chain.spins[:nodes].astype(float) / 2, abs=1e-3 * largest
    )


def test_a_cross_is_charged_for_each_of_its_levels():
    """Counted as one, deep crosses would run the default effort many times over."""
    components = components_of(lattice(60))
    lanes = Annealer(components).anneal(None, Schedule(np.array([8]), *USUAL_HEATS, SEED), Clock())
    shallow, deep = Account(), Account()
    recombination.recombine_lanes(components, lanes, SEED, Clock(), depth=1, account=shallow)
    recombination.recombine_lanes(components, lanes, SEED, Clock(), account=deep)
    assert crossing_work(*components.counts) < shallow.work < deep.work


@pytest.mark.parametrize("budget", [{}, {"restarts": 64}, {"time_limit": 1e-6}], ids=str)
def test_a_large_dense_graph_needs_no_lanes(budget, monkeypatch):
    graph = batch_of(random_rows(np.random.default_rng(0), 60, 3000, "integers"))
    with_lanes = solved(graph, SolverSettings()).scores.frustration
    monkeypatch.setattr("signsplit.methods.two_camps.effort._MOST_ARCS_BESIDE_CHAINS", 1000)
    monkeypatch.delattr("signsplit.methods.two_camps.initial.Annealer")
    result = solved(graph, SolverSettings(**budget))
    assert result.scores.margin.min() >= 0 and result.lower_bound <= with_lanes
    assert result.scores.frustration == with_lanes or "time_limit" in budget


@pytest.mark.parametrize("cliques", [3, 40])
def test_tiny_components_beside_it_are_solved_before_they_count_as_proved(cliques, monkeypatch):
    monkeypatch.setattr("signsplit.methods.two_camps.effort._MOST_ARCS_BESIDE_CHAINS", 1000)
    random, pairs = np.random.default_rng(0), list(itertools.combinations(range(8), 2))
    weights = random.choice([-7.0, -6, -5, -4, 4, 5, 6, 7], (cliques, len(pairs))).tolist()
    tiny = [
        [(100 + 8 * k + u, 100 + 8 * k + v, w) for (u, v), w in zip(pairs, own, strict=True)]
        for k, own in enumerate(weights)
    ]
    friends = [(u, v, 1.0 if v > 1 else -1.0) for u, v in itertools.combinations(range(60), 2)]
    result = solved(batch_of([*friends, *itertools.chain(*tiny)]), SolverSettings())
    assert result.scores.frustration[0] == 1 + sum(map(least_frustration, tiny))
    assert result.optimal[0]
