"""Taking the graphs, in id order, as one network over time."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from signsplit.engine import series
from signsplit.engine.starts import moved_to
from signsplit.io.arrays import take
from signsplit.io.id_order import id_order
from signsplit.io.ids import find_by_graph
from signsplit.io.results.history import Places, read_stored
from signsplit.io.results.parts import Part
from signsplit.model.camps import Camps
from signsplit.model.errors import SignsplitError
from signsplit.model.segments import spans
from signsplit.run.answers import completed, unsampled
from signsplit.run.job import Job, Shard
from signsplit.run.keys import series_key
from signsplit.run.loading import load
from signsplit.run.plan import Plan
from signsplit.run.results import changes_table, write_part
from signsplit.run.search_tables import samples_around
from signsplit.runtime.dispatch import run_all
from signsplit.runtime.pool import WorkerPool


def align_series(plan: Plan, parts: Sequence[Part], pool: WorkerPool) -> list[Part]:
    """Rewrite the parts as one, in which each graph's camps follow those of the graph before."""
    if failed := [part for part in parts if part.totals["failed"]]:
        raise SignsplitError(f"--series needs every graph loaded, but {failed[0].errors[0]}")
    count = len(plan.collection)
    sizes = [part.stop - part.first for part in parts]
    solved = Places.of([part.files for part in parts], sizes, np.arange(count))
    call = partial(_align, plan.job, plan.shard(0, count), solved)
    return run_all(pool, [call], "aligning the series")


def _align(job: Job, shard: Shard, solved: Places) -> Part:
    loaded = load(job, shard)
    stored = read_stored(solved, loaded.node_ids.type)
    as_solved = replace(loaded, stored=stored, unchanged=np.ones(len(loaded.good), bool))
    # A deadline may have left some graphs without their null samples, and so they stay.
    nulls = np.full((len(unsampled(job, as_solved)), len(job.settings.samples)), np.nan)
    answers = completed(job, as_solved, [], nulls)
    answers = replace(answers, reused=as_solved.carried("reused"))
    if not len(loaded.good):
        return write_part(job, loaded, answers)

    order = id_order(take(shard.ids, loaded.good))
    chain, nodes = loaded.problem.select(order), spans(loaded.graphs.node_starts, order)
    ids, starts = take(loaded.node_ids, nodes), chain.graphs.node_starts
    # Graph k's nodes are looked up among those of graph k - 1.
    earlier = find_by_graph(ids, np.append(0, starts[:-1]), ids, starts)

    def keys(camps: Camps) -> NDArray[np.int64]:
        pairs = [slice(max(graph - 1, 0), graph + 1) for graph in range(len(order))]
        own = (camps[chain.graphs.node_span(pair.start, pair.stop)] for pair in pairs)
        return np.array(
            [*map(series_key, (loaded.fingerprints[order[pair]] for pair in pairs), own)]
        )

    as_found = answers.result.scores.camp[nodes]
    aligned = keys(as_found) == loaded.carried("series_key")[order]
    in_order = series.align_series(chain, as_found, earlier, aligned, job.method)
    camp = np.empty_like(in_order)
    camp[nodes] = in_order
    result = moved_to(camp, answers.result, loaded.problem, job.method)

    moved = starts[1] + np.flatnonzero(
        ((earlier < 0) | (in_order[earlier] != in_order))[starts[1] :]
    )
    left = np.setdiff1d(np.arange(starts[-2]), earlier)
    leaving = order[starts.searchsorted(left, "right")], take(ids, left), in_order[left]
    changes = changes_table(loaded, nodes[moved], earlier[moved] < 0, camp, *leaving)
    extra = {"series_changes": changes}
    if traces := _tables(solved, "trace"):
        extra["trace"] = pa.concat_tables(traces)
    if samples := _tables(solved, "samples"):
        extra["samples"] = samples_around(job, loaded, result, pa.concat_tables(samples))
    answers = replace(answers, result=result, series_keys=keys(in_order)[order.argsort()])
    return write_part(job, loaded, answers, extra)


def _tables(solved: Places, name: str) -> list[pa.Table]:
    parts = (files for files in solved.parts.values() if isinstance(files, Mapping))
    return [files[name].read() for files in parts if name in files]
