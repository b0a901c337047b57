import numpy as np

from builders import batch_of, random_rows
from signsplit.analysis.triangles import count_triangles


def test_counts_agree_with_matrix_powers():
    rng = np.random.default_rng(0)
    graphs = [random_rows(rng, 12, rng.integers(40, 90), "integers") for _ in range(30)]
    found = count_triangles(batch_of(*graphs))
    for number, rows in enumerate(graphs):
        net = np.zeros((12, 12))
        for u, v, w in rows:
            net[[u, v], [v, u]] += w * (u != v)
        total = np.trace(np.linalg.matrix_power(abs(np.sign(net)), 3)) / 6
        signed = np.trace(np.linalg.matrix_power(np.sign(net), 3)) / 6
        assert found.triangles[number] == total
        assert found.balanced_triangles[number] == (total + signed) / 2 / total


def test_a_hub_and_a_graph_without_triangles():
    spokes = 70_000
    wheel = [(0, node, 1) for node in range(1, spokes + 1)]
    wheel += [(node, node % spokes + 1, -1 if node == 1 else 1) for node in range(1, spokes + 1)]
    found = count_triangles(batch_of([(0, 1, -1)], wheel))
    assert found.triangles.tolist() == [0, spokes]
    np.testing.assert_equal(found.balanced_triangles, [np.nan, (spokes - 1) / spokes])
