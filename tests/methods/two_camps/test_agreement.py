import numpy as np

from builders import batch_of
from signsplit.methods.two_camps.agreement import realigned_agreement


def test_only_a_node_that_moved_within_its_component_changes_its_agreement():
    # Node 3 is torn between 0 and 1; nodes 4 and 5 are a component of their own.
    graphs = batch_of([(0, 1, -5), (1, 2, 5), (3, 0, 1), (3, 1, 1), (4, 5, 1)])
    agreement = np.array([1, 1, 1, 0.75, 1, 1], np.float32)
    found = np.array([1, -1, -1, 1, 1, 1], np.int8)
    for flips, expected in [
        ([-1, -1, -1, -1, -1, -1], 0.75),
        ([1, 1, 1, 1, -1, -1], 0.75),
        ([1, 1, 1, -1, -1, -1], 0.25 + 1 / 64),
        ([-1, -1, -1, 1, 1, 1], 0.25 + 1 / 64),
    ]:
        result = realigned_agreement(graphs, agreement, found, found * np.int8(flips), None)
        assert result.tolist() == [1, 1, 1, expected, 1, 1] and result.dtype == np.float32
