"""What a run's summary says of the analyses."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from signsplit.io.arrays import to_numpy
from signsplit.io.results.parts import Part
from signsplit.model.run_settings import RunSettings
from signsplit.model.summary import SIGNIFICANT


def analysis_totals(graphs: pa.Table, good: NDArray[np.int64]) -> dict[str, int]:
    """Of a part's `graphs` table, for those analyses that it has."""
    totals = {}
    if "p_value" in graphs.column_names:
        p_values = to_numpy(graphs["p_value"])[good]
        totals["significant"] = int((p_values <= SIGNIFICANT).sum())
        totals["untested"] = int(np.isnan(p_values).sum())
    if "triangles" in graphs.column_names:
        count, share = (to_numpy(graphs[n])[good] for n in ("triangles", "balanced_triangles"))
        totals["triangles"] = int(count.sum())
        totals["balanced_triangles"] = int(np.nansum(np.rint(count * share)))
    return totals


def null_test(
    settings: RunSettings, parts: Sequence[Part], counts: Mapping[str, float]
) -> dict[str, Any]:
    """Fields of the summary: what was tested and, for a run's only graph, with what outcome."""
    if not settings.null_samples:
        return {}
    fields = settings.model_dump(include={"null_samples", "null_model"})
    if counts["graphs"] == counts["ok"] == 1:
        (test,) = parts[0].files["graphs"].read(["null_mean", "z_score", "p_value"]).to_pylist()
        fields |= {name: value for name, value in test.items() if not math.isnan(value)}
    return fields
