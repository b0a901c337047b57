"""Camps of all nodes, and of some."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Camps = NDArray[np.signedinteger[Any]]
"""Each node's camp. Only the method knows what the values mean, and none of them is "unknown"."""


@dataclass(frozen=True)
class PartialCamps:
    """Pins, a start or an earlier result. `camp` means nothing where a node is not `known`."""

    camp: Camps
    known: NDArray[np.bool_]

    @classmethod
    def none(cls, nodes: int) -> Self:
        return cls(np.zeros(nodes, np.int8), np.zeros(nodes, bool))

    @classmethod
    def at(cls, camp: Camps, places: NDArray[np.int64]) -> Self:
        """`camp[places]`, and unknown where a place is -1."""
        return cls(camp[places], places >= 0) if len(camp) else cls.none(len(places))

    def __bool__(self) -> bool:
        return bool(self.known.any())

    def __getitem__(self, nodes: slice | NDArray[np.int64]) -> Self:
        return type(self)(self.camp[nodes], self.known[nodes])

    def over(self, others: Camps) -> Camps:
        """These camps where they are known, and `others` elsewhere."""
        return np.where(self.known, self.camp, others)
