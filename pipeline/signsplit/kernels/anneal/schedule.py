"""Temperatures and the rule that accepts a move, for every kind of anneal.

A *heat* is a temperature as a share of a node's typical field, the root of its summed squared
weights.
"""

import math
from typing import NamedTuple

import numpy as np

from signsplit.kernels.jit import Floats, Int64s, leaf
from signsplit.kernels.streams import GOLDEN, mix

_COLD_SWEEPS = 2
FROZEN = 1e-30
# The last share of an anneal goes on from its cold end to zero.
_TAIL = 0.06
_HUB_HEAT = 0.25


class Schedule(NamedTuple):
    """Heat falls from `hot` to `cold` over each component's sweeps, and then quickly to zero."""

    sweeps: Int64s
    hot: float
    cold: float
    seed: np.uint64


@leaf
def log_heat_at(schedule: Schedule, component: int, sweep: int) -> float:
    """The two logarithms that most sweeps need are the same for all, and so leave their loop."""
    log_hot, log_cold = math.log(schedule.hot), math.log(schedule.cold)
    warm_sweeps = schedule.sweeps[component] - _COLD_SWEEPS
    if sweep >= warm_sweeps:
        return math.log(FROZEN)
    done: float = sweep / warm_sweeps
    log_heat = log_hot + done * (log_cold - log_hot)
    return log_heat if 1 - done >= _TAIL else log_heat + math.log((1 - done) / _TAIL)


@leaf
def heat_at(schedule: Schedule, component: int, sweep: int) -> float:
    return math.exp(log_heat_at(schedule, component, sweep))


@leaf
def log_field_of(weights: Floats) -> float:
    largest, squares = 5e-324, 0.0
    for weight in weights:
        largest = max(largest, abs(weight))
    for weight in weights:
        squares += (weight / largest) ** 2
    return math.log(largest) + math.log(max(squares, 1.0)) / 2


@leaf
def local_heat(log_field: float) -> float:
    """The log of a node's extra heat, from that of its field over its component's typical one.

    Hubs would otherwise freeze first, and at random.
    """
    return _HUB_HEAT * min(max(log_field, -1.0), 2.0)


def variates(period: int, count: int) -> Floats:
    """What a move may cost at a temperature of 1: evenly spaced quantiles, shuffled and repeated.

    Exponential variates would be the Metropolis rule. Shifted up, they let cheap moves through
    always and dear ones less often, which ends lower in the same number of sweeps. A lane that
    sees only every eighth variate still gets an even sample.
    """
    keys = mix.py_func(np.arange(1, period + 1, dtype=np.uint64) * GOLDEN)  # type: ignore[attr-defined]
    ranks = np.argsort(keys.reshape(-1, 8), axis=0)
    ranks = np.resize(8 * ranks + (ranks + np.arange(8)) % 8, count)
    limits: Floats = 0.8 - 0.6 * np.log((ranks + 0.5) / period)
    return limits
