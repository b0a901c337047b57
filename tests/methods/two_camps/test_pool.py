"""How pools compare, which of their members are polished, and when a search does so."""

from types import SimpleNamespace

import numpy as np

from builders import batch_of, random_rows
from signsplit.kernels.graph.coalescing import couplings_of
from signsplit.methods.two_camps import memetic
from signsplit.methods.two_camps.components import Incumbent
from signsplit.methods.two_camps.lane_strategies import Deep
from signsplit.methods.two_camps.pool import Pool
from signsplit.methods.two_camps.population import frustration_of
from signsplit.methods.two_camps.reduction import reduce
from signsplit.model.clock import Clock


def member(seed, value):
    camps = np.random.default_rng(seed).choice(np.array([-1, 1], np.int8), 200)
    return Incumbent(camps, np.array([float(value)]))


def polished_in(pool):
    return [(int(due.total), turn) for due, turn in iter(pool.next_to_polish, None)]


def pool_with(values_by_work, holds=False):
    pool = Pool(SimpleNamespace(holds=holds))
    for pool.strategy.work, value in values_by_work.items():
        pool.admit(member(value, value))
    return pool


def test_a_lead_counts_only_if_it_was_there_at_equal_work():
    leader = pool_with({1: 9, 4: 6, 20: 3})
    assert not leader.was_ahead_of(pool_with({2: 8, 10: 5}))
    assert leader.was_ahead_of(pool_with({2: 8, 10: 7}))


def test_of_pools_that_tie_one_that_holds_comes_before_better_runners_up():
    close, far = {1: 3, 2: 4}, {1: 3, 2: 9}
    assert pool_with(close).promises_more_than(pool_with(far))
    assert not pool_with(far).promises_more_than(pool_with(close))
    assert pool_with(far, holds=True).promises_more_than(pool_with(close))
    assert not pool_with(close).promises_more_than(pool_with(far, holds=True))


def test_good_and_new_members_are_polished_until_none_has_a_claim():
    pool = Pool(SimpleNamespace(work=0), [member(value, value) for value in range(10)])
    turns = polished_in(pool)
    counts = np.bincount([value for value, _ in turns])
    assert turns[0] == (0, 0)
    assert counts[0] > counts[5] > counts[9] > 0

    # Moving along a tie makes nothing new, but a gain and another basin do.
    tie, gain = member(0, 0), member(3, 2.5)
    tie.camps[0] *= -1
    for newcomer in (tie, gain, member(11, 1)):
        pool.admit(newcomer)
    assert {value for value, turn in polished_in(pool) if turn == 0} == {1, 2}


def test_a_search_that_polishes_repeats_and_keeps_true_values(monkeypatch):
    monkeypatch.setattr(memetic, "_RIPE_WORK", 0)
    monkeypatch.setattr(Deep, "polishes", property(lambda _: True, lambda *_: None))
    starts, polish = [], Deep.polish
    monkeypatch.setattr(Deep, "polish", lambda *given: starts.append(given) or polish(*given))
    rows = random_rows(np.random.default_rng(0), 300, 1800)
    components, found = reduce(couplings_of(batch_of(rows))).components, []
    start = Incumbent.descended_from(components, np.ones(components.nodes, np.int8))
    for _ in range(2):
        search = memetic.MemeticSearch(components, start, np.zeros(1), np.uint64(0))
        for _ in range(80):
            search.step(Clock())
        found.append(search.best)
    assert starts
    assert np.array_equal(found[0].camps, found[1].camps)
    assert frustration_of(components, found[0].camps).sum() == found[0].total
