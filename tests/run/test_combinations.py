"""Options drawn at random, night after night, against an independent scorer and brute force."""

import itertools
import random

import numpy as np
import pytest

import camps_oracle
from builders import random_rows
from runs import COLUMNS, Remote, camps_of, changes_of, graphs_of, run, write
from signsplit.runtime.threads import ThreadExecutor

BUDGETS = [
    {},
    {"restarts": 130},
    {"time_limit": 0.02},
    {"prove": 0.05},
    {"restarts": 70, "time_limit": 0.05, "prove": 0.02},
    {"target": 3},
    {"target_energy": -20, "restarts": 200},
    {"solver": "gradient"},
    {"solver": "gradient", "restarts": 70},
]
FLAGS = {
    "series": True,
    "triangles": True,
    "null_samples": 3,
    "keep": 3,
    "improve": True,
    "fresh": True,
    "deadline": 0,
    "report": True,
}
MOST_FOR_BRUTE_FORCE = 7


def frustration(rows, camps):
    edges = [row[:3] for row in rows if not row[3]]
    against = sum(abs(w) for node, _, w, is_field in rows if is_field and w * camps[node] < 0)
    return float(camps_oracle.frustration(edges, camps)) + against


def optimum(rows, most, pins):
    if most != 2:
        edges = [row[:3] for row in rows]
        return float(camps_oracle.least_frustration(edges, None if most == "any" else most, pins))
    nodes = sorted({end for row in rows for end in row[:2]})
    choices = itertools.product([-1, 1], repeat=len(nodes))
    return min(frustration(rows, dict(zip(nodes, each, strict=True)) | pins) for each in choices)


def drawn_graph(draw, fields):
    rng, nodes = np.random.default_rng(draw.getrandbits(32)), draw.choice([2, 5, 7, 7, 40])
    rows = random_rows(rng, nodes, 4 * nodes, draw.choice(["signs", "integers", "reals"]))
    pulls = [(u, u, draw.gauss(0, 2), True) for u, _, _ in rows[: 3 * fields]]
    return [(*row, False) for row in rows] + pulls


def drawn_camps(draw, path, most, count):
    labels = [-1, 1] if most == 2 else range(3)
    camps = {node: draw.choice(labels) for node in draw.sample(range(5), count)}
    path.write_text("node,camp\n" + "".join(f"{node},{camp}\n" for node, camp in camps.items()))
    return camps


@pytest.mark.parametrize("seed", range(40))
def test_any_options_are_refused_or_give_a_right_result(tmp_path, monkeypatch, seed):
    draw, out, before = random.Random(seed), tmp_path / "out", None
    most, fields = draw.choice([(2, False), (2, True), (3, False), ("any", False)])
    graphs = {f"g{number}": drawn_graph(draw, fields) for number in range(8, 12)}
    if draw.random() < 0.5:  # Even these graphs are then shared out among the workers.
        monkeypatch.setattr("signsplit.run.plan._LEAST_SHARD_SECONDS", 0)
    for _ in range(3):
        changed = draw.choice(list(graphs))
        graphs[changed] = graphs[changed][2:] + drawn_graph(draw, fields)[:3]
        tonight = {name: graphs[name] for name in draw.sample(list(graphs), draw.choice([3, 4]))}
        rows = [(name, *row) for name, own in tonight.items() for row in own]
        edges = write(tmp_path / "e.parquet", rows, [*COLUMNS, "is_field"])
        options = {name: value for name, value in FLAGS.items() if draw.random() < 0.25}
        search = options["search"] = draw.choice(BUDGETS) | {"max_camps": most}
        given = {}
        for name, count in (("pins", 2), ("start", 5)):
            if draw.random() < 0.3:
                given[name] = drawn_camps(draw, tmp_path / f"{name}.csv", most, count)
                options[name] = str(tmp_path / f"{name}.csv")

        clashes = {"fresh", "improve"} <= options.keys(), most != 2 and "solver" in search
        with draw.choice([ThreadExecutor, Remote])(draw.choice([1, 3])) as executor:
            if any(clashes):
                with pytest.raises(ValueError, match=r"--fresh|gradient"):
                    run(edges, out, executor=executor, **options)
                continue
            result = run(edges, out, executor=executor, **options)

        camps, exact = camps_of(result), search.keys() <= {"max_camps", "restarts", "prove"}
        assert camps.keys() == tonight.keys()
        for name, graph in graphs_of(result).items():
            own, value = tonight[name], pytest.approx(graph["frustration"], abs=1e-9)
            pins = {n: camp for n, camp in given.get("pins", {}).items() if n in camps[name]}
            assert frustration(own, camps[name]) == value, options
            assert pins.items() <= camps[name].items(), options
            assert most == "any" or graph["camp_count"] <= most
            if camps[name].keys() <= given.get("start", {}).keys():
                assert graph["frustration"] <= frustration(own, given["start"] | pins) + 1e-9
            if len(camps[name]) <= MOST_FOR_BRUTE_FORCE:
                least = optimum(own, most, pins)
                assert graph["lower_bound"] <= least + 1e-9, options
                if graph["optimal"] or (exact and "deadline" not in options):
                    assert least == value, options
        for (name, _), sample in result.samples.to_pandas().groupby(["graph_id", "sample"]):
            kept = dict(zip(sample.node, sample.camp, strict=True))
            assert frustration(tonight[name], kept) == pytest.approx(sample.frustration.iloc[0])

        now = {(name, node): camp for name, own in camps.items() for node, camp in own.items()}
        if before is not None and "fresh" not in options:
            expected = [(*key, "left") for key in before.keys() - now.keys()]
            expected += [(*key, "joined") for key in now.keys() - before.keys()]
            expected += [
                (*k, "switched") for k in now.keys() & before.keys() if now[k] != before[k]
            ]
            assert changes_of(result) == sorted(expected), options
        before = now
