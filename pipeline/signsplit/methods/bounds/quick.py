"""The bound that every run gets: a packing of frustrated cycles under a work budget."""

import numpy as np

from signsplit.kernels.bounds import masks
from signsplit.kernels.bounds.network import network_for
from signsplit.kernels.bounds.packing import FIRST_EVICTING_LAP, pack_components, pack_further
from signsplit.kernels.graph.couplings import Couplings
from signsplit.kernels.jit import Flags, Floats, Int64s
from signsplit.methods.bounds.greedy import WORK_PER_CALL
from signsplit.methods.precision import narrowed
from signsplit.model.camps import Camps, are_signs
from signsplit.model.clock import UNTIMED, Clock

# A component with this much work is packed in calls of its own, and so can go on.
_OWN_CALLS = 200_000
# The first call makes the only pass over the triangles, which takes up to this much an arc.
_TRIANGLE_WORK = 30
# A packing gains fast while each further stint, of so much work an arc, closes so much of its gap.
_STINT, _FAST_GAIN = 10, 0.08
_MOST_MASKED_ARCS, _TINIEST_STEP = 1000, 1e-300
# Taking cycles back often closes a gap of one step, or of this share of the frustration.
_NEAR_MISS = 0.04


def bounds_in_masks(
    couplings: Couplings, component_starts: Int64s, camps: Camps, values: Floats, steps: Floats
) -> tuple[Floats, Flags]:
    """Bounds of the small components that have a step, and those that `quick_bounds` may do better.

    A step divides the difference between any two frustrations. `values` are those of `camps`.
    """
    nodes, arcs = np.diff(component_starts), np.diff(couplings.starts[component_starts])
    fits = (nodes <= masks.MOST_NODES) & (arcs <= _MOST_MASKED_ARCS) & (steps > _TINIEST_STEP)
    fits &= values / masks.MOST_STEPS <= steps
    bounds = np.zeros(len(steps))
    if not fits.any():
        return bounds, ~fits
    numbers = camps.astype(np.int32, copy=False)
    # With two camps, any path closes a frustrated cycle.
    partitions = numbers, np.zeros_like(numbers) if are_signs(camps) else numbers
    room = masks.empty_masks()
    masks.pack_in_masks(couplings, component_starts, partitions, steps * fits, room, bounds)
    gaps = narrowed((values - bounds).clip(0), values, steps)
    near = (gaps > 0) & (gaps <= np.maximum(_NEAR_MISS * values, steps))
    return np.where(fits, values - gaps, 0).clip(0), ~fits | near


def quick_bounds(
    couplings: Couplings,
    component_starts: Int64s,
    camps: Camps,
    work: Floats,
    clock: Clock = UNTIMED,
    spare: Int64s | int = 0,
) -> Floats:
    """A lower bound on each component's frustration, from visiting about `work[component]` arcs.

    It meets that of `camps` where they are proved optimal, and depends on the component alone.
    A large one goes on, for up to `spare` work, while it gains fast without evicting cycles.
    """
    nodes, arcs = np.diff(component_starts), np.diff(couplings.starts[component_starts])
    network = network_for(nodes.max(initial=0), arcs.max(initial=0), two_camps=are_signs(camps))
    bounds, large = np.empty(len(nodes)), work >= np.maximum(arcs, _OWN_CALLS)
    pack_components(couplings, component_starts, camps, np.where(large, 0, work), network, bounds)
    spares = np.broadcast_to(spare, len(nodes))
    for component in np.flatnonzero(large):
        span, stint = component_starts[component : component + 2], _STINT * int(arcs[component])
        first = np.minimum(work[[component]], _TRIANGLE_WORK * arcs[component])
        root, step, progress = pack_components(
            couplings, span, camps, first, network, bounds[component:][:1]
        )
        left, gap = int(work[component] - first[0]), progress.least_gap
        gap_before, since, fast = gap, 0, True
        while progress.budget <= 0 and bounds[component] > 0 and not clock.expired():
            if left <= 0 and not (
                fast and left > -spares[component] and progress.lap < FIRST_EVICTING_LAP
            ):
                break
            budget = min(stint, WORK_PER_CALL)
            progress = pack_further(
                network, nodes[component], step, progress._replace(budget=budget)
            )
            left, since = left - budget, since + budget
            if since >= stint:
                fast = progress.least_gap <= (1 - _FAST_GAIN) * gap_before
                gap_before, since = progress.least_gap, 0
        gained = (gap - gap % step) - (progress.least_gap - progress.least_gap % step)
        bounds[component] += gained / root / root
    return bounds
