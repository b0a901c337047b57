"""The gradient method: RMSProp on the L1 loss of the directed energy, then the signs."""

import numpy as np
from numpy.typing import NDArray

from signsplit.kernels.anneal.gradient import descend_gradient
from signsplit.kernels.jit import working_time
from signsplit.methods.two_camps.anchors import Anchors
from signsplit.methods.two_camps.population import camps_in, in_every_lane
from signsplit.methods.two_camps.scoring import score
from signsplit.model.clock import Clock
from signsplit.model.graph import Camps, GraphBatch
from signsplit.model.result import Result, StopReason
from signsplit.model.solver_settings import SolverSettings

# Row visits between two looks at the clock: a few milliseconds.
_CALL_WORK = 2**21
# A call first sums the weights, which would be much of the cost of a single step.
_FEWEST_STEPS_PER_CALL = 5


def gradient_camps(
    graphs: GraphBatch, settings: SolverSettings, restart: int, clock: Clock
) -> Camps:
    """One restart's signs, after all its steps or those that there is time for."""
    states, optimiser = np.empty((3, graphs.node_starts[-1])), (settings.step_size, settings.decay)
    given = graphs.node_starts, graphs.row_starts, graphs.rows, optimiser, np.uint64(settings.seed)
    per_call = max(_CALL_WORK // (len(graphs.weight) + 1), _FEWEST_STEPS_PER_CALL)
    for first in range(0, settings.steps, per_call):
        descend_gradient(*given, restart, (first, min(first + per_call, settings.steps)), states)
        if clock.expired():
            break
    return np.where(states[0] < 0, np.int8(-1), np.int8(1))


def first_answer(
    graphs: GraphBatch, settings: SolverSettings, pins: Camps | None, clock: Clock
) -> Camps:
    """Restart 0, from which the full search starts."""
    anchors = Anchors(graphs, pins)
    camps = gradient_camps(anchors.graphs, settings, 0, clock)
    return camps_in(anchors.released(in_every_lane(camps)))


def solve_by_gradient(
    graphs: GraphBatch,
    settings: SolverSettings,
    start: Camps | None,
    pins: Camps | None,
    clock: Clock,
) -> Result:
    """Keep each graph's best restart. With no budget given there is one."""
    began, anchors = working_time(), Anchors(graphs, pins)
    wanted = settings.restarts or (2**62 if settings.time_limit else 1)
    enough = settings.target or 0.0
    best, least = np.ones(graphs.node_starts[-1], np.int8), np.full(len(graphs), np.inf)
    values, restarts = [], np.zeros(len(graphs), np.int64)

    def offer(camps: Camps, wanting: NDArray[np.bool_]) -> NDArray[np.float64]:
        camps = camps_in(anchors.released(in_every_lane(camps)))
        frustration = score(graphs, camps).frustration
        gains = (frustration < least) & wanting
        np.copyto(best, camps, where=gains.repeat(graphs.node_counts))
        np.copyto(least, frustration, where=gains)
        return frustration

    for restart in range(wanted):
        restarts += least > enough
        values.append(
            offer(gradient_camps(anchors.graphs, settings, restart, clock), least > enough)
        )
        if clock.expired() or (least <= enough).all():
            break
    if start is not None:
        offer(anchors.anchored(np.where(start == 0, best, start)), least > 0)
    ran = np.arange(len(values)) < restarts[:, None]
    spent = StopReason.RESTARTS if settings.restarts else StopReason.EFFORT
    reason = np.select(
        [least == 0, least <= enough, (restarts < wanted) | clock.expired()],
        [StopReason.OPTIMAL, StopReason.TARGET, StopReason.TIME],
        spent,
    )
    return Result(
        scores=score(graphs, best),
        agreement=np.ones(len(best), np.float32),
        lower_bound=np.zeros(len(graphs)),
        optimal=least == 0,
        restarts=restarts,
        stop_reason=reason.astype(np.int8),
        seconds=(working_time() - began) * graphs.row_counts / max(len(graphs.weight), 1),
        restart_frustration=np.transpose(values)[ran] if settings.restarts else np.empty(0),
    )
