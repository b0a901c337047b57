"""Up to 64 partitions of the same components, one to a bit of each node's word."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from signsplit.kernels.anneal.lanes import score_lanes
from signsplit.kernels.jit import Flags, Floats, Int64s, Words
from signsplit.kernels.simd.vectors import LANES
from signsplit.methods.two_camps.components import Components, Incumbent
from signsplit.model.camps import Camps

_BITS = np.uint64(1) << np.arange(LANES, dtype=np.uint64)
_CONSENSUS = 12


@dataclass(frozen=True)
class Population:
    words: Words
    values: Floats
    """Frustration by component and lane."""

    @classmethod
    def scored(cls, components: Components, words: Words) -> Self:
        return cls(words, _values(components, words))

    def select(self, components: Components, chosen: Flags) -> Self:
        return type(self)(self.words[components.per_node(chosen)], self.values[chosen])

    def best(self, components: Components) -> Incumbent:
        lanes = components.per_node(_BITS[self.values.argmin(axis=1)])
        return Incumbent.descended_from(components, camps_in(self.words, lanes))

    def tied_with(self, partition: Incumbent) -> Words:
        """Each component's mask of the lanes that are as good as `partition`, but for rounding."""
        tied = self.values <= (partition.values * (1 + 1e-13))[:, None]
        return np.packbits(tied, axis=1, bitorder="little").view("<u8").ravel()

    def concurs_with(self, partition: Incumbent, lanes: int = _CONSENSUS) -> Flags:
        """Where so many lanes reach `partition`'s value that a better one is unlikely."""
        return np.bitwise_count(self.tied_with(partition)) >= lanes


def nodes_apart(components: Components, words: Words) -> Floats:
    """By component, in how many nodes one lane tends to differ from the next."""
    # Each component's first node has most edges, and says which way round a lane is.
    firsts = components.starts[:-1]
    facing = words ^ components.per_node(words[firsts])
    differing = np.bitwise_count((facing ^ facing >> 1) << 1)
    return np.add.reduceat(differing, firsts, dtype=float) / (LANES - 1)


def camps_in(words: Words, lane_bit: Words | int = 1) -> Camps:
    camps: Camps = 1 - 2 * (words & lane_bit != 0).view(np.int8)
    return camps


def frustration_of(components: Components, camps: Camps, picks: Int64s | None = None) -> Floats:
    return _values(components, in_every_lane(camps), picks)[:, 0]


def _values(components: Components, words: Words, picks: Int64s | None = None) -> Floats:
    picks = np.arange(len(components)) if picks is None else picks
    values = np.empty((len(picks), LANES))
    score_lanes(components.couplings, components.starts, picks, words, values)
    return values


def in_every_lane(camps: Camps) -> Words:
    return (camps.astype(np.int64) >> 1).view(np.uint64)


def in_first_lanes(members: Sequence[Camps]) -> Words:
    """The other lanes have all nodes in camp +1."""
    octets = np.zeros((LANES // 8, len(members[0])), np.uint8)
    for lane, camps in enumerate(members):
        # Camp -1 has every bit set, and camp +1 only the lowest, which the shift drops.
        octets[lane // 8] |= (camps >> 1).view(np.uint8) & 1 << lane % 8
    return np.ascontiguousarray(octets.T).view("<u8").ravel()
