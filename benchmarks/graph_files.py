"""The graphs that a benchmark is given."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from signsplit.api.inputs import named_graph
from signsplit.engine.solving import method_for, solve
from signsplit.model.problem import Problem

SHARED_DATA = Path(__file__).parents[2] / "shared" / "data"
OUT = Path(__file__).with_name("out")


def read_graphs(path, names=None):
    """By id, the graphs of a Parquet file or folder with the usual four columns."""
    columns = dict.fromkeys(["source", "target", "weight"])
    return {
        name: named_graph(rows[list(columns)], columns, None).batch
        for name, rows in pd.read_parquet(path).groupby("graph_id")
        if not names or name in names
    }


def solved(graph, settings):
    return solve(Problem.of(graph), settings, method_for(settings))


def disguised(graph, seed):
    """Nodes renumbered, and a random half of them switched. No optimum changes."""
    random, nodes = np.random.default_rng(seed), graph.node_starts[-1]
    number, sign = random.permutation(nodes).astype(np.int32), random.choice([-1, 1], nodes)
    weight = graph.weight * sign[graph.source] * sign[graph.target]
    return replace(graph, source=number[graph.source], target=number[graph.target], weight=weight)
