"""Improve a packing of cycles to the best there is, by the method of multipliers.

This solves the frustrated-cycle LP to a few digits, far sooner than the simplex method on a large
block. Levels act as prices: they rise on overloaded edges, and new cycles follow cheap paths.
"""

import numpy as np

from signsplit.kernels.bounds.inequalities import enforce_all
from signsplit.methods.bounds.block import Block, Steps
from signsplit.methods.bounds.cycles import Separator, in_use, joined

# What an edge's level rises by when its load grows by its own weight.
_GAIN = 0.05
# A proof for real weights needs every demand met in full, which the method only tends to. So it
# aims to carry this much more than the demands, on this much less than the satisfied edges.
_HEADROOM = 1e-3
_SWEEPS = 10
_CENTRES_PER_ROUND = 4


def improve_packing(block: Block) -> Steps[None]:
    """Raise the block's cycle bound until it stalls. The packing is left in `block.cycles`."""
    separator = Separator(block, tolerance=1e-3, patience=16)
    gains = _GAIN / np.maximum(block.weights, 1e-9)
    centre, bound = block.frustrated.astype(float), block.by_cycles.bound
    headroom = _GAIN * _HEADROOM if block.step < 1e-7 * block.best else 0.0
    rounds = last_gain = 0
    gap_at_last_gain = block.best - bound
    # The simplex method comes next, and the larger its task the longer it is worth waiting.
    while rounds - last_gain < 15 + len(block.cycles.amounts) // 1000:
        rounds += 1
        levels = centre - gains * block.charge(block.cycles)[1] / block.scale
        levels += np.where(block.frustrated, -headroom, headroom)
        found = yield from separator.everywhere(levels, gains)
        cycles = joined(block.cycles, found)
        sweeps_per_call = _SWEEPS if len(cycles.literals) < 200_000 else 1
        for _ in range(_CENTRES_PER_ROUND):
            for _ in range(_SWEEPS // sweeps_per_call):
                enforce_all(cycles, levels, gains, sweeps_per_call)
                yield
            moved = levels.clip(0, 1)
            levels += moved - centre
            centre = moved
        block.cycles = in_use(cycles)
        paid, room = block.charge(block.cycles, trims=3)
        bound = max(bound, paid + int(np.minimum(room, 0).sum()))
        block.by_cycles.bound = bound
        yield
        if rounds % 4 == 0:
            estimate = (centre * block.weights).sum() * block.scale
            if estimate < block.enough:
                block.offer_levels(centre)
            if abs(estimate - bound) < 0.01 * (block.best - bound) and not len(found.amounts):
                return
        if block.best - bound < 0.99 * gap_at_last_gain:
            last_gain, gap_at_last_gain = rounds, block.best - bound
