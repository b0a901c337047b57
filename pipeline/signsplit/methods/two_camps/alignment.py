"""Keeps camp labels, and the choice among tied partitions, the same from one result to the next."""

import numpy as np

from signsplit.analysis.components import components_of
from signsplit.methods.two_camps.ties import nearest_tie
from signsplit.model.camps import Camps
from signsplit.model.problem import Problem
from signsplit.model.segments import spans


def relabel(problem: Problem, camps: Camps) -> Camps:
    graphs, start = problem.graphs, problem.start
    component = components_of(graphs) + graphs.node_starts[:-1].repeat(graphs.node_counts)
    swapped = np.bincount(component, camps * start.camp * start.known) < 0
    swapped[component[problem.pins.known]] = False
    return np.where(swapped[component], -camps, camps)


def align(problem: Problem, camps: Camps) -> Camps:
    camps = relabel(problem, camps)
    switched = (problem.start.over(camps) != camps) & ~problem.pins.known
    if len(picks := np.flatnonzero(problem.graphs.count_nodes(switched))):
        nodes = spans(problem.graphs.node_starts, picks)
        camps[nodes] = nearest_tie(problem.select(picks), camps[nodes])
    return camps
