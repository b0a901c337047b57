"""Joins the files' edges into one input table, and says what was understood."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from signsplit.model.errors import InputError
from signsplit.model.import_options import ImportOptions
from signsplit.tables.edge_file import check_edge_file_name, write_edge_file
from signsplit.tables.graph_names import graph_names
from signsplit.tables.importing.file_edges import FileEdges, whole_numbers
from signsplit.tables.importing.formats import read_file
from signsplit.tables.importing.spellings import near_twins, refuse_twins
from signsplit.tables.listing import matches
from signsplit.tables.store_files import locate

_READINGS_SHOWN = 10


@dataclass(frozen=True)
class ImportSummary:
    """What an import wrote. `readings` has the files that were understood in each way."""

    out: str
    readings: dict[str, list[str]]
    graphs: int
    nodes: int
    rows: int
    lone_nodes: int
    hostile_share: float
    similar_ids: list[str]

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
            f"hostile: {self.hostile_share:.1%}"
        )
        if self.similar_ids:
            one, other = self.similar_ids
            lines.append(f"Ids stay as typed, so {one!r} and {other!r} are different nodes.")
        if not self.hostile_share:
            lines.append("No edge is hostile, so all nodes will share a camp. Check the weights.")
        return [*lines, f"Wrote {self.out}"]


def import_files(paths: Sequence[str], out: str, options: ImportOptions) -> ImportSummary:
    """Write the files' edges to `out`: one graph per file, or as a graph column says."""
    check_edge_file_name(out)
    urls = list(dict.fromkeys(url for path in paths for url in _matches(path)))
    if not urls:
        raise InputError("name at least one file to import.")
    places = [locate(url)[1] for url in urls]
    if len(set(places)) < len(places):
        raise InputError(f"{Counter(places).most_common(1)[0][0]} is given twice; name it once.")
    readings: dict[str, list[str]] = {}
    parts, lone_nodes = [], 0
    for url, name in zip(urls, graph_names(places), strict=True):
        edges = read_file(url, options)
        parts.append(_table_of(edges, name, options))
        if not len(parts[-1]):
            raise InputError(f"{url}: it holds no edges.")
        lone_nodes += len(parts[-1]) - len(edges.weight)
        treated = "; weights negated" * bool(options.max_cut) + "; signs only" * options.signs
        readings.setdefault(edges.understood + treated, []).append(url)

    table = _joined(parts)
    ends = pa.chunked_array(table["source"].chunks + table["target"].chunks)
    nodes = ends.dictionary_encode().combine_chunks()
    alike = []
    if not pa.types.is_integer(ends.type) and not options.exact_ids:
        refuse_twins(nodes.dictionary)
        alike = near_twins(nodes.dictionary)
    write_edge_file(table, out)
    return ImportSummary(
        out,
        readings,
        *_count_graphs_and_nodes(table["graph_id"].combine_chunks(), nodes),
        len(table),
        lone_nodes,
        pc.sum(pc.less(table["weight"], 0)).as_py() / max(1, len(table) - lone_nodes),
        alike,
    )


def _matches(path: str) -> list[str]:
    """Expand a glob that no shell has: one in a URL, or on Windows."""
    filesystem, inner = locate(path)
    if not re.search(r"[*?[]", inner) or filesystem.exists(inner):
        return [path]
    found = sorted(matches(filesystem, inner)[1])
    return [filesystem.unstrip_protocol(name) if "://" in path else name for name in found] or [
        path
    ]


def _table_of(edges: FileEdges, name: str, options: ImportOptions) -> pa.Table:
    weight = np.sign(edges.weight) if options.signs else edges.weight
    source, target = edges.source, edges.target
    if edges.declared is not None and edges.graph is None:
        linked = pc.is_in(edges.declared, pa.concat_arrays([source, target]))
        lone = edges.declared.filter(pc.invert(linked))
        source, target = pa.concat_arrays([source, lone]), pa.concat_arrays([target, lone])
        weight = np.append(weight, np.zeros(len(lone)))
    if edges.graph is None:
        graph = pa.DictionaryArray.from_arrays(
            np.zeros(len(weight), np.int32), pa.array([name], pa.large_string())
        )
    else:
        graph = edges.graph.dictionary_encode()
    weight = 0.0 - weight if options.max_cut else weight
    return pa.table({"graph_id": graph, "source": source, "target": target, "weight": weight})


def _joined(parts: list[pa.Table]) -> pa.Table:
    """Store ids as integers where all of them are, and otherwise as text."""
    graphs = pa.chunked_array([part["graph_id"].chunk(0) for part in parts]).combine_chunks()
    (names,) = _of_one_type([graphs.dictionary])
    ends = _of_one_type([part[end].chunk(0) for part in parts for end in ("source", "target")])
    return pa.table(
        {
            "graph_id": pa.DictionaryArray.from_arrays(graphs.indices, names),
            "source": pa.chunked_array(ends[::2]),
            "target": pa.chunked_array(ends[1::2]),
            "weight": pa.chunked_array([part["weight"].chunk(0) for part in parts]),
        }
    )


def _of_one_type(columns: list[pa.Array]) -> list[pa.Array]:
    numbers = list(map(whole_numbers, columns))
    if any(column is None for column in numbers):
        return [column.cast(pa.large_string()) for column in columns]
    return numbers


def _count_graphs_and_nodes(
    graphs: pa.DictionaryArray, nodes: pa.DictionaryArray
) -> tuple[int, int]:
    """`nodes` holds the sources, then the targets."""
    if len(graphs.dictionary) == 1:
        return 1, len(nodes.dictionary)
    pairs = np.tile(graphs.indices.to_numpy().astype(np.int64), 2) << 32 | nodes.indices.to_numpy()
    pairs.sort()
    return len(graphs.dictionary), 1 + int(np.count_nonzero(np.diff(pairs)))
