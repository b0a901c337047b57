"""Batches of numbered nodes, for tests that need many small graphs."""

import numpy as np

from signsplit.model.graph import GraphBatch


def numbered_batch(*graphs):
    """Each graph is a list of (source, target, weight), with nodes numbered from 0."""
    tables = [np.array(sorted((*sorted(row[:2]), row[2]) for row in rows)) for rows in graphs]
    source, target, weight = np.concatenate(tables).T
    return GraphBatch(
        np.cumsum([0, *(int(table[:, :2].max()) + 1 for table in tables)]),
        np.cumsum([0, *map(len, tables)]),
        source.astype(np.int32),
        target.astype(np.int32),
        weight.astype(np.float64),
    )


def random_rows(rng, nodes, rows, weights=(-1, 1)):
    """Loops and parallel rows included. The last row makes sure of the node count."""
    ends = rng.integers(nodes, size=(2, rows)).tolist()
    return [*zip(*ends, rng.choice(weights, rows).tolist(), strict=True), (nodes - 1, nodes - 1, 0)]
