"""Random graphs with planted camps, whose optimum is known."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from signsplit.importing.edge_file import write_edge_file
from signsplit.model.errors import InputError
from signsplit.model.planted_spec import PlantedSpec

MOST_ROWS = 200_000_000


@dataclass(frozen=True)
class PlantedSummary:
    """What was generated, summed over the graphs."""

    graphs: int
    nodes: int
    rows: int
    hostile_share: float
    planted_frustration: int

    def lines(self) -> list[str]:
        bound = "at most " if self.planted_frustration else ""
        return [
            f"graphs: {self.graphs:,}, nodes: {self.nodes:,}, rows: {self.rows:,}, "
            f"hostile: {self.hostile_share:.1%}",
            f"The least frustration is {bound}{self.planted_frustration:,}.",
        ]


def write_planted(out: str, spec: PlantedSpec) -> PlantedSummary:
    """Write the graphs as one Parquet file."""
    edges, summary = planted_edges(spec)
    write_edge_file(edges, out)
    return summary


def planted_edges(spec: PlantedSpec) -> tuple[pa.Table, PlantedSummary]:
    """Draw distinct directed pairs: friendly within a camp and hostile across, but for noise."""
    nodes, edges = spec.nodes, max(1, round(spec.nodes * spec.degree))
    if spec.degree > nodes - 1:
        raise InputError(f"{nodes} nodes allow a degree of at most {nodes - 1}; lower --degree.")
    if spec.graphs * max(edges, nodes) > MOST_ROWS:
        raise InputError(f"one file takes at most {MOST_ROWS:,} generated rows; ask for fewer.")
    rng = np.random.default_rng(spec.seed)
    pairs = [rng.choice(nodes * (nodes - 1), edges, replace=False) for _ in range(spec.graphs)]
    source, target = np.divmod(np.concatenate(pairs), nodes - 1)
    target += target >= source
    graph = np.arange(spec.graphs).repeat(edges)

    in_order = np.where(np.arange(nodes) < round(spec.camp_share * nodes), 1, -1).astype(np.int8)
    camp = rng.permuted(np.tile(in_order, (spec.graphs, 1)), axis=1)
    negated = rng.random(len(graph)) < spec.noise
    weight = camp[graph, source] * camp[graph, target]
    weight[negated] *= -1

    camp[graph, source] = camp[graph, target] = 0
    lone_graph, lone = camp.nonzero()
    graph = np.append(graph, lone_graph)
    order = graph.argsort(kind="stable")
    digits = len(str(spec.graphs - 1))
    names = pa.array([f"planted-{number:0{digits}}" for number in range(spec.graphs)])
    table = pa.table(
        {
            "graph_id": names.take(graph[order]),
            "source": np.append(source, lone)[order],
            "target": np.append(target, lone)[order],
            "weight": np.append(weight, np.zeros(len(lone), np.int8))[order],
        }
    )
    hostile = float((weight < 0).mean())
    return table, PlantedSummary(
        spec.graphs, spec.graphs * nodes, len(table), hostile, int(negated.sum())
    )
