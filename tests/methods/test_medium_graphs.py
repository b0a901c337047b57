"""Collections of graphs that are too large for one short anneal, and too many for a long search."""

import numpy as np
import pytest

from builders import batch_of, random_rows, solved
from signsplit.methods.many_camps import effort, first_search
from signsplit.methods.two_camps.initial import DefaultSearch
from signsplit.model.solver_settings import SolverSettings


def neighbourhoods(random, nodes):
    """Real weights between nodes that are near each other on a ring."""
    sources = np.arange(4 * nodes) % nodes
    targets = (sources + random.integers(1, 9, len(sources))) % nodes
    return list(zip(sources, targets, random.normal(0.1, 1, len(sources)), strict=True))


def collection(*sizes):
    return batch_of(*(neighbourhoods(np.random.default_rng(k), n) for k, n in enumerate(sizes)))


@pytest.mark.parametrize("max_camps", [2, 3, "any"])
def test_a_graph_gets_the_same_camps_alone_as_among_others(max_camps):
    graphs, settings = collection(40, 100, 100, 120, 300, 300), SolverSettings(max_camps=max_camps)
    alone = [solved(graphs.between(k, k + 1), settings).scores.camp for k in range(len(graphs))]
    assert (solved(graphs, settings).scores.camp == np.concatenate(alone)).all()


def test_two_passes_that_agree_spare_most_graphs_a_search_of_their_own(monkeypatch):
    graphs, searched = collection(*[100] * 30), []
    thorough = solved(graphs, SolverSettings(restarts=128)).scores.frustration
    monkeypatch.setattr(DefaultSearch, "_go_on", lambda _, graph, *rest: searched.append(graph))
    assert solved(graphs, SolverSettings()).scores.frustration == pytest.approx(thorough)
    assert len(searched) <= 3


def test_a_chain_improves_on_bytes_where_nodes_have_many_neighbours(monkeypatch):
    random, settings = np.random.default_rng(0), SolverSettings(max_camps="any")
    glass = list(
        zip(*random.integers(1000, size=(2, 12_000)), random.normal(size=12_000), strict=True)
    )
    graphs = batch_of(glass, neighbourhoods(random, 300))
    chained = solved(graphs, settings).scores.frustration
    assert chained[0] == solved(graphs.between(0, 1), settings).scores.frustration[0]

    monkeypatch.setattr(first_search, "_CHAINED_DEGREE", np.inf)
    in_bytes = solved(graphs, settings).scores.frustration
    assert chained[0] < 0.995 * in_bytes[0]
    assert chained[1] == in_bytes[1]


def test_an_anneal_that_is_rushed_does_no_worse_than_grouping(monkeypatch):
    """One sweep leaves borders all along a ring of friends."""
    rows = neighbourhoods(np.random.default_rng(0), 2000)
    graphs = batch_of([(u, v, w + 1.5) for u, v, w in rows])
    monkeypatch.setattr(effort, "byte_sweeps", lambda nodes, *_: np.ones(len(nodes), np.int64))
    monkeypatch.setattr(first_search.FirstSearch, "go_on", lambda *_: None)
    settings = SolverSettings(max_camps="any", time_limit=60, target=1e9)

    unaware = solved(graphs, settings).scores.frustration
    monkeypatch.setattr(first_search, "_BYTE_SECONDS_PER_WORK", np.inf)
    assert solved(graphs, settings).scores.frustration < 0.8 * unaware


@pytest.mark.parametrize(("reach", "left"), [(8000, True), (9, False)])
def test_only_a_large_random_glass_is_left_to_chains_uncrossed(reach, left, monkeypatch):
    rows = random_rows(np.random.default_rng(0), 8000, 40_000)
    graphs, crossed = batch_of([(u, (u + v % reach) % 8000, w) for u, v, w in rows]), []

    def recorded(components, restarts, *_, among):
        crossed.append(among.any())
        return restarts.best(components)

    monkeypatch.setattr("signsplit.methods.two_camps.initial.recombine_lanes", recorded)
    solved(graphs, SolverSettings(target=1e9))
    assert crossed == [not left]
