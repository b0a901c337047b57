"""Counts triangles and their signs."""

from signsplit.kernels.graph.couplings import Couplings
from signsplit.kernels.jit import Int8s, Int64s, UInt32s, kernel


@kernel
def orient_uphill(couplings: Couplings, starts: Int64s, heads: UInt32s, signs: Int8s) -> None:
    """Keep each edge at its end of lower degree, so that a hub's list is never the long one."""
    old_starts, neighbours, weights = couplings
    kept = 0
    for node in range(len(starts) - 1):
        degree = old_starts[node + 1] - old_starts[node]
        for entry in range(old_starts[node], old_starts[node + 1]):
            other = neighbours[entry]
            others_degree = old_starts[other + 1] - old_starts[other]
            if degree < others_degree or (degree == others_degree and node < other):
                heads[kept] = other
                signs[kept] = 1 if weights[entry] > 0 else -1
                kept += 1
        starts[node + 1] = kept


@kernel
def count_from(
    first: int,
    starts: Int64s,
    heads: UInt32s,
    signs: Int8s,
    closing: Int8s,
    triangles: Int64s,
    balanced: Int64s,
) -> int:
    """Count each triangle at its lowest corner, from node `first` on. `closing` is zeroed scratch.

    Returns the node to go on from: one call does a bounded amount of work, so Ctrl-C gets through.
    """
    work = 0
    for node in range(first, len(starts) - 1):
        if work > 200_000_000:
            return node
        for entry in range(starts[node], starts[node + 1]):
            closing[heads[entry]] = signs[entry]
        for entry in range(starts[node], starts[node + 1]):
            middle = heads[entry]
            onward_heads = heads[starts[middle] : starts[middle + 1]]
            onward_signs = signs[starts[middle] : starts[middle + 1]]
            closed, signed = 0, 0
            for onward in range(len(onward_heads)):
                sign = closing[onward_heads[onward]] * onward_signs[onward]
                closed += sign & 1
                signed += sign
            triangles[node] += closed
            balanced[node] += (closed + signs[entry] * signed) // 2
            work += len(onward_heads)
        for entry in range(starts[node], starts[node + 1]):
            closing[heads[entry]] = 0
    return len(starts) - 1
