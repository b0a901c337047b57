"""Connected components of the input rows, by union-find."""

from signsplit.kernels.jit import Floats, Int32s, Int64s, leaf, lean_kernel, unsigned


@lean_kernel
def label_components(
    node_starts: Int64s, row_starts: Int64s, rows: tuple[Int32s, Int32s, Floats], labels: Int32s
) -> None:
    """Fill `labels` with each node's component, counted from 0 within its graph."""
    source, target, weight = rows
    for graph in range(len(node_starts) - 1):
        parent = labels[node_starts[graph] : node_starts[graph + 1]]
        for node in range(len(parent)):
            parent[node] = node
        for row in range(unsigned(row_starts[graph]), unsigned(row_starts[graph + 1])):
            if weight[row] != 0:
                one, other = _root(parent, source[row]), _root(parent, target[row])
                parent[unsigned(max(one, other))] = min(one, other)
        # A parent comes before its child, and so has its label already.
        count = 0
        for node in range(len(parent)):
            if parent[node] == node:
                parent[node] = count
                count += 1
            else:
                parent[node] = parent[parent[node]]


@leaf
def _root(parent: Int32s, node: int) -> int:
    above: int = parent[unsigned(node)]
    while parent[unsigned(above)] != above:
        grandparent = parent[unsigned(above)]
        parent[unsigned(node)] = grandparent
        node, above = grandparent, parent[unsigned(grandparent)]
    return above
