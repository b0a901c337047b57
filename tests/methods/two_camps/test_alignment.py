import itertools
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import signsplit
from builders import batch_of, problem_of, random_rows, shared_data
from signsplit.engine.series import align_series
from signsplit.engine.solving import method_for
from signsplit.engine.starts import moved_to
from signsplit.model.result import Result
from signsplit.model.solver_settings import SolverSettings

METHOD = method_for(SolverSettings())


def aligned(rows, camps, previous, pins=None):
    every_node = [(node, node, 0) for node in range(len(camps))]
    problem = problem_of(batch_of(rows + every_node), start=previous, pins=pins)
    return METHOD.align(problem, np.int8(camps)).tolist()


def frustrations(rows, partitions):
    return sum(abs(w) * (w * partitions[..., u] * partitions[..., v] < 0) for u, v, w in rows)


def test_a_swap_of_labels_is_undone_in_each_component():
    rows = [(1, 2, 1), (2, 3, -1), (0, 3, 1), (4, 5, -1)]
    assert aligned(rows, [1, -1, -1, 1, 1, -1], [0, 1, 1, -1, 1, -1]) == [-1, 1, 1, -1, 1, -1]


def test_rows_that_cancel_do_not_join_components():
    rows = [(0, 1, 1), (1, 2, 1), (2, 1, -1), (2, 3, 1)]
    assert aligned(rows, [1, 1, -1, -1], [1, 1, 1, 1]) == [1, 1, 1, 1]


def test_a_real_switch_stays():
    rows = [(0, 1, 1), (1, 2, 1), (2, 3, -1)]
    assert aligned(rows, [-1, -1, -1, 1], [1, 1, 1, 1]) == [1, 1, 1, -1]


def test_a_long_tied_region_returns_with_the_new_nodes_that_hang_on_it():
    ring = [(node, (node + 1) % 200, -1 if node == 199 else 1) for node in range(200)]
    pendants = [(node, node + 200, 5) for node in range(200)]
    camps = [1] * 120 + [-1] * 80
    assert aligned(ring + pendants, camps * 2, [1] * 200 + [0] * 200) == [1] * 400


def test_a_tie_next_to_a_real_switch_returns():
    core = [(0, 1, 9), (1, 2, 9), (2, 6, 9), (2, 3, -5)]
    tied_pair = [(4, 5, 3), (3, 4, 1), (0, 5, 1)]
    result = aligned(core + tied_pair, [1, 1, 1, -1, -1, -1, 1], [1] * 7)
    assert result == [1, 1, 1, -1, 1, 1, 1]


def test_a_tie_up_to_rounding_is_a_tie_but_a_small_gain_beside_a_huge_edge_is_not():
    rows = [(0, 1, 1), (1, 2, 1), (3, 0, 0.1), (3, 1, 0.2), (3, 2, -0.3)]
    assert aligned(rows, [1, 1, 1, 1], [1, 1, 1, -1]) == [1, 1, 1, -1]
    rows = [(0, 1, 1e12), (1, 2, 1e-9)]
    assert aligned(rows, [1, 1, 1], [1, 1, -1]) == [1, 1, 1]


def test_a_pin_holds_its_component_and_no_other():
    rows = [(0, 1, 1), (1, 2, 1), (3, 4, 1)]
    assert aligned(rows, [-1] * 5, [1] * 5, pins=[-1, 0, 0, 0, 0]) == [-1, -1, -1, 1, 1]


def test_a_series_is_aligned_from_each_graph_to_the_next():
    path = [(0, 1, 1), (1, 2, -1)]
    graphs = batch_of(path, path, path)
    camps = np.int8([1, 1, -1, 1, 1, -1, -1, -1, 1])
    previous = np.int8([-1, -1, 1, 0, 0, 0, 0, 0, 0])
    earlier = np.maximum(np.arange(9) - 3, -1)
    result = align_series(
        problem_of(graphs, start=previous), camps, earlier, np.zeros(3, bool), METHOD
    )
    assert result.tolist() == [-1, -1, 1] * 3


@pytest.mark.parametrize("kind", ["signs", "integers", "mixed"])
def test_frustration_and_switches_never_rise_and_pins_stay(kind):
    rng = np.random.default_rng(0)
    for _ in range(300):
        rows = random_rows(rng, 14, rng.integers(5, 40), kind)
        camps, previous = rng.choice([-1, 1], 14), rng.choice([-1, 0, 1], 14)
        pins = camps * (rng.random(14) < 0.1)
        result = np.array(aligned(rows, camps, previous, pins))
        assert frustrations(rows, result) <= frustrations(rows, camps)
        assert (result * previous < 0).sum() <= (camps * previous < 0).sum()
        assert (result * pins >= 0).all()


def test_any_optimum_returns_to_a_previous_one():
    rng = np.random.default_rng(1)
    partitions = np.array(list(itertools.product([-1, 1], repeat=10)))
    for _ in range(200):
        rows = random_rows(rng, 10, 20)
        values = frustrations(rows, partitions)
        old, new = rng.choice(partitions[values == values.min()], 2)
        assert aligned(rows, new, old) == old.tolist()


def test_of_all_optima_the_one_with_the_fewest_switches_is_chosen():
    rng = np.random.default_rng(2)
    partitions = np.array(list(itertools.product([-1, 1], repeat=16)), np.int8)
    for _ in range(60):
        rows = random_rows(rng, 16, rng.integers(20, 70))
        values = frustrations(rows, partitions)
        optima, previous = partitions[values == values.min()], rng.choice([-1, -1, 0, 1, 1], 16)
        result = np.array(aligned(rows, rng.choice(optima), previous))
        assert frustrations(rows, result) == values.min()
        assert (result * previous < 0).sum() == (optima * previous < 0).sum(axis=1).min()


def test_a_tie_between_two_periods_of_alliances_is_no_switch():
    path, ends = shared_data("collections/correlates_of_war.parquet"), ["source", "target"]
    first, second = (
        pd.read_parquet(path, filters=[("graph_id", "=", period)])[[*ends, "weight"]]
        for period in ("cow_1946-49", "cow_1947-50")
    )
    before = signsplit.partition(first).camps
    result = signsplit.partition(second, previous=before)
    assert result.frustration == 18 and result.agreement.min() > 0
    assert sum(before.get(node, camp) != camp for node, camp in result.camps.items()) <= 7


@pytest.mark.parametrize(
    ("flips", "torn"),
    [
        ([-1, -1, -1, -1, -1, -1], 48),
        ([1, 1, 1, 1, -1, -1], 48),
        ([1, 1, 1, -1, -1, -1], 17),
        ([-1, -1, -1, 1, 1, 1], 17),
    ],
)
def test_only_a_node_that_moved_within_its_component_changes_its_agreement(flips, torn):
    # Node 3 is torn between 0 and 1; nodes 4 and 5 are a component of their own.
    graphs = batch_of([(0, 1, -5), (1, 2, 5), (3, 0, 1), (3, 1, 1), (4, 5, 1)])
    found, agreement = np.int8([1, -1, -1, 1, 1, 1]), np.float32([1, 1, 1, 0.75, 1, 1])
    result = replace(Result.plain(METHOD.score(graphs, found)), agreement=agreement)
    moved = moved_to(found * np.int8(flips), result, problem_of(graphs), METHOD).agreement
    assert moved.tolist() == [1, 1, 1, torn / 64, 1, 1] and moved.dtype == np.float32
