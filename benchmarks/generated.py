"""Write graphs of many more families, for `families.py`."""

import argparse
import itertools
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.spatial import cKDTree


def from_qubo(matrix):
    """The couplings of a model that minimises x'Qx, with one more node for its linear terms."""
    pairs = np.triu(matrix + matrix.T, 1)
    linear = 2 * matrix.diagonal() + pairs.sum(axis=0) + pairs.sum(axis=1)
    return -np.block([[pairs, linear[:, None]], [np.zeros((1, len(matrix) + 1))]])


def random_graph(rng, nodes, degree):
    return np.triu(rng.random((nodes, nodes)) < degree / nodes, 1).astype(float)


def exactly_one(groups):
    """The penalty for any row of a 0/1 matrix that does not have exactly one variable set."""
    return groups.T @ groups - 2 * np.diag(groups.sum(axis=0))


def independent_set(rng):
    return from_qubo(2 * random_graph(rng, 1500, 10) - np.eye(1500))


def colouring(rng, nodes=300, colours=4):
    clashes = np.kron(random_graph(rng, nodes, 9), np.eye(colours))
    return from_qubo(clashes + exactly_one(np.kron(np.eye(nodes), np.ones(colours))))


def salesman(rng, cities=20):
    places, each, every = rng.random((cities, 2)), np.eye(cities), np.ones(cities)
    distances = np.rint(100 * np.linalg.norm(places[:, None] - places, axis=2))
    rules = exactly_one(np.vstack([np.kron(each, every), np.kron(every, each)]))
    return from_qubo(np.kron(np.roll(each, 1, axis=1), distances) + 60 * rules)


def portfolio(rng, assets=400, chosen=40):
    factors = rng.normal(size=(assets, 12))
    risk = factors @ factors.T / 12 - np.diag(rng.random(assets))
    return from_qubo(risk + 5 * (1 - 2 * chosen * np.eye(assets)))


def bisection(rng):
    return random_graph(rng, 600, 6) - 0.05 * np.triu(np.ones((600, 600)), 1)


def complete_gaussian(rng):
    return np.triu(rng.normal(size=(700, 700)), 1)


def heavy_tailed(rng):
    return random_graph(rng, 3000, 8) * rng.standard_t(1.5, (3000, 3000))


def kings_lattice(rng, side=50):
    nodes, matrix = np.arange(side**2).reshape(side, side), np.zeros((side**2, side**2))
    for shift in ((0, 1), (1, 0), (1, 1), (1, -1)):
        matrix[nodes, np.roll(nodes, shift, (0, 1))] = rng.normal(size=nodes.shape)
    return matrix


def max_3_sat(rng, variables=250, clauses=1250):
    """Each clause has an auxiliary variable, which in its best state counts it as satisfied."""
    size = variables + clauses
    matrix = np.zeros((size, size))
    for extra in range(variables, size):
        members, signs = rng.choice(variables, 3, replace=False), rng.choice([-1, 1], 3)
        negated = np.count_nonzero(signs < 0)
        # With t true literals, the cost is (t - 1)(t - 2) / 2 + extra * (2 - t).
        matrix[np.ix_(members, members)] += np.outer(signs, signs) / 2
        matrix[members, members] += (negated - 1.5) * signs
        matrix[members, extra], matrix[extra, extra] = -signs, 2 - negated
    return from_qubo(matrix)


def number_partition(rng):
    numbers = rng.integers(1, 10**5, 100).astype(float)
    return -np.triu(np.outer(numbers, numbers), 1)


def regular_cut(rng, nodes=3000):
    """Two random cycles through all nodes."""
    matrix = np.zeros((nodes, nodes))
    for order in rng.permutation(nodes), rng.permutation(nodes):
        matrix[order, np.roll(order, 1)] -= 1
    return matrix


def lattice_with_fields(rng, side=50):
    nodes, matrix = np.arange(side**2).reshape(side, side), np.zeros((side**2 + 1, side**2 + 1))
    for others in np.roll(nodes, 1, 0), np.roll(nodes, 1, 1), side**2:
        matrix[nodes, others] = rng.normal(size=nodes.shape)
    return matrix


