"""From the best partition of the components to what is reported for each graph."""

from dataclasses import replace

import numpy as np

from signsplit.kernels.jit import Floats
from signsplit.methods.method import RESTARTS_PER_BATCH, Known
from signsplit.methods.two_camps.components import Incumbent
from signsplit.methods.two_camps.phases import Initial, Restarted
from signsplit.methods.two_camps.population import in_every_lane
from signsplit.methods.two_camps.presolve import Presolved
from signsplit.model.result import Result


def postsolve(
    presolved: Presolved, best: Incumbent, gaps: Floats, known: Known, restarts: int | None
) -> Result:
    """`gaps` says how far each graph may lie above its optimum."""
    initial, searched = Initial.first_of(known), presolved.per_graph(best.values)
    # Lane 0 holds the answer, and the others a tied restart where there is one.
    lanes = np.where(best.values < initial.best.values, 0, initial.tied_lanes) & ~np.uint64(1)
    words = in_every_lane(best.camps)
    words ^= (words ^ initial.ties) & presolved.components.per_node(lanes)
    scores, agreement = presolved.restored(words)
    bound, optimal = presolved.precision.certified(scores.frustration, gaps, searched)
    result = replace(Result.plain(scores), agreement=agreement, lower_bound=bound, optimal=optimal)
    if not restarts:
        later = sum(each.restarts for each in known)
        return replace(result, restarts=RESTARTS_PER_BATCH * initial.anneals + later)

    batches = [each.restart_values for each in Restarted.in_order(known)]
    values = np.hstack(batches or [initial.lane_values])[:, :restarts]
    # A graph that the initial search settled needed no more restarts than that search's own.
    settled = presolved.per_graph(initial.open_components.astype(float)) == 0
    values[settled, :RESTARTS_PER_BATCH] = initial.lane_values[settled, :restarts]
    ran = ~settled[:, None] | (np.arange(values.shape[1]) < RESTARTS_PER_BATCH)
    return result.listing(scores.frustration[:, None] + (values - searched[:, None]).clip(0), ran)
