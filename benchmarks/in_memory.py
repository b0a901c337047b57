"""Time `partition_many` on a table beside the stages of `--direct` on the same rows in Parquet."""

import argparse
import tempfile
import time
from pathlib import Path
from statistics import median

import pyarrow.parquet as pq

import signsplit
from commands import print_table
from signsplit.model.run_settings import RunSettings
from signsplit.run.stages import run_stages
from signsplit.runtime.threads import ThreadExecutor
from workloads import write_many


def direct(edges, out):
    with ThreadExecutor() as executor:
        run_stages(RunSettings(inputs=[str(edges)], out=str(out), fresh=True), executor)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--graphs", type=int, default=5000)
    parser.add_argument("--repeats", type=int, default=7)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        edges = Path(folder, "edges")
        write_many(edges, options.graphs)
        table = pq.read_table(edges)
        sides = {
            "partition_many": lambda: signsplit.partition_many(table),
            "--direct, without start-up": lambda: direct(edges, Path(folder, "out")),
        }
        times = {name: [] for name in sides}
        # The sides take turns, and the first turn loads the kernels.
        for _ in range(options.repeats + 1):
            for name, side in sides.items():
                began, cpu = time.perf_counter(), time.process_time()
                side()
                times[name].append((time.perf_counter() - began, time.process_time() - cpu))
    rows = [
        (name, *(f"{median(each):.3f}" for each in zip(*taken[1:], strict=True)))
        for name, taken in times.items()
    ]
    print_table([f"{len(table):,} rows", "seconds", "CPU seconds"], rows)


if __name__ == "__main__":
    main()
