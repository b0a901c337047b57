"""What the engine leaves out when a deadline or a time limit is near."""

import numpy as np
import pytest

from builders import batch_of, problem_of, random_rows
from signsplit.engine import solving
from signsplit.model.clock import Clock
from signsplit.model.result import StopReason
from signsplit.model.solver_settings import SolverSettings

GRAPHS = [random_rows(np.random.default_rng(seed), 40, 200) for seed in range(30)]
ONE_BY_ONE = [
    {"time_limit": 10},
    {"prove": 10},
    {"target_cut": 1e6},
    {"restarts": 999, "target": 0},
]


def calls_of(method, name, monkeypatch):
    calls, call = [], getattr(method, name)
    monkeypatch.setattr(method, name, lambda *given: calls.append(given) or call(*given))
    return calls


@pytest.mark.parametrize("camps", [2, "any"])
@pytest.mark.parametrize("budget", ONE_BY_ONE, ids=str)
def test_small_graphs_are_searched_together_and_count_as_cut_short(budget, camps, monkeypatch):
    settings = SolverSettings(max_camps=camps, **budget)
    method, graphs = solving.method_for(settings), batch_of(*GRAPHS, [(0, 1, -1.0)])
    searches = calls_of(method, "search", monkeypatch)
    result = solving.solve(problem_of(graphs), settings, method, Clock().within(0))
    assert len(searches) == 1
    assert (result.cut_short != result.optimal).all()
    assert result.stop_reason[[0, -1]].tolist() == [StopReason.DEADLINE, StopReason.OPTIMAL]


def test_with_time_enough_each_has_a_search_of_its_own(monkeypatch):
    settings = SolverSettings(target_cut=-1e6)
    searches = calls_of(method := solving.method_for(settings), "search", monkeypatch)
    result = solving.solve(problem_of(batch_of(*GRAPHS)), settings, method, Clock().within(600))
    assert len(searches) == 30 and not result.cut_short.any()


@pytest.mark.parametrize(("limit", "aligned"), [(None, True), (0.01, False)])
def test_only_the_labels_are_kept_where_settling_ties_would_overrun(limit, aligned, monkeypatch):
    monkeypatch.setattr(solving, "_ALIGNING_SECONDS_PER_ROW", 1.0)
    settings, graph = SolverSettings(time_limit=limit), batch_of(GRAPHS[0])
    first = solving.solve(problem_of(graph), settings, method := solving.method_for(settings))
    alignments, start = calls_of(method, "align", monkeypatch), -first.scores.camp
    camps = solving.solve(problem_of(graph, start=start), settings, method).scores.camp
    assert bool(alignments) == aligned
    assert np.count_nonzero(camps == start) >= len(start) / 2
