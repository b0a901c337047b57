"""Joins the files' edges into one input table, and says what was understood."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from fsspec.spec import has_magic
from numpy.typing import NDArray

from signsplit.importing.edge_file import check_edge_file_name, write_edge_file
from signsplit.importing.file_edges import FileEdges, whole_numbers
from signsplit.importing.formats import read_file, refuse_idle_options
from signsplit.importing.spellings import near_twins, refuse_doubtful_ids
from signsplit.io.arrays import encode, to_numpy
from signsplit.io.input.fields import IS_FIELD
from signsplit.io.input.graph_names import graph_names
from signsplit.io.input.listing import matches
from signsplit.io.input.weights import NONE_HOSTILE, about_loops
from signsplit.io.retries import retried
from signsplit.io.storage import exists, is_web, locate
from signsplit.model.errors import InputError
from signsplit.model.import_options import ImportOptions

_READINGS_SHOWN = 10


@dataclass(frozen=True)
class ImportSummary:
    """What an import wrote. `readings` has the files that were understood in each way."""

    readings: dict[str, list[str]]
    graphs: int
    nodes: int
    rows: int
    lone_nodes: int
    fields: int
    weighted_loops: int
    hostile_share: float
    similar_ids: list[str]
    out: str | None = None

    def lines(self) -> list[str]:
        lines = [
            f"{files[0]}{f' and {len(files) - 1:,} more' if files[1:] else ''}: {reading}"
            for reading, files in list(self.readings.items())[:_READINGS_SHOWN]
        ]
        if len(self.readings) > _READINGS_SHOWN:
            lines.append(f"... and {len(self.readings) - _READINGS_SHOWN:,} other layouts")
        lone = f" ({self.lone_nodes:,} for lone nodes)" if self.lone_nodes else ""
        lines.append(
            f"graphs: {self.graphs:,}, nodes: {self.nodes:,}, rows: {self.rows:,}{lone}, "
            + (f"fields: {self.fields:,}" if self.fields else f"hostile: {self.hostile_share:.1%}")
        )
        if self.similar_ids:
            one, other = self.similar_ids
            lines.append(f"Ids stay as typed, so {one!r} and {other!r} are different nodes.")
        if self.weighted_loops:
            lines.append(about_loops(self.weighted_loops))
        if not self.hostile_share and not self.fields:
            lines.append(NONE_HOSTILE)
        return [*lines, f"Wrote {self.out}"] if self.out else lines


def import_files(paths: Sequence[str], out: str, options: ImportOptions) -> ImportSummary:
    """Write the files' edges to `out`: one graph per file, or as a graph column says."""
    check_edge_file_name(out)
    table, summary = read_files(paths, options)
    write_edge_file(table, out)
    return replace(summary, out=out)


def read_files(paths: Sequence[str], options: ImportOptions) -> tuple[pa.Table, ImportSummary]:
    urls = list(dict.fromkeys(url for path in paths for url in _matches(path)))
    if not urls:
        raise InputError("name at least one file to import.")
    places = [locate(url)[1] for url in urls]
    if len(set(places)) < len(places):
        raise InputError(f"{Counter(places).most_common(1)[0][0]} is given twice; name it once.")
    treated = "; weights negated" if options.max_cut else ""
    treated += "; signs only" if options.signs else ""
    readings: dict[str, list[str]] = {}
    parts, formats, lone_nodes, fields, loops = [], set(), 0, 0, 0
    for url, name in zip(urls, graph_names(places), strict=True):
        file_format, edges = read_file(url, options)
        formats.add(file_format)
        parts.append(_table_of(edges, name, options))
        if not len(parts[-1]):
            raise InputError(f"{url}: it holds no edges.")
        lone_nodes += len(parts[-1]) - len(edges.weight)
        if edges.is_field is not None and edges.is_field.any():
            fields += int(edges.is_field.sum())
        else:
            loops += int(
                np.count_nonzero(edges.weight[to_numpy(pc.equal(edges.source, edges.target))])
            )
        readings.setdefault(edges.understood + treated, []).append(url)

    refuse_idle_options(options, formats)
    table = _joined(parts)
    ends = pa.chunked_array(table["source"].chunks + table["target"].chunks)
    alike = []
    nodes: NDArray[np.integer]
    if pa.types.is_integer(ends.type) and np.ptp(to_numpy(ends, np.float64)) < 2**31:
        nodes = to_numpy(ends, np.uint32)
    else:
        names, nodes = encode(ends)
        if not pa.types.is_integer(ends.type) and not options.exact_ids:
            refuse_doubtful_ids(names, "node")
            alike = near_twins(names)
    graphs = table["graph_id"].combine_chunks()
    if not pa.types.is_integer(graphs.dictionary.type) and not options.exact_ids:
        refuse_doubtful_ids(graphs.dictionary, "graph")
    return table, ImportSummary(
        readings,
        len(graphs.dictionary),
        _count_nodes(graphs, nodes),
        len(table),
        lone_nodes,
        fields,
        loops,
        pc.sum(pc.less(table["weight"], 0)).as_py() / max(1, len(table) - lone_nodes),
        alike,
    )


