"""The search of small, sparse graphs whose weights are a few whole units.

They come by the thousand, and reducing one would cost about as much as searching it.
"""

import functools

import numpy as np

from signsplit.kernels.jit import Floats, Int8s
from signsplit.kernels.many_camps import teams, voting
from signsplit.kernels.many_camps.level import Level
from signsplit.kernels.many_camps.survey import Survey, survey_all
from signsplit.kernels.many_camps.voting import Poll, Votes
from signsplit.kernels.simd.cache_lines import aligned_zeros
from signsplit.kernels.simd.values import BYTE_WIDTH
from signsplit.kernels.streams import GOLDEN, mix
from signsplit.methods.many_camps.levels import arc_counts, count_per_component, node_counts

# Sparser graphs have chains, along which votes spread slowly, and denser ones need more camps.
_LEAST_DEGREE, _MOST_DEGREE = 4, 8
# Noise is one vote, which is too little beside heavier edges.
_MOST_VOTES_PER_ARC = 1.25
# In lattices and chains of cliques, borders between friends last. There, two steps lead to less
# than this share of the nodes that they would in a random graph.
_LEAST_SPREAD = 0.88
_MOST_IN_CHAINS = 0.15
# Up to this size, none of that stops 64 lanes.
_TINY = 32
# Camps that do not touch can share a number, so these few do unless most edges are hostile.
_CAMPS, _MOST_HOSTILE = 6, 0.72
# Arithmetic on a lighter unit could round.
_TINIEST = 1e-300
_ARCS_PER_SWEEP = 100
_WINDOW_STARTS = 1024


def poll_for(level: Level, steps: Floats) -> Poll:
    """How to vote in each component that suits it. `steps` divides its weights, or is 0."""
    nodes, arcs = node_counts(level), arc_counts(level)
    suits = (nodes <= teams.MOST_NODES) & (arcs <= _MOST_DEGREE * nodes) & (steps > _TINIEST)
    suits &= arcs >= np.where(nodes > _TINY, _LEAST_DEGREE, 2) * nodes
    suits &= count_per_component(level, level.pinned) == 0
    if not suits.any():
        return Poll(np.zeros(len(steps)), nodes, nodes)
    found = Survey(*np.zeros((len(Survey._fields), len(steps))))
    survey_all(level, suits, np.empty(teams.MOST_NODES, np.uint64), found)
    heaviest, total, net = np.divide(found[:3], np.where(suits, steps, 1))
    spreads = (found.spread >= _LEAST_SPREAD) & (found.in_chains <= _MOST_IN_CHAINS)
    mixed = (total <= _MOST_VOTES_PER_ARC * arcs) & (total - net <= 2 * _MOST_HOSTILE * total)
    suits &= (nodes <= _TINY) | spreads & mixed
    suits &= heaviest <= teams.MOST_VOTES
    # Under a limit on the camps, a node cannot step aside into one of its own.
    sweeps = np.where(level.allowed < np.minimum(nodes, _CAMPS), 3, 1) * arcs // _ARCS_PER_SWEEP
    return Poll(steps * suits, sweeps, np.minimum(level.allowed, _CAMPS))


def search_by_votes(level: Level, poll: Poll, seed: np.uint64) -> Votes:
    """All is 0 in the components that have no unit."""
    count = len(poll.units)
    found = Votes(np.zeros(len(level.pinned), np.int32), np.zeros(count), np.zeros(count, np.bool_))
    if poll.units.any():
        rows, spare = (aligned_zeros((n,), np.int8) for n in (teams.ALL_ROWS, BYTE_WIDTH))
        lanes = voting.Lanes(rows, np.zeros(BYTE_WIDTH, np.int16), spare, *_noise())
        voting.vote(level, poll, seed, (teams.empty_teams(), lanes), found)
    return found


@functools.cache
def _noise() -> tuple[Int8s, teams.Places]:
    shape = len(voting.NOISE_SHARES), 8 * (_WINDOW_STARTS + BYTE_WIDTH)
    draws = mix.py_func(np.arange(shape[0] * shape[1], dtype=np.uint64) * GOLDEN) >> 32  # type: ignore[attr-defined]
    bits = draws.reshape(shape) < 2**32 * np.array(voting.NOISE_SHARES)[:, None]
    windows = draws[: 2 * voting.NOISE_WINDOWS] % _WINDOW_STARTS
    starts = 1 << draws[-shape[1] // 8 :] % _CAMPS
    return np.vstack([np.packbits(bits, axis=1), starts]).astype(np.int8), windows.astype(np.uint16)
