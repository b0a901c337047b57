"""Writes the report: one HTML file that makes no request."""

import base64
import hashlib
import logging
import math
from collections.abc import Iterator, Mapping, Sequence
from importlib import resources
from typing import Any

import jinja2
import numpy as np
import pyarrow as pa

from signsplit.io import storage
from signsplit.io.arrays import take, to_numpy
from signsplit.io.results.published import PublishedRun
from signsplit.io.store.run_store import RunStore, read_results
from signsplit.model import wording
from signsplit.model.errors import InputError, SignsplitError
from signsplit.report.changes import along_series, since_last_run
from signsplit.report.close_ups import draw_close_ups
from signsplit.report.labels import COLOURS, CampStyle, places_of, records
from signsplit.report.members import list_members
from signsplit.report.overview import Overview
from signsplit.report.timeline import draw_timeline

MOST_CHOSEN = 100
_FEW_ENOUGH_TO_SHOW = 4
_log = logging.getLogger(__name__)


def write_report(out_dir: str, graph_ids: Sequence[str] = ()) -> str:
    """Report on the newest run in an output folder, and return the page's path.

    `graph_ids` chooses the graphs that are shown up close, by their ids as text.
    """
    run = read_results(out_dir)
    folder = storage.absolute(out_dir)
    if not RunStore(folder).commits():
        raise InputError(
            f"{out_dir} is a published run, which never changes; name the folder given to --out."
        )
    storage.write_whole(f"{folder}/report.html", render_report(run, graph_ids).encode())
    return f"{folder}/report.html"


def refresh_report(out_dir: str) -> None:
    """After a run, which stays published whatever becomes of its page."""
    try:
        _log.info("Wrote %s", write_report(out_dir))
    except (SignsplitError, OSError, MemoryError) as error:
        _log.warning("The run is published, but its report is not written: %s", error)


def render_report(run: PublishedRun, graph_ids: Sequence[str] = ()) -> str:
    is_series = bool(run.files("series_changes"))
    overview = Overview.of(run.graphs, is_series)
    solved, ids = overview.solved, overview.solved["graph_id"]
    changes = since_last_run(run) if run.manifest["generation"] else None
    gone = {graph.graph for graph in changes.graphs if graph.state == "gone"} if changes else set()
    asked = _as_asked(overview, [name for name in graph_ids if name not in gone])
    chosen = {place: "" for place in asked if place < len(solved)} or _most_telling(overview)
    unsolved = np.array([place - len(solved) for place in asked if place >= len(solved)], int)
    shown = take(solved, np.array(list(chosen), np.int64))
    series = None
    if is_series and len(solved):
        series = {
            "changes": along_series(run, ids),
            "switches": overview.switch_chart(run.read("series_changes")),
            "timeline": draw_timeline(run.nodes, ids),
        }
    script = resources.files(__package__).joinpath("templates/finder.js").read_text("utf-8")
    return _template(CampStyle.of(run.changes)).render(
        manifest=run.manifest,
        details={
            name: list(_flattened(run.manifest[name]))
            for name in ("settings", "timings", "versions")
        },
        overview=overview,
        changes=changes,
        series=series,
        close_ups=draw_close_ups(run, shown, list(chosen.values())),
        asked_unsolved=records(take(overview.bad, unsolved), "graph_id"),
        asked_gone=[name for name in graph_ids if name in gone],
        listings=list_members(run, solved, list(chosen), overview.in_time_order),
        script=script,
        script_digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _template(style: CampStyle) -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("signsplit.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "number": _number_or_dash,
        "share": lambda share: "–" if _is_missing(share) else wording.share_text(share),
        "balance": lambda graph: wording.balance_text(graph["balance"], graph["frustration"]),
        "counted": wording.counted,
    }
    environment.globals |= {"style": style, "colours": COLOURS}
    return environment.get_template("report.html")


def _as_asked(overview: Overview, graph_ids: Sequence[str]) -> list[int]:
    """Places among the solved graphs followed by the bad ones."""
    if len(graph_ids) > MOST_CHOSEN:
        raise InputError(f"a report shows at most {MOST_CHOSEN} graphs up close; choose fewer.")
    ids = pa.concat_tables(part.select(["graph_id"]) for part in (overview.solved, overview.bad))
    return places_of(graph_ids, ids["graph_id"]) if graph_ids else []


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


def _is_missing(value: float | None) -> bool:
    return value is None or math.isnan(value)


def _number_or_dash(value: float, style: str = "") -> str:
    if _is_missing(value):
        return "–"
    return format(value, style) if style else wording.number(value)
