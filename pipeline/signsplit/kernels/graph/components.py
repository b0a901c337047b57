"""Connected components by union-find, and what is left of them without their hubs."""

from signsplit.kernels.graph.couplings import Couplings
from signsplit.kernels.jit import (
    Floats,
    Int8s,
    Int32s,
    Int64s,
    UInt32s,
    leaf,
    lean_kernel,
    signed,
    unsigned,
)


@lean_kernel
def label_components(
    node_starts: Int64s, row_starts: Int64s, rows: tuple[Int32s, Int32s, Floats], labels: Int32s
) -> None:
    """Fill `labels` with each node's component, counted from 0 within its graph."""
    source, target, weight = rows
    for graph in range(len(node_starts) - 1):
        parent = labels[node_starts[graph] : node_starts[graph + 1]]
        span = slice(row_starts[graph], row_starts[graph + 1])
        join(parent, source[span], target[span], weight[span])
        count = 0
        for node in range(len(parent)):
            is_root = parent[node] == node
            parent[node] = count if is_root else parent[unsigned(parent[node])]
            count += is_root


@leaf
def join(parent: Int32s, source: Int32s, target: Int32s, weight: Floats | None) -> None:
    """Make a tree of each component of the rows whose weight is not 0. Parents come first."""
    for node in range(len(parent)):
        parent[node] = node
    # This pass has no branch to mispredict, and leaves the next little to do.
    for row in range(len(source)):
        one, other = unsigned(source[row]), unsigned(target[row])
        other = other if _counts(weight, row) else one
        parent[one] = parent[other] = min(parent[one], parent[other])
    for row in range(len(source)):
        low, high = parent[unsigned(source[row])], parent[unsigned(target[row])]
        if parent[unsigned(low)] != parent[unsigned(high)] and _counts(weight, row):
            low, high = root_of(parent, source[row]), root_of(parent, target[row])
            parent[unsigned(max(low, high))] = min(low, high)


@leaf
def _counts(weight: Floats | None, row: int) -> bool:
    return True if weight is None else bool(weight[row] != 0)


@leaf
def root_of(parent: Int32s, node: int) -> int:
    above: int = parent[unsigned(node)]
    while parent[unsigned(above)] != above:
        grandparent = parent[unsigned(above)]
        parent[unsigned(node)] = grandparent
        node, above = grandparent, parent[unsigned(grandparent)]
    return above


@lean_kernel
def balance_without_hubs(
    couplings: Couplings, component_starts: Int64s, hubs: Int64s, camps: Int8s, queue: UInt32s
) -> None:
    """Give each component the `camps` that frustrate no edge but those of its hub, if it has any.

    The hub is the node with most edges. Where there are no such camps, or `hubs` has -1 already,
    it has -1 afterwards. `camps` starts as zeros.
    """
    starts, neighbours, weights = couplings
    for component in range(len(hubs)):
        if hubs[component] < 0:
            continue
        hub, stop = component_starts[component], component_starts[component + 1]
        for node in range(hub, stop):
            hub = node if starts[node + 1] - starts[node] > starts[hub + 1] - starts[hub] else hub
        camps[hub], balanced = 1, True
        for root in range(component_starts[component], stop):
            queue[0], head, tail = root, 0, signed(camps[root] == 0)
            camps[root] += tail
            while balanced and head < tail:
                node, head = signed(queue[head]), head + 1
                for arc in range(unsigned(starts[node]), unsigned(starts[node + 1])):
                    other, camp = neighbours[arc], camps[node] * (1 - 2 * (weights[arc] < 0))
                    if camps[other] == 0:
                        camps[other], queue[tail], tail = camp, other, tail + 1
                    balanced &= camps[other] == camp or other == hub
        hubs[component] = hub if balanced else -1
