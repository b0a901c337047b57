"""From the findings of a search to what is reported for each graph."""

from collections.abc import Sequence

import numpy as np

from signsplit.kernels.jit import Flags, Floats
from signsplit.methods.two_camps.components import Incumbent
from signsplit.methods.two_camps.effort import RESTARTS_PER_BATCH
from signsplit.methods.two_camps.phases import Blocks, Exploration, Finding, Opening
from signsplit.methods.two_camps.population import in_every_lane
from signsplit.methods.two_camps.presolve import Presolved
from signsplit.model.result import Result, StopReason
from signsplit.model.solver_settings import SolverSettings


def concluded(
    problem: Presolved,
    settings: SolverSettings,
    best: Incumbent,
    bounds: Floats,
    opening: Opening,
    known: Sequence[Finding],
) -> Result:
    # Lane 0 holds the answer, and the others a tied restart where there is one.
    lanes = np.where(best.values < opening.best.values, 0, opening.tied_lanes) & ~np.uint64(1)
    words = in_every_lane(best.camps)
    words ^= (words ^ opening.ties) & problem.components.per_node(lanes)
    scores, agreement = problem.restored(words)
    lower_bound, optimal = problem.precision.certified(
        scores.frustration, *problem.gaps(best.values, bounds)
    )

    anneals = opening.anneals + sum(each.anneals for each in known if isinstance(each, Exploration))
    restarts, restart_frustration = RESTARTS_PER_BATCH * anneals, np.empty(0)
    spent = StopReason.TIME if settings.time_limit else StopReason.EFFORT
    if settings.restarts:
        values, ran = _restart_values(problem, opening, known, settings.restarts)
        above_best = np.maximum(values - problem.per_graph(best.values)[:, None], 0)
        restarts, restart_frustration = (
            ran.sum(axis=1),
            (scores.frustration[:, None] + above_best)[ran],
        )
        spent = StopReason.RESTARTS if ran.shape[1] == settings.restarts else StopReason.TIME
    reason = np.where(problem.reaches(best.values, settings.target), StopReason.TARGET, spent)
    return Result(
        scores=scores,
        agreement=agreement,
        lower_bound=lower_bound,
        optimal=optimal,
        restarts=restarts,
        stop_reason=np.where(optimal, StopReason.OPTIMAL, reason).astype(np.int8),
        seconds=np.sum([finding.seconds for finding in known], axis=0),
        restart_frustration=restart_frustration,
    )


def _restart_values(
    problem: Presolved, opening: Opening, known: Sequence[Finding], wanted: int
) -> tuple[Floats, Flags]:
    """By graph and restart, the frustration of the components, and whether that restart ran.

    A graph that the opening settled needed no more restarts than the opening's own.
    """
    later = [blocks.restart_values for blocks in Blocks.in_order(known)]
    values = np.hstack(later or [opening.lane_values])[:, :wanted]
    settled = problem.per_graph(opening.open_components.astype(float)) == 0
    values[settled, :RESTARTS_PER_BATCH] = opening.lane_values[settled, :wanted]
    return values, ~settled[:, None] | (np.arange(values.shape[1]) < RESTARTS_PER_BATCH)
