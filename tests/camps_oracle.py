"""Brute force over every partition into many camps. Imports nothing of signsplit."""

import functools
import itertools
from fractions import Fraction

import numpy as np


def frustration(rows, camps):
    """Exact. `rows` are (source, target, weight), and `camps` maps a node to its camp."""
    return sum(abs(Fraction(w)) for u, v, w in rows if (camps[u] == camps[v]) != (w > 0))


@functools.cache
def _partitions(count):
    listed = [[]]
    for _ in range(count):
        listed = [[*each, camp] for each in listed for camp in range(max(each, default=-1) + 2)]
    return np.array(listed)


def least_frustration(rows, max_camps=None, pins=None):
    nodes = sorted({end for row in rows for end in row[:2]})
    partitions = _partitions(len(nodes))
    camps = dict(zip(nodes, partitions.T, strict=True))
    totals = sum(abs(w) * ((camps[u] == camps[v]) != (w > 0)) for u, v, w in rows)
    allowed = partitions.max(axis=1) < (max_camps or len(nodes))
    for (u, one), (v, other) in itertools.combinations((pins or {}).items(), 2):
        allowed &= (camps[u] == camps[v]) == (one == other)
    near = allowed & (totals <= totals[allowed].min() * (1 + 1e-12))
    return min(frustration(rows, dict(zip(nodes, each, strict=True))) for each in partitions[near])


def margin(rows, camps, node, max_camps=None):
    choices = range(max_camps) if max_camps else {*camps.values(), -1}
    moved = (frustration(rows, camps | {node: camp}) for camp in choices if camp != camps[node])
    return min(moved) - frustration(rows, camps)


def are_connected(rows, camps, pins=None):
    """Whether friendly rows, and pins, connect each camp."""
    piece = {node: ("pin", pins[node]) if node in (pins or {}) else node for node in camps}
    for u, v, w in rows:
        if w > 0 and camps[u] == camps[v]:
            piece = {node: piece[u] if own == piece[v] else own for node, own in piece.items()}
    return len(set(piece.values())) == len(set(camps.values()))
