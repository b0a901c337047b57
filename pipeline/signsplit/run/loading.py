"""A shard's graphs in memory: checked, canonical, and matched with the previous run."""

import logging
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from signsplit.io.arrays import take, to_arrow, to_numpy
from signsplit.io.canonical import canonical_graphs, fingerprint
from signsplit.io.ids import find_by_graph
from signsplit.io.input.fields import FIELDS_NEED_TWO_CAMPS, IS_FIELD, not_a_field
from signsplit.io.input.input_file import EDGE_ROLES, FAULT
from signsplit.io.input.pins import PinsFile
from signsplit.io.input.rows import read_all
from signsplit.io.input.weights import EXACT_BELOW, TOO_HEAVY, inexact, not_finite, too_heavy
from signsplit.io.results.history import read_stored
from signsplit.io.results.parts import repeated
from signsplit.io.results.records import StoredResults
from signsplit.model.camps import PartialCamps
from signsplit.model.graph import GraphBatch
from signsplit.model.problem import Problem
from signsplit.model.segments import spans, starts_of
from signsplit.run.job import Job, Shard
from signsplit.run.keys import fingerprint_salt

_LARGE_ROWS = 4_000_000
# Of a frustration. Another release may add the same weights in another order.
_ROUNDING = 1e-9
_log = logging.getLogger(__name__)

Faults = dict[int, tuple[str, str]]
"""The status and the reason of each bad graph, by its place in the shard."""


@dataclass(frozen=True)
class LoadedShard:
    """Arrays per graph or per node cover the good graphs alone, whose places are in `good`."""

    shard: Shard
    faults: Faults
    good: NDArray[np.int64]
    graphs: GraphBatch
    node_ids: pa.Array
    pins: PartialCamps
    pins_used: list[int]
    start: PartialCamps
    fingerprints: NDArray[np.uint64]
    # This covers every graph of the shard.
    stored: StoredResults | None
    # Whether a graph has the rows and pins of its stored result, which bears a check.
    unchanged: NDArray[np.bool_]
    # Whether its stored result is unreadable, or fails that check.
    damaged: NDArray[np.bool_]

    @cached_property
    def earlier_nodes(self) -> NDArray[np.int64]:
        """Each node's place among the stored nodes, or -1."""
        starts = self.graphs.node_starts
        places = np.full(starts[-1], -1)
        if self.stored is None:
            return places
        before = self.stored.node_starts
        same, changed = np.flatnonzero(self.unchanged), np.flatnonzero(~self.unchanged)
        places[spans(starts, same)] = spans(before, self.good[same])
        if len(changed):
            now, then = spans(starts, changed), spans(before, self.good[changed])
            found = find_by_graph(
                take(self.stored.node_ids, then),
                starts_of(np.diff(before)[self.good[changed]]),
                take(self.node_ids, now),
                starts_of(self.graphs.node_counts[changed]),
            )
            places[now] = np.append(then, -1)[found]
        return places

    @cached_property
    def previous(self) -> PartialCamps:
        """Each node's last good camp."""
        if self.stored is None:
            return PartialCamps.none(len(self.node_ids))
        return PartialCamps.at(self.stored.camp, self.earlier_nodes)

    @property
    def problem(self) -> Problem:
        return Problem(self.graphs, self.pins, self.previous)

    def graph_ids(self, graph: NDArray[np.int32]) -> pa.Array:
        """A table's `graph_id` column, from each row's place among the good graphs."""
        return repeated(take(self.shard.ids, self.good), to_arrow(graph))

    def carried(self, column: str) -> NDArray[Any]:
        """A stored number or flag of each graph that is unchanged, and 0 for the others."""
        if self.stored is None:
            return np.zeros(len(self.good), bool)
        return np.where(self.unchanged, self.stored.column(column)[self.good], False)


def load(job: Job, shard: Shard) -> LoadedShard:
    faults: Faults = {}
    graphs, node_ids = _read(job, shard, faults)
    good = np.delete(np.arange(len(shard.rows)), list(faults))
    if refusals := job.refusals(graphs.node_counts, graphs.row_counts):
        faults |= {int(good[graph]): ("failed", reason) for graph, reason in refusals.items()}
        kept = np.delete(np.arange(len(good)), list(refusals))
        node_ids = take(node_ids, spans(graphs.node_starts, kept))
        graphs, good = graphs.select(kept), good[kept]
    if len(graphs.weight) > _LARGE_ROWS:
        pa.default_memory_pool().release_unused()

    given = take(shard.ids, good), node_ids, graphs.node_starts
    (pins, pins_used), (start, _) = (_camps_in(table, *given) for table in (job.pins, job.start))
    nowhere = np.zeros(len(good), bool)
    loaded = LoadedShard(
        shard,
        faults,
        good,
        graphs,
        node_ids,
        pins,
        sorted(set(pins_used.tolist())),
        start,
        fingerprint(graphs, node_ids, pins, fingerprint_salt(job.settings)),
        read_stored(shard.earlier, job.past_node_type, salvage=True) if shard.earlier else None,
        unchanged=nowhere,
        damaged=nowhere,
    )
    return _matched(job, loaded, loaded.stored) if loaded.stored and len(good) else loaded


