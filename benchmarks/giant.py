"""One graph of many millions of rows: signsplit beside ever longer anneals of dwave-samplers."""

import argparse
import tempfile
import time
from pathlib import Path

import dimod
import numpy as np
import pandas as pd
from dwave.samplers import SimulatedAnnealingSampler

from commands import print_table, time_run, time_start_up
from peers import HAND_SET_BETAS
from workloads import write_giant


def peer_attempts(edges, value, budget):
    """(sweeps, frustration, seconds, CPU seconds) of anneals, up to `value` or the budget.

    Each is charged for reading the rows and building the model, but not for the earlier anneals.
    """
    began, cpu_began = time.perf_counter(), time.process_time()
    rows = pd.read_parquet(edges, columns=["source", "target", "weight"])
    codes, nodes = pd.factorize(np.append(rows.source, rows.target))
    (u, v), w = codes.reshape(2, -1), rows.weight.to_numpy()
    couplings = u[u != v], v[u != v], -w[u != v]
    model = dimod.BQM.from_numpy_vectors(np.zeros(len(nodes)), couplings, 0, "SPIN")
    set_up, cpu_set_up = time.perf_counter() - began, time.process_time() - cpu_began
    sweeps, seconds, frustration = 4, 0.0, np.inf
    while frustration > value and time.perf_counter() - began + seconds < budget:
        started, cpu_started = time.perf_counter(), time.process_time()
        samples = SimulatedAnnealingSampler().sample(
            model, num_sweeps=sweeps, beta_range=HAND_SET_BETAS, seed=0
        )
        seconds, cpu_seconds = time.perf_counter() - started, time.process_time() - cpu_started
        camp = samples.record.sample[0][np.argsort(list(samples.variables))]
        frustration = np.abs(w[w * camp[u] * camp[v] < 0]).sum()
        yield sweeps, frustration, set_up + seconds, cpu_set_up + cpu_seconds
        sweeps *= 4


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=20_000_000)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--peer-seconds", type=float, default=170, help="for all its attempts")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        edges = Path(folder, "edges")
        planted = write_giant(edges, options.rows)
        time_start_up(folder, "--direct")
        # The median of three, as the cost of fresh memory varies by a fifth from run to run.
        way = "--fresh", "--direct", "--workers", options.workers
        runs = [time_run(edges, Path(folder, "out"), *way) for _ in range(3)]
        ours = sorted(runs, key=lambda run: run.seconds)[1]
        value = ours.manifest["counts"]["frustration"]
        attempts = list(peer_attempts(edges, value, options.peer_seconds))
    print_table(
        (f"{options.rows:,} rows", "frustration", "seconds", "CPU seconds", "peak GB"),
        [
            ("planted camps", f"{planted:,}"),
            ("signsplit --direct", f"{value:,.0f}", *ours.cells()),
            *(
                (f"dwave-samplers, {n} sweeps", f"{f:,.0f}", f"{s:.1f}", f"{c:.1f}")
                for n, f, s, c in attempts
            ),
        ],
    )
    for name, wanted in (("the planted value", planted), ("signsplit's value", value)):
        reached = [seconds for _, frustration, seconds, _ in attempts if frustration <= wanted]
        if reached:
            print(f"the peer reaches {name} in {reached[0] / ours.seconds:.1f} times our time")
        elif attempts:
            print(
                f"the peer misses {name} after {attempts[-1][2] / ours.seconds:.1f} times our time"
            )


if __name__ == "__main__":
    main()
