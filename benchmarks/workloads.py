"""Graphs with planted camps and some signs negated, written a file at a time."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from scipy.spatial import cKDTree

ROWS_PER_FILE = 2_000_000


def write_many(folder, graphs, *, nodes=(10, 100), shuffle=True, changed=0.0):
    """Graphs with 3 rows a node and up to 30% of noise, in no order if `shuffle`.

    A share `changed` of the graphs has a few weights doubled, and is otherwise the same.
    """
    rng = np.random.default_rng(0)
    sizes = rng.integers(nodes[0], nodes[1] + 1, graphs)
    first_node, noise = sizes.cumsum() - sizes, rng.uniform(0, 0.3, graphs)
    camp = rng.choice(np.array([-1, 1], np.int8), sizes.sum())
    edited = rng.random(graphs) < changed
    names = pa.array([f"many-{number:07}" for number in range(graphs)])
    left = 3 * sizes
    files = -(-left.sum() // ROWS_PER_FILE)
    for file in range(files):
        if shuffle:
            counts = rng.binomial(left, 1 / (files - file))
        else:
            counts = np.diff(np.minimum(left.cumsum(), ROWS_PER_FILE), prepend=0)
        left -= counts
        graph = np.repeat(np.arange(graphs), counts)
        if shuffle:
            rng.shuffle(graph)
        ends = first_node[graph] + (sizes[graph] * rng.random((2, len(graph)))).astype(np.int64)
        weight = _planted(rng, camp, ends, noise[graph])
        weight[edited[graph] & (ends[0] == first_node[graph])] *= 2
        write_rows(Path(folder, f"part-{file}.parquet"), names.take(graph), *ends, weight)


def write_giant(folder, rows):
    """One heavy-tailed graph with 10 rows a node and 10% of noise."""
    rng = np.random.default_rng(0)
    nodes = rows // 10
    labels, camp = rng.permutation(nodes), rng.choice(np.array([-1, 1], np.int8), nodes)
    planted = 0
    for file, first in enumerate(range(0, rows, ROWS_PER_FILE)):
        count = min(ROWS_PER_FILE, rows - first)
        ends = labels[(nodes * rng.random((2, count)) ** 2.5).astype(np.int64)]
        weight = _planted(rng, camp, ends, 0.1)
        planted += np.count_nonzero(weight != camp[ends[0]] * camp[ends[1]])
        write_rows(Path(folder, f"part-{file}.parquet"), pa.repeat("giant", count), *ends, weight)
    return planted


def write_grid(folder, rows):
    """A cube of voxels in cells of about 500, with weights of ±1 plus noise of the same size."""
    rng, side = np.random.default_rng(0), int(np.ceil((rows / 3) ** (1 / 3) + 1 / 3))
    voxels = np.indices((side,) * 3, np.int16).reshape(3, -1).T
    cell = cKDTree(rng.uniform(0, side, (side**3 // 500 + 1, 3))).query(voxels)[1]
    number = np.arange(side**3).reshape(side, side, side)
    for axis in range(3):
        source, target = (np.delete(number, end, axis).ravel() for end in (-1, 0))
        weight = np.where(cell[source] == cell[target], 1, -1) + rng.normal(size=len(source))
        names = pa.repeat("grid", len(source))
        write_rows(Path(folder, f"part-{axis}.parquet"), names, source, target, weight)


def write_rows(path, graph, source, target, weight, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    columns = {"graph_id": graph, "source": source, "target": target, "weight": weight}
    pq.write_table(pa.table(columns), path, **options)


def _planted(rng, camp, ends, noise):
    return camp[ends[0]] * camp[ends[1]] * np.where(rng.random(ends.shape[1]) < noise, -1.0, 1.0)
