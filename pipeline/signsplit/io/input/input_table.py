"""A table in this process's memory as the input of a run."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import pyarrow as pa

from signsplit.io.input.columns import Role, common_type
from signsplit.io.input.dataset import Dataset, check_camp_tables
from signsplit.io.input.fields import IS_FIELD
from signsplit.io.input.input_file import ALL_ROLES, BATCH_ROWS, InputFile
from signsplit.io.input.stamps import Stamp
from signsplit.model.run_settings import RunSettings

# Each chunk costs some Python, and a table that was put together may have one per graph.
_LEAST_CHUNK_ROWS = 10_000
# Arrow tables are immutable.
_UNCHANGING = Stamp(content="", modified=0, checked_bytes=0, status="")


@dataclass(frozen=True)
class InputTable(InputFile):
    table: pa.Table = field(kw_only=True, repr=False)

    def read(self, first: int, stop: int, roles: tuple[Role, ...]) -> Iterator[pa.Table]:
        for batch in self.table[first:stop].to_batches(BATCH_ROWS):
            if len(batch):
                yield self._normalised(batch, roles)


def dataset_of(edges: pa.Table, settings: RunSettings) -> Dataset:
    """`edges` has rows, and a column of a plain type that is named after each role."""
    if max(column.num_chunks for column in edges.columns) > len(edges) // _LEAST_CHUNK_ROWS + 1:
        edges = edges.combine_chunks()
    graph_type = common_type([edges["graph"].type])
    node_type = common_type([edges["source"].type, edges["target"].type])
    table = InputTable(
        settings.inputs[0],
        _UNCHANGING,
        cuts=(*range(0, len(edges), BATCH_ROWS), len(edges)),
        columns={role: role for role in ALL_ROLES},
        constants={},
        types=dict(zip(ALL_ROLES, (graph_type, node_type, node_type, pa.float64()), strict=True)),
        is_field=IS_FIELD if IS_FIELD in edges.column_names else None,
        table=edges,
    )
    graph_bytes, *ends = (max(edges[role].nbytes // len(edges), 8) for role in ALL_ROLES[:3])
    row_bytes = graph_bytes + 2 * max(ends) + 8
    return Dataset(
        (table,), graph_type, node_type, max(ends), row_bytes, *check_camp_tables(settings)
    )
