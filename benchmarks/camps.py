"""More than two camps, on one core: signsplit beside its peers and the published values."""

import argparse
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import camp_peers
from commands import print_table, time_run
from graph_files import SHARED_DATA, read_graphs, solved
from signsplit.model.solver_settings import SolverSettings
from workloads import write_grid

SOCIAL = ["bitcoin_alpha", "bitcoin_otc", "wiki_elections", "wiki_rfa", "wiki_politics"]
PEER_SECONDS = 5
# Published real values are rounded.
ROUNDING = 1e-5


def timed(graph, options, max_camps="any", **budget):
    """The result of a search, and its seconds."""
    began = time.perf_counter()
    result = solved(graph, SolverSettings(max_camps=max_camps, seed=options.seed, **budget))
    return result, time.perf_counter() - began


def value(result):
    return result.scores.frustration[0]


def against_published(options, family, budget_for):
    """A row for each published value of a family, with signsplit's result beside it."""
    rows = pd.read_csv(options.data / "reference_camps.csv", dtype={"max_camps": str})
    rows = rows[rows.family.str.startswith(family)]
    rows = rows[[budget_for(row) is not None for row in rows.itertuples()]][:: options.every].copy()
    graphs = read_graphs(options.data / rows.file.iloc[0], set(rows.graph_id))
    results = [
        timed(graphs[row.graph_id], options, row.max_camps, **budget_for(row))[0]
        for row in rows.itertuples()
    ]
    rows["ours"], rows["proved"] = [value(r) for r in results], [r.optimal[0] for r in results]
    rows["above"] = rows.ours - rows.published_frustration
    rows["percent"] = 100 * rows.above / rows.published_frustration
    return rows


def report(title, rows):
    reached = (rows.above <= ROUNDING).sum()
    print(f"{title}: {reached} of {len(rows)} at the published value, {rows.proved.sum()} proved")
    if len(others := rows[rows.above.abs() > ROUNDING]):
        print(others[["graph_id", "max_camps", "ours", "above", "percent"]].to_string(index=False))


def real_graph(options, name):
    return read_graphs(options.data / f"real/{name}.parquet").popitem()[1]


def peers(options):
    graphs = {name: real_graph(options, name) for name in SOCIAL}
    graphs |= read_graphs(options.data / "camps/connectomics.parquet")
    rows = []
    for name, graph in list(graphs.items())[:: options.every]:
        ours = timed(graph, options), timed(graph, options, time_limit=0.25)
        ours += (timed(graph, options, time_limit=1),)
        cells = [f"{value(result):,.1f} ({seconds:.2f})" for result, seconds in ours]
        for peer in (camp_peers.scc, camp_peers.kernighan_lin, camp_peers.leiden):
            cells.append(f"{camp_peers.frustration(graph, peer(graph, PEER_SECONDS)):,.1f}")
        rows.append((name, *cells))
    print_table(("", "default (s)", "0.25 s", "1 s", "SCC", "Kernighan-Lin", "Leiden"), rows)


def cplib(options):
    small = against_published(
        options, "cplib", lambda r: {"time_limit": 1} if r.nodes <= 200 else None
    )
    report("CP-Lib up to 200 nodes, 1 s", small)
    large = against_published(
        options, "cplib", lambda r: {"time_limit": 10} if r.nodes > 200 else None
    )
    report("CP-Lib above 200 nodes, 10 s", large)


def multicuts(options):
    report("small multicuts, default", against_published(options, "multicut", lambda _: {}))
    report("with --prove 1", against_published(options, "multicut", lambda _: {"prove": 1}))


def house(options):
    def budget(row):
        return None if row.max_camps == "any" else {"time_limit": 1}

    report("US House, 3 to 7 camps, 1 s", against_published(options, "us-house", budget))


def gset(options):
    def budget(row):
        return {"time_limit": 10} if row.max_camps == "3" else None

    report("Gset, 3 camps, 10 s", against_published(options, "gset", budget))


def bounds(options):
    windows = read_graphs(options.data / "collections/correlates_of_war.parquet").values()
    for budget in ({}, {"prove": 1}):
        proved = sum(timed(graph, options, **budget)[0].optimal[0] for graph in windows)
        print(f"Correlates of War {budget or 'default'}: {proved} of {len(windows)} proved")
    rows = []
    for name in SOCIAL[:: options.every]:
        graph = real_graph(options, name)
        for budget in ({}, {"prove": 10}):
            result, seconds = timed(graph, options, **budget)
            gap = f"{1 - result.lower_bound[0] / value(result):.3%}"
            rows.append(
                (
                    name,
                    budget or "default",
                    value(result),
                    result.lower_bound[0],
                    gap,
                    f"{seconds:.2f}",
                )
            )
    print_table(("", "", "frustration", "lower bound", "gap", "seconds"), rows)


def grid(options):
    with tempfile.TemporaryDirectory() as folder:
        way = "--direct", "--workers", 1, "--max-camps", "any", "--fresh"
        for name, rows in (("small", 10_000), ("edges", options.rows)):
            write_grid(Path(folder, name), rows)
            ours = time_run(Path(folder, name), Path(folder, "out"), *way)
        solver = pd.read_parquet(Path(folder, "out/latest/graphs")).seconds[0]
        began = time.perf_counter()
        rows = pd.read_parquet(Path(folder, "edges"), columns=["source", "target", "weight"])
        edges = rows.source.to_numpy(), rows.target.to_numpy(), rows.weight.to_numpy()
        objective = camp_peers.multicut_objective(np.max(edges[:2]) + 1, *edges)
        ready = time.perf_counter()
        camps = camp_peers.greedy_contraction(objective)
        done = time.perf_counter()
    theirs = camp_peers.frustration_of_rows(*edges, camps)
    print_table(
        (
            f"{len(rows):,} rows",
            "frustration",
            "solver seconds",
            "seconds",
            "CPU seconds",
            "peak GB",
        ),
        [
            (
                "signsplit --direct",
                f"{ours.manifest['counts']['frustration']:,.0f}",
                f"{solver:.1f}",
                *ours.cells(),
            ),
            ("greedy contraction", f"{theirs:,.0f}", f"{done - ready:.1f}", f"{done - began:.1f}"),
        ],
    )


def main():
    parts = {part.__name__: part for part in (peers, cplib, multicuts, house, gset, bounds, grid)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(parts)}; by default all")
    parser.add_argument("--data", type=Path, default=SHARED_DATA)
    parser.add_argument("--every", type=int, default=1, help="take only every so many graphs")
    parser.add_argument("--rows", type=int, default=20_000_000, help="of the grid")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    warnings.simplefilter("ignore", UserWarning)  # about self-loops
    timed(real_graph(options, "bitcoin_alpha"), options, 3, time_limit=0.5, prove=0.5)  # compiles
    for name in options.parts or parts:
        parts[name](options)


if __name__ == "__main__":
    main()
