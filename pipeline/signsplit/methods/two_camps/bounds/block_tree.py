"""Cut a graph at its articulation nodes, and put the blocks' partitions together again."""

from itertools import pairwise

import numpy as np

from signsplit.kernels.bounds.blocks import copy_blocks, find_blocks
from signsplit.kernels.graph.couplings import Couplings
from signsplit.kernels.jit import Int8s
from signsplit.methods.two_camps.components import Components
from signsplit.model.segments import starts_of


class BlockTree:
    """Each of `components` is a copy of a block, and `origin` names the node behind each copy."""

    def __init__(self, couplings: Couplings) -> None:
        nodes, arcs = len(couplings.starts) - 1, len(couplings.weights)
        order, block_of, anchors = np.empty((3, nodes), np.int64)
        blocks = find_blocks(couplings, order, block_of, anchors)
        members = np.flatnonzero(block_of >= 0)
        members = members[np.argsort(block_of[members], kind="stable")]
        starts = starts_of(np.bincount(block_of[members]) + 1)
        place = np.empty(nodes, np.int64)
        place[members] = np.arange(len(members)) + block_of[members] + 1
        self.origin = np.empty(starts[-1], np.int64)
        self.origin[place[members]], self.origin[starts[:-1]] = members, anchors[:blocks]
        copy = Couplings(
            np.zeros(starts[-1] + 2, np.int64), np.empty(arcs, np.uint32), np.empty(arcs)
        )
        copy_blocks(couplings, order, block_of, place, starts, copy)
        self.components = Components(copy._replace(starts=copy.starts[:-1]), starts)

    def block(self, index: int) -> tuple[Couplings, slice]:
        """One block alone, and where its nodes lie among the copies."""
        first, stop = self.components.starts[index : index + 2].tolist()
        return self.components.couplings.between(first, stop), slice(first, stop)

    def assembled(self, camps: Int8s, copies: Int8s) -> Int8s:
        """`camps` with each block as in `copies`, turned to agree with the node it hangs from."""
        if np.array_equal(camps[self.origin], copies):
            return camps
        camps = camps.copy()
        for first, stop in pairwise(self.components.starts.tolist()):
            turn = camps[self.origin[first]] * copies[first]
            camps[self.origin[first:stop]] = turn * copies[first:stop]
        return camps
