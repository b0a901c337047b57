"""Edge columns as canonical graphs, which do not depend on the order of the rows."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from signsplit.io.arrays import take, to_arrow, to_numpy
from signsplit.io.ids import IdNumbering, Ids, hash_ids
from signsplit.io.input.columns import common_type
from signsplit.kernels.graph import hashing, numbering
from signsplit.model.camps import PartialCamps
from signsplit.model.graph import GraphBatch

# Keeps every index into one graph's nodes, rows and id table within 32 bits.
MAX_ROWS = 350_000_000

_BATCH = 65_536

_Keys = NDArray[np.int64]


def canonical_graphs(
    source: Ids,
    target: Ids,
    weight: NDArray[np.float64],
    row_starts: NDArray[np.int64],
    is_field: NDArray[np.bool_] | None = None,
) -> tuple[GraphBatch, pa.Array]:
    """The graphs whose rows lie end to end, and the id of each of their nodes.

    The ends have no nulls, and one type unless both are signed. `weight` is sorted in place.
    """
    source_keys, target_keys, ids_of = _as_keys(source, target)
    rows, most_rows = len(weight), np.diff(row_starts).max(initial=0)
    sources, targets = np.empty(rows, np.uint32), np.empty(rows, np.uint32)
    node_starts = np.zeros(len(row_starts), np.int64)
    # Sized for the worst case. The pages that stay untouched cost nothing.
    keys, arrival = np.empty(2 * rows, np.int64), np.empty(2 * rows, np.uint32)
    table = np.empty(6 * most_rows, np.int32)
    numbering.number_ends(
        source_keys, target_keys, row_starts, sources, targets, keys, node_starts, table, arrival
    )
    # The ends' keys are spent, and their memory is quicker to use again than new memory is.
    spare_ends = source_keys.view(np.uint32)
    spares = spare_ends[:rows], spare_ends[rows:], target_keys.view(np.float64)
    starts = node_starts
    if is_field is not None:
        # A field is sorted as an edge to one more node, by which it is known again afterwards.
        # Arithmetic on the marks is several times as fast as copying under them.
        starts = node_starts + np.arange(len(node_starts))
        beyond = np.diff(node_starts).astype(np.uint32).repeat(np.diff(row_starts))
        np.maximum(targets, beyond * is_field, out=targets)
    by_low, by_high = np.empty((2, np.diff(starts).max(initial=0)), np.uint32)
    numbering.sort_rows(starts, row_starts, sources, targets, weight, *spares, by_low, by_high)
    if is_field is not None:
        is_field = targets == beyond
        targets += is_field * (sources - targets)
    ends = sources.view(np.int32), targets.view(np.int32)
    graphs = GraphBatch(node_starts, row_starts, *ends, weight, is_field)
    return graphs, ids_of(keys[: node_starts[-1]])


def _as_keys(source: Ids, target: Ids) -> tuple[_Keys, _Keys, Callable[[_Keys], pa.Array]]:
    """Both ends as new arrays of integers that sort as the ids do, and the way back."""
    if source.type == pa.uint64():
        return (
            _flip_top_bit(to_numpy(source)),
            _flip_top_bit(to_numpy(target)),
            lambda keys: to_arrow(_flip_top_bit(keys).view(np.uint64)),
        )
    if pa.types.is_integer(source.type):
        dtype = common_type([source.type, target.type]).to_pandas_dtype()
        return (
            to_numpy(source, np.int64),
            to_numpy(target, np.int64),
            lambda keys: to_arrow(keys.astype(dtype)),
        )
    distinct = IdNumbering()
    codes = [
        np.concatenate(
            [distinct.numbers(end[first:][:_BATCH]) for first in range(0, len(end) or 1, _BATCH)]
        )
        for end in (source, target)
    ]
    names = distinct.ids()
    by_name = to_numpy(pc.sort_indices(names), np.int64)
    ranks = np.empty_like(by_name)
    ranks[by_name] = np.arange(len(names))
    return ranks[codes[0]], ranks[codes[1]], lambda keys: take(names, by_name[keys])


def fingerprint(
    graphs: GraphBatch, node_ids: pa.Array, pins: PartialCamps, salt: bytes
) -> NDArray[np.uint64]:
    """Two words per graph that change with its rows, node ids, pins and the 16 bytes of `salt`."""
    words = np.tile(np.frombuffer(salt, np.uint64), (len(graphs), 1))
    rows = graphs.source, graphs.target, graphs.weight.view(np.uint64)
    nodes = hash_ids(node_ids)[0], pins.camp.astype(np.int32, copy=False), pins.known
    starts = graphs.row_starts, graphs.node_starts
    hashing.add_fingerprints(starts, rows, graphs.field_marks, nodes, words)
    return words


def _flip_top_bit(words: NDArray[np.integer]) -> NDArray[np.int64]:
    """Map unsigned order to signed order, or back."""
    return words.view(np.int64) ^ np.int64(-(2**63))
