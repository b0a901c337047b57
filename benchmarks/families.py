"""The search on many families of graphs, on one core, beside another checkout or the peers.

reach    how many runs reach each graph's reference value within a limit, and how soon
default  the same for the default effort, with its bound
peers    whether a hundredth of the limit is no worse than the best peer in the whole of it
"""

import argparse
import re
from pathlib import Path

import numpy as np
import pandas as pd

from checkouts import Checkout
from graph_files import OUT, SHARED_DATA, read_graphs
from peers import PEERS, Peer

# References are listed to about this many digits.
ROUNDING = 1e-11
TRIAL_SHARE = 0.03


def runs_on(name, graph, reference, checkouts, options):
    limit = {"reach": options.seconds, "peers": options.seconds / 100}.get(options.mode)
    enough = reference * (1 + ROUNDING)
    target = enough if limit and enough >= 0 else None
    for seed in range(options.seeds):
        for solver, checkout in checkouts.items():
            value, bound, seconds = checkout.solve(
                graph, seed=seed, time_limit=limit, target=target
            )
            yield {
                "graph": name,
                "solver": solver,
                "frustration": value,
                "reached": value <= enough,
                "bound": bound / value if value else 1,
                "seconds": seconds,
            }


def best_peer(graph, seconds):
    """One long anneal, by the peer and the temperatures that do best in a short trial."""
    trials = []
    for peer in (Peer(name, graph, hand_set=hand_set) for name in PEERS for hand_set in (0, 1)):
        rate = peer.sweeps_per_second()
        value = peer.anneal(max(int(rate * seconds * TRIAL_SHARE), 10), seed=0).frustration
        trials.append((value, rate, peer))
    value, rate, peer = min(trials, key=lambda trial: trial[0])
    return min(value, peer.anneal(max(int(rate * seconds), 10), seed=1).frustration)


def by_graph(runs):
    """`to_reach` is all the time spent, over the runs that reached the reference."""
    table = runs.groupby(["family", "graph", "solver"]).mean()
    return table.assign(to_reach=(table.seconds / table.reached).where(table.reached > 0))


def report(runs, mode):
    table = by_graph(runs)
    shown = {"reach": ["reached", "to_reach"], "default": ["reached", "seconds", "bound"]}
    columns = shown.get(mode, ["reached", "no_worse"])
    print(table[["frustration", *columns]].unstack().round(4).to_string(), end="\n\n")
    counted = table[["reached", "seconds", *["no_worse"] * (mode == "peers")]].assign(graphs=1)
    print(counted.groupby(["family", "solver"]).sum().unstack().round(2).to_string())
    print(counted.groupby("solver").sum().round(2).to_string())
    times = table.to_reach.unstack().dropna()
    if mode == "reach" and "other" in times and len(times):
        ratios = times.this / times.other
        print(
            f"time to the reference, of the other's, on the {len(ratios)} graphs that both reach: "
            f"geometric mean {np.exp(np.log(ratios).mean()):.2f}, "
            f"at most {ratios.max():.2f} ({ratios.idxmax()[1]})"
        )


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("mode", choices=["reach", "default", "peers"])
    parser.add_argument("files", nargs="*", type=Path, help="one for each family")
    parser.add_argument("--graphs", default=".*", help="a pattern for the ids to take")
    parser.add_argument("--reference", type=Path, default=SHARED_DATA / "reference.csv")
    parser.add_argument("--seconds", type=float, default=2)
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--beside", type=Path, help="another checkout, with its own .venv")
    parser.add_argument("--cpu-clock", action="store_true", help="for a busy machine")
    options = parser.parse_args()

    checkouts = {"this": Checkout(cpu_clock=options.cpu_clock)}
    if options.beside:
        checkouts["other"] = Checkout.at(options.beside, cpu_clock=options.cpu_clock)
    references = pd.read_csv(options.reference, index_col="graph_id").published_frustration
    found = []
    for file in options.files or sorted(SHARED_DATA.glob("ising/*.parquet")):
        for name, graph in read_graphs(file).items():
            if not re.fullmatch(options.graphs, name):
                continue
            reference = references.get(name, np.nan)
            runs = pd.DataFrame(runs_on(name, graph, reference, checkouts, options))
            if options.mode == "peers":
                # A peer is spared where the reference is reached, and counts as reaching it too.
                spared = runs.reached[runs.solver == "this"].all()
                to_beat = reference if spared else best_peer(graph, options.seconds)
                runs["no_worse"] = runs.reached | (runs.frustration <= to_beat * (1 + ROUNDING))
                runs["peer"] = to_beat
            found.append(runs.assign(family=file.stem))
    runs = pd.concat(found)
    OUT.mkdir(exist_ok=True)
    runs.to_csv(OUT / f"families-{options.mode}.csv", index=False)
    report(runs, options.mode)


if __name__ == "__main__":
    main()
