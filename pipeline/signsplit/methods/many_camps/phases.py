"""What each phase of the search hands on, and the best that can be made of it all."""

from dataclasses import dataclass

import numpy as np

from signsplit.kernels.jit import Flags, Floats, Int32s, Int64s
from signsplit.kernels.many_camps.level import Level
from signsplit.methods.many_camps.levels import Contraction, frustrations, per_node
from signsplit.methods.method import Known, PhaseResult, RestartResult
from signsplit.model.clock import Clock

_MOST_LEADERS = 6


@dataclass(frozen=True, kw_only=True)
class Initial(PhaseResult):
    """Of all components. The later results are of those that this one left open."""

    camps: Int32s
    values: Floats
    bounds: Floats
    open_components: Flags
    restart_counts: Int64s


@dataclass(frozen=True, kw_only=True)
class Later(PhaseResult):
    leaders: Int32s
    """Rows of camps. In each component the best comes first."""
    values: Floats
    """By row and component."""
    bounds: Floats


@dataclass(frozen=True, kw_only=True)
class Restarted(Later, RestartResult):
    pass


class Remainder:
    """The components that the initial search left open."""

    def __init__(self, whole: Level, initial: Initial, clock: Clock) -> None:
        self.initial, chosen = initial, initial.open_components
        self.selection = Contraction.selection(whole, chosen, clock)
        self.level = self.selection.level
        self.first = self.result(self.selection.down(initial.camps), initial.bounds[chosen])

    def result(self, camps: Int32s, bounds: Floats) -> Later:
        values = frustrations(self.level, camps)
        return Later(leaders=camps[None].copy(), values=values[None], bounds=bounds.copy())

    def among_all(self, values: Floats, bounds: Floats) -> tuple[Floats, Floats]:
        of_all = np.array([self.initial.values, self.initial.bounds])
        of_all[:, self.initial.open_components] = values, bounds
        return of_all[0], of_all[1]

    def best_known(self, known: Known) -> Later:
        timed = [each for each in known if type(each) is Later]
        return self.best_of([*Restarted.in_order(known), *timed, self.first])

    def best_of(self, results: list[Later]) -> Later:
        """Ties go to the earlier result, so it does not matter how a list is cut up and joined."""
        values = np.vstack([each.values for each in results])
        ranks = np.argsort(values, axis=0, kind="stable")[:_MOST_LEADERS]
        rows = [row for each in results for row in each.leaders]
        leaders = np.empty((len(ranks), len(rows[0])), np.int32)
        for place, rank in enumerate(ranks):
            for row in np.unique(rank):
                np.copyto(leaders[place], rows[row], where=per_node(self.level, rank == row))
        bounds = np.max([each.bounds for each in results], axis=0)
        return Later(leaders=leaders, values=np.take_along_axis(values, ranks, 0), bounds=bounds)
