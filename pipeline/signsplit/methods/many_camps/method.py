"""The method for more than two camps, which are numbered from 0."""

import numpy as np

from signsplit.kernels.jit import Floats, Int64s
from signsplit.methods.bounds.spectral import spectral_memory
from signsplit.methods.many_camps import alignment, effort
from signsplit.methods.many_camps.presolve import level_of
from signsplit.methods.many_camps.scoring import margins_of, score_camps
from signsplit.methods.many_camps.search import ManyCampSearch
from signsplit.methods.method import Method, Search
from signsplit.model.camps import Camps
from signsplit.model.graph import GraphBatch
from signsplit.model.problem import Problem
from signsplit.model.result import Scores
from signsplit.model.solver_settings import Budget


class ManyCamps(Method):
    """`--max-camps K` beyond 2, and `--max-camps any`."""

    def search(self, problem: Problem, budget: Budget) -> Search:
        return ManyCampSearch(problem, budget, self.settings.labels.most)

    def score(self, graphs: GraphBatch, camps: Camps) -> Scores:
        most, camps = self.settings.labels.most, camps.astype(np.int32, copy=False)
        whole = level_of(Problem.of(graphs), most)
        return score_camps(graphs, camps, margins_of(whole, camps, most))

    def relabel(self, problem: Problem, camps: Camps) -> Camps:
        return alignment.relabel(problem, camps, self.settings.labels.most)

    def align(self, problem: Problem, camps: Camps) -> Camps:
        return alignment.align(problem, camps, self.settings.labels.most)

    def seconds(self, nodes: Int64s, rows: Int64s, restarts: int) -> Floats:
        return effort.estimated_seconds(nodes, rows, restarts)

    def memory(self, nodes: Int64s, rows: Int64s, budget: Budget) -> Int64s:
        searching = (400 if budget.prove else 120) * rows + 160 * nodes
        return searching + spectral_memory(nodes, 2 * rows)
