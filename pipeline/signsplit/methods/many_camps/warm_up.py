"""Run as a program, this compiles the kernels that follow the first search."""

import numpy as np

from signsplit.kernels.graph.couplings import Couplings
from signsplit.methods.bounds.quick import bounds_in_masks
from signsplit.methods.many_camps.alignment import numbered
from signsplit.methods.many_camps.packing import bounds_around
from signsplit.methods.many_camps.presolve import level_of
from signsplit.methods.many_camps.scoring import margins_of, score_camps
from signsplit.model.clock import UNTIMED
from signsplit.model.graph import GraphBatch
from signsplit.model.problem import Problem


def warm_up() -> None:
    ends = np.arange(2, dtype=np.int32)
    enemies = GraphBatch(np.array([0, 2]), np.array([0, 1]), ends[:1], ends[1:], -np.ones(1))
    problem, camps = Problem.of(enemies), np.zeros(2, np.int32)
    level = level_of(problem, None)
    bounds_in_masks(Couplings(*level[:3]), level.node_starts, camps, np.ones(1), np.ones(1))
    camps = numbered(level, problem, camps, None, rounds=0)
    score_camps(enemies, camps, margins_of(level, camps, None))
    bounds_around(level, camps, np.ones(1, np.bool_), UNTIMED)


if __name__ == "__main__":
    warm_up()
