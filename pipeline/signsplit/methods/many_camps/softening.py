"""Hostile edges so heavy that they act as rules, and lighter ones that a search can cross."""

import numpy as np

from signsplit.kernels.jit import Flags, Int32s
from signsplit.kernels.many_camps.level import Level
from signsplit.methods.many_camps.levels import rivalries, sizes_of

# Rules are cut down to so many times a node's mean friendly weight, if one lies so far above that.
_SOFT, _FAR_ABOVE = 3, 5
# They wall groups in from so many at a node for each camp, if less than this share are broken.
_WALLING, _MOST_BROKEN = 0.5, 0.01


def softened(level: Level, camps: Int32s) -> tuple[Level, Flags]:
    """The level with its rules cut down, and the components in which they wall `camps` in."""
    (nodes, arcs), firsts = sizes_of(level), level.starts[level.node_starts[:-1]]
    caps = _SOFT * np.add.reduceat(level.weights.clip(0), firsts) / nodes
    chosen = (caps > 0) & (np.minimum.reduceat(level.weights, firsts) / _FAR_ABOVE < -caps)
    if not chosen.any():
        return level, chosen
    degrees, floors = np.diff(level.starts), -caps.repeat(arcs)
    rules = level.weights / _FAR_ABOVE < floors
    # The edges between pinned nodes are never in doubt.
    rules &= ~rivalries(level)
    broken = rules & (camps.repeat(degrees) == camps[level.neighbours])
    counts = np.add.reduceat(rules, firsts)
    chosen &= counts >= _WALLING * level.allowed * nodes
    chosen &= np.add.reduceat(broken, firsts) < _MOST_BROKEN * counts
    return level._replace(weights=np.where(rules, floors, level.weights)), chosen
