"""The objective, from the input rows."""

import numpy as np

from signsplit.kernels.jit import Flags, Floats, Int8s, Int32s, Int64s, lean_kernel, unsigned

# Looked up, since a sign that is computed is compiled to a branch that cannot be predicted.
_SIGNS = np.array([1.0, -1.0])


@lean_kernel
def score_rows(
    node_starts: Int64s,
    row_starts: Int64s,
    rows: tuple[Int32s, Int32s, Floats],
    is_field: Flags,
    camps: Int8s | Int32s,
    margins: Floats,
    frustrated: Flags,
    sums: Floats,
) -> None:
    """Fill `sums[:, graph]` with the frustrated weight, the content weight and the cut.

    `margins` starts as zeros, with a second row for their rounding. It and `is_field` may be empty.
    """
    (source, target, weight), margin, noise = rows, margins[0], margins[1]
    for graph in range(len(node_starts) - 1):
        first = node_starts[graph]
        against = lost = content = cut = 0.0
        for row in range(np.uint64(row_starts[graph]), np.uint64(row_starts[graph + 1])):
            one, other = np.uint64(first + source[row]), np.uint64(first + target[row])
            as_edge = weight[row] * _SIGNS[unsigned(camps[one] != camps[other])]
            field = len(is_field) > 0 and is_field[row]
            agreement = as_edge * _SIGNS[unsigned(field & (camps[one] < 0))]
            frustrated[row] = agreement < 0
            # Neumaier's sum: light rows still count after a heavy one.
            cost, before = max(-agreement, 0.0), against
            against += cost
            lost += max(before, cost) - against + min(before, cost)
            content += max(agreement, 0.0)
            cut += (as_edge - weight[row]) * 0.5
            if len(margin):
                far = agreement * (one != other)
                near = agreement * ((one != other) | field)
                margin[one] += near
                margin[other] += far
                noise[one] += abs(near) * 2.0**-50
                noise[other] += abs(far) * 2.0**-50
        sums[0, graph], sums[1, graph], sums[2, graph] = against + lost, content, cut
    for node in range(len(margin)):
        # 0.1 + 0.2 - 0.3 is a tie.
        margin[node] = 0.0 if abs(margin[node]) <= noise[node] else margin[node]
