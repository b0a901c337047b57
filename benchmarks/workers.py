"""One hard graph and one work budget, on one worker and on several: the whole solve stage."""

import argparse
import tempfile
from pathlib import Path

import pandas as pd

from commands import print_table, time_run, time_start_up
from graph_files import SHARED_DATA


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("edges", nargs="?", type=Path, default=SHARED_DATA / "maxcut/gset.parquet")
    parser.add_argument("--graph", default="G58")
    parser.add_argument("--restarts", type=int, default=12_800)
    parser.add_argument("--workers", type=int, default=2)
    options = parser.parse_args()

    rows = []
    with tempfile.TemporaryDirectory() as folder:
        time_start_up(folder, "--direct")
        edges = Path(folder, "graph.parquet")
        pd.read_parquet(options.edges, filters=[("graph_id", "==", options.graph)]).to_parquet(
            edges
        )
        for name, way in (("flow", []), ("direct", ["--direct"])):
            alone = None
            for workers in (1, options.workers):
                out = Path(folder, f"{name}-{workers}")
                budget = "--restarts", options.restarts, "--workers", workers
                timing = time_run(edges, out, *budget, *way)
                stages = timing.manifest["timings"]
                solving = stages["solve"] + stages["keep the best"]
                alone = alone or solving
                frustration = pd.read_parquet(out / "latest/graphs").frustration[0]
                times = f"{timing.seconds:.1f}", f"{solving:.1f}", f"{alone / solving:.2f}"
                rows.append((name, workers, frustration, *times))
    print_table(("interface", "workers", "frustration", "command s", "search s", "speed-up"), rows)


if __name__ == "__main__":
    main()
