"""Small seeded graphs for many camps, with pins and their optima."""

import functools
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from builders import WEIGHT_KINDS, batch_of, nodes_of
from camps_oracle import least_frustration
from signsplit.model.camps import PartialCamps
from signsplit.model.problem import Problem

_WEIGHTS = WEIGHT_KINDS | {
    "hostile": lambda rng, count: -rng.integers(1, 4, count).astype(float),
    "extreme": lambda rng, count: (
        rng.normal(size=count) * rng.choice([1e-320, 1e-9, 1, 1e15], count)
    ),
}


@dataclass(frozen=True)
class Case:
    rows: list
    pins: dict
    optimum: Fraction

    def by_node(self, values):
        return dict(zip(nodes_of(self.rows), values.tolist(), strict=True))


@functools.cache
def cases(max_camps, count=96):
    rng, made = np.random.default_rng(max_camps or 0), []
    for number in range(count):
        nodes = int(rng.integers(2, 9))
        size = int(rng.integers(1, 5 * nodes))
        weights = list(_WEIGHTS.values())[number % len(_WEIGHTS)](rng, size)
        rows = list(
            zip(*rng.integers(nodes, size=(2, size)).tolist(), weights.tolist(), strict=True)
        )
        numbers = range(max_camps) if max_camps else [0, 1, 5, 2**31 - 1]
        pinned = [node for node in nodes_of(rows) if number % 3 == 0 and rng.random() < 0.5]
        pins = {node: int(rng.choice(numbers)) for node in pinned}
        made.append(Case(rows, pins, least_frustration(rows, max_camps, pins)))
    return made


def partial(camps):
    """-1 is unknown."""
    return PartialCamps(np.array(camps, np.int32), np.array(camps) >= 0)


def problem_from(chosen):
    pins = [case.pins.get(node, -1) for case in chosen for node in nodes_of(case.rows)]
    return Problem.of(batch_of(*(case.rows for case in chosen)), pins=partial(pins))
