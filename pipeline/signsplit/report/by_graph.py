"""Reading the rows of some graphs, in one scan of a table."""

from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from signsplit.io.arrays import joined, take
from signsplit.io.ids import Ids, find
from signsplit.io.results.published import PublishedRun
from signsplit.model.segments import starts_of


def rows_of(run: PublishedRun, table: str, ids: Ids) -> pa.Table:
    return run.read(table, filters=pc.field("graph_id").isin(joined([ids], ids.type)))


def by_graph(rows: pa.Table, ids: Ids) -> list[pa.Table]:
    """A table for each of the ids. Other graphs' rows are dropped."""
    owner = find(ids, rows["graph_id"]) + 1
    rows = take(rows, np.argsort(owner, kind="stable"))
    starts = starts_of(np.bincount(owner, minlength=len(ids) + 1))[1:]
    return [rows[first:stop] for first, stop in pairwise(starts.tolist())]
