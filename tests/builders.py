"""Small graphs for tests."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from signsplit.engine.solving import method_for, solve
from signsplit.model.camps import PartialCamps
from signsplit.model.clock import Clock
from signsplit.model.graph import GraphBatch
from signsplit.model.problem import Problem

SHARED_DATA = Path(__file__).parents[2] / "shared" / "data"

WEIGHT_KINDS = {
    "signs": lambda rng, count: rng.choice([-1.0, 1.0], count),
    "integers": lambda rng, count: rng.integers(-5, 6, count).astype(float),
    "reals": lambda rng, count: rng.normal(size=count),
    "tiny": lambda rng, count: rng.normal(size=count) * 1e-200,
    "huge": lambda rng, count: rng.normal(size=count) * 1e200,
    "mixed": lambda rng, count: rng.normal(size=count) * 1e5 ** (rng.random(count) < 0.1),
}


def shared_data(path):
    """The path of a public data file, or a skip where the data is absent."""
    if not (SHARED_DATA / path).exists():
        pytest.skip(f"needs the public data set ../shared/data/{path}")
    return SHARED_DATA / path


def nodes_of(rows):
    """A graph's nodes, in the order in which `batch_of` numbers them."""
    return sorted({end for row in rows for end in row[:2]})


def batch_of(*graphs):
    """The canonical batch of graphs, each a list of (source, target, weight) rows."""
    node_starts, row_starts, listed = [0], [0], []
    for rows in graphs:
        number = {node: place for place, node in enumerate(nodes_of(rows))}
        numbered = [(number[u], number[v], w) for u, v, w in rows]
        listed += sorted(numbered, key=lambda row: (min(row[:2]), max(row[:2]), row[2]))
        node_starts.append(node_starts[-1] + len(number))
        row_starts.append(len(listed))
    source, target, weight = np.array(listed, float).reshape(-1, 3).T
    return GraphBatch(
        np.array(node_starts),
        np.array(row_starts),
        source.astype(np.int32),
        target.astype(np.int32),
        weight.copy(),
    )


def problem_of(graphs, **given):
    """`pins` and `start` give each node +1, -1, or 0 to leave it open."""
    signs = {name: np.int8(camps) for name, camps in given.items() if camps is not None}
    return Problem.of(graphs, **{name: PartialCamps(s, s != 0) for name, s in signs.items()})


def solved(graphs, settings, interrupted=None, **given):
    return solve(
        problem_of(graphs, **given), settings, method_for(settings), Clock(interrupted=interrupted)
    )


def random_rows(rng, nodes, rows, kind="signs"):
    """Rows between random ends, so with loops and parallel rows."""
    source, target = rng.integers(nodes, size=(2, rows)).tolist()
    return list(zip(source, target, WEIGHT_KINDS[kind](rng, rows).tolist(), strict=True))


def shared_graphs(path):
    """By id, the graphs of a public data file."""
    tables = pd.read_parquet(shared_data(path)).groupby("graph_id")
    return {
        name: batch_of(list(zip(rows.source, rows.target, rows.weight, strict=True)))
        for name, rows in tables
    }
