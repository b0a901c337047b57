"""Small inputs of the kinds that break solvers, each with the exact shortcuts on and off."""

import itertools

import numpy as np
import pytest

import oracle
from builders import batch_of, nodes_of, solved
from signsplit.methods.two_camps import components
from signsplit.methods.two_camps import presolve as problem
from signsplit.methods.two_camps.components import Components
from signsplit.methods.two_camps.reduction import Reduction
from signsplit.model.solver_settings import SolverSettings


def unreduced(couplings):
    """Every node with an edge goes to the annealer, as one component."""
    nodes = len(couplings.starts) - 1
    kept = np.flatnonzero(np.diff(couplings.starts)).astype(np.uint32)
    left = couplings._replace(
        starts=np.unique(couplings.starts),
        neighbours=np.searchsorted(kept, couplings.neighbours).astype(np.uint32),
    )
    components = Components(left, np.unique([0, len(kept)]))
    return Reduction(components, kept, np.ones(nodes, np.int8), np.empty((0, 4), np.uint32))


@pytest.fixture(params=["shortcuts", "annealing alone"])
def solve(request, monkeypatch):
    if request.param == "annealing alone":
        monkeypatch.setattr(problem, "reduce", unreduced)
        monkeypatch.setattr(components, "_ENUMERATION_ARCS", 0)

    def outcome(rows, pins=None):
        nodes = nodes_of(rows)
        pinned = pins and np.array([pins.get(node, 0) for node in nodes], np.int8)
        scores = solved(batch_of(rows), SolverSettings(), pins=pinned).scores
        camps = dict(zip(nodes, scores.camp.tolist(), strict=True))
        assert scores.frustration[0] == pytest.approx(oracle.frustration(rows, camps), rel=1e-12)
        return scores, camps

    return outcome


def test_the_gradient_methods_own_example(solve):
    scores, camps = solve([(1, 4, 1), (2, 3, -1), (3, 5, -1), (4, 5, 1), (4, 6, -1), (4, 7, -1)])
    assert scores.frustration == 0
    assert {node for node, camp in camps.items() if camp == 1} == {1, 2, 4, 5}


@pytest.mark.parametrize(
    ("rows", "frustration", "together"),
    [
        ([("a", "b", -1)], 0, False),
        ([("a", "b", 3), ("b", "a", -1)], 1, True),
        ([("a", "a", -2), ("b", "b", 5), ("a", "b", -1)], 2, False),
    ],
    ids=["symmetric start", "opposite arcs", "self-loops"],
)
def test_two_nodes(solve, rows, frustration, together):
    scores, camps = solve(rows)
    assert (scores.frustration, camps["a"] == camps["b"]) == (frustration, together)


def test_components_and_a_lone_node(solve):
    scores, camps = solve([(10, 20, -1), (500, 900, 1), (7, 7, 0)])
    assert scores.frustration == 0
    assert [abs(camp) for camp in camps.values()] == [1] * 5


@pytest.mark.parametrize("scale", [1e-300, 1e-9, 1, 1e9, 1e290])
def test_weight_scale(solve, scale):
    ring = [("a", "b", 4), ("b", "c", 3), ("c", "d", 2), ("d", "a", -1)]
    scores, camps = solve([(u, v, w * scale) for u, v, w in ring])
    assert (scores.frustration, set(camps.values())) == (scale, {1})


def test_a_huge_pendant_edge_changes_nothing(solve):
    random = np.random.default_rng(0)
    rows = [(u, v, random.normal()) for u, v in itertools.combinations(range(12), 2)]
    assert solve([*rows, (0, 99, 1e12)])[0].frustration == pytest.approx(
        oracle.least_frustration(rows)
    )


def test_rounding_does_not_loop_for_ever(solve):
    triangle = [("a", "b", 1), ("b", "c", 1), ("a", "c", 1)]
    scores, _ = solve([*triangle, ("x", "a", 0.1), ("x", "b", 0.2), ("x", "c", -0.3)])
    assert scores.frustration == pytest.approx(0.3)
    assert scores.margin[-1] == 0


def test_a_hub_overflows_no_lane(solve):
    spokes = 70_000
    camp = np.random.default_rng(0).choice([-1, 1], spokes + 1).tolist()
    ends = [(spokes, k) for k in range(spokes)] + [(k, (k + 1) % spokes) for k in range(spokes)]
    rows = [(u, v, camp[u] * camp[v]) for u, v in ends]
    rows[-1] = (*rows[-1][:2], -rows[-1][2])
    assert solve(rows)[0].frustration == 1


def test_cut_is_not_energy(solve):
    scores, _ = solve([(1, 2, -2), (2, 3, -3), (1, 3, -4), (3, 4, 5)])
    assert (scores.cut, scores.frustration, scores.energy) == (7, 2, -10)
    assert scores.balance == pytest.approx(1 - 4 / 14)


def test_all_hostile(solve):
    scores, _ = solve([(u, v, -1) for u, v in itertools.combinations(range(5), 2)])
    assert (scores.frustration, scores.size_plus, scores.size_minus) == (4, 3, 2)


def test_pins(solve):
    scores, camps = solve([("a", "b", 2), ("b", "c", 1)], pins={"a": 1, "c": -1})
    assert (scores.frustration, camps) == (1, {"a": 1, "b": 1, "c": -1})
