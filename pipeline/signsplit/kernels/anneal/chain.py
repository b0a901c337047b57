"""One Metropolis chain on a dense matrix. With the fields kept, a refused move is cheap."""

import functools
from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from signsplit.kernels.anneal.schedule import Schedule, heat_at, variates
from signsplit.kernels.graph.couplings import Couplings
from signsplit.kernels.jit import Floats, Int64s, kernel, leaf, signed, unsigned
from signsplit.kernels.simd.scans import SCAN, accepted, accepted_after, add_scan, flush_scan
from signsplit.kernels.streams import advanced, scramble

NOISE_BITS = 13
_ROOM = 2**15 - 1
Singles = NDArray[np.float32]


class Matrix(NamedTuple):
    """One component's couplings in a common unit. Rows and `rough_bias` are padded to whole scans.

    A node that far outweighs the others stays in camp +1, and its edges are their `bias`. That
    keeps a model's linear terms exact, however large they are beside the rest.

    A row is what its node's move adds to the fields, and so twice its weights.
    """

    rows: NDArray[np.int16] | NDArray[np.int8]
    reaches: Int64s
    """The largest entry of each row, by size."""
    bias: Floats
    rough_bias: Singles
    """NaN where there is no node to move."""


class Chain(NamedTuple):
    spins: Singles
    fields: Singles
    recent: NDArray[np.int16]
    """What the last moves have yet to add to the fields. Short sums are several times as fast."""
    best: Singles
    """The best spins seen."""
    above_best: Floats
    """One number: by how much `spins` are worse than `best`."""
    path: Int64s
    """Room for all but the last node of a compound move. Without any, nodes move singly."""


@functools.lru_cache(maxsize=4)
def noise_for(window: int) -> Singles:
    """Variates, from which a window of this length may start at any place of `NOISE_BITS`."""
    return variates(2**NOISE_BITS, 2**NOISE_BITS + window).astype(np.float32)


@kernel
def measure_rows(couplings: Couplings, first: int, hub: int, norms: Floats) -> float:
    """Without the hub's edges, fill in the rows' norms, and return the largest weight."""
    starts, neighbours, weights = couplings
    largest = 0.0
    for node in range(len(norms)):
        start, stop = starts[first + node], starts[first + node + 1]
        squares, per_first = 0.0, 1 / max(abs(weights[start]), 1e-300)
        for arc in range(np.uint64(start), np.uint64(start if node == hub else stop)):
            size = abs(weights[arc]) if neighbours[arc] != first + hub else 0.0
            largest, squares = max(largest, size), squares + min(size * per_first, 1e100) ** 2
        norms[node] = np.sqrt(squares) / per_first
    return largest


@kernel
def fill_rows(couplings: Couplings, first: int, hub: int, unit: float, matrix: Matrix) -> None:
    starts, neighbours, weights = couplings
    for node in range(len(matrix.rows)):
        row = matrix.rows[node]
        for arc in range(np.uint64(starts[first + node]), np.uint64(starts[first + node + 1])):
            other = np.int64(neighbours[arc]) - first
            if node == hub:
                matrix.bias[other] = weights[arc] / unit / 2
            elif other != hub:
                row[np.uint64(other)] = np.rint(weights[arc] / unit)


@leaf
def _noise_start(state: np.uint64) -> int:
    return signed(state >> np.uint64(64 - NOISE_BITS))


@leaf
def _add_row(matrix: Matrix, chain: Chain, node: int, sign: int, room: int) -> int:
    """Add to the recent sums, which may grow by `room`, and return by how much they still may.

    Once they are full, all goes into the fields.
    """
    fields, recent, row = chain.fields, chain.recent, matrix.rows[unsigned(node)]
    room -= signed(matrix.reaches[unsigned(node)])
    if room >= 0:
        for first in range(0, len(row), SCAN):
            add_scan(recent, row, first, sign)
        return room
    for first in range(0, len(row), SCAN):
        flush_scan(recent, row, first, sign, fields)
    return _ROOM


@leaf
def _settle(matrix: Matrix, chain: Chain) -> int:
    """Leave nothing recent."""
    return _add_row(matrix, chain, signed(0), signed(0), signed(-1))


@leaf
def _remember(chain: Chain) -> None:
    for node in range(np.uint64(len(chain.best))):
        chain.best[node] = chain.spins[node]
    chain.above_best[0] = 0