def assignment(rng, size=15):
    """Quadratic assignment: random flows between things, which go to places in a plane."""
    places, each, every = rng.random((size, 2)), np.eye(size), np.ones(size)
    distances = np.rint(10 * np.abs(places[:, None] - places).sum(axis=2))
    flows = random_graph(rng, size, size / 2) * rng.integers(1, 10, (size, size))
    rules = exactly_one(np.vstack([np.kron(each, every), np.kron(every, each)]))
    return from_qubo(np.kron(flows, distances) + 200 * rules)


def knapsack(rng, items=200):
    """Pairs of items have profits, and the weight is to come to a third of the total."""
    sizes = rng.integers(1, 50, items)
    profits = random_graph(rng, items, items / 4) * rng.integers(1, 100, (items, items))
    return from_qubo(
        5 * (np.outer(sizes, sizes) - 2 * np.diag(sizes * (sizes.sum() // 3))) - profits
    )


def local_cells(rng, side=12, cell=12):
    """Like an annealer's chip: about 15 edges a node, within a cell and to the cells beside it."""
    ring = np.roll(np.eye(side), 1, axis=1)
    beside = np.kron(ring, np.eye(side)) + np.kron(np.eye(side), ring)
    odds = np.kron(0.2 * beside + 0.25 * np.eye(side**2), np.ones((cell, cell)))
    return (rng.random(odds.shape) < odds) * rng.choice([-1.0, 1.0], odds.shape)


def from_rows(source, target, weight):
    size = max(source.max(), target.max()) + 1
    return sparse.csr_array((weight * (source != target), (source, target)), (size, size))


def planted_on(rng, source, target, noise):
    camp = rng.choice([-1.0, 1.0], max(source.max(), target.max()) + 1)
    negated = rng.random(len(source)) < noise
    return from_rows(source, target, camp[source] * camp[target] * (1 - 2 * negated))


def noisy_band(rng, nodes=20_000):
    """As in the phasing of haplotypes."""
    source = np.arange(nodes).repeat(8)
    return planted_on(rng, source, source + rng.integers(1, 16, len(source)), 0.15)


def noisy_neighbours(rng, nodes=20_000, near=8):
    points = rng.random((nodes, 2))
    target = cKDTree(points).query(points, near + 1)[1][:, 1:].ravel()
    return planted_on(rng, np.arange(nodes).repeat(near), target, 0.2)


def nearly_ferromagnet(rng, side=28):
    """A cubic lattice under random fields, with a few hostile edges."""
    cells = np.arange(side**3).reshape(side, side, side)
    beside = [np.roll(cells, 1, axis).ravel() for axis in range(3)]
    coupling = np.where(rng.random(3 * cells.size) < 0.003, -0.3, 1)
    target = np.concatenate([*beside, np.full(cells.size, cells.size)])
    weight = np.append(coupling, 2.2 * rng.normal(size=cells.size))
    return from_rows(np.tile(cells.ravel(), 4), target, weight)


def ratings(rng, users=12_000, items=400, each=10):
    user, tastes = np.arange(users).repeat(each), rng.normal(size=(users + items, 3))
    item = users + rng.integers(items, size=len(user))
    liking = (tastes[user] * tastes[item]).sum(axis=1) + rng.normal(size=len(user))
    return from_rows(user, item, np.sign(liking))


FAMILIES = (
    independent_set,
    colouring,
    salesman,
    portfolio,
    bisection,
    complete_gaussian,
    heavy_tailed,
    kings_lattice,
    max_3_sat,
    number_partition,
    regular_cut,
    lattice_with_fields,
    assignment,
    knapsack,
    local_cells,
    noisy_band,
    noisy_neighbours,
    nearly_ferromagnet,
    ratings,
)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--each", type=int, default=1, help="graphs of each family")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    for family, seed in itertools.product(FAMILIES, range(options.each)):
        matrix, name = family(np.random.default_rng(seed)), f"{family.__name__}-{seed}"
        source, target = matrix.nonzero()
        rows = {"source": source, "target": target, "weight": matrix[source, target]}
        pd.DataFrame({"graph_id": name, **rows}).to_parquet(options.folder / f"{name}.parquet")


if __name__ == "__main__":
    main()
