"""The strategies that anneal all components together: in lanes, or as sparse chains."""

import math

import numpy as np

from signsplit.kernels.anneal.schedule import Schedule
from signsplit.kernels.jit import Int64s
from signsplit.methods.mixing import is_well_mixed
from signsplit.methods.two_camps import effort
from signsplit.methods.two_camps.annealer import Annealer
from signsplit.methods.two_camps.components import Components, Incumbent, best_of
from signsplit.methods.two_camps.cooling import USUAL_HEATS, Heats
from signsplit.methods.two_camps.population_annealer import PopulationAnnealer, deep_annealer
from signsplit.methods.two_camps.quartic_annealer import QuarticAnnealer
from signsplit.methods.two_camps.recombination import crossing_paid, recombine_lanes
from signsplit.methods.two_camps.sparse_annealer import SparseAnnealer
from signsplit.methods.two_camps.strategy import Strategy, now_and_then_longer
from signsplit.model.clock import Clock

# From so many nodes on, some hubs are still frozen at the measured heat. A long anneal then gets
# this share of its melt.
_HOT_NODES, _HOT_START = 4000, 1.2
_LONG_WORK, _FEWEST_LONG_SWEEPS, _LONG_GROWTH = 4e7, 100, 3
_QUARTIC_SWEEPS = 200
# An anneal that is held spends so many times its own sweeps at this share of its melt.
_DEEP_HOLD, _QUARTIC_HOLD, _HELD_MELT = 3, 6, 0.7
# A deep one is held only after the cold end has proved idle, so it then cools faster.
_HELD_SHORTENING = 3
# With fewer nodes it is held hotter, as most of the partitions that it then passes are good ones.
_FEW_HELD_NODES, _FEW_HELD_POWER = 120, 0.4
# Sweeps are wasted below the heat of the last gain, divided by this.
_BELOW_LAST_GAIN = 1.2
# Measuring heats takes about 200 sweeps, which are spared where one costs more than this. They are
# put off where the time that is left would not do for so many.
_MOST_PROBED_WORK, _SWEEPS_WORTH_PROBING = 2e5, 2500
# For each arc, of writing real weights as terms. Weights of 1 take a fifth of this.
_TERM_WORK = 70
# Where crossing pays, deep anneals are so many times shorter, down to so many sweeps. More of them
# are fresh, since those bring what there is to cross.
_CROSSED_SHORTENING, _CROSSED_SWEEPS, _CROSSED_REHEATING = 6, 30, 0.3
_SAMPLED_WEIGHTS = 100
# In turn: the length of a polish in deep anneals, and the range of its melt.
_POLISHES = (1, 0.25, 0.5), (2, 0.5, 0.72)


class LaneTools:
    """What the strategies that anneal in lanes share. It is made when first needed."""

    def __init__(self, components: Components, crossed: bool, scale: float) -> None:
        """`scale` is the factor for the usual heats."""
        self.scale = scale
        self.components = components
        self.counts = components.counts
        self.sweep_work = effort.lane_sweep_work(*self.counts)
        self.crossing_work = effort.crossing_work(*self.counts)
        self._annealer: Annealer | None = None
        self._heats: Heats | None = None
        self.votes_for_crossing = int(crossed)

    @property
    def crossing_pays(self) -> bool:
        """In most fresh broad anneals so far. Many short steps then beat a few long ones."""
        return self.votes_for_crossing > 0

    @property
    def heats(self) -> Heats:
        return self._heats or USUAL_HEATS.times(self.scale)

    def ready(self, seed: np.uint64, clock: Clock) -> tuple[Annealer, Heats]:
        annealer = self._annealer = self._annealer or Annealer(self.components)
        most_work = min(_MOST_PROBED_WORK, 1e9 * clock.seconds_left() / _SWEEPS_WORTH_PROBING)
        if self._heats is None and self.sweep_work.sum() < most_work:
            self._heats = annealer.heats(seed, clock.share(0.4), self.scale)
        return annealer, self.heats


