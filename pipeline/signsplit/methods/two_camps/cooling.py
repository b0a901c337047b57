"""What all annealers share: the range of heats, how to measure it, and keeping to the clock."""

import math
from collections.abc import Callable, Iterator
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from signsplit.kernels.anneal.schedule import FROZEN, Schedule
from signsplit.kernels.jit import Floats, Int64s
from signsplit.methods.two_camps.components import Components
from signsplit.methods.two_camps.effort import suits_construction
from signsplit.model.camps import Camps
from signsplit.model.clock import Clock, working_time
from signsplit.model.segments import spans, starts_of

# Work between two looks at the clock: a hundredth of the time that is left, from 1 to 20 ms. In one
# long call, the processor learns a small component's branches and keeps it in the cache.
_LEAST_CALL_WORK, _MOST_CALL_WORK = 1e6, 2e7

_SETTLING_SWEEPS, _PROBING_SWEEPS = 6, 16
# The shares of the nodes that change camp during a probe, at the two ends of a good anneal.
_MELTED, _FROZEN = 0.41, 0.015
_CLEARLY_MELTED = 0.45
_HOTTEST_PROBE, _PROBE_RATIO, _MOST_PROBES = 0.8, 0.7, 24
# In a spin glass a move costs about a node's field, and under penalties less than this share.
_PENALISED, _SAMPLED_NODES = 0.35, 200


class Heats(NamedTuple):
    hot: float
    cold: float

    def coldest(self, share: float) -> "Heats":
        """The colder end of the range: none of it at 0, and all of it at 1."""
        return Heats(self.cold * (self.hot / self.cold) ** share, self.cold)

    def times(self, scale: float) -> "Heats":
        return Heats(scale * self.hot, scale * self.cold)


USUAL_HEATS = Heats(0.38, 0.09)


def heat_scale(components: Components, camps: Camps) -> float:
    """A factor for the usual heats, from camps in which no single move gains.

    Penalties make up most of a node's field, and cancel. A move then costs far less than the field.
    """
    if not suits_construction(*components.counts).any():
        return 1.0
    starts, neighbours, weights = components.couplings
    nodes = np.arange(0, components.nodes, 1 + components.nodes // _SAMPLED_NODES)
    arcs, firsts = spans(starts, nodes), starts_of(starts[nodes + 1] - starts[nodes])[:-1]
    pulls = weights[arcs] * camps[neighbours[arcs]]
    costs = np.abs(np.add.reduceat(pulls, firsts)) / np.hypot.reduceat(np.abs(pulls), firsts)
    typical = float(np.median(costs[costs > 1e-9])) if (costs > 1e-9).any() else 1.0
    return typical if typical < _PENALISED else 1.0


def steady(heat: float, components: int, seed: np.uint64) -> Schedule:
    return Schedule(np.full(components, 2**40), heat, heat, seed)


def measured_heats(
    changed: Callable[[float, tuple[int, int]], float],
    clock: Clock,
    repeats: int = 1,
    apart: Callable[[], float] = lambda: 0.5,
    scale: float = 1.0,
) -> Heats:
    """From where a partition forgets itself within a few sweeps, to where it hardly changes.

    `changed` runs a range of sweeps at a heat, and returns the share of the nodes that end in the
    other camp. Moves that cost nothing never stop, so where the share levels off, the share
    at no heat at all is measured and counts as none.

    `apart` gives the share in which independent partitions differ now. Where linear terms keep that
    well below a half, a partition has forgotten itself after fewer changes, and so at less heat.
    """
    done, forgotten = 0, []

    def mobility(heat: float) -> float:
        nonlocal done
        measured = []
        for sweeps in _SETTLING_SWEEPS, *[_PROBING_SWEEPS] * repeats:
            measured.append(changed(heat, (done, done := done + sweeps)))
            # The hottest probes cost most, and need no second look.
            if (share := sum(measured[1:]) / max(len(measured) - 1, 1)) > _CLEARLY_MELTED:
                break
        if heat > FROZEN:
            forgotten.append(share / max(2 * apart(), 1e-9))
        return share

    heats, shares, floor = [scale * _HOTTEST_PROBE], [mobility(scale * _HOTTEST_PROBE)], 0.0
    while len(heats) < _MOST_PROBES and shares[-1] > floor + _FROZEN / 3:
        if clock.expired():
            return USUAL_HEATS.times(scale)
        heats.append(_PROBE_RATIO * heats[-1])
        shares.append(mobility(heats[-1]))
        if shares[-1] < _MELTED / 2 and shares[-1] > _PROBE_RATIO * shares[-2]:
            floor = mobility(FROZEN)
    rising = np.maximum.accumulate(shares[::-1]) + 1e-9 * np.arange(len(shares))
    # Strong linear terms hold some nodes at any heat.
    wanted = _MELTED if rising[-1] > 1.1 * _MELTED else 0.7 * rising[-1], floor + _FROZEN
    hot, cold = np.exp(np.interp(wanted, rising, np.log(heats[::-1])))
    # Where penalties hold most nodes, the few that still move are not frozen.
    cold = min(cold, _PROBE_RATIO * hot, scale * USUAL_HEATS.cold if scale < 1 else np.inf)
    # The coldest probe of those that, from the start, all forgot enough.
    melted = list(takewhile(lambda probe: probe[1] > _MELTED, zip(heats, forgotten, strict=True)))
    if melted and melted[-1][0] < _PROBE_RATIO * hot:
        hot = max(melted[-1][0], math.sqrt(hot * cold))
    return Heats(float(hot), float(cold))


def paced(sweeps: Int64s, sweep_work: Floats, clock: Clock) -> Iterator[tuple[int, int]]:
    """Ranges of sweeps. Short of time, skip sweeps evenly rather than stop while hot."""
    last, done = int(sweeps.max(initial=0)), 0
    began, allowed = working_time(), clock.seconds_left()
    work = min(max(1e7 * allowed, _LEAST_CALL_WORK), _MOST_CALL_WORK)
    while done < last:
        chosen = done, done + 1 + int(work / sweep_work[sweeps > done].sum())
        yield chosen
        spent = 1 if clock.expired() else (working_time() - began) / allowed
        done = max(chosen[1], min(int(spent * last), last - 1))
