"""The nodes that a limit on the camps cannot make frustrated, which the search is spared."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from signsplit.kernels.jit import Flags, Int32s
from signsplit.kernels.many_camps.level import Level
from signsplit.kernels.many_camps.peeling import ASIDE, bring_back, peel
from signsplit.methods.many_camps.levels import count_per_component, node_counts, per_node


@dataclass(frozen=True)
class Peeling:
    level: Level
    order: Int32s
    aside: Flags
    """By node."""

    @classmethod
    def of(cls, level: Level, among: Flags, least_share: float) -> Self | None:
        """In the components that would lose more than this share of their nodes, if any."""
        if not among.any():
            return None
        room, aside = np.empty((3, len(level.pinned)), np.int32), level.pinned.copy()
        order = room[2, : peel(level, among, room[:2], aside, room[2])]
        aside &= ~level.pinned
        aside &= per_node(
            level, count_per_component(level, aside) > least_share * node_counts(level)
        )
        return cls(level, order[aside[order]], aside) if aside.any() else None

    def restored(self, camps: Int32s) -> Int32s:
        """`camps` for the other nodes, and camps for these that frustrate none of their edges."""
        camps = np.where(self.aside, np.int32(ASIDE), camps)
        bring_back(self.level, self.order, camps, np.full(len(camps) + 1, -1, np.int32))
        return camps
