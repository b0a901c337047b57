"""The order of a run's stages, which the flow and `--direct` share."""

import hashlib
import time
from collections.abc import Callable
from typing import Any, TypeVar, cast

from signsplit.batch.crew import muster, version
from signsplit.batch.executor import Executor, Progress
from signsplit.batch.ingest import ingest, survey
from signsplit.batch.job import job_for
from signsplit.batch.plan import plan
from signsplit.batch.publish import publish
from signsplit.batch.series import align_series
from signsplit.batch.solving import Solving
from signsplit.model.run_settings import RunSettings
from signsplit.model.summary import PlanSummary, RunSummary
from signsplit.solve.effort import SOLVER_VERSION
from signsplit.tables.parts import Part
from signsplit.tables.retries import retried
from signsplit.tables.source import Source, check_input, with_absolute_paths
from signsplit.tables.store import RunStore

_Result = TypeVar("_Result")

StageRunner = Callable[[str, Callable[[], Any]], Any]
"""Calls a named stage and gives its result. It may call a stage again after an error."""


def run_stages(
    settings: RunSettings,
    executor: Executor,
    *,
    source: Source | None = None,
    progress: Progress | None = None,
    run_stage: StageRunner | None = None,
) -> RunSummary:
    """Read, solve and publish. `source` is what `check_input` gave, if it was called already."""
    settings = with_absolute_paths(settings)
    checked = source or check_input(settings)
    timings: dict[str, float] = {}

    def stage(name: str, call: Callable[[], _Result]) -> _Result:
        began = time.perf_counter()
        result = run_stage(name, call) if run_stage else call()
        timings[name] = round(time.perf_counter() - began, 3)
        return cast(_Result, result)

    with RunStore(settings.out).begin(fresh=settings.fresh) as draft:
        previous = None if settings.fresh else draft.previous
        scratch = retried(draft.scratch, _work_key(settings, checked))
        crew = muster(executor, progress, checked, scratch)
        job = job_for(settings, checked, executor, previous, draft.run_id, scratch)

        def keep_the_best() -> list[Part]:
            parts = solving.keep_the_best()
            return align_series(planned, parts, crew) if settings.series else parts

        collection = stage("ingest", lambda: ingest(checked, crew, scratch))
        planned = stage("plan", lambda: plan(job, checked, collection, previous, crew))
        solving = stage("solve", lambda: Solving(planned, crew).solve())
        parts = stage("keep the best", keep_the_best)
        return stage("publish", lambda: publish(planned, checked, parts, draft, timings))


def dry_run(
    settings: RunSettings,
    executor: Executor,
    *,
    source: Source | None = None,
    progress: Progress | None = None,
) -> PlanSummary:
    """Plan a run as if it were fresh. Nothing is written."""
    settings = with_absolute_paths(settings)
    source = source or check_input(settings)
    crew = muster(executor, progress, source, None)
    job = job_for(settings, source, executor, None, run_id="", scratch="")
    return plan(job, source, survey(source, crew), None, crew).summary(source, crew.size)


def _work_key(settings: RunSettings, source: Source) -> str:
    """Differs unless shards that an interrupted run finished are right for this one."""
    chosen = settings.model_dump_json(exclude={"inputs", "max_invalid", "max_gone"})
    described = f"{version()} {SOLVER_VERSION} {source.digest()} {chosen}"
    return hashlib.sha256(described.encode()).hexdigest()
