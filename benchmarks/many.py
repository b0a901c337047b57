"""Many small graphs in shuffled rows, Parquet to Parquet: signsplit beside a plain Dask loop."""

import argparse
import tempfile
import time
from pathlib import Path

import dimod
import numpy as np
import pandas as pd
from distributed import Client
from dwave.samplers import SimulatedAnnealingSampler

from commands import print_table, time_run, time_start_up
from workloads import write_many

GRAPHS_PER_BATCH = 1000


def anneal_batch(rows, path):
    sampler, values, camps = SimulatedAnnealingSampler(), {}, []
    source, target, weight = (rows[name].to_numpy() for name in ("source", "target", "weight"))
    for name, own in rows.groupby("graph_id").indices.items():
        nodes, ends = np.unique([source[own], target[own]], return_inverse=True)
        (u, v), w = ends.reshape(2, -1), weight[own]
        couplings = u[u != v], v[u != v], -w[u != v]
        model = dimod.BQM.from_numpy_vectors(np.zeros(len(nodes)), couplings, 0, "SPIN")
        samples = sampler.sample(model, num_reads=10, num_sweeps=100, seed=0)
        camp = samples.record.sample[samples.record.energy.argmin()]
        camp = camp[np.argsort(list(samples.variables))]
        values[name] = np.abs(w[w * camp[u] * camp[v] < 0]).sum()
        camps.append((np.full(len(nodes), name), nodes, camp))
    columns = map(np.concatenate, zip(*camps, strict=True))
    pd.DataFrame(dict(zip(("graph_id", "node", "camp"), columns, strict=True))).to_parquet(path)
    return pd.Series(values)


def time_peer(edges, folder, workers):
    """Seconds on a cluster that is up already, and each graph's frustration."""
    local = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": "127.0.0.1:0"}
    with Client(n_workers=workers, threads_per_worker=1, **local) as client:
        began = time.perf_counter()
        rows = pd.read_parquet(edges)
        futures = [
            client.submit(anneal_batch, client.scatter(batch), Path(folder, f"peer-{key}.parquet"))
            for key, batch in rows.groupby(pd.factorize(rows.graph_id)[0] // GRAPHS_PER_BATCH)
        ]
        values = pd.concat(client.gather(futures))
        return time.perf_counter() - began, values


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--graphs", type=int, default=100_000)
    parser.add_argument("--edges", help="a folder of such graphs, instead of generating them")
    parser.add_argument("--workers", type=int, default=2)
    options = parser.parse_args()
    workers = ("--workers", options.workers)
    with tempfile.TemporaryDirectory() as folder:
        edges = options.edges or Path(folder, "edges")
        if not options.edges:
            write_many(edges, options.graphs)
        start_up = time_start_up(folder, *workers)
        direct = time_run(edges, Path(folder, "direct"), "--direct", *workers)
        flow = time_run(edges, Path(folder, "flow"), *workers)
        peer_seconds, theirs = time_peer(edges, folder, options.workers)
        ours = pd.read_parquet(Path(folder, "direct/latest/graphs")).set_index("graph_id")
    gap = ours.frustration - theirs
    print_table(
        (f"{len(ours):,} graphs", "seconds", "CPU seconds", "peak GB"),
        [
            ("signsplit --direct", *direct.cells()),
            ("signsplit flow", *flow.cells()),
            ("signsplit flow, start-up alone", *start_up.cells()),
            ("dwave-samplers on Dask", f"{peer_seconds:.1f}", "", ""),
        ],
    )
    print(f"--direct is {peer_seconds / direct.seconds:.1f} times as fast as the peer")
    print(f"no worse on {(gap <= 0).mean():.3%} of the graphs, better on {(gap < 0).mean():.3%}")
    beyond = (flow.seconds - start_up.seconds) / direct.seconds
    print(f"beyond its start-up, the flow takes {beyond:.2f} times as long as --direct")


if __name__ == "__main__":
    main()
