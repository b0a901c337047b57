"""Timing a command as a user would: the whole command, start-up included."""

import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass, replace
from pathlib import Path

from rich.console import Console
from rich.table import Table

from workloads import write_many

# A child's peak memory starts from its parent's, so a small process stands between.
_MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss * (1 if sys.platform == "darwin" else 1024))
"""
# A Dask cluster leaves settings for malloc in this process's, which slow any command down.
_ENVIRONMENT = dict(os.environ)


@dataclass(frozen=True)
class Timing:
    seconds: float
    cpu_seconds: float
    # Of the largest process.
    peak_gb: float
    manifest: dict | None = None

    def cells(self):
        return f"{self.seconds:.1f}", f"{self.cpu_seconds:.1f}", f"{self.peak_gb:.2f}"


def time_command(*arguments):
    command = [Path(sys.executable).with_name("signsplit"), *arguments]
    began = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-c", _MEASURE, *map(str, command)],
        capture_output=True,
        text=True,
        env=_ENVIRONMENT,
    )
    seconds = time.perf_counter() - began
    if done.returncode:
        sys.exit(done.stderr)
    cpu_seconds, peak = map(float, done.stdout.split())
    return Timing(seconds, cpu_seconds, peak / 1e9)


def time_run(edges, out, *options):
    timing = time_command("run", edges, "--out", out, *options)
    return replace(timing, manifest=json.loads(Path(out, "latest/_manifest.json").read_text()))


def time_start_up(folder, *options, max_camps=2):
    """Compile what a run and a rerun need, and then time a run that has next to nothing to do."""
    camps = "--max-camps", max_camps
    for name, changed in (("small", 0), ("small-changed", 0.5)):
        write_many(Path(folder, name), 20, nodes=(10, 1000), changed=changed)
        time_run(Path(folder, name), Path(folder, "small-out"), "--direct", *camps)
    return time_run(Path(folder, "small"), Path(folder, "small-out"), "--fresh", *camps, *options)


def print_table(header, rows):
    table = Table(*header, box=None)
    for row in rows:
        table.add_row(*map(str, row))
    Console(width=120).print(table)
