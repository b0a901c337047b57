"""The order of a run's stages, which the flow and `--direct` share."""

import hashlib
import logging
import math
import time
from collections.abc import Callable
from typing import Any, TypeVar, cast

from signsplit.io.input.dataset import Dataset, check_input, with_absolute_paths
from signsplit.io.results.history import check_manifest, max_camps_of
from signsplit.io.results.parts import Part
from signsplit.io.results.published import PublishedRun
from signsplit.io.retries import retried
from signsplit.io.store.run_store import RunStore
from signsplit.methods.method import SOLVER_VERSION
from signsplit.model.run_settings import RunSettings
from signsplit.model.summary import PlanSummary, RunSummary
from signsplit.run.ingest import Collection, ingest, survey
from signsplit.run.job import job_for
from signsplit.run.last_run import LastRun
from signsplit.run.plan import Plan, plan
from signsplit.run.publish import publish
from signsplit.run.series import align_series
from signsplit.run.solving import Solving
from signsplit.run.timings import timed
from signsplit.runtime.executor import Executor, Progress
from signsplit.runtime.pool import WorkerPool, checked_pool, version

_Result = TypeVar("_Result")

_log = logging.getLogger(__name__)

StageRunner = Callable[[str, Callable[[], Any]], Any]
"""Calls a named stage and gives its result. It may call a stage again after an error."""


def run_stages(
    settings: RunSettings,
    executor: Executor,
    *,
    dataset: Dataset | None = None,
    progress: Progress | None = None,
    run_stage: StageRunner | None = None,
    began: float | None = None,
) -> RunSummary:
    """Read, solve and publish. `dataset` is what `check_input` gave, if it was called already.

    A deadline counts from `began`, a time of `time.monotonic`, or else from now.
    """
    allowed = math.inf if settings.deadline is None else float(settings.deadline)
    ends = (began or time.monotonic()) + allowed
    settings = with_absolute_paths(settings)
    checked = dataset or check_input(settings)
    timings: dict[str, float] = {}

    def stage(name: str, call: Callable[[], _Result]) -> _Result:
        with timed(name, timings, executor):
            return cast(_Result, run_stage(name, call) if run_stage else call())

    with RunStore(settings.out).begin(fresh=settings.fresh) as draft:
        previous = None if settings.fresh else _comparable(draft.previous, settings)
        scratch = retried(draft.scratch, _work_key(settings, checked))
        pool = checked_pool(executor, progress, checked, scratch)
        job = job_for(settings, checked, executor, previous, draft.run_id, scratch)

        def keep_the_best() -> list[Part]:
            parts = solving.keep_the_best()
            return align_series(planned, parts, pool) if settings.series else parts

        def plan_shards() -> Plan:
            if not previous:
                _check_gone(collection, settings, pool)
            return plan(job, checked, collection, previous, pool)

        collection = stage("ingest", lambda: ingest(checked, pool, scratch))
        planned = stage("plan", plan_shards)
        solving = stage("solve", lambda: Solving(planned, pool, ends, draft.stop_asked).solve())
        parts = stage("keep the best", keep_the_best)
        return stage("publish", lambda: publish(planned, checked, parts, draft, timings))


def _comparable(previous: PublishedRun | None, settings: RunSettings) -> PublishedRun | None:
    """Camps +1 and -1 say nothing of numbered camps, nor those of them."""
    if previous:
        check_manifest(previous)
        if (max_camps_of(previous) == 2) != settings.search.labels.signs:
            _log.info(
                "The last run had --max-camps %s, so this one starts afresh.",
                max_camps_of(previous),
            )
            return None
    return previous


def _check_gone(collection: Collection, settings: RunSettings, pool: WorkerPool) -> None:
    """For a plan that does not build on the last run, and so would not look at it."""
    if settings.max_gone < 1 and (last := RunStore(settings.out).latest()):
        LastRun.read(last, pool).gone(collection.census.ids, settings.max_gone)


def dry_run(
    settings: RunSettings,
    executor: Executor,
    *,
    dataset: Dataset | None = None,
    progress: Progress | None = None,
) -> PlanSummary:
    """Plan a run as if it were fresh. Nothing is written."""
    settings = with_absolute_paths(settings)
    dataset = dataset or check_input(settings)
    pool = checked_pool(executor, progress, dataset, None)
    job = job_for(settings, dataset, executor, None, run_id="", scratch="")
    collection = survey(dataset, pool)
    _check_gone(collection, settings, pool)
    return plan(job, dataset, collection, None, pool).summary(dataset, pool.size)


def _work_key(settings: RunSettings, dataset: Dataset) -> str:
    """Differs unless shards that an interrupted run finished are right for this one."""
    idle = {"inputs", "max_invalid", "max_gone", "deadline", "report"}
    chosen = settings.model_dump_json(exclude=idle)
    described = f"{version()} {SOLVER_VERSION} {dataset.digest()} {chosen}"
    return hashlib.sha256(described.encode()).hexdigest()
