"""A run that leaves nothing behind: its folder is in this process's memory."""

import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from signsplit.io import storage
from signsplit.io.input.dataset import Dataset
from signsplit.io.results.history import stored_files
from signsplit.io.results.published import PublishedRun
from signsplit.model.run_settings import RunSettings
from signsplit.model.summary import RunSummary
from signsplit.run.stages import run_stages
from signsplit.runtime.executor import Executor, Progress

_ROW_GROUP_ROWS = 262_144


@dataclass(frozen=True)
class LoadedRun(PublishedRun):
    """A run that holds its tables, and so outlasts its folder."""

    tables: dict[str, pa.Table] = field(repr=False)

    def read(
        self, table: str, columns: Sequence[str] | None = None, filters: Any = None
    ) -> pa.Table:
        if table not in self.tables:
            return super().read(table)
        rows = self.tables[table]
        if filters is not None:
            rows = rows.filter(pq.filters_to_expression(filters))
        return rows if columns is None else rows.select(columns)

    def __repr__(self) -> str:
        sizes = (f"{name}={len(rows):,} rows" for name, rows in self.tables.items() if len(rows))
        return f"LoadedRun({', '.join(size for size in sizes if not size.startswith('_'))})"


@contextmanager
def memory_folder() -> Iterator[str]:
    folder = f"{storage.MEMORY}{uuid.uuid4().hex}"
    try:
        yield folder
    finally:
        filesystem, path = storage.locate(folder)
        if filesystem.exists(path):
            filesystem.rm(path, recursive=True)


def as_input(table: pa.Table, url: str) -> str:
    """Put a table where a run can read it, packed as little as Parquet allows."""
    content = pa.BufferOutputStream()
    pq.write_table(
        table,
        content,
        row_group_size=_ROW_GROUP_ROWS,
        compression="none",
        use_dictionary=[field.name for field in table.schema if pa.types.is_dictionary(field.type)],
        write_statistics=[f.name for f in table.schema if not pa.types.is_signed_integer(f.type)],
    )
    storage.write_whole(url, content.getvalue().to_pybytes())
    return url


def run_in_memory(
    settings: RunSettings,
    executor: Executor,
    progress: Progress | None = None,
    dataset: Dataset | None = None,
) -> tuple[RunSummary, LoadedRun]:
    """`settings.out` is within a `memory_folder`, and the executor shares this process's memory."""
    summary = run_stages(settings, executor, dataset=dataset, progress=progress)
    run = PublishedRun.open(summary.path)
    tables = {
        name: pa.concat_tables(file.read() for file in stored_files(run, name))
        for name in run.manifest["files"]
    }
    return summary, LoadedRun(run.url, run.manifest, tables)
