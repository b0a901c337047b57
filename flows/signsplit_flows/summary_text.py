"""Summaries in words, for the terminal and for Prefect's UI."""

import math
import shlex
import textwrap
from collections.abc import Iterator
from datetime import timedelta

from signsplit.model.run_settings import RunSettings
from signsplit.model.summary import SIGNIFICANT, PlanSummary, RunSummary
from signsplit.model.wording import as_size, balance_text, counted, number, share_text
from signsplit_flows.console import printable

_Row = tuple[str, str]


def status_line(summary: RunSummary) -> str:
    counts = {"invalid": summary.invalid, "failed": summary.failed, "reused": summary.reused}
    others = "".join(f", {count:,} {name}" for name, count in counts.items() if count)
    gone = f"; {summary.gone:,} gone since the last run" if summary.gone else ""
    return f"{summary.ok:,} of {summary.graphs:,} ok{others}{gone}"


def run_lines(summary: RunSummary, settings: RunSettings | None = None) -> list[str]:
    """With `settings`, it ends in what to do next."""
    stages = ", ".join(f"{stage} {seconds:.1f}" for stage, seconds in summary.timings.items())
    rows = [*_findings(summary), ("seconds", stages), ("result", summary.path)]
    if settings:
        out = shlex.quote(settings.out)
        steps = list(_further_searches(summary, settings))
        if not settings.report:
            steps.append(f"signsplit report {out}: a page to look things up in")
        steps.append(f"signsplit export {out} --to camps.csv: or .xlsx, .gexf, .graphml, .svg")
        rows += _listed("next", steps)
    return _aligned(rows)


def split_lines(summary: RunSummary, settings: RunSettings, saved: bool) -> list[str]:
    steps = list(_further_searches(summary, settings))
    if not saved:
        steps.append("--to FILE saves the camps as .csv, .xlsx, .gexf, .graphml or .svg")
    return _aligned([*_findings(summary), *_listed("next", steps)])


def _findings(summary: RunSummary) -> list[_Row]:
    rows = [("graphs", status_line(summary))]
    if summary.gone:
        more = summary.gone - len(summary.first_gone)
        names = ", ".join(map(repr, summary.first_gone))
        rows.append(("gone", f"{names} and {more:,} more" if more else names))
    if summary.ok:
        rows += [*_scores(summary), *_analyses(summary)]
    if summary.joined or summary.left or summary.switched:
        rows.append(("changes", _changes(summary.joined, summary.left, summary.switched)))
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
    return rows


def _scores(summary: RunSummary) -> list[_Row]:
    proof = f"proved for {summary.optimal:,} of {summary.ok:,}"
    if unproved := summary.ok - summary.optimal:
        gap = number(summary.frustration - summary.lower_bound)
        best = f"the best found, at most {gap} above the optimum{' in all' if unproved > 1 else ''}"
        proof = f"{proof}; otherwise {best}" if summary.optimal else f"not known; this is {best}"
    camps = f"{summary.camp_count:,}{' in all graphs' if summary.ok > 1 else ''}"
    weight = 2 * summary.frustration - summary.energy
    balance = 1 - 2 * summary.frustration / weight if weight else 1
    return [
        ("size", f"{summary.nodes:,} nodes, {summary.edges:,} edges"),
        ("frustration", f"{summary.frustration:,.10g} (lower bound {summary.lower_bound:,.10g})"),
        ("optimal", proof),
        *([] if summary.max_camps == 2 else [("camps", camps)]),
        ("balance", balance_text(balance, summary.frustration)),
        ("cut", f"{summary.cut + 0:,.10g}"),
        ("energy", f"{summary.energy:,.10g}"),
    ]


def _analyses(summary: RunSummary) -> list[_Row]:
    rows = []
    if summary.null_samples and summary.untested < summary.ok:
        rows.append(("chance", _chance(summary)))
    if summary.untested:
        remedy = "a run that is not cut short tests them"
        rows.append(("not tested", f"{summary.untested:,} got no p-value; {remedy}"))
    if summary.triangles:
        share = share_text((summary.balanced_triangles or 0) / summary.triangles)
        rows.append(("triangles", f"{summary.triangles:,}, of which {share} are balanced"))
    elif summary.triangles is not None:
        rows.append(("triangles", "none"))
    if summary.series:
        counts = summary.series_joined, summary.series_left, summary.series_switched
        rows.append(("series", f"{_changes(*counts)}, from each graph to the next"))
    return rows


def _chance(summary: RunSummary) -> str:
    least = 1 / (summary.null_samples + 1)
    samples = counted(summary.null_samples, f"{summary.null_model} sample")
    if summary.p_value is not None:
        floor = " (the least possible)" if summary.p_value <= least else ""
        z_score = "" if summary.z_score is None else f", z = {summary.z_score:.1f}"
        mean = number(summary.null_mean or 0)
        return f"p = {summary.p_value:.2g}{floor}{z_score}; mean frustration {mean} in {samples}"
    if least > SIGNIFICANT:
        return f"{samples} give no p-value below {least:.2g}; take more"
    tested = summary.ok - summary.untested
    return f"p <= {SIGNIFICANT} for {summary.significant:,} of {tested:,}, with {samples} each"


def _changes(joined: int, left: int, switched: int) -> str:
    return f"{joined:,} joined, {left:,} left, {switched:,} switched"


def _further_searches(summary: RunSummary, settings: RunSettings) -> Iterator[str]:
    search = settings.search
    if summary.optimal < summary.ok and search.solver == "auto":
        yield (
            "a longer --time-limit may find better camps, and a longer --prove a proof"
            if search.prove
            else "--prove 60 works on a proof, and --time-limit on better camps"
        )
    if summary.frustration and search.max_camps == 2 and not summary.fields:
        yield "--max-camps any shows whether more than two camps fit better"


def _listed(label: str, texts: list[str]) -> list[_Row]:
    return [("" if place else label, text) for place, text in enumerate(texts)]


def run_markdown(summary: RunSummary) -> str:
    """The summary as a code block, where users' text is not markup."""
    return f"# Run {summary.run_id}\n\n" + textwrap.indent("\n".join(run_lines(summary)), "    ")


def plan_lines(plan: PlanSummary) -> list[str]:
    needed, allowed = map(as_size, (plan.memory_needed, plan.memory_per_worker))
    order = "interleaved, so they are regrouped" if plan.regrouped else "grouped by graph"
    rows = [
        ("files", f"{plan.files:,}"),
        ("rows", f"{plan.rows:,}, {order}"),
        ("graphs", f"{plan.graphs:,}, the largest with {plan.largest_graph_rows:,} rows"),
        ("shards", f"{plan.shards:,}"),
        ("workers", f"{plan.workers:,}"),
        ("time", f"about {timedelta(seconds=math.ceil(plan.seconds))}, less if graphs are proved"),
        ("memory", f"{needed} needed, {allowed} allowed"),
    ]
    if plan.refused:
        rows.append(("too large", f"{plan.refused:,} of the graphs would fail for lack of memory"))
    return _aligned(rows)


def _aligned(rows: list[_Row]) -> list[str]:
    return [f"{label:<12} {printable(text)}" for label, text in rows]
