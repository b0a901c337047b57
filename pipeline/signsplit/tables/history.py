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
from signsplit.tables.arrays import TEXT, joined, spans, starts_of, take, texts, to_numpy
from signsplit.tables.ids import find
from signsplit.tables.input_file import open_parquet
from signsplit.tables.schemas import STATE
from signsplit.tables.store_results import PublishedRun

PartFiles = Mapping[str, str]


@dataclass(frozen=True)
class Places:
    """For each of some graphs, its part of a run (or -1) and its row of that part's `graphs`."""

    parts: Mapping[int, PartFiles]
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


@dataclass(frozen=True)
class Recalled:
    """Earlier results of some graphs. An absent graph has a row of nulls, and no nodes."""

    graphs: pa.Table
    ok: NDArray[np.bool_]
    fingerprints: NDArray[np.uint64]
    # The last good partitions, end to end.
    node_starts: NDArray[np.int64]
    node_ids: pa.Array
    camp: Camps
    agreement: NDArray[np.float32]
    restart_starts: NDArray[np.int64]
    restart_frustration: NDArray[np.float64]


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
        raise InputError(
            f"{url}, a result of the last run, is missing or damaged. Restore it or pass --fresh."
        ) from error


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
    positions = [np.flatnonzero(places.part == number) for number in places.parts]
    pieces = [
        _recall_part(files, places.row[held], node_type)
        for files, held in zip(places.parts.values(), positions, strict=True)
    ]
    if not pieces:
        return None
    order = np.full(len(places.part), -1)
    order[np.concatenate(positions)] = np.arange(sum(map(len, positions)))
    return _picked(_end_to_end(pieces, node_type), order)


def _recall_part(files: PartFiles, rows: NDArray[np.int32], node_type: pa.DataType) -> Recalled:
    graphs, state = read_part(files["graphs"]), read_part(files[STATE])
    nodes = read_part(files["nodes"], ["node", "camp", "agreement"])
    ok = find(texts(["ok"]), graphs["status"]) == 0
    words = [to_numpy(state[f"fingerprint_{half}"]) for half in ("high", "low")]
    restarts, restart_counts = np.empty(0), np.zeros(len(graphs), np.int64)
    if "restarts" in files:
        restarts = to_numpy(read_part(files["restarts"], ["frustration"])["frustration"])
        restart_counts = to_numpy(graphs["restarts"]) * ok

    # Each graph is listed twice: with its rows of `nodes`, then with its last good partition.
    kept_ids, kept_camps = state["last_good_nodes"], state["last_good_camps"]
    kept_counts = to_numpy(pc.list_value_length(kept_camps))
    twice = Recalled(
        pa.concat_tables([graphs, graphs]),
        np.tile(ok, 2),
        np.tile(np.column_stack(words), (2, 1)),
        starts_of(np.append(to_numpy(graphs["nodes"]) * ok, kept_counts)),
        joined([nodes["node"], pc.list_flatten(kept_ids)], node_type),
        np.append(to_numpy(nodes["camp"]), to_numpy(pc.list_flatten(kept_camps))),
        np.append(to_numpy(nodes["agreement"]), np.zeros(kept_counts.sum(), np.float32)),
        starts_of(np.append(restart_counts, np.zeros_like(restart_counts))),
        restarts,
    )
    return _picked(twice, np.where(ok[rows], rows, rows + len(graphs)))


def _picked(recalled: Recalled, picks: NDArray[np.integer]) -> Recalled:
    if np.array_equal(picks, np.arange(len(recalled.ok))):
        return recalled
    present = picks >= 0
    nodes = spans(recalled.node_starts, picks[present])
    return Recalled(
        take(recalled.graphs, picks),
        recalled.ok[picks] & present,
        recalled.fingerprints[picks],
        starts_of(np.diff(recalled.node_starts)[picks] * present),
        take(recalled.node_ids, nodes),
        recalled.camp[nodes],
        recalled.agreement[nodes],
        starts_of(np.diff(recalled.restart_starts)[picks] * present),
        recalled.restart_frustration[spans(recalled.restart_starts, picks[present])],
    )


def _end_to_end(pieces: Sequence[Recalled], node_type: pa.DataType) -> Recalled:
    return Recalled(
        pa.concat_tables([piece.graphs for piece in pieces]),
        np.concatenate([piece.ok for piece in pieces]),
        np.concatenate([piece.fingerprints for piece in pieces]),
        starts_of(np.concatenate([np.diff(piece.node_starts) for piece in pieces])),
        joined([piece.node_ids for piece in pieces], node_type),
        np.concatenate([piece.camp for piece in pieces]),
        np.concatenate([piece.agreement for piece in pieces]),
        starts_of(np.concatenate([np.diff(piece.restart_starts) for piece in pieces])),
        np.concatenate([piece.restart_frustration for piece in pieces]),
    )
