"""A method that only guesses, plugged in from outside as `--solver toy_method:Guessing`."""

from dataclasses import dataclass

import numpy as np

from signsplit.methods.method import PhaseResult, Search
from signsplit.methods.two_camps.method import TwoCamps
from signsplit.model.result import Result


@dataclass(frozen=True, kw_only=True)
class Guesses(PhaseResult):
    camps: list


class GuessingSearch(Search):
    def initial(self, clock):
        return self.restart([], range(1), clock)

    def restart(self, known, batches, clock):
        signs, nodes = np.int8([-1, 1]), self.problem.graphs.node_starts[-1]
        return Guesses(camps=[np.random.default_rng(k).choice(signs, nodes) for k in batches])

    def finish(self, known, clock):
        guesses = sorted((camps for each in known for camps in each.camps), key=bytes)
        scores = [TwoCamps.score(self.problem.graphs, camps) for camps in guesses]
        return Result.plain(min(scores, key=lambda each: each.frustration.sum()))


class Guessing(TwoCamps):
    def search(self, problem, budget):
        return GuessingSearch(problem, budget)
