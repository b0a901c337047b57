"""Ten times the graphs, in shuffled rows, through the flow on workers with little memory."""

import argparse
import tempfile
from pathlib import Path

from commands import print_table, time_run, time_start_up
from workloads import write_many


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--graphs", type=int, default=1_000_000)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--worker-memory", default="1GB")
    options = parser.parse_args()
    cluster = ("--workers", options.workers, "--worker-memory", options.worker_memory)
    timings = {}
    with tempfile.TemporaryDirectory() as folder:
        start_up = time_start_up(folder, *cluster)
        for graphs in (options.graphs // 10, options.graphs):
            edges = Path(folder, f"edges-{graphs}")
            write_many(edges, graphs)
            timings[f"{graphs:,}"] = time_run(edges, Path(folder, f"out-{graphs}"), *cluster)
    rows = [(name, *timing.cells()) for name, timing in {"start-up": start_up, **timings}.items()]
    print_table(("graphs", "seconds", "CPU seconds", "peak GB of a process"), rows)
    small, large = (timing.seconds for timing in timings.values())
    beyond = (large - start_up.seconds) / (small - start_up.seconds)
    print(
        f"ten times the graphs take {large / small:.1f} times as long, {beyond:.1f} beyond start-up"
    )


if __name__ == "__main__":
    main()
