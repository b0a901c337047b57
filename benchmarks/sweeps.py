"""Spin updates a second of the annealing kernel, beside dwave-samplers."""

import argparse
import time
from pathlib import Path

import numpy as np

from graph_files import SHARED_DATA, read_graphs
from peers import Peer
from signsplit.kernels.graph.coalescing import couplings_of
from signsplit.kernels.simd.vectors import LANES
from signsplit.methods.two_camps.annealer import Annealer
from signsplit.methods.two_camps.reduction import reduce
from signsplit.model.clock import Clock


def updates_per_second(graph, sweeps=5000):
    """Counts only the nodes that the reductions leave."""
    components = reduce(couplings_of(graph)).components
    annealer, began = Annealer(components), time.perf_counter()
    annealer.restart(np.full(len(components), sweeps), np.uint64(0), Clock(), selecting=False)
    return LANES * components.nodes * sweeps / (time.perf_counter() - began)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("edges", nargs="?", type=Path, default=SHARED_DATA / "maxcut/gset.parquet")
    parser.add_argument("--graphs", nargs="+", default=["G22", "G55"])
    options = parser.parse_args()
    for name, graph in read_graphs(options.edges, options.graphs).items():
        ours = max(updates_per_second(graph) for _ in range(3))
        peers = [Peer("dwave-samplers", graph, hand_set=hand_set) for hand_set in (False, True)]
        theirs = graph.node_starts[-1] * max(peer.sweeps_per_second() for peer in peers * 3)
        print(f"{name}: signsplit {ours:.3g}, dwave-samplers {theirs:.3g}: {ours / theirs:.0f}×")


if __name__ == "__main__":
    main()
