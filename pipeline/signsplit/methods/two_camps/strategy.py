"""A way in which a memetic search gets a new partition. Each counts the work that it does."""

import itertools
from abc import ABC, abstractmethod
from collections.abc import Iterator

import numpy as np

from signsplit.kernels.jit import Int64s
from signsplit.methods.two_camps.components import Incumbent
from signsplit.methods.two_camps.effort import Account
from signsplit.model.clock import Clock


class Strategy(Account, ABC):
    deep = False
    """Whether crosses are searched by population annealing."""
    fewest_parents = 2
    telling = True
    """Whether a fresh run that ends away from the best partition casts doubt on that."""
    reheating: float
    """The share of the steps that start from an earlier partition."""
    step_work: float
    """Roughly what the first step will cost."""
    promising = True
    """False if its last step showed that another strategy is likely to do better."""
    polishes = False
    """Whether its last step showed that `polish` is worth a share of the work."""
    holds = False
    """Whether it has found no slope to follow, and so just tries as many partitions as it can."""
    set_up_work = 0.0
    """What the next step will spend before it can look at the clock."""

    @abstractmethod
    def anneal(
        self, start: Incumbent | None, melt: float, seed: np.uint64, clock: Clock
    ) -> Incumbent:
        """Cool from `start` or from random camps, through the coldest share `melt` of the heats."""

    def polish(
        self, start: Incumbent, turn: int, draw: float, seed: np.uint64, clock: Clock
    ) -> Incumbent:
        """A brief reheat, after `turn` earlier ones of `start`. `draw` lies between 0 and 1."""
        raise NotImplementedError


def now_and_then_longer(sweeps: Int64s) -> Iterator[Int64s]:
    """Each length comes half as often as the one before, since the best is not known.

    All lengths grow slowly, as short anneals have less and less to add.
    """
    for turn in itertools.count(1):
        yield (sweeps * (turn & -turn) ** (2 / 3) * turn**0.3).astype(np.int64)
