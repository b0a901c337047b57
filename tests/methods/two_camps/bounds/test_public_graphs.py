"""Bounds on public graphs, against their published values."""

import csv

import pyarrow.parquet as pq
import pytest

from builders import shared_data, solved
from signsplit.api.inputs import named_graph
from signsplit.model.solver_settings import SolverSettings


def listings():
    with shared_data("reference.csv").open(encoding="utf-8") as file:
        return {listing["graph_id"]: listing for listing in csv.DictReader(file)}


def outcome(listing, **settings):
    """The frustration, the bound and whether they are said to meet."""
    rows = pq.read_table(
        shared_data(listing["file"]), filters=[("graph_id", "=", listing["graph_id"])]
    )
    columns = {role: role for role in ("source", "target", "weight")}
    graph = named_graph(rows.select(list(columns)), columns, None).batch
    result = solved(graph, SolverSettings(**settings))
    return result.scores.frustration[0], result.lower_bound[0], result.optimal[0]


def test_every_published_optimum_of_a_real_network_is_proved():
    real = [each for each in listings().values() if each["family"] == "signed-real"]
    published = [each for each in real if each["status"] == "proved"]
    assert len(published) == 51
    for listing in published:
        optimum = float(listing["published_frustration"])
        assert outcome(listing, prove=60) == (optimum, optimum, True), listing["graph_id"]


def test_no_bound_on_a_max_cut_graph_is_above_its_published_value():
    for listing in listings().values():
        if listing["file"].startswith("maxcut/"):
            _, bound, _ = outcome(listing, time_limit=0.02, prove=0.04)
            assert bound <= float(listing["published_frustration"]), listing["graph_id"]


@pytest.mark.parametrize(
    ("name", "optimum"),
    [("wiki_elections", 14903), ("toll_like", 610), ("g05_60.0", 349), ("t3g5_5555", 3982715)],
)
def test_graphs_that_the_greedy_packing_leaves_open_are_proved(name, optimum):
    assert outcome(listings()[name], prove=300) == (optimum, optimum, True)
