"""All that a run says about each of some graphs, as one record per graph."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from signsplit.io.arrays import joined, take, texts, to_arrow, to_numpy
from signsplit.io.checksums import DamagedError, StoredFile
from signsplit.io.ids import find
from signsplit.io.results.schemas import KEPT, STATE, record_schema
from signsplit.model.camps import Camps
from signsplit.model.segments import starts_of

PartFiles = Mapping[str, StoredFile]
"""The files of the tables that are cut alike, or the file of the kept records alone."""


class StoredResults:
    """Earlier results of some graphs. An absent graph has a row of nulls, and no nodes."""

    def __init__(self, records: pa.Table) -> None:
        self.records = records
        self.ok = _is_ok(records)
        halves = [self.column(f"fingerprint_{half}") for half in ("high", "low")]
        self.fingerprints = np.column_stack(halves)
        numbered = (self.column("camp_count") > 0).any() and not (
            self.column("size_plus") + self.column("size_minus")
        ).any()
        # The last good partitions, end to end.
        self.node_starts, self.node_ids = _flattened(records["node"])
        self.camp: Camps = to_numpy(
            _flattened(records["camp"])[1], np.int32 if numbered else np.int8
        )
        self.agreement: NDArray[np.float32] = to_numpy(_flattened(records["agreement"])[1])
        self.restart_starts, restarts = _flattened(records["restart_frustration"])
        self.restart_frustration: NDArray[np.float64] = to_numpy(restarts)

    def column(self, name: str) -> NDArray[Any]:
        """A number or flag of each graph, which is 0 where there is none."""
        values = to_numpy(self.records[name])
        values[to_numpy(self.records[name].is_null())] = 0
        return values

    def kept(self, places: NDArray[np.int64], ids: pa.Array, runs_gone: int) -> pa.Table:
        """The records at `places`, to hand on. They have been gone for `runs_gone` more runs."""
        gone = to_arrow(self.column("runs_gone")[places] + runs_gone)
        records = take(self.records, places).drop_columns("runs_gone")
        return records.append_column("runs_gone", gone).append_column("graph_id", ids)


def read_records(files: PartFiles, node_type: pa.DataType) -> pa.Table:
    if "graphs" not in files:
        return _as_records(_columns(files[KEPT].read()), node_type)
    columns = _columns(files["graphs"].read())
    state = _columns(files[STATE].read())
    nodes = files["nodes"].read(["node", "camp", "agreement"])
    restarts = files["restarts"].read(["frustration"]).columns if "restarts" in files else []
    try:
        columns |= state
        graphs = pa.table(columns)
        ok = _is_ok(graphs)
        starts = starts_of(to_numpy(graphs["nodes"]) * ok)
        _check_camps(files["nodes"], nodes, starts, to_numpy(graphs["size_plus"]) * ok)
        columns |= {name: _lists(starts, nodes[name]) for name in nodes.column_names}
        if "last_good_nodes" in state:  # Format 1 has the bad graphs' partitions there.
            own = np.arange(len(ok)) + np.where(ok, 0, len(ok))
            for name, kind in (("node", node_type), ("camp", pa.int8())):
                both = joined([columns[name], state[f"last_good_{name}s"]], pa.large_list(kind))
                columns[name] = take(both, own)
        if "restarts" in files:
            counts = to_numpy(state.get("restart_rows", graphs["restarts"])) * ok
            if counts.sum() != len(restarts[0]):
                raise DamagedError(files["restarts"].url)
            columns["restart_frustration"] = _lists(starts_of(counts), restarts[0])
        return _as_records(columns, node_type)
    except (KeyError, ValueError) as error:
        raise DamagedError(files["graphs"].url) from error


def lost_records(count: int, node_type: pa.DataType) -> pa.Table:
    """What stands in for the records of a damaged part."""
    return _as_records({"lost": to_arrow(np.ones(count, bool))}, node_type)


def _check_camps(
    file: StoredFile, nodes: pa.Table, starts: NDArray[np.int64], size_plus: NDArray[np.int64]
) -> None:
    """What can be told without a checksum or the input."""
    camp = to_numpy(nodes["camp"])
    if len(camp) != starts[-1] or nodes["node"].null_count:
        raise DamagedError(file.url)
    if file.checksum is None:
        in_plus = np.diff(starts_of(camp.clip(0))[starts])
        if (np.abs(camp) != 1).any() or (in_plus != size_plus).any():
            raise DamagedError(file.url)


def _as_records(columns: Mapping[str, Any], node_type: pa.DataType) -> pa.Table:
    """Runs differ in their columns, and records do not."""
    count = len(next(iter(columns.values())))
    return pa.table(
        {
            name: columns[name].cast(kind) if name in columns else pa.nulls(count, kind)
            for name, kind in record_schema(node_type).items()
        }
    )


def _columns(table: pa.Table) -> dict[str, Any]:
    return dict(zip(table.column_names, table.columns, strict=True))


def _is_ok(graphs: pa.Table) -> NDArray[np.bool_]:
    return np.asarray(find(texts(["ok"]), graphs["status"]) == 0)


def _lists(starts: NDArray[np.int64], values: pa.ChunkedArray) -> pa.Array:
    kind = pa.large_string() if values.type == pa.string() else values.type
    return pa.LargeListArray.from_arrays(to_arrow(starts), joined([values], kind))


def _flattened(lists: pa.ChunkedArray) -> tuple[NDArray[np.int64], pa.Array]:
    lengths = pc.list_value_length(lists)
    starts = starts_of(to_numpy(lengths) * to_numpy(lengths.is_valid()))
    return starts, joined([pc.list_flatten(lists)], lists.type.value_type)
