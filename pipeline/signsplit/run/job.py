"""What every task of a run is told, and the range of graphs that one task gets."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from signsplit.engine.solving import method_for
from signsplit.io.canonical import MAX_ROWS
from signsplit.io.input.columns import common_type
from signsplit.io.input.dataset import Dataset
from signsplit.io.input.pins import PinsFile
from signsplit.io.input.rows import Extent
from signsplit.io.results.history import Places, check_manifest, node_types_of
from signsplit.io.results.published import PublishedRun
from signsplit.io.results.schemas import result_schemas
from signsplit.io.retries import retried
from signsplit.methods.method import Method
from signsplit.model.run_settings import RunSettings
from signsplit.model.wording import as_size
from signsplit.runtime.executor import Executor

_Counts = NDArray[np.int64]


@dataclass(frozen=True)
class Job:
    settings: RunSettings
    run_id: str
    scratch: str
    schemas: dict[str, pa.Schema]
    pins: PinsFile | None
    start: PinsFile | None
    node_bytes: int
    memory_per_worker: int
    # How many runs this one builds on. It gives `improve` new random streams.
    generation: int
    # The `keep` of the last run.
    last_keep: int

    @property
    def method(self) -> Method:
        return method_for(self.settings.search)

    @property
    def past_node_type(self) -> pa.DataType:
        """One that holds this run's node ids and those of the last."""
        return self.schemas["changes"].field("node").type

    def memory_needed(self, nodes: _Counts, rows: _Counts) -> _Counts:
        """Bytes that each graph takes at its peak, which comes in loading or in solving it."""
        loading = rows * (2 * self.node_bytes + 56)
        held = (40 if self.settings.null_samples else 16) * rows + (self.node_bytes + 16) * nodes
        return np.maximum(loading, held + self.method.memory(nodes, rows, self.settings.search))

    def refusals(self, nodes: _Counts, rows: _Counts) -> dict[int, str]:
        """Why graphs are too large, by their place in the arrays."""
        needs = self.memory_needed(nodes, rows)
        reasons = {
            graph: f"its {rows[graph]:,} rows need about {as_size(needs[graph])} of memory, and a "
            f"worker has {as_size(self.memory_per_worker)}; use workers with more memory"
            for graph in np.flatnonzero(needs > self.memory_per_worker).tolist()
        }
        for graph in np.flatnonzero(rows > MAX_ROWS).tolist():
            reasons[graph] = f"it has {rows[graph]:,} rows, and the limit is {MAX_ROWS:,}"
        return reasons


@dataclass(frozen=True)
class Shard:
    """Graphs `first` to `stop - 1` of a collection: where their rows and earlier results are."""

    first: int
    stop: int
    ids: pa.Array
    rows: _Counts
    extents: tuple[Extent, ...]
    # None when there is no previous run.
    earlier: Places | None
    # Why these graphs are to be listed as `failed`, unread.
    refusal: str | None = None


def job_for(
    settings: RunSettings,
    dataset: Dataset,
    executor: Executor,
    previous: PublishedRun | None,
    run_id: str,
    scratch: str,
) -> Job:
    if previous:
        check_manifest(previous)
    node_types = [dataset.node_type, *(retried(node_types_of, previous) if previous else [])]
    return Job(
        settings,
        run_id,
        scratch,
        result_schemas(
            settings,
            dataset.graph_type,
            dataset.node_type,
            common_type(node_types),
            marks_fields=dataset.marks_fields,
        ),
        dataset.pins,
        dataset.start,
        dataset.node_bytes,
        executor.memory_per_worker(),
        previous.manifest["generation"] + 1 if previous else 0,
        previous.manifest["settings"].get("keep", 0) if previous else 0,
    )
