"""The small records that a run hands back."""

from dataclasses import dataclass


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
    frustration: float
    energy: float
    lower_bound: float
    # Nodes, since the previous run.
    joined: int
    left: int
    switched: int
    # The first few messages of graphs that are not `ok`. They hold users' text.
    errors: tuple[str, ...]
    # Seconds by the clock, per stage.
    timings: dict[str, float]
