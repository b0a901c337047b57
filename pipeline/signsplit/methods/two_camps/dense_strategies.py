"""The strategies that run one chain on the full matrix of each dense component."""

import itertools
from collections.abc import Callable
from functools import cached_property

import numpy as np

from signsplit.kernels.anneal.schedule import Schedule
from signsplit.methods.two_camps.chain_annealer import ChainAnnealer, CompoundMoves
from signsplit.methods.two_camps.components import Components, Incumbent
from signsplit.methods.two_camps.cooling import Heats
from signsplit.methods.two_camps.strategy import Strategy, now_and_then_longer
from signsplit.model.camps import Camps
from signsplit.model.clock import Clock

_CHAIN_SWEEPS = 1500
# A sweep of compound moves counts as so many of single ones, for each node that they move.
_COMPOUND_SWEEP_COST = 10
# Linear terms show the way, so every other fresh chain gets this share of its melt: the hot end
# costs most of the moves.
_COLD_START = 0.6
_TABU_WORK = 2e6
# Penalties want a short tenure, and spin glasses one of up to this share of the nodes.
_TENURES, _TENURE_SHARE = (4, 12), 0.08
# Before a tabu search from a member, this share of its nodes moves, times the square of the melt.
_SHAKEN = 0.3


class Matrices:
    """What these strategies share. The other components keep the camps of `others`."""

    def __init__(self, components: Components, dense: list[int], others: Incumbent) -> None:
        self.components, self.dense, self.others = components, dense, others

    @cached_property
    def annealers(self) -> list[ChainAnnealer]:
        return [ChainAnnealer(self.components, each) for each in self.dense]


class _OnMatrices(Strategy):
    # In a dense graph each parent no more than doubles the supernodes, so a few leave no choice.
    fewest_parents = 6

    def __init__(self, matrices: Matrices) -> None:
        self._matrices = matrices

    def _searched(
        self, start: Incumbent | None, search: Callable[[ChainAnnealer, Camps], Camps]
    ) -> Incumbent:
        components, camps = self._matrices.components, (start or self._matrices.others).camps.copy()
        for component, annealer in zip(self._matrices.dense, self._matrices.annealers, strict=True):
            own = camps[components.starts[component] : components.starts[component + 1]]
            own[:] = search(annealer, own)
            self.work, annealer.work = self.work + annealer.work, 0.0
        return Incumbent.descended_from(components, camps)


class Chains(_OnMatrices):
    """Long anneals. Wins where few moves are made.

    Where compound moves are far cheaper than single ones, a colder anneal with those follows.
    """

    reheating, step_work = 0.6, 0.0

    def __init__(self, matrices: Matrices) -> None:
        super().__init__(matrices)
        self._heats: dict[ChainAnnealer, Heats] = {}
        self._compound: dict[ChainAnnealer, CompoundMoves | None] = {}
        self._sweeps = now_and_then_longer(np.array([_CHAIN_SWEEPS]))
        self._cold_starts = itertools.cycle((True, False))

    def anneal(
        self, start: Incumbent | None, melt: float, seed: np.uint64, clock: Clock
    ) -> Incumbent:
        sweeps, cold_start = next(self._sweeps), not start and next(self._cold_starts)

        def search(annealer: ChainAnnealer, camps: Camps) -> Camps:
            if annealer not in self._heats:
                self._heats[annealer] = annealer.heats(seed, clock.share(0.3))
            share = _COLD_START if cold_start and annealer.has_linear_terms else 1
            schedule = Schedule(sweeps, *self._heats[annealer].coldest(melt * share), seed)
            camps = annealer.anneal(camps if start else None, schedule, clock.share(0.8))
            if annealer not in self._compound:
                self._compound[annealer] = annealer.compound_moves(camps, seed)
            if not (moves := self._compound[annealer]) or clock.expired():
                return camps
            fewer = sweeps // (_COMPOUND_SWEEP_COST * moves.length)
            schedule = Schedule(fewer, *moves.heats.coldest(melt), seed)
            return annealer.anneal(camps, schedule, clock.share(0.8), moves.length)

        return self._searched(start, search)


class Tabu(_OnMatrices):
    """Tabu search. Wins where heat leaves no slope to follow."""

    reheating, telling = 0.5, False

    def __init__(self, matrices: Matrices) -> None:
        super().__init__(matrices)
        self._works = now_and_then_longer(np.array([_TABU_WORK]))
        self.step_work = _TABU_WORK * len(matrices.dense)

    def anneal(
        self, start: Incumbent | None, melt: float, seed: np.uint64, clock: Clock
    ) -> Incumbent:
        work, random = int(next(self._works)[0]), np.random.default_rng(seed)

        def search(annealer: ChainAnnealer, camps: Camps) -> Camps:
            camps[random.random(len(camps)) < (_SHAKEN * melt**2 if start else 0.5)] *= -1
            longest = max(_TENURES[1], _TENURE_SHARE * len(camps))
            tenure = int(_TENURES[0] * (longest / _TENURES[0]) ** random.random())
            return annealer.tabu_search(camps, work, tenure, seed, clock.share(0.8))

        return self._searched(start, search)
