"""Proofs of optimality on one core, beside the textbook integer programme in HiGHS.

signsplit's time runs from the rows to the proof, search included. Neither side's time includes
start-up or compiling. With --all, every real network with a published optimum is tried too.
"""

import argparse
import csv
import time
from pathlib import Path

import highspy
import numpy as np
import pyarrow.parquet as pq
from rich.console import Console
from rich.table import Table
from scipy import sparse

from graph_files import solved
from signsplit.api.inputs import named_graph
from signsplit.model.clock import working_time
from signsplit.model.solver_settings import SolverSettings

DATA = Path(__file__).parents[2] / "shared" / "data"
GRAPHS = [
    "egfr",
    "toll_like",
    "bitcoin_alpha",
    "bitcoin_otc",
    "wiki_elections",
    "wiki_politics",
    "G1",
]


def load(data, listing):
    rows = pq.read_table(data / listing["file"], filters=[("graph_id", "=", listing["graph_id"])])
    columns = {role: role for role in ("source", "target", "weight")}
    return named_graph(rows.select(list(columns)), columns, None).batch


def ours(graph, seconds):
    """The frustration, the bound and the seconds taken."""
    began = working_time()
    outcome = solved(graph, SolverSettings(prove=seconds))
    return outcome.scores.frustration[0], outcome.lower_bound[0], working_time() - began


def textbook(graph, seconds):
    """The same from the XOR model: a binary camp per node, and a frustrated flag per row."""
    source, target, weight = graph.rows
    nodes, rows, sign = graph.node_starts[-1], len(weight), np.sign(weight)
    ends = np.tile(np.arange(rows), 2), np.r_[source, target]
    # x[u] - x[v] on a friendly row, and x[u] + x[v] - 1 on a hostile one, is 0 if it is satisfied.
    difference = sparse.coo_array((np.r_[np.ones(rows), -sign], ends), shape=(rows, nodes))
    flags = sparse.eye_array(rows)
    matrix = sparse.block_array([[difference, flags], [-difference, flags]], format="csr")
    least = np.r_[sign < 0, -1.0 * (sign < 0)]
    columns = np.arange(nodes + rows, dtype=np.int32)
    lowest = np.zeros(len(columns))
    lowest[np.bincount(ends[1]).argmax()] = 1  # Swapping the camps changes nothing.

    highs = highspy.Highs()
    options = {"output_flag": False, "threads": 1, "time_limit": seconds, "mip_rel_gap": 0.0}
    for name, value in options.items():
        highs.setOptionValue(name, value)
    highs.addVars(len(columns), lowest, np.ones(len(columns)))
    highs.changeColsCost(len(columns), columns, np.r_[np.zeros(nodes), np.abs(weight)])
    highs.changeColsIntegrality(len(columns), columns, np.ones(len(columns), np.uint8))
    highs.addRows(
        2 * rows,
        least,
        np.full(2 * rows, np.inf),
        matrix.nnz,
        matrix.indptr,
        matrix.indices,
        matrix.data,
    )
    began = time.perf_counter()
    highs.run()
    info = highs.getInfo()
    return info.objective_function_value, max(info.mip_dual_bound, 0), time.perf_counter() - began


def cells(frustration, bound, seconds):
    gap = "proved" if bound > frustration - 1e-6 else f"{1 - bound / frustration:.2%}"
    return f"{frustration:.0f}", f"{bound:.0f}", gap, f"{seconds:.3f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graphs", nargs="*", default=GRAPHS, help="names in reference.csv")
    parser.add_argument("--data", type=Path, default=DATA)
    parser.add_argument("--seconds", type=float, default=60, help="signsplit's limit per graph")
    parser.add_argument("--peer-seconds", type=float, default=15, help="0 leaves HiGHS out")
    parser.add_argument("--all", action="store_true")
    options = parser.parse_args()
    with (options.data / "reference.csv").open(encoding="utf-8") as file:
        listings = {listing["graph_id"]: listing for listing in csv.DictReader(file)}

    table = Table("graph", "solver", "frustration", "bound", "gap", "seconds", "time ratio")
    for name in options.graphs:
        graph = load(options.data, listings[name])
        mine = ours(graph, options.seconds)
        table.add_row(name, "signsplit", *cells(*mine), "1")
        if options.peer_seconds:
            theirs = textbook(graph, options.peer_seconds)
            ratio = f"{'' if 'proved' in cells(*theirs) else '> '}{theirs[2] / mine[2]:,.0f}"
            table.add_row("", "HiGHS", *cells(*theirs), ratio if "proved" in cells(*mine) else "")
    Console(width=100).print(table)

    if options.all:
        real = [each for each in listings.values() if each["family"] == "signed-real"]
        published = [each for each in real if each["status"] == "proved"]
        results = np.array([ours(load(options.data, each), options.seconds) for each in published])
        optima = [float(each["published_frustration"]) for each in published]
        proved = np.sum((results[:, 0] == optima) & (results[:, 1] == optima))
        print(
            f"{proved} of {len(published)} published optima proved "
            f"in {results[:, 2].sum():.2f} s; "
            f"the slowest took {results[:, 2].max():.2f} s."
        )


if __name__ == "__main__":
    main()
