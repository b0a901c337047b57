"""Inputs of unusual shapes, each at one size and at ten times that, to show how cost grows."""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from commands import print_table, time_run, time_start_up
from workloads import write_giant, write_many, write_rows


def seven_nodes(folder, scale):
    source, target = np.random.default_rng(0).integers(7 * scale, size=(2, 12 * scale))
    write_rows(folder / "e.parquet", ["g"] * len(source), source, target, -np.ones(len(source)))


def long_string_ids(folder, scale):
    table = _small_graphs(folder, 2000 * scale, shuffle=True)
    prefix = "https://example.org/" + "a/long/path/" * 8
    ids = [pc.binary_join_element_wise(prefix, c.cast(pa.string()), "") for c in table.columns[:3]]
    write_rows(folder / "e.parquet", *ids, table["weight"])


def tiny_files(folder, scale):
    table = _small_graphs(folder, 1000 * scale, shuffle=False)
    ends = pc.run_end_encode(table["graph_id"].combine_chunks()).run_ends.to_pylist()
    for first, stop in zip([0, *ends], ends, strict=False):
        pq.write_table(table[first:stop], folder / f"{first}.parquet")


def one_row_group(folder, scale):
    table = _small_graphs(folder, 10_000 * scale, shuffle=False)
    pq.write_table(table, folder / "e.parquet", row_group_size=len(table))


def tiny_row_groups(folder, scale):
    table = _small_graphs(folder, 2000 * scale, shuffle=False)
    pq.write_table(table, folder / "e.parquet", row_group_size=200)


def mixed_collection(folder, scale):
    write_giant(folder / "giant", 300_000 * scale)
    write_many(folder / "small", 3000 * scale)


def _small_graphs(folder, graphs, shuffle):
    folder.mkdir()
    write_many(folder.with_suffix(".plain"), graphs, shuffle=shuffle)
    return pq.read_table(folder.with_suffix(".plain"))


SHAPES = (
    seven_nodes,
    long_string_ids,
    tiny_files,
    one_row_group,
    tiny_row_groups,
    mixed_collection,
)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=int, default=1)
    parser.add_argument("--only", choices=[shape.__name__ for shape in SHAPES])
    parser.add_argument("--flow", action="store_true", help="run the flow instead of --direct")
    options = parser.parse_args()
    how = ("--workers", 2) if options.flow else ("--workers", 2, "--direct")
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        time_start_up(folder, "--direct")
        for shape in (s for s in SHAPES if options.only in (None, s.__name__)):
            for scale in (options.scale, 10 * options.scale):
                edges = Path(folder, f"{shape.__name__}-{scale}")
                shape(edges, scale)
                timing = time_run(edges, edges.with_suffix(".out"), *how)
                counts = [f"{timing.manifest['counts'][name]:,}" for name in ("ok", "edges")]
                rows.append((shape.__name__.replace("_", " "), *counts, *timing.cells()))
    print_table(("input", "graphs", "rows", "seconds", "CPU seconds", "peak GB"), rows)


if __name__ == "__main__":
    main()
