"""Gaussian elimination modulo 2: what a spanning tree is to edges, for terms of more nodes."""

from collections.abc import Iterable, Sequence

import numpy as np

from signsplit.methods.two_camps.effort import Account
from signsplit.model.camps import Camps
from signsplit.model.clock import Clock

# Rows fill up, so the time grows with the cube of the nodes.
MOST_NODES = 4096

Term = tuple[Sequence[int], float]
"""Distinct nodes, and a weight with the sign that the product of their camps should have."""


def satisfying(terms: Iterable[Term], nodes: int, account: Account, clock: Clock) -> Camps:
    """Camps that satisfy each term unless heavier ones that they satisfy contradict it."""
    # A row has a bit for each node, above one for the sign. It is kept under its highest bit.
    rows: dict[int, int] = {}
    additions = 0
    for members, weight in sorted(terms, key=lambda term: -abs(term[1])):
        if clock.expired():
            break
        row = sum(2 << node for node in members) + int(weight < 0)
        while (highest := row.bit_length() - 1) in rows:
            row, additions = row ^ rows[highest], additions + 1
        if highest > 0:
            rows[highest] = row
    account.work += additions * (40 + nodes / 40)
    negative = 1
    for highest, row in sorted(rows.items()):
        negative |= (row & negative).bit_count() % 2 << highest
    return np.array([1 - (negative >> node & 2) for node in range(nodes)], np.int8)
