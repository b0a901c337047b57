"""Edge columns as canonical graphs, which do not depend on the order of the rows."""

from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise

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
from signsplit.model.segments import starts_of

# Keeps every index into one graph's nodes, rows and id table within 32 bits.
MAX_ROWS = 350_000_000

_BATCH = 65_536
# Graphs are put in order a few at a time, so that their rows stay in the cache.
_CACHED_ROWS = 65_536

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
    keys_of, ids_of = _as_keys(source, target)
    sources, targets = np.empty(len(weight), np.int32), np.empty(len(weight), np.int32)
    marks = None if is_field is None else is_field.copy()
    graphs = GraphBatch(np.zeros_like(row_starts), row_starts, sources, targets, weight, marks)
    cuts = row_starts.searchsorted(np.arange(_CACHED_ROWS, len(weight), _CACHED_ROWS))
    keys, counts = [], []
    for first, stop in pairwise([0, *np.unique(cuts[cuts < len(graphs)]), len(graphs)]):
        piece = graphs.between(first, stop)
        keys.append(_fill(piece, *keys_of(slice(row_starts[first], row_starts[stop]))))
        counts.append(piece.node_counts)
    return replace(graphs, node_starts=starts_of(np.concatenate(counts))), ids_of(keys)


def _fill(graphs: GraphBatch, source_keys: _Keys, target_keys: _Keys) -> _Keys:
    """Number the nodes and sort the rows, in place. Return each node's key."""
    node_starts, row_starts, weight = graphs.node_starts, graphs.row_starts, graphs.weight
    rows, is_field = len(weight), graphs.is_field
    sources, targets = graphs.source.view(np.uint32), graphs.target.view(np.uint32)
    # Sized for the worst case. The pages that stay untouched cost nothing.
    keys, arrival = np.empty(2 * rows, np.int64), np.empty(2 * rows, np.uint32)
    table = np.empty(6 * graphs.row_counts.max(initial=0), np.int32)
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
        beyond = graphs.node_counts.astype(np.uint32).repeat(graphs.row_counts)
        np.maximum(targets, beyond * is_field, out=targets)
    by_low, by_high = np.empty((2, np.diff(starts).max(initial=0)), np.uint32)
    numbering.sort_rows(starts, row_starts, sources, targets, weight, *spares, by_low, by_high)
    if is_field is not None:
        np.equal(targets, beyond, out=is_field)
        targets += is_field * (sources - targets)
    return keys[: node_starts[-1]].copy()


def _as_keys(
    source: Ids, target: Ids
) -> tuple[Callable[[slice], list[_Keys]], Callable[[list[_Keys]], pa.Array]]:
    """The way from some rows to new arrays of integers that sort as their ends do, and back."""
    ends = source, target
    if source.type == pa.uint64():
        return (
            lambda rows: [_flip_top_bit(to_numpy(end[rows])) for end in ends],
            lambda keys: to_arrow(_flip_top_bit(np.concatenate(keys)).view(np.uint64)),
        )
    if pa.types.is_integer(source.type):
        dtype = common_type([source.type, target.type]).to_pandas_dtype()
        return (
            lambda rows: [to_numpy(end[rows], np.int64) for end in ends],
            lambda keys: to_arrow(np.concatenate(keys, dtype=dtype, casting="unsafe")),
        )
    distinct = IdNumbering()
    codes = [
        np.concatenate(
            [distinct.numbers(end[first:][:_BATCH]) for first in range(0, len(end) or 1, _BATCH)]
        )
        for end in ends
    ]
    names = distinct.ids()
    by_name = to_numpy(pc.sort_indices(names), np.int64)
    ranks = np.empty_like(by_name)
    ranks[by_name] = np.arange(len(names))
    return (
        lambda rows: [ranks.take(end[rows]) for end in codes],
        lambda keys: take(names, by_name[np.concatenate(keys)]),
    )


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
