import networkx as nx
import pyarrow.parquet as pq
import pytest

from signsplit.importing.generating import planted_edges, write_planted
from signsplit.model.errors import InputError
from signsplit.model.planted_spec import PlantedSpec


def test_graphs_have_the_asked_size_and_no_frustration(tmp_path):
    spec = PlantedSpec(graphs=12, nodes=50, degree=1, camp_share=0.7)
    summary = write_planted(str(tmp_path / "new" / "g.parquet"), spec)
    table = pq.read_table(tmp_path / "new" / "g.parquet").to_pandas()
    assert (summary.rows, summary.planted_frustration) == (len(table), 0)
    assert table.graph_id.nunique() == 12
    for _, rows in table.groupby("graph_id"):
        assert {*rows.source, *rows.target} == set(range(50))
        edges = [(u, v, w) for _, u, v, w in rows.to_numpy() if w]
        assert len({(u, v) for u, v, _ in edges if u != v}) == 50
        # A graph is balanced when no node meets its own opposite in the double cover.
        cover = nx.Graph(((u, side), (v, side * w)) for u, v, w in edges for side in (1, -1))
        assert not any(nx.has_path(cover, (u, 1), (u, -1)) for u, _, _ in edges)


def test_camp_share_and_noise_show_in_the_signs():
    complete = {"nodes": 10, "degree": 9}
    assert planted_edges(PlantedSpec(**complete, camp_share=0.7))[1].hostile_share == 42 / 90
    table, summary = planted_edges(PlantedSpec(**complete, camp_share=1, noise=0.3))
    assert 15 < summary.planted_frustration == table["weight"].to_pylist().count(-1) < 40


def test_the_seed_decides_the_graph():
    first, again, other = (planted_edges(PlantedSpec(seed=seed))[0] for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize(
    ("name", "spec", "message"),
    [
        ("g.parquet", {"nodes": 4, "degree": 4}, "at most 3"),
        ("g.parquet", {"nodes": 10**9}, "ask for fewer"),
        ("g.csv", {}, "ends in .parquet"),
    ],
)
def test_impossible_requests_are_refused(tmp_path, name, spec, message):
    with pytest.raises(InputError, match=message):
        write_planted(str(tmp_path / name), PlantedSpec(**spec))
