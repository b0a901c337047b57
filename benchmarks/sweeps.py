"""Spin updates a second of the annealing kernels, beside dwave-samplers."""

import argparse
import time
from pathlib import Path

import numpy as np

from graph_files import SHARED_DATA, read_graphs
from peers import Peer
from signsplit.kernels.anneal.schedule import Schedule
from signsplit.kernels.graph.coalescing import couplings_of
from signsplit.kernels.simd.bitplanes import WIDE_LANES
from signsplit.kernels.simd.vectors import LANES
from signsplit.methods.two_camps.annealer import Annealer
from signsplit.methods.two_camps.cooling import USUAL_HEATS
from signsplit.methods.two_camps.population_annealer import PopulationAnnealer
from signsplit.methods.two_camps.reduction import reduce
from signsplit.model.clock import Clock


def updates_per_second(graph, kind, lanes, sweeps=2000):
    """Counts only the nodes that the reductions leave."""
    components = reduce(couplings_of(graph)).components
    schedule = Schedule(np.full(len(components), sweeps), *USUAL_HEATS, np.uint64(0))
    annealer, began = kind(components), time.thread_time()
    annealer.anneal(None, schedule, Clock())
    return lanes * components.nodes * sweeps / (time.thread_time() - began)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("edges", nargs="?", type=Path, default=SHARED_DATA / "maxcut/gset.parquet")
    parser.add_argument("--graphs", nargs="+", default=["G22", "G55"])
    options = parser.parse_args()
    for name, graph in read_graphs(options.edges, options.graphs).items():
        peers = [Peer("dwave-samplers", graph, hand_set=hand_set) for hand_set in (False, True)]
        theirs = graph.node_starts[-1] * max(peer.sweeps_per_second() for peer in peers * 3)
        for kind, lanes in ((Annealer, LANES), (PopulationAnnealer, WIDE_LANES)):
            ours = max(updates_per_second(graph, kind, lanes) for _ in range(3))
            print(f"{name}, {lanes} lanes: {ours:.3g}, {ours / theirs:.0f} times dwave-samplers'")


if __name__ == "__main__":
    main()
