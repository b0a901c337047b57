import numpy as np
import pytest

from signed_matrices import KINDS, as_couplings, frustration_of, random_matrix, ranked_partitions
from signsplit.kernels.graph.coalescing import coalesce_rows
from signsplit.methods.bounds.quick import bounds_in_masks, quick_bounds


def bounds_of(matrices, camps, work=1e6):
    starts = np.cumsum([0, *map(len, matrices)])
    work = np.broadcast_to(work, len(matrices)).astype(float)
    return quick_bounds(
        as_couplings(*matrices), starts, np.concatenate(camps).astype(np.int8), work
    )


@pytest.mark.parametrize("kind", KINDS)
def test_no_bound_is_above_the_optimum_whatever_the_partition_and_budget(kind):
    rng = np.random.default_rng(1)
    matrices, camps, optima = [], [], []
    for _ in range(150):
        matrix = random_matrix(rng, rng.integers(2, 11), rng.uniform(0.2, 1), kind)
        ranked, optimum = ranked_partitions(matrix)
        for rank in (0, 1, rng.integers(len(ranked)), -1):
            matrices.append(matrix), camps.append(ranked[rank]), optima.append(optimum)
    optima = np.array(optima)
    for work in (rng.integers(300, size=len(optima)), 1e6):
        bounds = bounds_of(matrices, camps, work)
        assert np.all(bounds >= 0)
        assert np.all(bounds <= optima * (1 + 1e-13))
    # A bound of 0 would pass so far.
    assert np.mean(bounds[::4] >= optima[::4] * (1 - 1e-13)) > 0.6


@pytest.mark.parametrize("step", [1.0, 0.375, 2.0**-900])
def test_nor_is_a_bound_from_masks(step):
    rng, proved = np.random.default_rng(1), []
    for _ in range(150):
        matrix = random_matrix(rng, rng.integers(2, 11), rng.uniform(0.2, 1), "integers")
        ranked, optimum = ranked_partitions(matrix)
        for rank in (-1, rng.integers(len(ranked)), 1, 0):
            camps, starts = ranked[rank].astype(np.int8), np.array([0, len(matrix)])
            values, steps = step * np.array([[frustration_of(matrix, camps)], [1]])
            bound = bounds_in_masks(as_couplings(step * matrix), starts, camps, values, steps)[0]
            assert 0 <= bound[0] <= step * optimum
        proved.append(bound[0] == step * optimum)
    assert np.mean(proved) > 0.6


def test_a_component_gets_the_same_bound_alone_as_among_others():
    rng = np.random.default_rng(2)
    matrices = [random_matrix(rng, rng.integers(5, 60), 0.2, "integers") for _ in range(40)]
    camps = [rng.choice([-1, 1], len(matrix)) for matrix in matrices]
    alone = [bounds_of([m], [c], 5000)[0] for m, c in zip(matrices, camps, strict=True)]
    assert bounds_of(matrices, camps, 5000).tolist() == alone


@pytest.mark.parametrize("weight", [1, 3, 0.1, 1e-300, 1e300])
def test_bounds_are_rounded_up_to_whole_steps_at_any_scale(weight):
    """Where every node has eight edges of one weight, all cuts are even."""
    rng = np.random.default_rng(0)
    matrices = [random_matrix(rng, 9, 1, "signs") for _ in range(30)]
    camps, optima = zip(*(ranked_partitions(matrix) for matrix in matrices), strict=True)
    bounds = bounds_of([weight * matrix for matrix in matrices], [ranked[0] for ranked in camps])
    assert set(np.round(optima - bounds / weight, 9)) == {0, 2}


def test_a_very_heavy_edge_does_not_blunt_the_bound():
    matrix = np.array([[0, 1e12, 1e-3], [1e12, 0, -1e-9], [1e-3, -1e-9, 0]])
    assert bounds_of([matrix], [[1, 1, 1]])[0] == pytest.approx(1e-9, rel=4e-15, abs=0)


def test_a_large_graph_with_little_noise_is_proved():
    rng = np.random.default_rng(3)
    upper = np.triu(rng.random((400, 400)) < 0.06, 1) * rng.choice(
        [1.0, -1.0], (400, 400), p=[0.93, 0.07]
    )
    matrix, camps = upper + upper.T, np.ones(400)
    assert bounds_of([matrix], [camps])[0] == frustration_of(matrix, camps) > 250


def test_no_components_give_no_bounds():
    couplings = as_couplings(np.zeros((0, 0)))
    assert not len(quick_bounds(couplings, np.zeros(1, int), np.empty(0, np.int8), np.empty(0)))


def test_a_packing_that_gains_fast_goes_on_beyond_its_work():
    random, nodes = np.random.default_rng(0), 20_000
    ends = (nodes * random.random((2, 10 * nodes)) ** 2).astype(np.int32)
    weights = np.where(random.random(10 * nodes) < 0.05, -1.0, 1.0)
    spans = np.array([0, nodes]), np.array([0, len(weights)])
    couplings = coalesce_rows(*spans, *ends, weights)
    given = couplings, spans[0], np.ones(nodes, np.int8), np.array([2.0 * len(couplings.weights)])
    frustration = -couplings.weights.clip(max=0).sum() / 2
    assert quick_bounds(*given) < 0.5 * frustration
    assert 0.95 * frustration < quick_bounds(*given, spare=10**9) <= frustration
