"""When a gap between a frustration and its bound is closed, given the limits of floating point."""

import numpy as np

from signsplit.kernels.graph.coalescing import frustration_steps
from signsplit.kernels.graph.couplings import Couplings
from signsplit.kernels.graph.precision import measure_weights
from signsplit.kernels.jit import Flags, Floats
from signsplit.model.graph import GraphBatch

# A proof for real weights may leave this share of the frustration, and of a light weight. The
# second keeps a few heavy edges from hiding all the others.
_OF_FRUSTRATION, _OF_LIGHT_WEIGHT = 1e-9, 1e-3


def narrowed(gaps: Floats, searched: Floats, steps: Floats) -> Floats:
    """Gaps rounded down to what two partitions can differ by."""
    divisors = np.where(steps > 0, steps, 1)
    with np.errstate(over="ignore"):
        whole = np.floor(gaps / divisors + np.minimum(_OF_FRUSTRATION * searched / divisors, 0.5))
    return np.where((steps > 0) & np.isfinite(whole), whole * divisors, gaps)


class Precision:
    """Every array has one value per graph."""

    def __init__(self, graphs: GraphBatch, couplings: Couplings, *, two_camps: bool = True) -> None:
        grains, lights = measure_weights(graphs.row_starts, graphs.weight)
        steps = np.empty(len(graphs))
        frustration_steps(couplings, graphs.node_starts, two_camps, grains, steps)
        self.steps = np.maximum(steps, grains)
        """Any two frustrations differ by a multiple of this, or it is 0."""
        self.lights = lights
        self._slack = _OF_LIGHT_WEIGHT / 2 * lights
        # Each addition changes a partition's cost by a share of that cost, and these are the most
        # that follow one another: along parallel rows, merged nodes and the final sums.
        edges = np.diff(couplings.starts[graphs.node_starts]) // 2
        additions = graphs.node_counts + (graphs.row_counts - edges).clip(0) + 8
        self._rounding = np.where(grains > 0, 0, 2.0**-50 * additions)

    def tolerance(self, searched: Floats) -> Floats:
        """The share of the searched frustration by which a bound may miss and still be a proof."""
        allowed = np.minimum(_OF_FRUSTRATION / 2 * searched, self._slack)
        return np.divide(allowed, searched, out=np.zeros(len(searched)), where=searched > 0)

    def leeway(self, target: float) -> Floats:
        """By how much a sum may lie above `target` through rounding alone."""
        return np.minimum(1e-12 * target, self._slack)

    def closed(self, gaps: Floats, searched: Floats) -> Flags:
        """Whether more search could show nothing more."""
        return narrowed(gaps, searched, self.steps) <= self.tolerance(searched) * searched

    def certified(
        self, frustration: Floats, gaps: Floats, searched: Floats
    ) -> tuple[Floats, Flags]:
        """The lower bound, with rounding allowed for, and whether it proves `frustration`."""
        rounding = self._rounding * frustration
        optimal = (frustration == 0) | self.closed(gaps, searched) & (rounding <= self._slack)
        bound = (frustration - narrowed(gaps, searched, self.steps) - rounding).clip(0)
        return np.where(
            optimal, frustration, np.minimum(bound, np.nextafter(frustration, 0))
        ), optimal