def _matches(path: str) -> list[str]:
    """Expand a glob that no shell has: one in a URL, or on Windows."""
    filesystem, inner = locate(path)
    if is_web(path) or not has_magic(inner) or exists(path):
        return [path]
    found = sorted(retried(matches, filesystem, inner)[1])
    if not found:
        raise InputError(f"{path} does not exist.")
    return list(map(filesystem.unstrip_protocol, found)) if "://" in path else found


def _table_of(edges: FileEdges, name: str, options: ImportOptions) -> pa.Table:
    weight = np.sign(edges.weight) if options.signs else edges.weight
    source, target = edges.source, edges.target
    if edges.problem is not None:
        names = [f"{name}-{number + 1}" for number in range(edges.problem.max())]
        graphs, owners = pa.array(names, pa.large_string()), (edges.problem - 1).astype(np.int32)
    elif edges.graph is None:
        graphs, owners = pa.array([name], pa.large_string()), np.zeros(len(weight), np.int32)
    else:
        encoded = edges.graph.dictionary_encode()
        graphs, owners = encoded.dictionary, encoded.indices.to_numpy()
    if edges.declared is not None:
        linked = pc.is_in(edges.declared, pa.concat_arrays([source, target]))
        lone = edges.declared.filter(pc.invert(linked))
        # A node that the file never links belongs to each of its graphs.
        source, target = (
            pa.concat_arrays([end, *[lone] * len(graphs)]) for end in (source, target)
        )
        owners = np.append(owners, np.arange(len(graphs), dtype=np.int32).repeat(len(lone)))
        weight = np.append(weight, np.zeros(len(lone) * len(graphs)))
    graph = pa.DictionaryArray.from_arrays(owners, graphs)
    weight = 0.0 - weight if options.max_cut else weight
    columns = {"graph_id": graph, "source": source, "target": target, "weight": weight}
    if edges.is_field is not None:
        columns[IS_FIELD] = np.pad(edges.is_field, (0, len(weight) - len(edges.is_field)))
    return pa.table(columns)


def _joined(parts: list[pa.Table]) -> pa.Table:
    """Store ids as integers where all of them are, and otherwise as text."""
    graphs = pa.chunked_array([part["graph_id"].chunk(0) for part in parts]).combine_chunks()
    (names,) = _of_one_type([graphs.dictionary])
    ends = _of_one_type([part[end].chunk(0) for part in parts for end in ("source", "target")])
    table = pa.table(
        {
            "graph_id": pa.DictionaryArray.from_arrays(graphs.indices, names),
            "source": pa.chunked_array(ends[::2]),
            "target": pa.chunked_array(ends[1::2]),
            "weight": pa.chunked_array([part["weight"].chunk(0) for part in parts]),
        }
    )
    if not any(IS_FIELD in part.column_names for part in parts):
        return table
    marks = [
        part[IS_FIELD].chunk(0) if IS_FIELD in part.column_names else pa.repeat(False, len(part))
        for part in parts
    ]
    return table.append_column(IS_FIELD, pa.chunked_array(marks))


def _of_one_type(columns: list[pa.Array]) -> list[pa.Array]:
    numbers = list(map(whole_numbers, columns))
    if any(column is None for column in numbers):
        return [column.cast(pa.large_string()) for column in columns]
    return numbers


def _count_nodes(graphs: pa.DictionaryArray, nodes: NDArray[np.integer]) -> int:
    """`nodes` tells the sources, then the targets, apart in 32 bits."""
    pairs = np.tile(to_numpy(graphs.indices, np.int64), 2) << 32 | nodes
    return 1 + int(np.count_nonzero(np.diff(np.sort(pairs))))
