"""A nightly rerun in which few graphs have changed, beside a fresh run of the same input."""

import argparse
import tempfile
from pathlib import Path

from commands import print_table, time_run, time_start_up
from workloads import write_many


def compare(folder, workers, graphs, **shape):
    direct = ("--direct", "--workers", workers)
    write_many(folder / "monday", graphs, **shape)
    write_many(folder / "tuesday", graphs, changed=0.01, **shape)
    fresh = time_run(folder / "monday", folder / "out", *direct)
    rerun = time_run(folder / "tuesday", folder / "out", *direct)
    return (
        f"{graphs:,} of {shape['nodes'][0]}-{shape['nodes'][1]} nodes",
        "shuffled" if shape["shuffle"] else "grouped",
        f"{rerun.manifest['counts']['reused']:,}",
        *(f"{run.seconds:.1f} ({run.cpu_seconds:.1f})" for run in (fresh, rerun)),
        f"{fresh.seconds / rerun.seconds:.1f}",
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--graphs", type=int, default=10_000, help="and ten times as many small")
    parser.add_argument("--workers", type=int, default=2)
    options = parser.parse_args()
    cases = [
        (options.graphs, (900, 1100), False),
        (options.graphs, (900, 1100), True),
        (10 * options.graphs, (10, 100), True),
    ]
    rows = []
    for graphs, nodes, shuffle in cases:
        with tempfile.TemporaryDirectory() as folder:
            if not rows:
                time_start_up(folder, "--direct")
            rows.append(
                compare(Path(folder), options.workers, graphs, nodes=nodes, shuffle=shuffle)
            )
    header = ("graphs", "rows", "reused", "fresh s (CPU)", "rerun s (CPU)", "times as fast")
    print_table(header, rows)


if __name__ == "__main__":
    main()
