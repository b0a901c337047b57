"""How fast gradient descent finds planted camps, against node count, degree and camp share.

Every graph is perfectly balanced, so any frustration is error. `auto` solves the same graphs.
"""

import argparse
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from rich.console import Console
from rich.table import Table

import signsplit
from signsplit.importing.generating import planted_edges
from signsplit.model.planted_spec import PlantedSpec

STEPS = (1, 2, 3, 4, 5, 7, 10, 15, 20)
# A 72/28 split makes 60% of the edges friendly.
USUAL = {"nodes": 10_000, "degree": 5, "camp_share": 0.72}
EXPERIMENTS = {
    "Nodes": ("nodes", (100, 1000, 10_000, 200_000), {}),
    "Mean directed degree": ("degree", (1, 2, 3, 5, 10), {}),
    "Camp share": ("camp_share", (0.5, 0.6, 0.72, 0.9), {}),
    "Camp share, at degree 1": ("camp_share", (0.5, 0.6, 0.72, 0.9), {"degree": 1}),
}


def trial(spec):
    """The percentage of edges frustrated after each of STEPS, then by `auto`; and their times."""
    edges, _ = planted_edges(spec)
    results = [signsplit.partition(edges, solver="gradient", restarts=1, steps=n) for n in STEPS]
    results.append(signsplit.partition(edges))
    return [(50 * (1 - result.balance), result.seconds) for result in results]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--most-edges", type=int, default=1_000_000, help="skip larger graphs")
    parser.add_argument("--repetitions", type=int, default=5)
    parser.add_argument("--out", type=Path, default=Path(__file__).parent / "out")
    options = parser.parse_args()

    trial(PlantedSpec(nodes=100))  # Compiles, off the clock.
    table = Table(
        "nodes", "degree", "camp share", "solved in 3 steps", "in 10", "in 20",
        "% frustrated at 10", "ms for 10", "solved by auto", "auto ms",
    )  # fmt: skip
    figure, panels = plt.subplots(2, 2, figsize=(11, 8), sharey=True, layout="constrained")
    for panel, (title, (name, values, fixed)) in zip(panels.flat, EXPERIMENTS.items(), strict=True):
        for value in values:
            shape = USUAL | fixed | {name: value}
            if shape["nodes"] * shape["degree"] > options.most_edges:
                continue
            trials = [trial(PlantedSpec(**shape, seed=seed)) for seed in range(options.repetitions)]
            errors, seconds = np.array(trials).T
            (line,) = panel.plot(STEPS, errors[:-1].mean(1), marker=".", label=f"{value:,}")
            spread = errors[:-1].min(1), errors[:-1].max(1)
            panel.fill_between(STEPS, *spread, color=line.get_color(), alpha=0.15, linewidth=0)
            panel.plot(23, errors[-1].mean(), "*", color=line.get_color(), markersize=10)
            solved = [f"{(row == 0).sum()}/{len(row)}" for row in errors]
            ten = STEPS.index(10)
            table.add_row(
                *(f"{number:,}" for number in shape.values()),
                *(solved[STEPS.index(steps)] for steps in (3, 10, 20)),
                f"{errors[ten].mean():.3f}",
                f"{1000 * seconds[ten].mean():.1f}",
                solved[-1],
                f"{1000 * seconds[-1].mean():.1f}",
            )
        table.add_section()
        panel.set_yscale("symlog", linthresh=0.01)
        panel.set_xticks([*STEPS, 23], [*map(str, STEPS), "auto"])
        panel.set(title=title, xlabel="steps of gradient descent", ylim=(-0.001, 60))
        panel.set_yticks([0, 0.01, 0.1, 1, 10, 50], ["0", "0.01", "0.1", "1", "10", "50"])
        panel.grid(alpha=0.3)
        panel.legend(loc="center right")
    figure.supylabel("edges frustrated, % (mean and range; the optimum is 0)")
    figure.suptitle("Unless varied: 10,000 nodes, mean directed degree 5, camp share 0.72")
    options.out.mkdir(parents=True, exist_ok=True)
    figure.savefig(options.out / "study.png", dpi=100)
    Console(width=110).print(table, f"Plot: {options.out / 'study.png'}")


if __name__ == "__main__":
    main()
