"""How much work a graph gets, and what that costs.

Work is counted and never timed, so that a search repeats. Its unit is about a nanosecond of a fast
core.
"""

import numpy as np
from numpy.typing import NDArray

from signsplit.methods.method import RESTARTS_PER_BATCH

SECONDS_PER_ARC = 2.5e-8
"""Roughly what a step that cannot be cut short costs, such as a contraction or the last scoring."""
SECONDS_PER_ROW = 2e-7
"""Roughly what all that comes before a memetic search costs."""
WORK_PER_VISIT = 4
"""Of an arc, by the packing of cycles."""
SPARE_VISITS = 200_000_000
"""What a packing that gains fast may have beyond its share."""
MOST_DEFAULT_WORK = 1.5e9
"""After this, the default search takes no further step on a graph."""
DEEP_SWEEP_COST = 2.5
"""Roughly what a sweep of 512 lanes costs, in sweeps of 64."""
BATCH_LENGTH = 3
"""The anneal behind a batch of restarts, in shortest deep ones."""
MOST_DEEP_ARCS = 4_000_000
"""Beyond this, population annealing could afford too few sweeps to be worth its memory.
Its terms also have no room for many more nodes."""

_FEWEST_SWEEPS, _TRIAL_SWEEPS, _TRIAL_VISITS = 16, 5, 1_500_000
_GLASSY = 0.4
_CHEAP_PASS = 2.2e6
_FEWEST_BUILT_NODES = 2500
_FEWEST_LONG_NODES, _MOST_ARCS_BESIDE_CHAINS = 6000, 1_000_000
_LEAST_PATIENCE, _MOST_PATIENCE = 3e6, 3e8
# Beyond this, a component gets so few sweeps that merely setting up a packing would pass its share.
_MOST_BOUNDED_ARCS = 10_000_000

_Counts = NDArray[np.int64]
_Flags = NDArray[np.bool_]
_Floats = NDArray[np.float64]


class Account:
    """Is charged with work as that is done."""

    work = 0.0


