"""From a shard's answers to its part of each published table."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from signsplit.analysis.components import components_of
from signsplit.io.arrays import TEXT, joined, take, texts, to_arrow, to_numpy
from signsplit.io.input.fields import IS_FIELD
from signsplit.io.results import parts
from signsplit.io.results.parts import Part, repeated
from signsplit.io.results.schemas import KEPT, STATE
from signsplit.model.camps import Camps, are_signs
from signsplit.model.result import Result, Scores
from signsplit.model.segments import owners, spans, starts_of
from signsplit.run.analysis_totals import analysis_totals
from signsplit.run.answers import STOP_REASONS, Answers
from signsplit.run.job import Job
from signsplit.run.keys import null_key, search_key
from signsplit.run.loading import LoadedShard
from signsplit.run.search_tables import trace_table

CHANGES = ("joined", "left", "switched")
ERRORS_SHOWN = 5

_SUMMED = ("frustration", "energy", "cut", "lower_bound")
_STATUSES = ("ok", "invalid", "failed")


def write_part(
    job: Job, loaded: LoadedShard, answers: Answers, extra: Mapping[str, pa.Table] | None = None
) -> Part:
    """`extra` adds tables."""
    result, scores = answers.result, answers.result.scores
    tables = {
        "graphs": _graphs(job, loaded, answers),
        "nodes": nodes_table(loaded, scores, result.agreement),
        "frustrated_edges": frustrated_table(loaded, scores),
        STATE: _state(job, loaded, answers),
    }
    if job.settings.search.restarts:
        tables["restarts"] = _restarts(loaded, result)
    optional = {"changes": _changes_since_last_run(job, loaded, scores.camp)}
    optional |= {"trace": trace_table(loaded, result), **(extra or {})}
    if loaded.stored and loaded.faults:
        bad = np.array(sorted(loaded.faults), np.int64)
        bad = bad[np.diff(loaded.stored.node_starts)[bad] > 0]
        ids = take(loaded.shard.ids, bad).cast(TEXT)
        optional[KEPT] = loaded.stored.kept(bad, ids, runs_gone=0)
    tables |= {name: table for name, table in optional.items() if len(table)}

    shard = loaded.shard
    errors = tables["graphs"]["error"].drop_null()[:ERRORS_SHOWN].to_pylist()
    totals = _totals(loaded, tables) | {"cut_short": int(result.cut_short.sum())}
    totals["started"] = int(loaded.start.known.sum())
    files = parts.write_tables(tables, job.scratch)
    return Part(shard.first, shard.stop, files, totals, errors, loaded.pins_used)


def nodes_table(loaded: LoadedShard, scores: Scores, agreement: NDArray[np.float32]) -> pa.Table:
    return pa.table(
        {
            "graph_id": loaded.graph_ids(owners(loaded.graphs.node_starts)),
            "node": loaded.node_ids,
            "camp": to_arrow(scores.camp),
            "margin": to_arrow(scores.margin),
            "agreement": to_arrow(agreement, np.full(len(agreement), are_signs(scores.camp))),
            "component": to_arrow(components_of(loaded.graphs)),
        }
    )


def frustrated_table(loaded: LoadedShard, scores: Scores) -> pa.Table:
    graphs = loaded.graphs
    rows = np.flatnonzero(scores.frustrated)
    starts = rows.searchsorted(graphs.row_starts)
    first_node = graphs.node_starts[:-1].repeat(np.diff(starts))
    return pa.table(
        {
            "graph_id": loaded.graph_ids(owners(starts)),
            "source": take(loaded.node_ids, first_node + graphs.source.take(rows)),
            "target": take(loaded.node_ids, first_node + graphs.target.take(rows)),
            "weight": to_arrow(graphs.weight.take(rows)),
            **({} if graphs.is_field is None else {IS_FIELD: to_arrow(graphs.is_field[rows])}),
        }
    )


def _changes_since_last_run(job: Job, loaded: LoadedShard, camp: Camps) -> pa.Table:
    schema, stored = job.schemas["changes"], loaded.stored
    nobody, is_new = np.empty(0, np.int64), ~loaded.previous.known
    differs = is_new | (camp != loaded.previous.camp)
    left_graphs, left_ids, left_camps = nobody, pa.nulls(0, schema.field("node").type), camp[:0]
    if stored:
        # A graph that is back joins anew, and nothing is known of one whose result was damaged.
        back = stored.column("runs_gone")[loaded.good] > 0
        counts = loaded.graphs.node_counts
        is_new |= np.repeat(back, counts)
        differs = (differs | is_new) & ~np.repeat(loaded.damaged, counts)
        if len(changed := loaded.good[~(loaded.unchanged | loaded.damaged | back)]):
            gone = np.zeros(len(stored.camp) + 1, bool)
            gone[spans(stored.node_starts, changed)] = True
            gone[loaded.earlier_nodes] = False
            left = np.flatnonzero(gone)
            owner = stored.node_starts.searchsorted(left, "right") - 1
            left_graphs = loaded.good.searchsorted(owner)
            left_ids, left_camps = take(stored.node_ids, left), stored.camp[left]
    moved = nobody if loaded.shard.earlier is None else np.flatnonzero(differs)
    table = changes_table(loaded, moved, is_new[moved], camp, left_graphs, left_ids, left_camps)
    return table.set_column(0, "graph_id", table["graph_id"].cast(schema[0].type))


def changes_table(
    loaded: LoadedShard,
    moved: NDArray[np.int64],
    is_new: NDArray[np.bool_],
    camp: Camps,
    left_graphs: NDArray[np.int64],
    left_ids: pa.Array,
    left_camps: Camps,
) -> pa.Table:
    """The nodes at `moved`, which joined or switched, and those that left, with their last camp."""
    graph = np.append(loaded.graphs.node_starts.searchsorted(moved, "right") - 1, left_graphs)
    change = np.append(
        np.where(is_new, CHANGES.index("joined"), CHANGES.index("switched")),
        np.full(len(left_ids), CHANGES.index("left")),
    )
    table = pa.table(
        {
            "graph_id": loaded.graph_ids(graph.astype(np.int32)),
            "node": joined([take(loaded.node_ids, moved), left_ids], left_ids.type),
            "change": repeated(texts(CHANGES), to_arrow(change.astype(np.int32))),
            "camp": to_arrow(np.append(camp[moved], left_camps)),
        }
    )
    return take(table, np.argsort(graph, kind="stable"))


def _graphs(job: Job, loaded: LoadedShard, answers: Answers) -> pa.Table:
    shard, schema = loaded.shard, job.schemas["graphs"]
    solved = answers.result.columns() | answers.analyses | {"nodes": loaded.graphs.node_counts}
    place = np.full(len(shard.rows), -1)
    place[loaded.good] = np.arange(len(loaded.good))
    columns = {name: take(to_arrow(values), place) for name, values in solved.items()}
    columns["stop_reason"] = STOP_REASONS.take(columns["stop_reason"])
    for name, flags in {"optimal": answers.result.optimal, "reused": answers.reused}.items():
        columns[name] = to_arrow(np.append(flags, False)[place])
    bad = np.array(sorted(loaded.faults), np.int64)
    status, error = np.zeros(len(place), np.int64), np.full(len(place), -1)
    status[bad] = [_STATUSES.index(loaded.faults[graph][0]) for graph in bad]
    error[bad] = np.arange(len(bad))
    messages = [
        f"graph {'null' if name is None else repr(name)}: {loaded.faults[graph][1]}."
        for graph, name in zip(bad, take(shard.ids, bad).cast(TEXT).to_pylist(), strict=True)
    ]
    columns |= {
        "graph_id": shard.ids,
        "status": take(texts(_STATUSES), status),
        "error": take(texts(messages), error),
        "edges": to_arrow(shard.rows),
    }
    nothing = pa.nulls(len(place))
    return pa.table({f.name: columns.get(f.name, nothing).cast(f.type) for f in schema})


def _restarts(loaded: LoadedShard, result: Result) -> pa.Table:
    starts = starts_of(result.listed_restarts)
    graph = owners(starts)
    return pa.table(
        {
            "graph_id": loaded.graph_ids(graph),
            "restart": to_arrow(np.arange(len(graph)) - starts[graph]),
            "frustration": to_arrow(result.restart_frustration),
        }
    )


def _state(job: Job, loaded: LoadedShard, answers: Answers) -> pa.Table:
    count, result = len(loaded.shard.rows), answers.result
    # What was cut short gets no key, so that the next run does not take it for finished.
    search_keys, null_keys, series_keys = np.zeros((3, count), np.int64)
    series_keys[loaded.good] = answers.series_keys
    search_keys[loaded.good[~result.cut_short]] = search_key(job.settings)
    sampled = ~np.isnan(answers.analyses.get("p_value", np.zeros(len(loaded.good))))
    null_keys[loaded.good[sampled]] = null_key(job.settings)
    fingerprints, restart_rows = np.zeros((count, 2), np.uint64), np.zeros(count, np.int64)
    fingerprints[loaded.good] = loaded.fingerprints
    restart_rows[loaded.good] = result.listed_restarts
    return pa.table(
        {
            "graph_id": loaded.shard.ids,
            "fingerprint_high": to_arrow(fingerprints[:, 0]),
            "fingerprint_low": to_arrow(fingerprints[:, 1]),
            "search_key": to_arrow(search_keys),
            "null_key": to_arrow(null_keys),
            "series_key": to_arrow(series_keys),
            "restart_rows": to_arrow(restart_rows),
        }
    )


def _totals(loaded: LoadedShard, tables: Mapping[str, pa.Table]) -> dict[str, float]:
    statuses = [status for status, _ in loaded.faults.values()]
    totals: dict[str, float] = {"graphs": len(loaded.shard.rows), "ok": len(loaded.good)}
    totals |= {status: statuses.count(status) for status in ("invalid", "failed")}
    counts = "reused", "optimal", "nodes", "edges", "camp_count"
    for name in (*counts, *_SUMMED):
        totals[name] = to_numpy(tables["graphs"][name])[loaded.good].sum().item()
    totals["self_loops"] = len(loaded.graphs.weighted_loops())
    is_field = loaded.graphs.is_field
    totals["fields"] = 0 if is_field is None else int(is_field.sum())
    totals["damaged"] = int(loaded.damaged.sum())
    for table, prefix in (("changes", ""), ("series_changes", "series_")):
        changes = np.empty(0, np.int32)
        if table in tables:
            changes = to_numpy(tables[table]["change"].combine_chunks().indices)
        counts = np.bincount(changes, minlength=len(CHANGES)).tolist()
        totals |= zip((prefix + change for change in CHANGES), counts, strict=True)
    totals |= analysis_totals(tables["graphs"], loaded.good)
    totals["hostile"] = int(np.count_nonzero(loaded.graphs.weight < 0))
    return totals
