"""Running the stages for the command line: through the flow, or directly on threads."""

import logging
import os
import sys
import time
from collections.abc import Mapping
from contextlib import AbstractContextManager
from functools import partial
from typing import Any

from signsplit.model.errors import InputError, SignsplitError
from signsplit.model.summary import RunSummary
from signsplit.runtime.executor import Executor, Progress
from signsplit_flows import open_files
from signsplit_flows.cluster_settings import ClusterSettings
from signsplit_flows.parameters import settings_from

_log = logging.getLogger("signsplit.run")


def open_executor(cluster: ClusterSettings, direct: bool) -> AbstractContextManager[Executor]:
    if not direct:
        from signsplit_flows.cluster import dask_executor

        return dask_executor(cluster)
    from signsplit.runtime.threads import ThreadExecutor, usable_cores

    if for_dask := cluster.dask_options():
        raise InputError(f"--direct runs without Dask; drop it or {for_dask[0]}.")
    open_files.raise_limit()
    workers = cluster.workers or usable_cores()
    return ThreadExecutor(workers, cluster.worker_memory and cluster.worker_memory * workers)


def run_directly(parameters: Mapping[str, Any], progress: Progress) -> RunSummary:
    began = time.monotonic()  # A deadline includes the imports.
    # Arrow and NumPy then reuse each other's memory, and new memory is slow to get.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    # The thread that reads ahead needs the interpreter often, and would wait 5 ms each time.
    sys.setswitchinterval(2e-4)
    from signsplit.io.input.dataset import check_input
    from signsplit.io.storage import MEMORY
    from signsplit.run.reading_ahead import read_ahead

    settings, cluster = settings_from(parameters)
    if settings.out.startswith(MEMORY):
        raise InputError(f"--out {settings.out} would vanish as this command ends; give a folder.")
    with open_executor(cluster, direct=True) as executor:
        dataset = check_input(settings)
        # The imports below take a third of a second, and only one core.
        ahead = partial(read_ahead, dataset, executor.memory_per_worker())
        reading = [executor.submit(ahead)] if executor.workers() > 1 else []
        from signsplit.engine.solving import method_for
        from signsplit.kernels.jit import start_runtime
        from signsplit.run.stages import run_stages
        from signsplit_flows.first_run import compiling_ahead

        method_for(settings.search)
        start_runtime()
        executor.cancel(reading)
        with compiling_ahead(settings.search, executor.workers()):
            summary = run_stages(
                settings, executor, dataset=dataset, progress=progress, began=began
            )
    if settings.report:
        from signsplit.report.page import refresh_report

        refresh_report(settings.out)
    return summary


def run_flow(parameters: Mapping[str, Any], progress: Progress) -> RunSummary:
    began = time.monotonic()  # A deadline includes the imports.
    # Prefect's own lines, with their tracebacks, go to its server alone.
    os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
    from signsplit_flows.launch import Launch

    launch = Launch(progress, began)
    try:
        with launch.started(*settings_from(parameters)) as connection:
            from signsplit_flows.flow import partition_graphs  # Slow, so done before the wait.

            with connection:
                partition_graphs(**parameters)
    except (Exception, KeyboardInterrupt) as error:
        if launch.summary is None:
            raise _explained(error) from error.__cause__
        _log.warning("The run is published, but Prefect may not show it so: %r", error)
    assert launch.summary
    return launch.summary


def _explained(error: BaseException) -> BaseException:
    import httpx
    from prefect.exceptions import CancelledRun
    from prefect.settings import get_current_settings

    if isinstance(error, CancelledRun):
        return SignsplitError("the run was cancelled in Prefect; nothing was published.")
    if any(isinstance(cause, httpx.HTTPError) for cause in (error, error.__cause__)):
        return SignsplitError(
            f"the Prefect server at {get_current_settings().api.url or 'loopback'} did not take "
            f"the run ({error}); check PREFECT_API_URL, or use --direct."
        )
    return error