@leaf
def _cost(matrix: Matrix, chain: Chain, node: int) -> float:
    cost: float = chain.spins[node] * (chain.fields[node] + matrix.bias[node] + chain.recent[node])
    return cost


@leaf
def flip(matrix: Matrix, chain: Chain, node: int) -> None:
    """Leave the fields as they are."""
    cost = _cost(matrix, chain, node)
    if cost > 0 > chain.above_best[0]:
        _remember(chain)
    chain.above_best[0] += cost
    chain.spins[node] = -chain.spins[node]


@leaf
def _move(matrix: Matrix, chain: Chain, node: int, room: int) -> int:
    flip(matrix, chain, node)
    return _add_row(matrix, chain, node, int(chain.spins[node]), room)


@leaf
def _cheapest_after(
    matrix: Matrix, chain: Chain, last: int, noise: Singles, temperature: np.float32, most: float
) -> tuple[int, float]:
    """Were `last` to move, the move that would cost least beyond its noise, and how much.

    The node is -1 if none comes to `most` or less.
    """
    spins, fields, bias, row = chain.spins, chain.fields, matrix.rough_bias, matrix.rows[last]
    times, cheapest = -spins[last], -1
    for first in range(0, len(row), SCAN):
        mask = accepted_after(spins, fields, bias, noise, first, temperature, row, times, -most)
        while mask:
            node = unsigned(first + signed(trailing_zeros(mask)))
            cost = spins[node] * (fields[node] + bias[node] + times * row[node])
            if cost - temperature * noise[node] <= most:
                cheapest, most = signed(node), cost - temperature * noise[node]
            mask &= mask - 1
    return cheapest, most


@leaf
def _try_compound(
    matrix: Matrix, chain: Chain, first: int, noise: Singles, temperature: np.float32
) -> int:
    """Follow a move by the cheapest others until together they will do, or else undo them all.

    This is an ejection chain. Returns the moves made, undone ones too.
    """
    path, bias, spent = chain.path, matrix.rough_bias, _cost(matrix, chain, first)
    last, made, kept = first, 0, False
    for length in range(2, len(path) + 2):
        # No node moves twice, as a scan passes over NaN.
        path[made], bias[last] = last, np.nan
        # Short of its full length, it may go on by a move that is far cheaper than the first.
        most = max(-spent, spent / 2) if length <= len(path) else -spent
        following, cost = _cheapest_after(matrix, chain, last, noise, temperature, most)
        kept = following >= 0 and spent + cost <= 0
        if following < 0 or (length > len(path) and not kept):
            break
        _move(matrix, chain, last, -1)
        if kept:
            _move(matrix, chain, following, -1)
            break
        last, made, spent = following, made + 1, spent + _cost(matrix, chain, following)
    for step in range(made + 1):
        bias[path[step]] = matrix.bias[path[step]]
        if step < made and not kept:
            _move(matrix, chain, path[step], -1)
    return made + 2 if kept else 2 * made


@kernel
def walk(
    matrix: Matrix, noise: Singles, chain: Chain, schedule: Schedule, chosen: tuple[int, int]
) -> int:
    """Run a range of the sweeps, with heats in the matrix's unit. Returns the moves made."""
    spins, fields, nodes = chain.spins, chain.fields, len(matrix.rows)
    bias, moves, room = matrix.rough_bias, 0, _ROOM
    if chosen[0] == 0:
        for node in range(nodes):
            room = _add_row(matrix, chain, node, int(spins[node]), room)
        room = _settle(matrix, chain)
        for node in range(nodes):
            fields[node] /= 2
    for sweep in range(chosen[0], min(chosen[1], schedule.sweeps[0])):
        state = scramble(~schedule.seed, sweep)
        window = noise[_noise_start(state) :]
        node, temperature = 0, np.float32(heat_at(schedule, 0, sweep))
        while node < nodes:
            mask = accepted(spins, fields, bias, window, node, temperature, chain.recent)
            if not mask:
                node += SCAN
                continue
            node += signed(trailing_zeros(mask))
            room = _move(matrix, chain, node, room)
            node, moves = node + 1, moves + 1
        if len(chain.path):
            room = _settle(matrix, chain)
        for node in range(nodes if len(chain.path) else 0):
            state = advanced(state)
            if not np.isnan(bias[node]):
                window = noise[_noise_start(state) :]
                moves += _try_compound(matrix, chain, node, window, temperature)
    _settle(matrix, chain)
    if chain.above_best[0] < 0:
        _remember(chain)
    return moves
