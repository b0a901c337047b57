"""Hashes of ids and of graphs, and the numbering of ids by their hashes.

Fingerprints are stored with results, so a change to them would cost every graph its proof.
"""

import numpy as np
from numpy.typing import NDArray

from signsplit.kernels.jit import Flags, Int32s, Int64s, Words, leaf, lean_kernel, unsigned
from signsplit.kernels.simd.prefetching import AHEAD, prefetch
from signsplit.kernels.streams import GOLDEN, mix

_HIGH_HALF = np.uint64(2**64 - 2**32)

_Pair = tuple[np.uint64, np.uint64]


@leaf
def _word_at(text: NDArray[np.uint8], place: int, stop: int) -> np.uint64:
    """Eight bytes, or the fewer that are left. Each loop over eight compiles to one load."""
    word = np.uint64(0)
    if place + 8 <= stop:
        for byte in range(8):
            word |= np.uint64(text[unsigned(place + byte)]) << np.uint64(8 * byte)
    elif stop >= 8:
        for byte in range(8):
            word |= np.uint64(text[unsigned(stop - 1 - byte)]) << np.uint64(8 * byte)
        word &= np.uint64((1 << 8 * (stop - place)) - 1)
    else:
        for byte in range(place, stop):
            word = word << np.uint64(8) | np.uint64(text[byte])
    return word


@lean_kernel
def hash_texts(offsets: Int64s, text: NDArray[np.uint8], hashes: Words, checks: Words) -> None:
    """Two independent words for each text."""
    for index in range(len(hashes)):
        place, stop = offsets[index], offsets[index + 1]
        state = check = np.uint64(stop - place) * GOLDEN
        while place < stop:
            word = _word_at(text, place, stop)
            state, check = mix(state ^ word) + GOLDEN, mix(check + word + GOLDEN)
            place += 8
        hashes[index], checks[index] = state, check


@lean_kernel
def number_hashes(
    hashes: Words, checks: Words, table: Words, count: int, numbers: Int32s, firsts: Int32s
) -> int:
    """Number ids in order of appearance, going on from `count`. Return how many were new.

    A slot of `table` has two words: a hash, and half a check above the number plus 1. Its size is
    a power of two, and it never fills. `firsts` gets the place where each new id appears.
    """
    mask, new = np.uint64(len(table) - 2), 0
    for index in range(len(hashes)):
        prefetch(table, hashes[min(index + 2 * AHEAD, len(hashes) - 1)] >> np.uint64(30) & mask)
        word, check = hashes[index], checks[index] & _HIGH_HALF
        slot = word >> np.uint64(30) & mask
        held = table[slot + np.uint64(1)]
        while held and (table[slot] != word or held & _HIGH_HALF != check):
            slot = slot + np.uint64(2) & mask
            held = table[slot + np.uint64(1)]
        if not held:
            firsts[new], new = index, new + 1
            held = check | np.uint64(count + new)
            table[slot], table[slot + np.uint64(1)] = word, held
        numbers[index] = np.int32(held) - 1
    return new


@leaf
def _folded(state: _Pair, left: np.uint64, right: np.uint64) -> _Pair:
    return mix(state[1] + left + GOLDEN), mix(state[0] ^ right) + state[1]


@lean_kernel
def add_fingerprints(
    starts: tuple[Int64s, Int64s],
    rows: tuple[Int32s, Int32s, Words],
    is_field: Flags,
    nodes: tuple[Words, Int32s, Flags],
    fingerprints: Words,
) -> None:
    """Fold each graph's rows and then its nodes into its 128-bit row of `fingerprints`.

    `rows` has the weights' bits, and `nodes` the ids' hashes and the pins. `is_field` may be empty.
    """
    (row_starts, node_starts), (source, target, weight), (ids, pins, pinned) = starts, rows, nodes
    for graph in range(len(fingerprints)):
        state = fingerprints[graph, 0], fingerprints[graph, 1]
        span = range(unsigned(row_starts[graph]), unsigned(row_starts[graph + 1]))
        for row in span:
            low, high = min(source[row], target[row]), max(source[row], target[row])
            high |= -(len(is_field) > 0 and is_field[row])
            state = _folded(state, np.uint64(high << 32 | low), weight[row])
        state = mix(state[0] + np.uint64(len(span))), state[1]
        span = range(unsigned(node_starts[graph]), unsigned(node_starts[graph + 1]))
        for node in span:
            state = _folded(state, ids[node], np.uint64((2 * pins[node] + 1) * pinned[node]))
        fingerprints[graph, 0] = mix(state[0] + np.uint64(len(span)))
        fingerprints[graph, 1] = state[1]
