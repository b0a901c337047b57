"""Summaries in words, for the terminal and for Prefect's UI."""

import math
import textwrap
from datetime import timedelta

from pydantic import ByteSize

from signsplit.model.summary import PlanSummary, RunSummary


def printable(text: str) -> str:
    """One line in which users' text cannot act as a terminal's control codes."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def status_line(summary: RunSummary) -> str:
    counts = {"invalid": summary.invalid, "failed": summary.failed, "reused": summary.reused}
    others = "".join(f", {count:,} {name}" for name, count in counts.items() if count)
    gone = f"; {summary.gone:,} gone since the last run" if summary.gone else ""
    return f"{summary.ok:,} of {summary.graphs:,} ok{others}{gone}"


def run_lines(summary: RunSummary) -> list[str]:
    stages = ", ".join(f"{stage} {seconds:.1f}" for stage, seconds in summary.timings.items())
    rows = [
        ("graphs", status_line(summary)),
        ("size", f"{summary.nodes:,} nodes, {summary.edges:,} edges"),
        ("frustration", f"{summary.frustration:,.10g} (lower bound {summary.lower_bound:,.10g})"),
        ("optimal", f"proved for {summary.optimal:,} of {summary.ok:,}"),
        ("energy", f"{summary.energy:,.10g}"),
    ]
    if summary.max_camps != 2:
        rows.append(
            ("camps", f"{summary.camp_count:,} in all, with --max-camps {summary.max_camps}")
        )
    elif summary.frustration:
        rows.append(("camps", "two; --max-camps any shows whether more would fit better"))
    if summary.joined or summary.left or summary.switched:
        changes = f"{summary.joined:,} joined, {summary.left:,} left, {summary.switched:,} switched"
        rows.append(("changes", changes))
    if summary.self_loops:
        loops = (
            f"{summary.self_loops:,} with a weight; they pull no node toward a camp, as fields do"
        )
        rows.append(("self-loops", loops))
    if summary.cut_short:
        rows.append(("cut short", f"{summary.cut_short:,}; the next run searches them again"))
    if summary.damaged:
        rows.append(("damaged", f"{summary.damaged:,} of the last run's results; searched again"))
    rows += [("bad graph", error) for error in summary.errors]
    if unlisted := summary.graphs - summary.ok - len(summary.errors):
        rows.append(("", f"and {unlisted:,} more: see the error column of the graphs table"))
    return _aligned([*rows, ("seconds", stages), ("result", summary.path)])


def run_markdown(summary: RunSummary) -> str:
    """The summary as a code block, where users' text is not markup."""
    return f"# Run {summary.run_id}\n\n" + textwrap.indent("\n".join(run_lines(summary)), "    ")


def plan_lines(plan: PlanSummary) -> list[str]:
    order = "interleaved, so they are regrouped" if plan.regrouped else "grouped by graph"
    rows = [
        ("files", f"{plan.files:,}"),
        ("rows", f"{plan.rows:,}, {order}"),
        ("graphs", f"{plan.graphs:,}, the largest with {plan.largest_graph_rows:,} rows"),
        ("shards", f"{plan.shards:,}"),
        ("workers", f"{plan.workers:,}"),
        ("time", f"about {timedelta(seconds=math.ceil(plan.seconds))}, less if graphs are proved"),
        ("memory", f"{_size(plan.memory_needed)} needed, {_size(plan.memory_per_worker)} allowed"),
    ]
    if plan.refused:
        rows.append(("too large", f"{plan.refused:,} of the graphs would fail for lack of memory"))
    return _aligned(rows)


def _size(size: int) -> str:
    return ByteSize(size).human_readable(decimal=True, separator=" ")


def _aligned(rows: list[tuple[str, str]]) -> list[str]:
    return [f"{label:<12} {printable(text)}" for label, text in rows]
