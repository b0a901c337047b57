"""The tables that tell more of a search than its answer: `trace` and `samples`."""

import numpy as np
import pyarrow as pa

from signsplit.engine.samples import samples_of
from signsplit.io.arrays import take, to_arrow
from signsplit.model.result import Result
from signsplit.model.segments import owners, spans, starts_of
from signsplit.run.hurry import clock_for
from signsplit.run.job import Job
from signsplit.run.loading import LoadedShard


def trace_table(loaded: LoadedShard, result: Result) -> pa.Table:
    graph_ids = loaded.graph_ids(owners(starts_of(result.trace_rows)))
    names = ["graph_id", "seconds", "frustration", "lower_bound"]
    return pa.table([graph_ids, *map(to_arrow, result.trace.T)], names)


def samples_table(job: Job, loaded: LoadedShard, result: Result) -> pa.Table:
    count, seed = job.settings.keep, job.settings.search.seed
    samples = samples_of(loaded.problem, result.scores, count, seed, job.method, clock_for(job))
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
