"""The methods for two camps, +1 and -1."""

import numpy as np

from signsplit.kernels.jit import Floats, Int64s
from signsplit.methods import scoring
from signsplit.methods.bounds.spectral import spectral_memory
from signsplit.methods.method import Method, Search
from signsplit.methods.two_camps import alignment, effort
from signsplit.methods.two_camps.gradient import GradientSearch
from signsplit.methods.two_camps.search import FullSearch
from signsplit.methods.two_camps.variants import variants
from signsplit.model.camps import Camps
from signsplit.model.problem import Problem
from signsplit.model.solver_settings import Budget


class TwoCamps(Method):
    """`--solver auto`."""

    score = staticmethod(scoring.score)
    relabel = staticmethod(alignment.relabel)
    align = staticmethod(alignment.align)
    variants = staticmethod(variants)
    seconds = staticmethod(effort.estimated_seconds)

    def search(self, problem: Problem, budget: Budget) -> Search:
        return FullSearch(problem, budget, self.settings)

    def memory(self, nodes: Int64s, rows: Int64s, budget: Budget) -> Int64s:
        if budget.prove:
            bounding = 300 * rows + 8 * np.minimum(nodes, 5_000) ** 2
        else:
            bounding = spectral_memory(nodes, 2 * rows)
        # Population annealing and a chain's matrix, each where it is used.
        deep = np.where(2 * rows <= effort.MOST_DEEP_ARCS, 80 * rows + 64 * nodes, 0)
        matrix = np.where(effort.dense(nodes, 2 * rows), 2 * nodes**2, 0)
        needed: Int64s = 72 * rows + 130 * nodes + deep + matrix + bounding
        return needed


class Gradient(TwoCamps):
    """`--solver gradient`."""

    takes_better_variants = False

    def search(self, problem: Problem, budget: Budget) -> Search:
        return GradientSearch(problem, budget, self.settings)

    @staticmethod
    def align(problem: Problem, camps: Camps) -> Camps:  # type: ignore[override]
        # A wider search for ties would improve on what is meant to be the descent alone.
        return alignment.align(problem, camps, only_back=True)

    def seconds(self, nodes: Int64s, rows: Int64s, restarts: int) -> Floats:
        return np.multiply(
            rows, max(restarts, 1) * (2e-9 * self.settings.steps + 1e-8), dtype=float
        )
