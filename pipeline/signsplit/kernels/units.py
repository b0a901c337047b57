"""Weights as whole numbers of a small unit, so that bounds are added up without rounding.

Weights are rounded toward zero, which can only lower a partition's frustration. So a bound for
the whole numbers is a bound for the true weights.
"""

import math

from signsplit.kernels.couplings import Couplings
from signsplit.kernels.jit import helper

FRUSTRATION_BITS = 50
"""The frustration of the partition at hand comes to about this many bits of units."""

HEAVIEST = 2.0**60
"""Heavier couplings are cut down to this. No better partition frustrates them either way."""


@helper
def root_scale(frustration: float) -> float:
    """The square root of the units in a weight of 1. The scale itself could overflow."""
    return math.ldexp(1.0, (FRUSTRATION_BITS - math.frexp(frustration)[1]) >> 1)


@helper
def in_units(weight: float, root: float) -> int:
    return int(min(abs(weight) * root * root, HEAVIEST))


@helper
def step_in_units(couplings: Couplings, first: int, stop: int, root: float) -> int:
    """A number that divides the difference in frustration between any two partitions.

    The weights' greatest common divisor does. So does twice that if it goes an even number of
    times into each node's summed weight, since every cut is then even.
    """
    starts, _, weights = couplings
    divisor = odd_bits = 0
    for node in range(first, stop):
        parity = 0
        for arc in range(starts[node], starts[node + 1]):
            units = in_units(weights[arc], root)
            parity ^= units
            while units != divisor and units:
                divisor, units = units, divisor % units
        odd_bits |= parity
    return max(divisor if odd_bits & divisor & -divisor else 2 * divisor, 1)
