"""Edge columns as canonical graphs, which do not depend on the order of the rows."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from signsplit.kernels import numbering
from signsplit.model.graph import Camps, GraphBatch
from signsplit.tables.arrays import chunks_of, spans, starts_of, take, to_arrow, to_numpy
from signsplit.tables.columns import common_type
from signsplit.tables.ids import Ids, encode, hash_ids

# Keeps every index into one graph's nodes, rows and id table within 32 bits.
MAX_ROWS = 350_000_000


def canonical_graphs(
    source: Ids, target: Ids, weight: NDArray[np.float64], row_starts: NDArray[np.int64]
) -> tuple[GraphBatch, pa.Array]:
    """The graphs whose rows lie end to end, and the id of each of their nodes.

    The ends have no nulls, and one type unless both are signed. `weight` is sorted in place.
    """
    node_starts, sources, targets, node_ids = number_nodes(source, target, row_starts)
    rows, nodes = (np.diff(starts).max(initial=0) for starts in (row_starts, node_starts))
    spares = np.empty(rows, np.int32), np.empty(rows, np.int32), np.empty(rows)
    counters = np.empty(nodes + 1, np.int32), np.empty(nodes + 1, np.int32)
    numbering.sort_rows(node_starts, row_starts, sources, targets, weight, *spares, *counters)
    return GraphBatch(node_starts, row_starts, sources, targets, weight), node_ids


def number_nodes(
    source: Ids, target: Ids, row_starts: NDArray[np.int64]
) -> tuple[NDArray[np.int64], NDArray[np.int32], NDArray[np.int32], pa.Array]:
    """Node starts, each row's ends as numbers within its graph, and the nodes' ids in order."""
    rows = len(source)
    names = None
    if source.type == pa.uint64():
        source_keys, target_keys = (_flip_top_bit(to_numpy(end)) for end in (source, target))
    elif pa.types.is_integer(source.type):
        source_keys, target_keys = (to_numpy(end, np.int64) for end in (source, target))
    else:
        names, codes = encode(pa.chunked_array(chunks_of(source) + chunks_of(target), source.type))
        by_name = to_numpy(pc.sort_indices(names)).view(np.int64)
        ranks = np.empty_like(by_name)
        ranks[by_name] = np.arange(len(names))
        source_keys, target_keys = ranks[codes[:rows]], ranks[codes[rows:]]

    sources, targets = np.empty(rows, np.int32), np.empty(rows, np.int32)
    node_starts = np.zeros(len(row_starts), np.int64)
    # Sized for the worst case. The pages that stay untouched cost nothing.
    keys, arrival = np.empty(2 * rows, np.int64), np.empty(2 * rows, np.int32)
    table = np.empty(6 * np.diff(row_starts).max(initial=0), np.int32)
    numbering.number_ends(
        source_keys, target_keys, row_starts, sources, targets, keys, node_starts, table, arrival
    )
    keys = keys[: node_starts[-1]]
    if names is not None:
        node_ids = take(names, by_name[keys])
    elif source.type == pa.uint64():
        node_ids = to_arrow(_flip_top_bit(keys).view(np.uint64))
    else:
        node_ids = to_arrow(keys.astype(common_type([source.type, target.type]).to_pandas_dtype()))
    return node_starts, sources, targets, node_ids


def select_graphs(graphs: GraphBatch, picks: NDArray[np.int64]) -> GraphBatch:
    """A batch of the picked graphs, in the order given."""
    if np.array_equal(picks, np.arange(len(graphs))):
        return graphs
    rows = spans(graphs.row_starts, picks)
    return GraphBatch(
        starts_of(graphs.node_counts[picks]),
        starts_of(graphs.row_counts[picks]),
        graphs.source[rows],
        graphs.target[rows],
        graphs.weight[rows],
    )


def fingerprint(
    graphs: GraphBatch, node_ids: pa.Array, pins: Camps | None, salt: bytes
) -> NDArray[np.uint64]:
    """Two words per graph that change with its rows, node ids, pins and the 16 bytes of `salt`."""
    words = np.tile(np.frombuffer(salt, np.uint64), (len(graphs), 1))
    ends = np.empty((len(graphs.source), 2), np.int32)
    np.minimum(graphs.source, graphs.target, out=ends[:, 0])
    np.maximum(graphs.source, graphs.target, out=ends[:, 1])
    weights = graphs.weight.view(np.uint64)
    numbering.add_fingerprints(graphs.row_starts, ends.view(np.uint64).ravel(), weights, words)
    held = np.zeros(len(node_ids), np.uint64) if pins is None else pins.astype(np.uint64)
    numbering.add_fingerprints(graphs.node_starts, hash_ids(node_ids), held, words)
    return words


def _flip_top_bit(words: NDArray[np.integer]) -> NDArray[np.int64]:
    """Map unsigned order to signed order, or back."""
    return words.view(np.int64) ^ np.int64(-(2**63))
