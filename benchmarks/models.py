"""Ising models: the sampler beside dwave-samplers, and what fields cost a run. In CPU seconds."""

import argparse
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from statistics import median
from unittest import mock

import dimod
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from dwave.samplers import SimulatedAnnealingSampler

from commands import print_table, time_run, time_start_up
from signsplit import SignsplitSampler
from signsplit.methods.two_camps.initial import DefaultSearch
from workloads import write_many, write_rows


def dense_model(variables, vartype, seed):
    rng = np.random.default_rng(seed)
    linear, square = rng.normal(size=variables), rng.normal(size=(variables, variables))
    return dimod.BQM(linear, np.triu(square, 1), rng.normal(), vartype)


def timed(sampler, model, **options):
    began = time.process_time()
    energy = sampler.sample(model, **options).first.energy
    return time.process_time() - began, energy


def small_models():
    samplers, rows = (SignsplitSampler(), SimulatedAnnealingSampler()), []
    for vartype in ("SPIN", "BINARY"):
        models = [dense_model(20, vartype, seed) for seed in range(200)]
        results = [[timed(each, model, num_reads=10) for each in samplers] for model in models]
        seconds, energies = np.transpose(results)
        ours, theirs = 1000 * np.median(seconds, axis=1)
        no_worse = np.mean(energies[0] <= energies[1] + 1e-9)
        rows.append((vartype, f"{ours:.2f}", f"{theirs:.2f}", f"{no_worse:.0%}"))
    print_table(("20 variables, 10 reads", "signsplit, ms", "dwave-samplers, ms", "no worse"), rows)


def before_the_search(model):
    began = time.process_time()
    with (
        mock.patch.object(DefaultSearch, "run", side_effect=StopIteration),
        suppress(StopIteration),
    ):
        SignsplitSampler().sample(model)
    return time.process_time() - began


def large_model(repeats):
    rows = []
    for vartype in ("SPIN", "BINARY"):
        model = dense_model(3000, vartype, 0)
        seconds = [before_the_search(model) for _ in range(repeats)]
        rows.append((vartype, f"{median(seconds):.2f}", f"{max(seconds):.2f}"))
    print_table(("3,000 variables, dense", "seconds until the search starts", "at most"), rows)


def write_with_fields(plain, unmarked, marked, grounded):
    """The same graphs with ±1 on every node: as self-loops, fields, or edges to one more node."""
    edges = pq.read_table(plain)
    ends = (
        edges.select(["graph_id", end]).rename_columns(["graph", "node"])
        for end in ("source", "target")
    )
    nodes = pa.concat_tables(ends).group_by(["graph", "node"], use_threads=False).aggregate([])
    graph, node = nodes["graph"], nodes["node"]
    pulls = np.random.default_rng(1).choice([-1.0, 1.0], len(nodes))
    targets = {unmarked: node, marked / "is_field=true": node, grounded: np.full(len(node), -1)}
    for folder, target in targets.items():
        write_rows(folder / "fields.parquet", graph, node, target, pulls)
    for folder in (unmarked, marked, grounded):
        for file in plain.iterdir():
            (folder / file.name).symlink_to(file)


def many_models(graphs, repeats):
    with tempfile.TemporaryDirectory() as folder:
        names = "no fields", "the same rows, unmarked", "fields", "edges to one more node"
        inputs = [Path(folder, name) for name in names]
        write_many(inputs[0], graphs)
        write_with_fields(*inputs)
        time_start_up(folder, "--direct")
        options = Path(folder, "out"), "--direct", "--fresh", "--workers", 1
        runs = [[time_run(edges, *options).cpu_seconds for edges in inputs] for _ in range(repeats)]
    seconds = np.median(runs, axis=0)
    print_table(
        (f"{graphs:,} models", "seconds", "ratio"),
        [
            (e.name, f"{s:.1f}", f"{s / seconds[0]:.2f}")
            for e, s in zip(inputs, seconds, strict=True)
        ],
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--graphs", type=int, default=100_000)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    small_models()
    large_model(options.repeats)
    many_models(options.graphs, options.repeats)


if __name__ == "__main__":
    main()
