"""The published tables: each column's name and type, declared once."""

import pyarrow as pa

from signsplit.io.arrays import TEXT
from signsplit.model.run_settings import RunSettings

# What a rerun needs beyond the public tables, with a row for each row of `graphs`.
STATE = "_state"
# The last good record of each graph that is bad or absent. A run without any has no such table.
KEPT = "_kept"

_GRAPH_COLUMNS = {
    "status": TEXT,
    "error": TEXT,
    "nodes": pa.int64(),
    "edges": pa.int64(),
    "frustration": pa.float64(),
    "energy": pa.float64(),
    "cut": pa.float64(),
    "balance": pa.float64(),
    "lower_bound": pa.float64(),
    "optimal": pa.bool_(),
    "size_plus": pa.int64(),
    "size_minus": pa.int64(),
    "restarts": pa.int64(),
    "stop_reason": TEXT,
    "seconds": pa.float64(),
    "reused": pa.bool_(),
}
NULL_SAMPLE_COLUMNS = dict.fromkeys(("null_mean", "null_std", "z_score", "p_value"), pa.float64())
TRIANGLE_COLUMNS = {"triangles": pa.int64(), "balanced_triangles": pa.float64()}
_KEY_COLUMNS = {
    "fingerprint_high": pa.uint64(),
    "fingerprint_low": pa.uint64(),
    "search_key": pa.int64(),
    "null_key": pa.int64(),
}


def record_schema(node: pa.DataType) -> dict[str, pa.DataType]:
    """All that a run can say about one graph, as one row."""
    return {
        **_GRAPH_COLUMNS,
        **NULL_SAMPLE_COLUMNS,
        **TRIANGLE_COLUMNS,
        **_KEY_COLUMNS,
        "node": pa.large_list(node),
        "camp": pa.large_list(pa.int8()),
        "agreement": pa.large_list(pa.float32()),
        "restart_frustration": pa.large_list(pa.float64()),
        # How many runs have lacked the graph since its nodes were last listed.
        "runs_gone": pa.int64(),
        # Whether its result was in a damaged file.
        "lost": pa.bool_(),
    }


def result_schemas(
    settings: RunSettings, graph: pa.DataType, node: pa.DataType, past_node: pa.DataType
) -> dict[str, pa.Schema]:
    """A run's tables. `past_node` can also hold the node ids of the previous run."""
    graph_columns = dict(_GRAPH_COLUMNS)
    if settings.null_samples:
        graph_columns |= NULL_SAMPLE_COLUMNS
    if settings.triangles:
        graph_columns |= TRIANGLE_COLUMNS
    tables = {
        "graphs": graph_columns,
        "nodes": {
            "node": node,
            "camp": pa.int8(),
            "margin": pa.float64(),
            "agreement": pa.float32(),
            "component": pa.int32(),
        },
        "frustrated_edges": {"source": node, "target": node, "weight": pa.float64()},
        "restarts": {"restart": pa.int64(), "frustration": pa.float64()},
        "changes": {"node": past_node, "change": TEXT, "camp": pa.int8()},
        STATE: {**_KEY_COLUMNS, "restart_rows": pa.int64()},
    }
    if settings.series:
        tables["series_changes"] = {"node": node, "change": TEXT, "camp": pa.int8()}
    return {name: pa.schema({"graph_id": graph, **columns}) for name, columns in tables.items()}
