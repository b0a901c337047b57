"""Sets of cycle inequalities: finding, joining and thinning them."""

import numpy as np

from signsplit.kernels.bounds.inequalities import Cycles
from signsplit.kernels.bounds.separation import find_violated
from signsplit.kernels.jit import Flags, Floats, Int64s
from signsplit.methods.bounds.block import Block, Steps
from signsplit.model.segments import starts_of

_ARCS_PER_CALL = 2_000_000
_SOURCES_PER_CALL = 50_000

NO_GAINS = np.empty(0)
NO_CYCLES = Cycles(np.zeros(1, np.int64), np.empty(0, np.uint32), np.empty(0))


class Separator:
    """Finds the cycles that levels violate by more than `tolerance`.

    The best partition meets every inequality, so a violated one holds a literal that is 1 there
    and less here. Only those need a search.
    """

    def __init__(self, block: Block, tolerance: float, patience: int) -> None:
        self._block, self._tolerance, self._patience = block, tolerance, patience

    def everywhere(self, levels: Floats, gains: Floats = NO_GAINS) -> Steps[Cycles]:
        """Try every literal, with more patience from call to call if too few searches succeed."""
        distance = self._distance(levels)
        edges = np.flatnonzero(distance > self._tolerance)
        edges = edges[np.argsort(-distance[edges])]
        finds, abandoned = [NO_CYCLES], 0
        while len(edges):
            found, tried, given_up = self._search(edges, levels, gains, _ARCS_PER_CALL)
            finds.append(found)
            edges, abandoned = edges[tried:], abandoned + given_up
            yield
        cycles = joined(*finds)
        if abandoned > 2 * len(cycles.amounts):
            self._patience *= 2
        if abandoned and not len(cycles.amounts):
            return (yield from self.everywhere(levels, gains))
        return cycles

    def at_random(self, levels: Floats, gains: Floats, work: int) -> Cycles:
        """Try as many literals as visiting `work` arcs allows."""
        edges = np.flatnonzero(self._distance(levels) > self._tolerance)
        return self._search(self._block.random.permutation(edges), levels, gains, work)[0]

    def _distance(self, levels: Floats) -> Floats:
        return np.where(self._block.frustrated, 1 - levels, levels)

    def _search(
        self, edges: Int64s, levels: Floats, gains: Floats, work: int
    ) -> tuple[Cycles, int, int]:
        block, edges = self._block, edges[:_SOURCES_PER_CALL]
        sources = 2 * edges + ~block.frustrated[edges]
        literals = np.empty(8 * len(edges) + len(block.camps), np.uint32)
        starts, amounts = np.empty(len(edges) + 1, np.int64), np.empty(len(edges))
        tried, count, abandoned = find_violated(
            block.edges,
            levels,
            gains,
            sources,
            self._tolerance,
            self._patience,
            work + len(block.camps),
            Cycles(starts, literals, amounts),
        )
        found = Cycles(starts[: count + 1], literals[: starts[count]], amounts[:count])
        return found, tried, abandoned


def joined(*sets: Cycles) -> Cycles:
    lengths = np.concatenate([[0], *(np.diff(cycles.starts) for cycles in sets)])
    literals = np.concatenate([cycles.literals for cycles in sets])
    return Cycles(np.cumsum(lengths), literals, np.concatenate([cycles.amounts for cycles in sets]))


def chosen(cycles: Cycles, keep: Flags) -> Cycles:
    lengths = np.diff(cycles.starts)
    starts = starts_of(lengths[keep])
    return Cycles(starts, cycles.literals[np.repeat(keep, lengths)], cycles.amounts[keep])


def in_use(cycles: Cycles) -> Cycles:
    """Each cycle that carries something, once, with the amounts of its copies."""
    cycles = chosen(cycles, cycles.amounts > 0)
    if not len(cycles.amounts):
        return cycles
    mixed = (cycles.literals + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    mixed *= mixed >> np.uint64(29)
    digests = np.add.reduceat(mixed, cycles.starts[:-1])
    _, first, copies = np.unique(digests, return_index=True, return_inverse=True)
    keep = np.zeros(len(digests), bool)
    keep[first] = True
    amounts = np.bincount(first[copies], cycles.amounts, len(digests))
    return chosen(cycles._replace(amounts=amounts.astype(float)), keep)
