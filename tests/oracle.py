"""Brute force over every partition. Imports nothing of signsplit."""

import numpy as np


def frustration(rows, camps):
    """`rows` are (source, target, weight), and `camps` maps a node to +1 or -1."""
    return sum(abs(w) for u, v, w in rows if w * int(camps[u]) * int(camps[v]) < 0)


def least_frustration(rows, pins=None):
    nodes = sorted({end for row in rows for end in row[:2]})
    choices = np.arange(2 ** len(nodes))
    camps = {node: 1 - 2 * (choices >> bit & 1).astype(np.int8) for bit, node in enumerate(nodes)}
    totals = np.zeros(len(choices))
    for u, v, w in rows:
        totals += abs(w) * (np.sign(w) * camps[u] * camps[v] < 0)
    for node, camp in (pins or {}).items():
        totals[camps[node] != camp] = np.inf
    return totals.min()