def _camps_in(
    file: PinsFile | None, graph_ids: pa.Array, node_ids: pa.Array, node_starts: NDArray[np.int64]
) -> tuple[PartialCamps, NDArray[np.int64]]:
    """The camps that a table gives these nodes, and its rows that do so."""
    if file is None:
        return PartialCamps.none(len(node_ids)), np.empty(0, np.int64)
    table = file.read()
    rows = table.rows_for(graph_ids, node_ids, node_starts)
    return PartialCamps.at(table.camp, rows), rows[rows >= 0]


def _matched(job: Job, loaded: LoadedShard, stored: StoredResults) -> LoadedShard:
    """Find the graphs that are as they were, and whose stored camps give their stored score."""
    good, graphs = loaded.good, loaded.graphs
    same = (stored.fingerprints[good] == loaded.fingerprints).all(axis=1) & stored.ok[good]
    sound = same & (np.diff(stored.node_starts)[good] == graphs.node_counts)
    if len(picks := np.flatnonzero(sound)):
        camp = np.ones(graphs.node_starts[-1], stored.camp.dtype)
        camp[np.repeat(sound, graphs.node_counts)] = stored.camp[
            spans(stored.node_starts, good[picks])
        ]
        scored = job.method.score(graphs, camp).frustration
        listed, bound = (stored.column(name)[good] for name in ("frustration", "lower_bound"))
        sound &= (np.abs(listed - scored) <= _ROUNDING * scored) & (bound <= listed)
    if len(wrong := good[same & ~sound]):
        _log.warning(
            "The last run is damaged: the stored camps of %d graphs, such as %r, do not give "
            "their stored scores. They are searched again.",
            len(wrong),
            loaded.shard.ids[int(wrong[0])].as_py(),
        )
    damaged = (same & ~sound) | stored.column("lost")[good]
    return replace(loaded, unchanged=sound, damaged=damaged)


def _read(job: Job, shard: Shard, faults: Faults) -> tuple[GraphBatch, pa.Array]:
    """The good graphs. The bad ones are added to `faults`."""
    node_type = job.schemas["nodes"].field("node").type
    marks_fields = IS_FIELD in job.schemas["frustrated_edges"].names
    if shard.refusal:
        faults |= dict.fromkeys(range(len(shard.rows)), ("failed", shard.refusal))
        no_ids = pa.nulls(0, node_type)
        no_marks = np.empty(0, bool) if marks_fields else None
        return canonical_graphs(no_ids, no_ids, np.empty(0), np.zeros(1, np.int64), no_marks)
    table = read_all(shard.extents, EDGE_ROLES)
    weight = to_numpy(table["weight"], np.float64)
    faults |= {graph: ("invalid", why) for graph, why in _flaws(table, weight, shard).items()}
    is_field = to_numpy(table[IS_FIELD], bool) if marks_fields else None
    if is_field is not None and not job.settings.search.labels.signs:
        pulled = starts_of(shard.rows).searchsorted(np.flatnonzero(is_field), "right")
        reason = f"{FIELDS_NEED_TWO_CAMPS}; drop them or --max-camps"
        faults |= dict.fromkeys(np.unique(pulled - 1).tolist(), ("invalid", reason))
    counts = shard.rows
    if faults:
        good = np.ones(len(counts), bool)
        good[list(faults)] = False
        kept = np.repeat(good, counts)
        table, weight, counts = table.filter(to_arrow(kept)), weight[kept], counts[good]
        is_field = None if is_field is None else is_field[kept]
    ends = table["source"], table["target"]
    graphs, node_ids = canonical_graphs(*ends, weight, starts_of(counts), is_field)
    return graphs, node_ids.cast(node_type)


def _flaws(table: pa.Table, weight: NDArray[np.float64], shard: Shard) -> dict[int, str]:
    starts = starts_of(shard.rows)
    flaws = dict.fromkeys(too_heavy(weight, starts), TOO_HEAVY)
    if shard.ids.null_count:
        nameless = int(np.argmax(to_numpy(shard.ids.is_null())))
        (row,) = table.slice(starts[nameless], 1).to_pylist()
        flaws[nameless] = f"the graph id is null on {_name_row(row)}; every row needs one"
    if FAULT in table.column_names:
        rows = np.flatnonzero(to_numpy(table[FAULT].is_valid()))
        graphs, firsts = np.unique(starts.searchsorted(rows, "right") - 1, return_index=True)
        for graph, row in zip(graphs.tolist(), take(table, rows[firsts]).to_pylist(), strict=True):
            if row["source"] is None or row["target"] is None:
                flaws[graph] = f"a node id is null on {_name_row(row)}; every row needs both ends"
            elif row["weight"] is None or not np.isfinite(row["weight"]):
                flaws[graph] = not_finite(row["weight"], _name_row(row))
            elif row.get(IS_FIELD) and row["source"] != row["target"]:
                flaws[graph] = not_a_field(_name_row(row))
            elif abs(row["weight"]) >= EXACT_BELOW:
                flaws.setdefault(graph, inexact(_name_row(row)))
    return flaws


def _name_row(row: dict[str, object]) -> str:
    ends = ", ".join("null" if row[end] is None else str(row[end]) for end in ("source", "target"))
    return f"row ({ends}) of {row[FAULT]}" if row.get(FAULT) else f"row ({ends})"