def broad_sweeps(nodes: _Counts, arcs: _Counts) -> _Counts:
    """Sweeps of a short anneal, which leaves much to recombination."""
    affordable = np.where(dense(nodes, arcs), 4_000_000, 50_000_000) // arcs
    return _sweeps(np.minimum(nodes // 3, 50), affordable)


def first_sweeps(nodes: _Counts, arcs: _Counts) -> _Counts:
    """Where a chain is far cheaper, lanes only show whether the graph is an easy one."""
    trial = np.maximum(_TRIAL_VISITS // arcs, _TRIAL_SWEEPS)
    sweeps = broad_sweeps(nodes, arcs)
    return np.where(dense(nodes, arcs), np.minimum(trial, sweeps), sweeps)


def deep_sweeps(nodes: _Counts, arcs: _Counts) -> _Counts:
    """Sweeps of population annealing. More nodes need slower cooling, until it costs too much."""
    affordable = np.where(arcs > MOST_DEEP_ARCS, 300_000_000, 150_000_000) // arcs
    return _sweeps(40 + nodes // 12, affordable)


def _sweeps(wanted: _Counts, affordable: _Counts) -> _Counts:
    return np.maximum(np.minimum(wanted, affordable), _FEWEST_SWEEPS)


def dense(nodes: _Counts, arcs: _Counts) -> _Flags:
    """Whether a full matrix has few enough zeros for a single chain to work on it."""
    return nodes**2 <= 16 * arcs


def left_to_matrices(nodes: _Counts, arcs: _Counts) -> bool:
    """Lanes pay for every arc in every sweep. A graph with so many is never in a batch."""
    return bool(dense(nodes, arcs).all() and arcs.max(initial=0) > _MOST_ARCS_BESIDE_CHAINS)


def crosses_well(nodes: _Counts, arcs: _Counts) -> _Flags:
    """Where recombining short anneals tends to gain more than population annealing does."""
    return (arcs <= 8 * nodes) & ~dense(nodes, arcs)


def worth_crossing(nodes: _Counts, arcs: _Counts) -> _Flags:
    """Where it is likely to pay, or costs little beside the deep anneal that it may spare."""
    dear = _second_pass_work(nodes, arcs) >= _CHEAP_PASS
    return crosses_well(nodes, arcs) | dear & ~dense(nodes, arcs)


def worth_crossing_in_doubt(nodes: _Counts, arcs: _Counts) -> _Flags:
    """Where it costs little beside the memetic search that it may spare."""
    return arcs <= 16 * nodes


def _second_pass_work(nodes: _Counts, arcs: _Counts) -> _Floats:
    return deep_sweeps(nodes, arcs) * lane_sweep_work(nodes, arcs)


def suits_construction(nodes: _Counts, arcs: _Counts) -> _Flags:
    """In a smaller component, lanes and their crosses soon get rid of walls."""
    return (nodes >= _FEWEST_BUILT_NODES) & (arcs <= MOST_DEEP_ARCS) & ~dense(nodes, arcs)


def suits_long_chain(nodes: _Counts, arcs: _Counts) -> _Flags:
    """Where lanes would differ too little in value for the best of them to gain much."""
    return (nodes >= _FEWEST_LONG_NODES) & ~dense(nodes, arcs)


def glassy(nodes: _Counts, apart: _Floats) -> _Flags:
    """Where lanes differ in so many nodes that they are hardly more alike than random ones."""
    return apart > _GLASSY * nodes


def gets_second_pass(nodes: _Counts, arcs: _Counts, paid: _Flags, apart: _Floats) -> _Flags:
    """Where it costs less than a memetic search needs to find the strategy that pays.

    Crossing the first lanes has `paid` or not, and they differ in so many nodes.
    """
    has_rival = paid | dense(nodes, arcs) | suits_long_chain(nodes, arcs)
    most = np.where(glassy(nodes, apart), np.inf, 10 * _CHEAP_PASS)
    return _second_pass_work(nodes, arcs) < np.where(has_rival, _CHEAP_PASS, most)


def lane_sweep_work(nodes: _Counts, arcs: _Counts) -> _Floats:
    return 2.0 * nodes + 0.45 * arcs


def chain_sweep_work(nodes: _Counts, arcs: _Counts) -> _Floats:
    """On a sparse component."""
    return 1.0 * nodes + 0.12 * arcs


def crossing_work(nodes: _Counts, arcs: _Counts) -> float:
    """Of one level of recombination of all these components, without the anneal of what is left."""
    return float(2.5e5 + 50 * nodes.sum() + 7.5 * arcs.sum())


def patience(nodes: _Counts, arcs: _Counts) -> float:
    """The work without a gain after which the default search of these components may end."""
    return min(_LEAST_PATIENCE + float(_patient_work(nodes, arcs).sum()), _MOST_PATIENCE)


def _patient_work(nodes: _Counts, arcs: _Counts) -> _Floats:
    """A larger component takes more sweeps from one gain to the next."""
    return np.clip(6 * nodes, 5000, 15_000) * lane_sweep_work(nodes, arcs)


def bound_visits(nodes: _Counts, arcs: _Counts) -> _Floats:
    """Arcs that a packing of cycles may visit. Visits cost half as much within the cache."""
    size = np.minimum(np.minimum(nodes // 3, 300), 100_000_000 // arcs)
    visits = arcs * (2 + size / 40) + np.minimum(arcs * (4 + size / 16), 7e5)
    return np.where(arcs <= _MOST_BOUNDED_ARCS, visits, 0)


def estimated_seconds(nodes: _Counts, rows: _Counts, restarts: int) -> _Floats:
    nodes, arcs = np.maximum(nodes, 1), np.maximum(2 * rows, 1)
    sweep_work = lane_sweep_work(nodes, arcs)
    # The larger a graph is, the likelier it needs a memetic search.
    likely = (nodes / 1000).clip(0, 1) ** 2
    going_on = likely * np.minimum(_patient_work(nodes, arcs), _MOST_PATIENCE)
    batches = restarts / RESTARTS_PER_BATCH * BATCH_LENGTH * deep_sweeps(nodes, arcs)
    sweeps = broad_sweeps(nodes, arcs) + DEEP_SWEEP_COST * batches
    work: _Floats = sweeps * sweep_work + going_on / 2
    return 3 * SECONDS_PER_ARC * arcs + 1e-9 * work
