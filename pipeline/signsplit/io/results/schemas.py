"""The published tables, declared once: the schemas and the manual's tables follow from this."""

from dataclasses import dataclass
from typing import Literal

import pyarrow as pa

from signsplit.io.arrays import TEXT
from signsplit.model.run_settings import RunSettings

# What a rerun needs beyond the public tables, with a row for each row of `graphs`.
STATE = "_state"
# The last good record of each graph that is bad or absent. A run without any has no such table.
KEPT = "_kept"

_REAL, _COUNT, _FLAG = pa.float64(), pa.int64(), pa.bool_()


@dataclass(frozen=True)
class Column:
    name: str
    # A word stands for a type that follows from the input, the last run or the settings.
    kind: "pa.DataType | Literal['node', 'past node', 'camp']"
    meaning: str
    # The setting without which a run lacks the column.
    needs: str | None = None


def _changes(node: Literal["node", "past node"]) -> list[Column]:
    return [
        Column("node", node, "its id"),
        Column("change", TEXT, "`joined`, `left` or `switched`"),
        Column("camp", "camp", "its camp, or the last one if it left"),
    ]


_KEYS = [
    Column("fingerprint_high", pa.uint64(), "half of the digest of its rows and pins"),
    Column("fingerprint_low", pa.uint64(), "the other half"),
    Column("search_key", _COUNT, "the digest of the search"),
    Column("null_key", _COUNT, "the digest of the null samples"),
    Column("series_key", _COUNT, "the digest of it and the graph before, as they were aligned"),
]
# Each table starts with `graph_id`.
TABLES = {
    "graphs": [
        Column("status", TEXT, "`ok`, `invalid` or `failed`"),
        Column("error", TEXT, "why it is not `ok`; it then has no number but `edges`"),
        Column("nodes", _COUNT, "distinct nodes"),
        Column("edges", _COUNT, "input rows"),
        Column("frustration", _REAL, "the summed weight of the frustrated rows"),
        Column("energy", _REAL, "the Ising energy"),
        Column("cut", _REAL, "the value of the cut"),
        Column("balance", _REAL, "1 if no row is frustrated"),
        Column("lower_bound", _REAL, "no partition has less frustration"),
        Column("optimal", _FLAG, "whether this partition is proved best"),
        Column("camp_count", _COUNT, "camps in use"),
        Column("size_plus", _COUNT, "nodes in camp +1; null beyond two camps"),
        Column("size_minus", _COUNT, "nodes in camp -1; null beyond two camps"),
        Column("restarts", _COUNT, "restarts that ran"),
        Column("stop_reason", TEXT, "what ended the search; see below"),
        Column("seconds", _REAL, "solver time, summed over workers"),
        Column("reused", _FLAG, "whether all this is from an earlier run, with no new search"),
        Column("null_mean", _REAL, "the null samples' mean frustration", "null_samples"),
        Column("null_std", _REAL, "its standard deviation", "null_samples"),
        Column("z_score", _REAL, "negative if more balanced than chance", "null_samples"),
        Column("p_value", _REAL, "the chance of so little frustration", "null_samples"),
        Column("triangles", _COUNT, "how many it has", "triangles"),
        Column("balanced_triangles", _REAL, "the share that is balanced", "triangles"),
    ],
    "nodes": [
        Column("node", "node", "its id"),
        Column("camp", "camp", "+1 or -1; beyond two camps, a number from 0"),
        Column("margin", _REAL, "the rise in frustration if it alone changed camp"),
        Column(
            "agreement",
            pa.float32(),
            "the share of the tied partitions that agree on it; null beyond two camps",
        ),
        Column("component", pa.int32(), "its connected component"),
    ],
    "frustrated_edges": [
        Column("source", "node", "one end"),
        Column("target", "node", "the other"),
        Column("weight", _REAL, "as given"),
        Column("is_field", _FLAG, "only if the input has this column: whether it is a field"),
    ],
    "restarts": [Column("restart", _COUNT, "from 0"), Column("frustration", _REAL, "at its end")],
    "trace": [
        Column("seconds", _REAL, "solver time until then, summed over workers"),
        Column("frustration", _REAL, "the least so far"),
        Column("lower_bound", _REAL, "the highest so far"),
    ],
    "samples": [
        Column("sample", _COUNT, "0 is the answer, and the others follow by their frustration"),
        Column("frustration", _REAL, "of this partition"),
        Column("node", "node", "its id"),
        Column("camp", "camp", "its camp in this partition"),
    ],
    "changes": _changes("past node"),
    "series_changes": _changes("node"),
    STATE: [*_KEYS, Column("restart_rows", _COUNT, "its rows in `restarts`")],
}


def record_schema(node: pa.DataType) -> dict[str, pa.DataType]:
    """All that a run can say about one graph, as one row."""
    lists = {
        "node": node,
        "camp": pa.int32(),
        "agreement": pa.float32(),
        "restart_frustration": _REAL,
    }
    return {
        **{column.name: column.kind for column in (*TABLES["graphs"], *_KEYS)},
        **{name: pa.large_list(kind) for name, kind in lists.items()},
        # How many runs have lacked the graph since its nodes were last listed.
        "runs_gone": _COUNT,
        # Whether its result was in a damaged file.
        "lost": _FLAG,
    }


def result_schemas(
    settings: RunSettings,
    graph: pa.DataType,
    node: pa.DataType,
    past_node: pa.DataType,
    *,
    marks_fields: bool = False,
) -> dict[str, pa.Schema]:
    camp = pa.from_numpy_dtype(settings.search.labels.dtype)
    kinds = {"node": node, "past node": past_node, "camp": camp}
    asked = settings.model_dump() | {None: True}
    return {
        table: pa.schema(
            {"graph_id": graph}
            | {
                c.name: kinds.get(c.kind, c.kind)
                for c in columns
                if asked[c.needs] and (marks_fields or c.name != "is_field")
            }
        )
        for table, columns in TABLES.items()
        if settings.series or table != "series_changes"
    }
