"""Camps of all nodes, and of some."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Camps = NDArray[np.signedinteger[Any]]
"""Each node's camp. Only the method knows what the values mean, and none of them is "unknown"."""

_MOST_NUMBERS = 2**31


def are_signs(camps: Camps) -> bool:
    """Two camps are held as int8, and many as int32."""
    return camps.dtype == np.int8


@dataclass(frozen=True)
class CampLabels:
    """What camps are called: +1 and -1 if there are two, and otherwise numbers from 0."""

    most: int | None = 2
    """How many camps there may be, or None for any number."""

    @property
    def signs(self) -> bool:
        return self.most == 2

    @property
    def dtype(self) -> np.dtype[np.signedinteger[Any]]:
        return np.dtype(np.int8 if self.signs else np.int32)

    def admit(self, values: NDArray[Any]) -> NDArray[np.bool_]:
        """Which of these numbers are camps."""
        if self.signs:
            return np.asarray(np.abs(values) == 1)
        whole: NDArray[np.bool_] = values == np.floor(values)
        return whole & (values >= 0) & (values < (self.most or _MOST_NUMBERS))

    def admitted(self, given: "PartialCamps") -> "PartialCamps":
        """An earlier run may have allowed more camps. Those count as unknown."""
        return PartialCamps(given.camp, given.known & self.admit(given.camp))

    def __str__(self) -> str:
        last = (self.most or _MOST_NUMBERS) - 1
        return "+1 or -1" if self.signs else f"a whole number from 0 to {last:,}"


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
