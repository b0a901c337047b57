"""Which nodes' camps can be compared with one another."""

import numpy as np
from numpy.typing import NDArray

from signsplit.kernels.graph.components import label_components
from signsplit.model.graph import GraphBatch


def components_of(graphs: GraphBatch) -> NDArray[np.int32]:
    """Each node's component under the rows whose weight is not zero.

    Within a graph, components are numbered from 0 in the order of their first nodes.
    """
    labels = np.empty(graphs.node_starts[-1], np.int32)
    label_components(graphs.node_starts, graphs.row_starts, graphs.rows, labels)
    return labels
