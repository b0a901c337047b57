"""One Metropolis chain on each sparse component, with the fields kept.

A refused move costs a share of one vector, so a sweep is far quicker than one of any lanes.
"""

import math
from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from signsplit.kernels.anneal.chain import NOISE_BITS, Singles
from signsplit.kernels.anneal.schedule import Schedule, heat_at, local_heat, log_field_of
from signsplit.kernels.graph.couplings import Couplings
from signsplit.kernels.jit import Floats, Int64s, leaf, lean_kernel, signed, unsigned
from signsplit.kernels.simd.values import WIDTH, at_most, bits, load, multiply
from signsplit.kernels.streams import advanced, scramble

BLOCK = 64
"""Nodes that are tried at once. `spins` and `fields` have as many spare places."""


class SparseChain(NamedTuple):
    pulls: Singles
    """By arc, twice its weight, in the unit of the node that it leads to."""
    spins: Singles
    fields: Singles


@lean_kernel
def scale_pulls(
    couplings: Couplings, component_starts: Int64s, units: Floats, pulls: Singles
) -> None:
    """A node's unit is its temperature at a heat of 1."""
    starts, neighbours, weights = couplings
    for component in range(len(component_starts) - 1):
        nodes, typical = range(component_starts[component], component_starts[component + 1]), 0.0
        for node in nodes:
            units[node] = log_field_of(weights[starts[node] : starts[node + 1]])
            typical += units[node] / len(nodes)
        for node in nodes:
            units[node] = math.exp(units[node] + local_heat(units[node] - typical))
    for arc in range(unsigned(len(weights))):
        pulls[arc] = 2 * (weights[arc] / units[neighbours[arc]])


@leaf
def _pull(couplings: Couplings, chain: SparseChain, node: int, times: np.float32) -> None:
    first, stop = couplings.starts[node], couplings.starts[node + unsigned(1)]
    for arc in range(unsigned(first), unsigned(stop)):
        chain.fields[couplings.neighbours[arc]] += times * chain.pulls[arc]


@lean_kernel
def walk_sparsely(
    couplings: Couplings,
    component_starts: Int64s,
    noise: Singles,
    chain: SparseChain,
    schedule: Schedule,
    chosen: tuple[int, int],
) -> None:
    """Run a range of each component's sweeps. The fields start as zeros."""
    _, spins, fields = chain
    for component in range(len(schedule.sweeps)):
        first, stop = component_starts[component], component_starts[component + 1]
        for node in range(unsigned(first), unsigned(first if chosen[0] else stop)):
            _pull(couplings, chain, node, np.float32(0.5) * spins[node])
        for sweep in range(chosen[0], min(chosen[1], schedule.sweeps[component])):
            state = scramble(~schedule.seed, sweep)
            heat = np.float32(heat_at(schedule, component, sweep))
            for block in range(first, stop, BLOCK):
                state, movers = advanced(state), 0
                window = signed(state >> np.uint64(64 - NOISE_BITS))
                for at in range(0, BLOCK, WIDTH):
                    costs = multiply(load(spins, block + at), load(fields, block + at))
                    movers |= bits(at_most(costs, multiply(load(noise, window + at), heat))) << at
                if stop - block < BLOCK:
                    movers &= (1 << stop - block) - 1
                while movers:
                    at, movers = trailing_zeros(movers), movers & movers - 1
                    node = unsigned(block + at)
                    # An earlier move in this block may have changed the node's field.
                    if spins[node] * fields[node] <= heat * noise[unsigned(window + at)]:
                        spins[node] = -spins[node]
                        _pull(couplings, chain, node, spins[node])
