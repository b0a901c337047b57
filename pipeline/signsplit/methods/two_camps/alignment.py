"""Keeps camp labels, and the choice among tied partitions, the same from one result to the next."""

import numpy as np

from signsplit.analysis.components import components_of
from signsplit.methods.two_camps.ground import Ground
from signsplit.methods.two_camps.ties import nearest_tie
from signsplit.model.camps import Camps
from signsplit.model.problem import Problem
from signsplit.model.segments import spans


def relabel(problem: Problem, camps: Camps) -> Camps:
    graphs, start = problem.graphs, problem.start
    component = components_of(graphs) + graphs.node_starts[:-1].repeat(graphs.node_counts)
    swapped = np.bincount(component, camps * start.camp * start.known) < 0
    swapped[component[problem.pins.known]] = False
    if graphs.is_field is not None:
        pulled = graphs.source + graphs.node_starts[:-1].repeat(graphs.row_counts)
        swapped[component[pulled[graphs.is_field & (graphs.weight != 0)]]] = False
    return np.where(swapped[component], -camps, camps)


def align(problem: Problem, camps: Camps, only_back: bool = False) -> Camps:
    camps = relabel(problem, camps)
    switched = (problem.start.over(camps) != camps) & ~problem.pins.known
    if len(picks := np.flatnonzero(problem.graphs.count_nodes(switched))):
        nodes = spans(problem.graphs.node_starts, picks)
        ground = Ground(problem.select(picks))
        tie = nearest_tie(ground.problem, ground.added(camps[nodes]), only_back)
        camps[nodes] = ground.removed(tie)
    return camps
