"""The connected components that are left to search, and partitions of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from signsplit.kernels.anneal.moves import descend
from signsplit.kernels.graph.couplings import Couplings
from signsplit.kernels.jit import Flags, Floats, Int64s
from signsplit.model.camps import Camps
from signsplit.model.segments import owners, starts_of

# Trying every partition of a component may visit this many arcs: about the cost of annealing it.
_ENUMERATION_ARCS = 8192

_Value = TypeVar("_Value", bound=np.generic)


@dataclass(frozen=True)
class Components:
    """Of any number of graphs. Component `c` has the nodes `starts[c]:starts[c + 1]`.

    What is done to one does not depend on the others. So a batch of graphs is searched in a
    few compiled calls, and a graph gets the same camps in any batch.
    """

    couplings: Couplings
    starts: Int64s

    def __len__(self) -> int:
        return len(self.starts) - 1

    @property
    def nodes(self) -> int:
        return int(self.starts[-1])

    @cached_property
    def node_counts(self) -> Int64s:
        return self.starts[1:] - self.starts[:-1]

    @cached_property
    def arc_counts(self) -> Int64s:
        arc_starts = self.couplings.starts[self.starts]
        return arc_starts[1:] - arc_starts[:-1]

    @cached_property
    def enumerable(self) -> Flags:
        """Those so small that an annealer tries all their partitions instead."""
        doublings = np.minimum(np.maximum(self.node_counts - 7, 0), 20)
        return self.arc_counts << doublings <= _ENUMERATION_ARCS

    @property
    def counts(self) -> tuple[Int64s, Int64s]:
        return self.node_counts, self.arc_counts

    def per_node(self, per_component: NDArray[_Value]) -> NDArray[_Value]:
        return per_component.repeat(self.node_counts)

    def only(self, component: int) -> Self:
        """As `select`, in a time that does not depend on the other components."""
        (first, stop), (starts, neighbours, weights) = self.starts[component:][:2], self.couplings
        arcs = slice(starts[first], starts[stop])
        own = starts[first : stop + 1] - arcs.start, neighbours[arcs] - np.uint32(first)
        return type(self)(Couplings(*own, weights[arcs]), np.array([0, stop - first]))

    def select(self, chosen: Flags) -> Self:
        if chosen.all():
            return self
        starts = starts_of(self.node_counts[chosen])
        degrees = np.diff(self.couplings.starts)[self.per_node(chosen)]
        arcs = chosen.repeat(self.arc_counts)
        moved_by = (self.starts[:-1][chosen] - starts[:-1]).astype(np.uint32)
        neighbours = self.couplings.neighbours[arcs] - moved_by.repeat(self.arc_counts[chosen])
        weights = self.couplings.weights[arcs]
        return type(self)(Couplings(starts_of(degrees), neighbours, weights), starts)


@dataclass(frozen=True)
class Incumbent:
    """Camps for the nodes of some components, in which no single move gains."""

    camps: Camps
    values: Floats
    """Each component's frustration."""

    @classmethod
    def descended_from(cls, components: Components, camps: Camps) -> Self:
        camps, values = camps.copy(), np.empty(len(components))
        couplings, in_order = components.couplings, np.arange(components.nodes, dtype=np.uint32)
        if not descend(couplings, components.starts, in_order, camps, values):
            # Long chains of moves run from heavy edges to light ones, so follow them that way.
            heaviest = np.zeros(components.nodes)
            np.maximum.at(heaviest, couplings.neighbours, np.abs(couplings.weights))
            order = np.lexsort((-heaviest, owners(components.starts))).astype(np.uint32)
            descend(couplings, components.starts, order, camps, values)
        return cls(camps, values)

    @cached_property
    def total(self) -> float:
        return float(self.values.sum())

    def select(self, components: Components, chosen: Flags) -> Self:
        return type(self)(self.camps[components.per_node(chosen)], self.values[chosen])

    def replacing(self, components: Components, chosen: Flags, selected: Self) -> Self:
        """The reverse of `select`."""
        camps, values = self.camps.copy(), self.values.copy()
        camps[components.per_node(chosen)], values[chosen] = selected.camps, selected.values
        return type(self)(camps, values)


def distance(one: Camps, other: Camps) -> float:
    """The share of the nodes in which they differ, whichever way round the camps are."""
    apart = int(np.count_nonzero(one != other)) / len(one)
    return min(apart, 1 - apart)


def best_of(components: Components, partitions: Sequence[Incumbent]) -> Incumbent:
    """The best camps for each component: the earliest, where they tie."""
    if len(components) == 1:
        return min(partitions, key=lambda partition: partition.total)
    camps, values = partitions[0].camps, partitions[0].values
    for other in partitions[1:]:
        camps = np.where(components.per_node(other.values < values), other.camps, camps)
        values = np.minimum(values, other.values)
    return Incumbent(camps, values)
