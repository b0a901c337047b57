"""Write graphs of eight families on which the search was not tuned, for `families.py`."""

import argparse
import itertools
from pathlib import Path

import numpy as np
import pandas as pd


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


FAMILIES = (
    independent_set,
    colouring,
    salesman,
    portfolio,
    bisection,
    complete_gaussian,
    heavy_tailed,
    kings_lattice,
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
