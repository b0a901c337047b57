"""Start-up: `--help`, and runs on seven nodes, beside importing Numba and pyarrow."""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from commands import print_table

SIGNSPLIT = Path(sys.executable).with_name("signsplit")


def seconds(command):
    """By the clock, and of CPU."""

    def now():
        used = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.perf_counter(), used.ru_utime + used.ru_stime

    before = now()
    subprocess.run(command, check=True, capture_output=True)
    return [end - start for start, end in zip(before, now(), strict=True)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=5, help="the fastest counts")
    repeats = parser.parse_args().repeats
    with tempfile.TemporaryDirectory() as folder:
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ.update(SIGNSPLIT_CACHE_DIR=f"{folder}/cache", PREFECT_HOME=f"{folder}/prefect")
        edges = f"{folder}/edges.parquet"
        seconds([SIGNSPLIT, "generate", "--nodes=7", "--degree=2", "--noise=0.3", "--out", edges])
        run = [SIGNSPLIT, "run", edges, "--out", f"{folder}/out", "--fresh"]
        first = seconds([*run, "--direct"])
        commands = {
            "import numba, pyarrow": [sys.executable, "-c", "import numba, pyarrow"],
            "--help": [SIGNSPLIT, "--help"],
            "run --direct": [*run, "--direct"],
            "run, with Prefect's server and Dask": run,
        }
        rounds = [list(map(seconds, commands.values())) for _ in range(repeats)]
    best = dict(zip(commands, map(min, zip(*rounds, strict=True)), strict=True))
    best["first run --direct, compiling"] = first
    clock_unit, cpu_unit = best["import numba, pyarrow"]
    print_table(
        ["command", "seconds", "ratio", "CPU seconds", "CPU ratio"],
        [
            (name, *(f"{x:.2f}" for x in (clock, clock / clock_unit, cpu, cpu / cpu_unit)))
            for name, (clock, cpu) in best.items()
        ],
    )


if __name__ == "__main__":
    main()