class Broad(Strategy):
    """Short, independent anneals, crossed level by level. Wins where partitions differ locally."""

    reheating = 0.5

    def __init__(self, lanes: LaneTools) -> None:
        self._lanes, self._sweeps = lanes, effort.broad_sweeps(*lanes.counts)
        self.step_work = float(self._sweeps @ lanes.sweep_work) + 4 * lanes.crossing_work

    def anneal(
        self, start: Incumbent | None, melt: float, seed: np.uint64, clock: Clock
    ) -> Incumbent:
        annealer, heats = self._lanes.ready(seed, clock)
        schedule = Schedule(self._sweeps, *heats.coldest(melt), seed)
        self.work += float(self._sweeps @ annealer.sweep_work)
        population = annealer.anneal(start, schedule, clock.share(0.8))
        crossed = recombine_lanes(annealer.components, population, seed, clock, account=self)
        if not start:
            self._lanes.votes_for_crossing += 1 if crossing_paid(population, crossed).any() else -1
            self.promising = self.deep = self._lanes.crossing_pays
        return crossed


class Deep(Strategy):
    """Population annealing. Wins where good partitions have little in common."""

    deep, reheating = True, 0.6

    def __init__(self, lanes: LaneTools) -> None:
        self._lanes = lanes
        self._cold = 0.0
        self._annealer: Annealer | PopulationAnnealer | None = None
        sweeps = effort.deep_sweeps(*lanes.counts)
        sweep_work = effort.DEEP_SWEEP_COST * lanes.sweep_work * _terms_per_weight(lanes.components)
        # On a small graph, the anneal must still outweigh the fixed cost of a step.
        sweeps *= max(int(4.0 * lanes.crossing_work / (sweeps @ sweep_work)), 1)
        self._restarts, self._reheats = (
            now_and_then_longer(3 * sweeps // 2),
            now_and_then_longer(sweeps),
        )
        self.set_up_work = _TERM_WORK * float(lanes.counts[1].sum())
        self.step_work = 1.5 * float(sweeps @ sweep_work)

    def anneal(
        self, start: Incumbent | None, melt: float, seed: np.uint64, clock: Clock
    ) -> Incumbent:
        components, (_, heats) = self._lanes.components, self._lanes.ready(seed, clock)
        annealer = self._annealer = self._annealer or deep_annealer(components, heats.cold)
        sweeps = next(self._reheats if start else self._restarts)
        if self._lanes.crossing_pays:
            sweeps = np.maximum(sweeps // _CROSSED_SHORTENING, np.minimum(sweeps, _CROSSED_SWEEPS))
            self.reheating = _CROSSED_REHEATING
            self.step_work = float(sweeps @ annealer.sweep_work)
        if not start and isinstance(annealer, PopulationAnnealer) and self.holds:
            melt *= max(_FEW_HELD_NODES / components.node_counts.max(), 1) ** _FEW_HELD_POWER
            held, schedule = _held(-(-sweeps // _HELD_SHORTENING), _DEEP_HOLD, heats, melt, seed)
            population = annealer.anneal(None, schedule, clock.share(0.9), held)
        else:
            useful = Heats(heats.hot, max(heats.cold, self._cold))
            if components.nodes >= _HOT_NODES and not (start or self._lanes.crossing_pays):
                melt *= _HOT_START
            held, schedule = 0, Schedule(sweeps, *useful.coldest(melt), seed)
            population = annealer.anneal(start, schedule, clock.share(0.9))
        if not start and isinstance(annealer, PopulationAnnealer):
            last_gain = Heats(schedule.hot, schedule.cold).coldest(1 - annealer.found_after).hot
            self.holds = last_gain**2 > schedule.hot * heats.cold
            if not held:
                self._cold = min(last_gain / _BELOW_LAST_GAIN, heats.coldest(0.5).hot)
        self.work += float((schedule.sweeps + held) @ annealer.sweep_work)
        self.set_up_work = 0.0
        self.polishes = not (self._lanes.crossing_pays or self.holds)
        return recombine_lanes(components, population, seed, clock, account=self)

    def polish(
        self, start: Incumbent, turn: int, draw: float, seed: np.uint64, clock: Clock
    ) -> Incumbent:
        assert self._annealer is not None
        length, least, most = _POLISHES[turn % len(_POLISHES)]
        sweeps = length * effort.deep_sweeps(*self._lanes.counts)
        schedule = Schedule(sweeps, *self._lanes.heats.coldest(least + draw * (most - least)), seed)
        self.work += float(sweeps @ self._annealer.sweep_work) + self._lanes.crossing_work
        return self._annealer.anneal(start, schedule, clock.share(0.9)).best(self._lanes.components)


class Long(Strategy):
    """Ever longer chains on sparse components. Wins on large ones, unless crossing pays."""

    reheating = 0.0

    def __init__(self, lanes: LaneTools) -> None:
        self._lanes = lanes
        self._annealer: SparseAnnealer | None = None
        # Under penalties few moves are made, and a chain pays for little else.
        sweep_work = math.sqrt(lanes.scale) * effort.chain_sweep_work(*lanes.counts).sum()
        self._sweep_work = sweep_work
        self._sweeps = max(int(_LONG_WORK / sweep_work), _FEWEST_LONG_SWEEPS)
        # In a well-mixed graph, crossing mends only single spots, however much that gains.
        largest = lanes.components.couplings, lanes.components.starts, int(lanes.counts[1].argmax())
        waits = lanes.crossing_pays and not is_well_mixed(*largest)
        self.step_work = _LONG_GROWTH * self._sweeps * sweep_work * waits

    def anneal(
        self, start: Incumbent | None, melt: float, seed: np.uint64, clock: Clock
    ) -> Incumbent:
        annealer = self._annealer = self._annealer or SparseAnnealer(self._lanes.components)
        # Sweeps that the clock would skip must not be paid for, or the rivals get all the time.
        fitting = 1e9 * clock.seconds_left() / self._sweep_work
        self._sweeps = int(min(self._sweeps, max(fitting, _FEWEST_LONG_SWEEPS)))
        sweeps = np.full(len(annealer.components), self._sweeps)
        self.work += (work := self._sweeps * self._sweep_work)
        self._sweeps, self.step_work = _LONG_GROWTH * self._sweeps, work
        schedule = Schedule(sweeps, *self._lanes.heats.coldest(melt), seed)
        return annealer.anneal(schedule, clock.share(0.9))


class Quartic(Strategy):
    """Population annealing without the auxiliary nodes. Wins on models of higher order."""

    reheating, holds = 0.3, True

    def __init__(self, lanes: LaneTools) -> None:
        self._components = lanes.components
        self._ready: tuple[QuarticAnnealer, Heats] | None = None
        self._sweeps = now_and_then_longer(np.full(len(lanes.components), _QUARTIC_SWEEPS))
        self.set_up_work = 2 * _TERM_WORK * float(lanes.counts[1].sum())
        self.step_work = _QUARTIC_HOLD * _QUARTIC_SWEEPS * float(lanes.sweep_work.sum())

    def anneal(
        self, start: Incumbent | None, melt: float, seed: np.uint64, clock: Clock
    ) -> Incumbent:
        found = []
        if self._ready is None:
            annealer = QuarticAnnealer(self._components)
            if (solved := annealer.eliminated(self, clock.share(0.7))) is not None:
                found.append(Incumbent.descended_from(self._components, solved))
            self._ready, self.set_up_work = (annealer, annealer.heats(seed, clock.share(0.3))), 0.0
        (annealer, heats), sweeps = self._ready, next(self._sweeps)
        if start:
            held, schedule = 0, Schedule(sweeps, *heats.coldest(melt), seed)
        else:
            held, schedule = _held(sweeps, _QUARTIC_HOLD, heats, melt, seed)
        self.work += float((sweeps + held) @ annealer.sweep_work)
        camps = annealer.anneal(start.camps if start else None, schedule, clock.share(0.9), held)
        found.append(Incumbent.descended_from(self._components, camps))
        return best_of(self._components, found)


def _terms_per_weight(components: Components) -> float:
    """Roughly, from how many sizes a sample of the weights has."""
    weights = components.couplings.weights
    sizes = np.unique(np.abs(weights[:: 1 + len(weights) // _SAMPLED_WEIGHTS]))
    return max(float(np.log2(len(sizes))) / 2, 1.0)


def _held(
    sweeps: Int64s, length: int, heats: Heats, melt: float, seed: np.uint64
) -> tuple[int, Schedule]:
    schedule = Schedule(sweeps, *heats.coldest(_HELD_MELT * melt), seed)
    return length * int(sweeps.max()), schedule
