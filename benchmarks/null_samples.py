"""Null samples of one graph, against dwave-samplers annealing the same samples as well.

The peer gets ever more sweeps on the first few samples, until its mean frustration is no higher
than signsplit's on those. Its time is then scaled to all samples, and leaves out its set-up.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
from rich.console import Console
from rich.table import Table

from peers import Peer
from signsplit.analysis.significance import null_samples, significance
from signsplit.api.inputs import named_graph
from signsplit.engine.null_model import null_frustrations
from signsplit.engine.solving import method_for
from signsplit.model.problem import Problem
from signsplit.model.solver_settings import SolverSettings

BITCOIN_ALPHA = Path(__file__).parents[2] / "shared" / "data" / "real" / "bitcoin_alpha.parquet"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("edges", nargs="?", type=Path, default=BITCOIN_ALPHA)
    parser.add_argument("--samples", type=int, default=1000)
    parser.add_argument("--peer-samples", type=int, default=20)
    parser.add_argument("--most-sweeps", type=int, default=8000)
    options = parser.parse_args()

    usual_columns = dict.fromkeys(["source", "target", "weight"])
    graph = named_graph(pq.read_table(options.edges), usual_columns, None).batch
    settings = SolverSettings()
    given = Problem.of(graph), settings, method_for(settings)
    null_frustrations(*given, range(2))  # Compiles, off the clock.
    started = time.process_time()
    nulls = null_frustrations(*given, range(options.samples + 1))
    seconds = time.process_time() - started

    few = min(options.samples, options.peer_samples)
    shared = null_samples(graph, np.zeros(few, np.int64), 1 + np.arange(few), settings.seed)
    ours = nulls[0, 1 : few + 1].mean()
    table = Table(
        "solver", "sweeps", f"mean of {few}", f"seconds for {options.samples:,}", "time ratio"
    )
    table.add_row("signsplit", "", f"{ours:.1f}", f"{seconds:.1f}", "1")
    matches = []
    for hand_set in (False, True):
        peers = [
            Peer("dwave-samplers", shared.between(k, k + 1), hand_set=hand_set) for k in range(few)
        ]
        sweeps, theirs = 125, np.inf
        while theirs > ours and sweeps <= options.most_sweeps:
            anneals = [peer.anneal(sweeps, seed) for seed, peer in enumerate(peers)]
            theirs = np.mean([anneal.frustration for anneal in anneals])
            scaled = options.samples * np.mean([anneal.seconds for anneal in anneals])
            name = f"dwave-samplers, {'hand-set' if hand_set else 'default'} temperatures"
            table.add_row(
                name, f"{sweeps:,}", f"{theirs:.1f}", f"{scaled:.1f}", f"{scaled / seconds:.1f}"
            )
            sweeps *= 2
        matches.append((scaled / seconds, theirs <= ours))

    found = significance(nulls)
    ratio, matched = min(matches)
    Console(width=110).print(
        table,
        f"Frustration {nulls[0, 0]:g}; shuffled {found.null_mean[0]:.1f} ± "
        f"{found.null_std[0]:.1f}; z = {found.z_score[0]:.1f}; p = {found.p_value[0]:.3g}.\n"
        f"Time of the peer at equal quality: {'' if matched else 'over '}{ratio:.1f} times ours.",
    )


if __name__ == "__main__":
    main()
