"""Distinct good partitions besides the answer."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from signsplit.analysis.components import components_of
from signsplit.engine.starts import moved_to
from signsplit.engine.trace import ended_at_its_answer
from signsplit.methods.method import Method
from signsplit.model.camps import Camps, PartialCamps
from signsplit.model.clock import Clock
from signsplit.model.problem import Problem
from signsplit.model.result import Result, Scores


@dataclass(frozen=True)
class Samples:
    """Sample 0 is the answer, and the others follow by their frustration."""

    camps: Camps
    """By sample and node."""
    frustration: NDArray[np.float64]
    """By sample and graph, and infinite where a graph has no more."""


def with_samples(
    problem: Problem,
    result: Result,
    count: int,
    seed: int,
    method: Method,
    clock: Clock,
    *,
    improving: NDArray[np.bool_] | bool = True,
) -> tuple[Result, Samples]:
    """Up to `count` partitions of each graph that differ by more than their camps' labels.

    One that beats the answer takes its place in the graphs that are `improving`, and is
    otherwise left out.
    """
    graphs, answer = problem.graphs, result.scores
    best, least = answer.camp, answer.frustration
    improving = improving & method.takes_better_variants
    ranking = _Ranking(problem, answer, count, method)
    for found in method.variants(ranking.problem, count - 1, seed, clock) if count > 1 else ():
        scores = ranking.scored(found)
        if (better := improving & _beats(scores.frustration, least)).any():
            best = np.where(better.repeat(graphs.node_counts), method.relabel(problem, found), best)
            least = np.where(better, scores.frustration, least)
        ranking.offer(scores, improving | ~_beats(scores.frustration, least))
        if clock.expired():
            break
    if best is answer.camp:
        return result, ranking.samples()
    result, others = moved_to(best, result, problem, method), ranking.samples().camps
    return ended_at_its_answer(result), ranked(problem, result.scores, others, count, method)


def ranked(problem: Problem, answer: Scores, others: Camps, count: int, method: Method) -> Samples:
    """The answer, and the best distinct rows of `others`, none of which beats it."""
    ranking = _Ranking(problem, answer, count, method)
    for camps in others if count > 1 else ():
        ranking.offer(ranking.scored(camps))
    return ranking.samples()


def _beats(frustration: NDArray[np.float64], rival: NDArray[np.float64]) -> NDArray[np.bool_]:
    return frustration < rival * (1 - 1e-13)


class _Ranking:
    """An answer, and the best of the other partitions that were offered."""

    def __init__(self, problem: Problem, answer: Scores, count: int, method: Method) -> None:
        graphs, everywhere = problem.graphs, np.ones(len(answer.camp), bool)
        self.problem = replace(problem, start=PartialCamps(answer.camp, everywhere))
        self._method = method
        self._first_nodes = graphs.node_starts[:-1].repeat(graphs.node_counts)
        self._components = self._first_nodes + components_of(graphs)
        size = max(len(graphs.weight), len(answer.camp)) + 1
        self._keys = np.random.default_rng(0).integers(2**64, size=(2, size), dtype=np.uint64)
        self._camps = np.tile(answer.camp, (count, 1))
        self._values = np.full((count, len(graphs)), np.inf)
        self._values[0], self._digests = (
            answer.frustration,
            np.tile(self._digest(answer), (count, 1)),
        )

    def scored(self, camps: Camps) -> Scores:
        """Under the answer's labels."""
        return self._method.score(self.problem.graphs, self._method.relabel(self.problem, camps))

    def offer(self, scores: Scores, among: NDArray[np.bool_] | bool = True) -> None:
        values, own, sizes = self._values, self._digest(scores), self.problem.graphs.node_counts
        new = among & (scores.frustration < values[1:].max(axis=0))
        new &= (self._digests != own).all(axis=0)
        worst = 1 + values[1:].argmax(axis=0)
        values[worst[new], new], self._digests[worst[new], new] = scores.frustration[new], own[new]
        chosen = new.repeat(sizes)
        self._camps[worst.repeat(sizes)[chosen], chosen] = scores.camp[chosen]

    def samples(self) -> Samples:
        graphs, later = self.problem.graphs, 1 + self._values[1:].argsort(axis=0, kind="stable")
        order = np.vstack([np.zeros(len(graphs), np.int64), later])
        camps = np.take_along_axis(self._camps, order.repeat(graphs.node_counts, axis=1), axis=0)
        return Samples(camps, np.take_along_axis(self._values, order, axis=0))

    def _digest(self, scores: Scores) -> NDArray[np.uint64]:
        """Labels aside, a partition is known by the rows that it frustrates and by who is together.

        Fields call for the first, and nodes that have only enemies for the second.
        """
        graphs = self.problem.graphs
        groups = self._components << 32 | scores.camp.astype(np.uint32)
        _, firsts, group = np.unique(groups, return_index=True, return_inverse=True)
        group = firsts[group] - self._first_nodes
        parts = (scores.frustrated, graphs.row_starts), (group, graphs.node_starts)
        rows, nodes = (
            np.add.reduceat(keys[: len(each) + 1] * np.append(each, 0).astype(np.uint64), at[:-1])
            for keys, (each, at) in zip(self._keys, parts, strict=True)
        )
        return np.asarray(rows + nodes)
