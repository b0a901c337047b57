"""Elimination modulo 2, against trying all camps."""

import itertools

import numpy as np
import pytest

from signsplit.methods.two_camps.effort import Account
from signsplit.methods.two_camps.parity import satisfying
from signsplit.model.clock import Clock

NODES = 7


@pytest.mark.parametrize("seed", range(20))
def test_a_term_gives_way_only_to_heavier_ones(seed):
    random = np.random.default_rng(seed)
    # Each weight is more than all lighter ones together, so the heaviest first is the optimum.
    weights = random.permutation(2.0 ** np.arange(12)) * random.choice([-1, 1], 12)
    terms = [(random.permutation(NODES)[: random.choice([2, 4])].tolist(), w) for w in weights]

    def frustration(camps):
        return sum(max(-weight * np.take(camps, members).prod(), 0) for members, weight in terms)

    least = min(map(frustration, itertools.product((1, -1), repeat=NODES)))
    assert frustration(satisfying(terms, NODES, Account(), Clock())) == least
