"""Distinct good partitions besides the answer."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from signsplit.methods.method import Method
from signsplit.model.camps import Camps, PartialCamps
from signsplit.model.clock import Clock
from signsplit.model.problem import Problem
from signsplit.model.result import Scores


@dataclass(frozen=True)
class Samples:
    """Sample 0 is the answer, and the others follow by their frustration."""

    camps: Camps
    """By sample and node."""
    frustration: NDArray[np.float64]
    """By sample and graph, and infinite where a graph has no more."""


def samples_of(
    problem: Problem, answer: Scores, count: int, seed: int, method: Method, clock: Clock
) -> Samples:
    """Up to `count` partitions of each graph that differ by more than their camps' labels."""
    graphs, nodes = problem.graphs, np.arange(len(answer.camp))
    problem = replace(problem, start=PartialCamps(answer.camp, np.ones(len(nodes), bool)))
    camps, values = np.tile(answer.camp, (count, 1)), np.full((count, len(graphs)), np.inf)
    # Labels aside, a partition is known by the rows that it frustrates.
    keys = np.random.default_rng(0).integers(2**64, size=len(graphs.weight) + 1, dtype=np.uint64)

    def digest(scores: Scores) -> NDArray[np.uint64]:
        return np.add.reduceat(keys * np.append(scores.frustrated, False), graphs.row_starts[:-1])

    digests, values[0] = np.tile(digest(answer), (count, 1)), answer.frustration
    for found in method.variants(problem, count - 1, seed, clock) if count > 1 else ():
        scores = method.score(graphs, method.relabel(problem, found))
        variant, frustration, own = scores.camp, scores.frustration, digest(scores)
        new = (frustration >= values[0] * (1 - 1e-13)) & (frustration < values[1:].max(axis=0))
        new &= (digests != own).all(axis=0)
        worst = 1 + values[1:].argmax(axis=0)
        values[worst[new], new], digests[worst[new], new] = frustration[new], own[new]
        chosen = new.repeat(graphs.node_counts)
        camps[worst.repeat(graphs.node_counts)[chosen], chosen] = variant[chosen]
        if clock.expired():
            break
    order = np.vstack(
        [np.zeros(len(graphs), np.int64), 1 + values[1:].argsort(axis=0, kind="stable")]
    )
    by_node = order.repeat(graphs.node_counts, axis=1)
    return Samples(camps[by_node, nodes], np.take_along_axis(values, order, axis=0))
