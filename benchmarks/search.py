"""Quality against time on one core: signsplit beside dwave-samplers and openjij.

Each peer runs one long anneal per time, at its default temperatures and at a hand-set range, and
is credited with the better for each graph. Its set-up is not timed; signsplit's reductions are.
With odd seeds signsplit gets the graph renumbered and switched.
"""

import argparse
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd

from graph_files import OUT, SHARED_DATA, disguised, read_graphs, solved
from peers import PEERS, Peer
from signsplit.model.solver_settings import SolverSettings

SHARES, PEER_SHARES = (1 / 100, 1 / 20, 1 / 10, 1), (1 / 100, 1 / 10, 1)
COLUMNS = ["graph", "solver", "hand_set", "seed", "limit", "seconds", "frustration"]


def measure(options, name, graph):
    rows = []
    solved(graph, SolverSettings(time_limit=0.05))  # Loads the kernels, off the clock.
    for seed in range(options.seeds):
        given = disguised(graph, seed) if seed % 2 else graph
        for limit in (share * options.seconds for share in SHARES):
            began = time.perf_counter()
            found = solved(given, SolverSettings(time_limit=limit, seed=seed))
            seconds = time.perf_counter() - began
            rows.append((name, "signsplit", False, seed, limit, seconds, *found.scores.frustration))
    for solver in PEERS if options.peer_seeds else ():
        for hand_set in (False, True):
            peer = Peer(solver, graph, hand_set=hand_set)
            rate = peer.sweeps_per_second()
            for seed in range(options.peer_seeds):
                for limit in (share * options.seconds for share in PEER_SHARES):
                    run = peer.anneal(max(int(rate * limit), 10), seed)
                    rows.append((name, solver, hand_set, seed, limit, run.seconds, run.frustration))
    return pd.DataFrame(rows, columns=COLUMNS)


def by_graph(runs, reference):
    """Means over the seeds, with each peer at its better temperatures."""
    best_seen = runs.groupby("graph").frustration.transform("min")
    gap = runs.frustration - runs.graph.map(reference).fillna(best_seen)
    reached = gap <= 1e-9 * runs.frustration
    runs = runs.assign(gap=gap.mask(reached, 0), reached=reached)
    means = runs.groupby(["solver", "limit", "graph", "hand_set"]).mean().reset_index()
    return means.sort_values("frustration").groupby(["solver", "limit", "graph"]).first()


def summary(means, seconds):
    table = means.groupby(["solver", "limit"]).agg(
        mean_seconds=("seconds", "mean"),
        at_best_known=("reached", "sum"),
        summed_gap=("gap", "sum"),
    )
    peers = means.drop("signsplit", level="solver")
    if len(peers):
        to_beat = peers.xs(seconds, level="limit").frustration.groupby("graph").min()
        level = means.frustration.sub(to_beat * (1 + 1e-12), level="graph") <= 0
        table[f"as_good_as_better_peer_at_{seconds:g}s"] = level.groupby(["solver", "limit"]).sum()
    return table


def plot(table, graphs, path):
    _, axes = plt.subplots(figsize=(6.4, 3.8), layout="constrained")
    for solver, rows in table.groupby("solver"):
        axes.plot(rows.mean_seconds, rows.summed_gap, marker="o", label=solver)
    axes.set(xscale="log", xlabel="seconds per graph, one core")
    axes.set(ylabel=f"frustration above best known,\nsummed over {graphs} graphs")
    axes.set_yscale("symlog", linthresh=10)
    axes.set_ylim(0, 2 * table.summed_gap.max() + 1)
    axes.grid(alpha=0.3)
    axes.legend()
    plt.savefig(path, dpi=110)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("edges", nargs="?", type=Path, default=SHARED_DATA / "maxcut/gset.parquet")
    parser.add_argument("--graphs", nargs="+", help="only these ids")
    parser.add_argument("--reference", type=Path, default=SHARED_DATA / "reference.csv")
    parser.add_argument("--seconds", type=float, default=10)
    parser.add_argument("--seeds", type=int, default=2)
    parser.add_argument("--peer-seeds", type=int, default=2, help="0 leaves the peers out")
    parser.add_argument("--jobs", type=int, default=1, help="graphs measured at once")
    options = parser.parse_args()

    graphs, reference = read_graphs(options.edges, options.graphs), {}
    if options.reference.exists():
        reference = pd.read_csv(options.reference, index_col="graph_id").published_frustration
    with ProcessPoolExecutor(options.jobs) as pool:
        runs = pd.concat(pool.map(partial(measure, options), graphs, graphs.values()))
    means = by_graph(runs.reset_index(drop=True), reference)
    table = summary(means, options.seconds)

    OUT.mkdir(exist_ok=True)
    stem = OUT / f"search-{options.edges.stem}"
    runs.to_csv(f"{stem}-runs.csv", index=False)
    table.to_csv(f"{stem}.csv")
    plot(table, len(graphs), f"{stem}.png")
    print(
        "Mean gap by graph", means.gap.unstack(["solver", "limit"]).round(1).to_string(), sep="\n"
    )
    print(table.round(3).to_string())
    ours = runs[runs.solver == "signsplit"]
    allowed = (ours.limit / 10).clip(lower=0.01)
    print(f"{(ours.seconds <= ours.limit + allowed).sum()} of {len(ours)} runs kept to their limit")


if __name__ == "__main__":
    main()
