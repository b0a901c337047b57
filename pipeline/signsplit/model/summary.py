"""The small records that a run hands back."""

from dataclasses import dataclass

SIGNIFICANT = 0.05


@dataclass(frozen=True)
class PlanSummary:
    """What a run would do. Memory is in bytes."""

    files: int
    rows: int
    graphs: int
    shards: int
    largest_graph_rows: int
    # Graphs that are known not to fit in a worker's memory.
    refused: int
    # Whether rows had to be regrouped, because graphs were interleaved in the input.
    regrouped: bool
    workers: int
    memory_needed: int
    memory_per_worker: int
    # Roughly, if no proof ends a search early, and without start-up.
    seconds: float


@dataclass(frozen=True)
class RunSummary:
    """A published run."""

    run_id: str
    path: str
    max_camps: int | str
    graphs: int
    ok: int
    invalid: int
    failed: int
    reused: int
    # Graphs of the previous run that the input lacks.
    gone: int
    first_gone: tuple[str, ...]
    # Graphs that were searched again because their stored result was damaged.
    damaged: int
    # Graphs whose search a deadline or `stop` ended early.
    cut_short: int
    optimal: int
    # Summed over the `ok` graphs.
    nodes: int
    edges: int
    camp_count: int
    # Rows from a node to itself with a weight, in graphs without fields.
    self_loops: int
    fields: int
    frustration: float
    energy: float
    cut: float
    lower_bound: float
    # Nodes, since the previous run.
    joined: int
    left: int
    switched: int
    # The same along a series, from each graph to the next.
    series: bool
    series_joined: int
    series_left: int
    series_switched: int
    # The first few messages of graphs that are not `ok`. They hold users' text.
    errors: tuple[str, ...]
    # Seconds by the clock, per stage.
    timings: dict[str, float]
    # With null samples. `significant` counts the graphs whose p-value is at most `SIGNIFICANT`.
    null_samples: int = 0
    null_model: str | None = None
    significant: int | None = None
    # Graphs that a deadline or `stop` left without a p-value.
    untested: int = 0
    # The same, if the run has one graph.
    null_mean: float | None = None
    z_score: float | None = None
    p_value: float | None = None
    # If triangles were counted.
    triangles: int | None = None
    balanced_triangles: int | None = None
