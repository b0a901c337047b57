"""The tables that tell more of a search than its answer: `trace` and `samples`."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from signsplit.engine.samples import Samples, ranked, with_samples
from signsplit.io.arrays import take, to_arrow, to_numpy
from signsplit.io.ids import rows_by_graph
from signsplit.model.result import Result
from signsplit.model.segments import owners, spans, starts_of
from signsplit.run.answers import Answers
from signsplit.run.hurry import clock_for
from signsplit.run.job import Job
from signsplit.run.loading import LoadedShard


def trace_table(loaded: LoadedShard, result: Result) -> pa.Table:
    graph_ids = loaded.graph_ids(owners(starts_of(result.trace_rows)))
    names = ["graph_id", "seconds", "frustration", "lower_bound"]
    return pa.table([graph_ids, *map(to_arrow, result.trace.T)], names)


def with_samples_table(
    job: Job, loaded: LoadedShard, answers: Answers
) -> tuple[Answers, dict[str, pa.Table]]:
    """The `samples` table, if one is wanted, and the answers that go with it."""
    if not (job.settings.keep and len(loaded.good)):
        return answers, {}
    search = job.settings.keep, job.settings.search.seed, job.method, clock_for(job)
    # A run that is only repeated changes no answer.
    improving = ~answers.reused | (job.settings.keep > job.last_keep)
    result, samples = with_samples(loaded.problem, answers.result, *search, improving=improving)
    reused = answers.reused & (result.scores.frustration == answers.result.scores.frustration)
    return replace(answers, result=result, reused=reused), {"samples": _listed(loaded, samples)}


def samples_around(job: Job, loaded: LoadedShard, result: Result, earlier: pa.Table) -> pa.Table:
    """The `samples` table made anew from an earlier one, once the answers have been aligned."""
    earlier, starts = rows_by_graph(earlier, take(loaded.shard.ids, loaded.good))
    counts = np.diff(starts) // loaded.graphs.node_counts
    camps = np.tile(result.scores.camp, (counts.max(), 1))
    nodes = spans(loaded.graphs.node_starts, owners(starts_of(counts)))
    camps[to_numpy(earlier["sample"]), nodes] = to_numpy(earlier["camp"])
    return _listed(
        loaded, ranked(loaded.problem, result.scores, camps, job.settings.keep, job.method)
    )


def _listed(loaded: LoadedShard, samples: Samples) -> pa.Table:
    graph, sample = np.nonzero(np.isfinite(samples.frustration.T))
    nodes, sizes = spans(loaded.graphs.node_starts, graph), loaded.graphs.node_counts[graph]
    graph, sample = graph.repeat(sizes), sample.repeat(sizes)
    return pa.table(
        {
            "graph_id": loaded.graph_ids(graph.astype(np.int32)),
            "sample": to_arrow(sample),
            "frustration": to_arrow(samples.frustration[sample, graph]),
            "node": take(loaded.node_ids, nodes),
            "camp": to_arrow(samples.camps[sample, nodes]),
        }
    )
