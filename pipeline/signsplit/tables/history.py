"""Finding and reading what a finished run says about chosen graphs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from signsplit.model.errors import InputError
from signsplit.model.graph import Camps
from signsplit.model.stretches import starts_of
from signsplit.tables.arrays import TEXT, joined, take, texts, to_arrow, to_numpy
from signsplit.tables.ids import find
from signsplit.tables.input_file import open_parquet
from signsplit.tables.schemas import STATE
from signsplit.tables.spill import Spill
from signsplit.tables.store_results import PublishedRun

PartFiles = Mapping[str, str]


@dataclass(frozen=True)
class Places:
    """For each of some graphs, its part of a run (or -1) and its row of that part's `graphs`."""

    parts: Mapping[int, PartFiles | Spill]
    part: NDArray[np.int32]
    row: NDArray[np.int32]

    @classmethod
    def of(cls, parts: Sequence[PartFiles], sizes: Sequence[int], index: NDArray[np.int64]) -> Self:
        """`index` counts through the graphs of all parts, and is -1 for an absent one."""
        starts = starts_of(np.array(sizes, np.int64))
        part = starts.searchsorted(index, "right") - 1
        rows = (index - starts[part]).astype(np.int32)
        return cls(dict(enumerate(parts)), part.astype(np.int32), rows)

    def between(self, first: int, stop: int) -> Self:
        part = self.part[first:stop]
        needed = {number: self.parts[number] for number in set(part.tolist()) - {-1}}
        return type(self)(needed, part, self.row[first:stop])


class Recalled:
    """Earlier results of some graphs. An absent graph has a row of nulls, and no nodes."""

    def __init__(self, records: pa.Table) -> None:
        # The columns of the table `graphs`, among others.
        self.graphs = records
        self.ok = find(texts(["ok"]), records["status"]) == 0
        halves = [to_numpy(records[f"fingerprint_{half}"]) for half in ("high", "low")]
        self.fingerprints = np.column_stack(halves)
        # The last good partitions, end to end.
        self.node_starts, self.node_ids = _flattened(records["node"])
        self.camp: Camps = to_numpy(_flattened(records["camp"])[1])
        self.agreement: NDArray[np.float32] = to_numpy(_flattened(records["agreement"])[1])
        self.restart_starts, restarts = _flattened(records["restart_frustration"])
        self.restart_frustration: NDArray[np.float64] = to_numpy(restarts)


def parts_of(run: PublishedRun) -> list[PartFiles]:
    """The files that hold the same graphs, for the tables that are cut alike."""
    tables = ["graphs", "nodes", "frustrated_edges", STATE]
    if run.manifest["settings"]["search"]["restarts"]:
        tables.append("restarts")
    urls = zip(*(run.files(table) for table in tables), strict=True)
    return [dict(zip(tables, part, strict=True)) for part in urls]


def read_part(url: str, columns: list[str] | None = None) -> pa.Table:
    try:
        with open_parquet(url) as file:
            return file.read(columns, use_threads=False)
    except (FileNotFoundError, InputError) as error:
        raise _damaged(url) from error


def _damaged(url: str) -> InputError:
    return InputError(
        f"{url}, a result of the last run, is missing or damaged. Restore it or pass --fresh."
    )


def read_ids(parts: Sequence[PartFiles]) -> list[pa.ChunkedArray]:
    return [read_part(files["graphs"], ["graph_id"])["graph_id"] for files in parts]


def node_type_of(run: PublishedRun) -> pa.DataType:
    """The type of the node ids that a run hands on."""
    counts = run.manifest["counts"]
    if counts["ok"] == counts["graphs"]:
        kind = read_part(run.files("frustrated_edges")[0], ["source"]).schema[0].type
    else:
        kind = read_part(run.files(STATE)[0], ["last_good_nodes"]).schema[0].type.value_type
    return kind if pa.types.is_integer(kind) else TEXT


def recall(places: Places, node_type: pa.DataType) -> Recalled | None:
    """Read the results at these places; None if there are none."""
    if not places.parts:
        return None
    pieces: list[pa.Table] = []
    order = np.full(len(places.part), -1)
    for number, part in places.parts.items():
        held = np.flatnonzero(places.part == number)
        rows = places.row[held]
        if isinstance(part, Spill):
            records = pa.concat_tables(part.read(int(rows.min()), int(rows.max()) + 1))
            rows = rows - rows.min()
        else:
            records = _records(part, node_type)
        order[held] = sum(map(len, pieces)) + np.arange(len(held))
        pieces.append(_picked(records, rows))
    return Recalled(_picked(pa.concat_tables(pieces), order))


def refile(
    files: PartFiles,
    rows: NDArray[np.int32],
    cuts: NDArray[np.int64],
    node_type: pa.DataType,
    folder: str,
) -> Spill:
    """Copy some graphs of a part, in this order and these sections, to recall a few at a time."""
    return Spill.of(take(_records(files, node_type), rows), cuts, folder)


def _records(files: PartFiles, node_type: pa.DataType) -> pa.Table:
    """All that a part says, as one row per graph."""
    graphs, state = read_part(files["graphs"]), read_part(files[STATE])
    nodes = read_part(files["nodes"], ["node", "camp", "agreement"])
    ok = find(texts(["ok"]), graphs["status"]) == 0
    starts = starts_of(to_numpy(graphs["nodes"]) * ok)
    if len(graphs) != len(state):
        raise _damaged(files["graphs"])
    if len(nodes) != starts[-1]:
        raise _damaged(files["nodes"])
    kept_starts, kept_ids = _flattened(state["last_good_nodes"])
    # The `ok` graphs' nodes come first and the others' last good ones after, each in order.
    both = np.append(starts, starts[-1] + kept_starts[1:])
    own = np.arange(len(ok)) + np.where(ok, 0, len(ok))

    def partitions(column: str, kept: pa.Array, kind: pa.DataType) -> pa.Array:
        lists = pa.LargeListArray.from_arrays(to_arrow(both), joined([nodes[column], kept], kind))
        return lists[: len(ok)] if ok.all() else take(lists, own)

    restarts, restart_counts = pa.nulls(0, pa.float64()), np.zeros(len(ok), np.int64)
    if "restarts" in files:
        restarts = joined(read_part(files["restarts"], ["frustration"]).columns, pa.float64())
        restart_counts = to_numpy(graphs["restarts"]) * ok
        if len(restarts) != restart_counts.sum():
            raise _damaged(files["restarts"])
    return pa.table(
        {
            **dict(zip(graphs.column_names, graphs.columns, strict=True)),
            "fingerprint_high": state["fingerprint_high"],
            "fingerprint_low": state["fingerprint_low"],
            "node": partitions("node", kept_ids, node_type),
            "camp": partitions("camp", _flattened(state["last_good_camps"])[1], pa.int8()),
            "agreement": partitions("agreement", pa.nulls(len(kept_ids)), pa.float32()),
            "restart_frustration": pa.LargeListArray.from_arrays(
                to_arrow(starts_of(restart_counts)), restarts
            ),
        }
    )


def _picked(records: pa.Table, rows: NDArray[np.integer]) -> pa.Table:
    if rows[0] >= 0 and (np.diff(rows) == 1).all():
        return records.slice(rows[0], len(rows))
    return take(records, rows)


def _flattened(lists: pa.ChunkedArray) -> tuple[NDArray[np.int64], pa.Array]:
    lengths = pc.list_value_length(lists)
    starts = starts_of(to_numpy(lengths) * to_numpy(lengths.is_valid()))
    return starts, joined([pc.list_flatten(lists)], lists.type.value_type)
