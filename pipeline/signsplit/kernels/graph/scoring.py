"""The objective, from the input rows."""

import numpy as np

from signsplit.kernels.jit import Flags, Floats, Int8s, Int32s, Int64s, kernel


@kernel
def score_rows(
    node_starts: Int64s,
    row_starts: Int64s,
    rows: tuple[Int32s, Int32s, Floats],
    is_field: Flags,
    camps: Int8s | Int32s,
    margin: Floats,
    frustrated: Flags,
    sums: Floats,
) -> None:
    """Fill `sums[:, graph]` with the frustrated weight, the content weight and the cut.

    `is_field` and `margin` may be empty.
    """
    source, target, weight = rows
    noise = np.zeros(len(margin))
    for graph in range(len(node_starts) - 1):
        first = node_starts[graph]
        against = lost = content = cut = 0.0
        for row in range(np.uint64(row_starts[graph]), np.uint64(row_starts[graph + 1])):
            one, other = np.uint64(first + source[row]), np.uint64(first + target[row])
            together = 2 * (camps[one] == camps[other]) - 1
            # Products in place of branches, as fields and edges alternate at random.
            field = len(is_field) > 0 and is_field[row]
            agreement = weight[row] * (together + field * (camps[one] - 1))
            frustrated[row] = agreement < 0
            # Neumaier's sum: light rows still count after a heavy one.
            cost, before = max(-agreement, 0.0), against
            against += cost
            lost += max(before, cost) - against + min(before, cost)
            content += max(agreement, 0.0)
            cut -= weight[row] * (together < 0)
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
