"""Many small graphs in shuffled rows, Parquet to Parquet: signsplit beside a plain Dask loop."""

import argparse
import tempfile
import time
from functools import partial
from pathlib import Path

import dimod
import igraph
import numpy as np
import pandas as pd
from distributed import Client
from dwave.samplers import SimulatedAnnealingSampler

from camp_peers import frustration_of_rows, leiden_once
from commands import print_table, time_run, time_start_up
from workloads import write_many

GRAPHS_PER_BATCH = 1000


def by_annealing(nodes, u, v, w):
    model = dimod.BQM.from_numpy_vectors(np.zeros(nodes), (u, v, -w), 0, "SPIN")
    samples = SimulatedAnnealingSampler().sample(model, num_reads=10, num_sweeps=100, seed=0)
    camp = samples.record.sample[samples.record.energy.argmin()]
    return camp[np.argsort(list(samples.variables))]


def by_leiden(nodes, u, v, w):
    return leiden_once(igraph.Graph(nodes, np.column_stack([u, v]).tolist()), w.tolist())


PEERS = {"2": ("dwave-samplers", by_annealing), "any": ("igraph's Leiden", by_leiden)}


def solve_batch(solve, rows, path):
    values, camps = {}, []
    source, target, weight = (rows[name].to_numpy() for name in ("source", "target", "weight"))
    for name, own in rows.groupby("graph_id").indices.items():
        nodes, ends = np.unique([source[own], target[own]], return_inverse=True)
        (u, v), w = ends.reshape(2, -1), weight[own]
        camp = solve(len(nodes), u[u != v], v[u != v], w[u != v])
        values[name] = frustration_of_rows(u, v, w, camp)
        camps.append((np.full(len(nodes), name), nodes, camp))
    columns = map(np.concatenate, zip(*camps, strict=True))
    pd.DataFrame(dict(zip(("graph_id", "node", "camp"), columns, strict=True))).to_parquet(path)
    return pd.Series(values)


def time_peer(solve, edges, folder, workers):
    """Seconds on a cluster that is up already, and each graph's frustration."""
    local = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": "127.0.0.1:0"}
    with Client(n_workers=workers, threads_per_worker=1, **local) as client:
        began = time.perf_counter()
        rows = pd.read_parquet(edges)
        futures = [
            client.submit(
                solve_batch, solve, client.scatter(batch), Path(folder, f"peer-{key}.parquet")
            )
            for key, batch in rows.groupby(pd.factorize(rows.graph_id)[0] // GRAPHS_PER_BATCH)
        ]
        values = pd.concat(client.gather(futures))
        return time.perf_counter() - began, values


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--graphs", type=int, default=100_000)
    parser.add_argument("--edges", help="a folder of such graphs, instead of generating them")
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--max-camps", choices=PEERS, default="2")
    options = parser.parse_args()
    peer, solve = PEERS[options.max_camps]
    way = "--workers", options.workers, "--max-camps", options.max_camps
    with tempfile.TemporaryDirectory() as folder:
        edges = options.edges or Path(folder, "edges")
        if not options.edges:
            write_many(edges, options.graphs)
        start_up = time_start_up(folder, "--workers", options.workers, max_camps=options.max_camps)
        direct_run = partial(time_run, edges, Path(folder, "direct"), "--direct", "--fresh", *way)
        flow = time_run(edges, Path(folder, "flow"), *way)
        # A short run feels each swing in the machine's speed, so several surround the peer's.
        runs = [direct_run() for _ in range(3)]
        peer_seconds, theirs = time_peer(solve, edges, folder, options.workers)
        runs = sorted(runs + [direct_run() for _ in range(4)], key=lambda run: run.seconds)
        direct = runs[len(runs) // 2]
        ours = pd.read_parquet(Path(folder, "direct/latest/graphs")).set_index("graph_id")
    gap = ours.frustration - theirs
    print_table(
        (f"{len(ours):,} graphs", "seconds", "CPU seconds", "peak GB"),
        [
            (f"signsplit --direct, the median of {len(runs)}", *direct.cells()),
            ("signsplit flow", *flow.cells()),
            ("signsplit flow, start-up alone", *start_up.cells()),
            (f"{peer} on Dask", f"{peer_seconds:.1f}", "", ""),
        ],
    )
    print(f"--direct is {peer_seconds / direct.seconds:.1f} times as fast as the peer")
    print(f"its runs took from {runs[0].seconds:.1f} to {runs[-1].seconds:.1f} seconds")
    print(f"no worse on {(gap <= 0).mean():.3%} of the graphs, better on {(gap < 0).mean():.3%}")
    beyond = (flow.seconds - start_up.seconds) / direct.seconds
    print(f"beyond its start-up, the flow takes {beyond:.2f} times as long as --direct")


if __name__ == "__main__":
    main()
