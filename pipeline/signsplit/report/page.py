"""Writes the report: one HTML file with no script and no outside request."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import jinja2
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from signsplit.io import storage
from signsplit.io.arrays import TEXT, take, to_numpy
from signsplit.io.results.published import MANIFEST, PublishedRun
from signsplit.io.store.run_store import read_results
from signsplit.model.errors import InputError
from signsplit.report.charts import number
from signsplit.report.overview import Overview, summarise_changes
from signsplit.report.portraits import draw_portraits

MOST_CHOSEN = 100
_FEW_ENOUGH_TO_SHOW = 4


def write_report(out_dir: str, graph_ids: Sequence[str] = ()) -> str:
    """Report on the newest run in an output folder, and return the page's path.

    `graph_ids` chooses the graphs that are shown up close, by their ids as text.
    """
    run = read_results(out_dir)
    folder = storage.absolute(out_dir)
    if storage.exists(f"{folder}/{MANIFEST}"):
        raise InputError(
            f"{out_dir} is a published run, which never changes; name the folder given to --out."
        )
    storage.write_whole(f"{folder}/report.html", render_report(run, graph_ids).encode())
    return f"{folder}/report.html"


def render_report(run: PublishedRun, graph_ids: Sequence[str] = ()) -> str:
    series = run.read("series_changes") if run.files("series_changes") else None
    overview = Overview.of(run.graphs, series is not None)
    if not len(overview.solved):
        series = None
    chosen = _as_asked(overview, graph_ids) if graph_ids else _most_telling(overview)
    shown = take(overview.solved, np.array(list(chosen), np.int64))
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("signsplit.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"number": _number_or_dash, "text": _text}
    environment.globals["atan2_degrees"] = lambda y, x: math.degrees(math.atan2(y, x))
    return environment.get_template("report.html").render(
        manifest=run.manifest,
        details={
            name: list(_flattened(run.manifest[name]))
            for name in ("settings", "timings", "versions")
        },
        overview=overview,
        changes=summarise_changes(run.changes, in_id_order=False),
        series=None if series is None else summarise_changes(series, in_id_order=True),
        switch_chart=None if series is None else overview.switch_chart(series),
        portraits=draw_portraits(run, shown, list(chosen.values())),
    )


def _as_asked(overview: Overview, graph_ids: Sequence[str]) -> dict[int, str]:
    if len(graph_ids) > MOST_CHOSEN:
        raise InputError(f"a report shows at most {MOST_CHOSEN} graphs up close; choose fewer.")
    known = overview.solved["graph_id"].cast(TEXT).combine_chunks()
    places = pc.index_in(pa.array(graph_ids, TEXT), known).to_pylist()
    if None in places:
        raise InputError(
            f"the run has no solved graph {graph_ids[places.index(None)]!r}; "
            f"its ids look like {', '.join(map(repr, known[:3].to_pylist()))}."
        )
    return dict.fromkeys(places, "")


def _most_telling(overview: Overview) -> dict[int, str]:
    """The graphs to show when none is asked for: each one's place, and why it was picked."""
    solved = overview.solved
    if len(solved) <= _FEW_ENOUGH_TO_SHOW:
        return dict.fromkeys(range(len(solved)), "")
    balance, edges = to_numpy(solved["balance"]), to_numpy(solved["edges"])
    chosen = {len(solved) - 1: "the latest"} if overview.in_time_order else {}
    chosen.setdefault(int(balance.argmin()), "the least balanced")
    chosen.setdefault(int(edges.argmax()), "the largest")
    chosen.setdefault(int(balance.argsort(kind="stable")[len(solved) // 2]), "of median balance")
    return chosen


def _flattened(details: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    for name, value in details.items():
        if isinstance(value, Mapping):
            yield from _flattened(value)
        elif isinstance(value, list):
            more = f" and {len(value) - 3:,} more" if value[3:] else ""
            yield name, ", ".join(map(str, value[:3])) + more
        elif value is not None and value is not False:
            yield name, round(value, 3) if isinstance(value, float) and value > 0.01 else value


def _number_or_dash(value: float | None, style: str = "") -> str:
    if value is None or math.isnan(value):
        return "–"
    return format(value, style) if style else number(value)


def _text(value: object, longest: int = 120) -> str:
    """Users' text at a bounded length. The middle goes, as ids often differ only at one end."""
    text = str(value)
    if len(text) <= longest:
        return text
    return f"{text[: longest * 2 // 3]}…{text[-(longest // 3 - 1) :]}"
