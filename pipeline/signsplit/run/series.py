"""Taking the graphs, in id order, as one network over time."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from signsplit.analysis.components import components_of
from signsplit.io.arrays import take
from signsplit.io.canonical import select_graphs
from signsplit.io.id_order import id_order
from signsplit.io.ids import find_by_graph
from signsplit.io.results.history import Places, read_stored
from signsplit.io.results.parts import Part
from signsplit.io.results.schemas import TRIANGLE_COLUMNS
from signsplit.model.errors import SignsplitError
from signsplit.model.graph import Camps, GraphBatch
from signsplit.model.segments import owners, spans, starts_of
from signsplit.run.answers import completed, recalled_answers
from signsplit.run.job import Job, Shard
from signsplit.run.loading import load
from signsplit.run.plan import Plan
from signsplit.run.results import changes_table, write_part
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
    from signsplit.methods.two_camps.agreement import realigned_agreement
    from signsplit.methods.two_camps.alignment import align_camps

    loaded = load(job, shard)
    recalled = read_stored(solved, loaded.node_ids.type)
    if recalled is None or not len(loaded.good):
        return write_part(job, loaded, completed(job, loaded, []))
    answers = recalled_answers(job, recalled, loaded.good, np.arange(len(loaded.good)))
    if job.settings.triangles:
        answers.facts.update(recalled.columns(TRIANGLE_COLUMNS, loaded.good))

    order = id_order(take(shard.ids, loaded.good))
    chain = select_graphs(loaded.graphs, order)
    nodes = spans(loaded.graphs.node_starts, order)
    ids, counts = take(loaded.node_ids, nodes), chain.node_counts
    # Graph k's nodes are looked up among those of graph k - 1.
    earlier = find_by_graph(ids, starts_of(np.append(0, counts[:-1])), ids, chain.node_starts)
    pins = None if loaded.pins is None else loaded.pins[nodes]
    unknown = np.zeros(len(nodes), np.int8)
    in_order = align_camps(chain, answers.camp[nodes], unknown, pins=pins, earlier=earlier)
    in_order[_swapped(chain, earlier, in_order * loaded.previous[nodes], pins)] *= -1
    camp = np.empty_like(in_order)
    camp[nodes] = in_order
    agreement = realigned_agreement(
        loaded.graphs, answers.agreement, answers.camp, camp, loaded.pins
    )

    previous = np.append(in_order, np.int8(0))[earlier]
    moved = counts[0] + np.flatnonzero((previous != in_order)[counts[0] :])
    stays = np.zeros(len(nodes) + 1, bool)
    stays[earlier] = True
    left = np.flatnonzero(~stays[: chain.node_starts[-2]])
    following = order[chain.node_starts.searchsorted(left, "right")]
    tables = {
        "series_changes": changes_table(
            loaded,
            nodes[moved],
            earlier[moved] < 0,
            camp,
            following,
            take(ids, left),
            in_order[left],
        ),
    }
    return write_part(job, loaded, replace(answers, camp=camp, agreement=agreement), tables)


def _swapped(
    chain: GraphBatch, earlier: NDArray[np.int64], agrees: NDArray[np.int8], pins: Camps | None
) -> NDArray[np.bool_]:
    """The nodes to relabel, so that a new first graph does not swap the camps of all the others.

    Nodes that rows or time connect are relabelled together, if most differ from the last run.
    `agrees` is +1 for a node in its last run's camp, -1 in the other, and 0 for a new node.
    """
    if agrees.min() >= 0:
        return np.zeros(len(agrees), bool)
    first_node = chain.node_starts[owners(chain.row_starts)]
    stays = np.flatnonzero(earlier >= 0)
    linked = GraphBatch(
        np.array([0, len(agrees)]),
        np.array([0, len(chain.weight) + len(stays)]),
        np.append(first_node + chain.source, stays).astype(np.int32),
        np.append(first_node + chain.target, earlier[stays]).astype(np.int32),
        np.append(chain.weight, np.ones(len(stays))),
    )
    group = components_of(linked)
    swapped = np.bincount(group, agrees) < 0
    if pins is not None:
        swapped[group[pins != 0]] = False
    return swapped[group]
