"""The Prefect flow: each stage is one task, which fans out plain Dask futures."""

import copy
import inspect
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import Annotated, Any, Self, TypeVar, cast

import httpx
from prefect import Flow, State, get_client, task
from prefect.cache_policies import NO_CACHE
from prefect.exceptions import CancelledRun
from prefect.runtime import deployment, flow_run
from prefect.states import Cancelled, Completed
from pydantic import Field

from signsplit.io.retries import may_pass
from signsplit.model.run_settings import RunSettings
from signsplit.model.summary import RunSummary
from signsplit_flows import server
from signsplit_flows.cluster_settings import ClusterSettings
from signsplit_flows.launch import Launch, current_launch
from signsplit_flows.parameters import PARAMETERS, settings_from, with_plain_paths
from signsplit_flows.summary_text import status_line
from signsplit_flows.watching import Watcher, logs_sent_to_prefect
from signsplit_flows.withheld import errors_without_secrets, public, restored

_Result = TypeVar("_Result")

RECORDED_INPUTS = 100
_RETRY_DELAYS = [2.0, 20.0, 120.0]
_CANCEL_POLL_SECONDS = 3.0


def _partition_graphs(*arguments: Any, **named: Any) -> RunSummary | State[Any]:
    """Split each signed graph in `inputs` into camps, and publish the result under `out`.

    The other parameters are the options of `signsplit run`. Returns a `RunSummary`.
    """
    # Prefect pickles this function with all that it names, so the work stands in another.
    return _run(*settings_from(restored(_SIGNATURE.bind(*arguments, **named).arguments)))


def _run(settings: RunSettings, cluster: ClusterSettings) -> RunSummary | State[Any]:
    from signsplit.run.stages import run_stages

    launch = current_launch.get() or Launch()
    watcher = Watcher(launch.progress)
    with errors_without_secrets(), logs_sent_to_prefect(), launch.opened:
        dataset = launch.check_input(settings)
        executor = launch.open_cluster(cluster)
        if not deployment.id:
            executor.on_wait = _cancellation_check()
        try:
            summary = launch.summary = run_stages(
                settings,
                executor,
                dataset=dataset,
                progress=watcher,
                began=launch.began,
                run_stage=_run_as_task,
            )
        except CancelledRun:
            return Cancelled(message="Cancelled; nothing was published.")
    if settings.report:
        from signsplit.report.page import refresh_report

        with logs_sent_to_prefect():
            refresh_report(settings.out)
    watcher.published(summary, settings.out)
    if summary.ok < summary.graphs:
        return Completed(name="CompletedWithBadGraphs", message=status_line(summary), data=summary)
    return summary


def _run_as_task(name: str, stage: Callable[[], _Result]) -> _Result:
    # Prefect walks every argument and result of a task, so these pass around it.
    results = []

    @task(
        name=name,
        cache_policy=NO_CACHE,
        persist_result=False,
        retries=len(_RETRY_DELAYS),
        retry_delay_seconds=_RETRY_DELAYS,
        retry_condition_fn=lambda _task, _run, state: may_pass(cast(BaseException, state.data)),
    )
    def run_stage() -> None:
        with errors_without_secrets():
            results.append(stage())

    run_stage()
    return results[0]


def _cancellation_check() -> Callable[[], None]:
    """Prefect stops a deployment's run when it is cancelled. Any other run must ask."""
    run_id, asked = flow_run.id, time.monotonic()

    def check() -> None:
        nonlocal asked
        if time.monotonic() - asked < _CANCEL_POLL_SECONDS:
            return
        with suppress(httpx.HTTPError), get_client(sync_client=True) as client:
            state = client.read_flow_run(run_id).state
            if state and (state.is_cancelling() or state.is_cancelled()):
                raise CancelledRun
        asked = time.monotonic()

    return check


class _SelfServingFlow(Flow[..., Any]):
    """A flow that brings its own server when none is configured, and stops it afterwards."""

    def __call__(
        self, *arguments: Any, return_state: bool = False, wait_for: Any = None, **named: Any
    ) -> Any:
        parameters = with_plain_paths(_SIGNATURE.bind(*arguments, **named).arguments)
        with ExitStack() as stack:
            if not (server.is_configured() or flow_run.id):  # A subflow uses its parent's server.
                connection = stack.enter_context(Launch().started(*settings_from(parameters)))
                stack.enter_context(connection)
            state: Any = super().__call__(**parameters, return_state=True, wait_for=wait_for)
            # Left to itself, Prefect raises a first try's error if the retry returns a state.
            return state if return_state else state.result(_sync=True)

    def with_options(self, **options: Any) -> Self:
        """Prefect's own method returns a plain `Flow`."""
        changed = copy.copy(self)
        vars(changed).update(vars(super().with_options(**options)))
        return changed

    def serialize_parameters(self, parameters: dict[str, Any]) -> dict[str, Any]:
        """What the server records: no secret, and not so many paths that it would refuse."""
        recorded = {name: public(value) for name, value in parameters.items()}
        if (more := len(recorded["inputs"]) - RECORDED_INPUTS) > 0:
            recorded["inputs"][RECORDED_INPUTS:] = [f"and {more} more"]
        return super().serialize_parameters(recorded)


# Prefect builds its form from the signature, and this one is built from the
# settings models, where each parameter's type, limits and meaning are written.
_SIGNATURE = inspect.Signature(
    [
        inspect.Parameter(
            name,
            inspect.Parameter.POSITIONAL_OR_KEYWORD
            if field.is_required()
            else inspect.Parameter.KEYWORD_ONLY,
            default=inspect.Parameter.empty if field.is_required() else field.default,
            annotation=Annotated[
                field.annotation, Field(description=field.description), *field.metadata
            ],
        )
        for name, field in PARAMETERS.items()
    ]
)
_partition_graphs.__signature__ = _SIGNATURE  # type: ignore[attr-defined]
_partition_graphs.__annotations__ = {n: p.annotation for n, p in _SIGNATURE.parameters.items()}
_partition_graphs.__name__ = _partition_graphs.__qualname__ = "partition_graphs"

# The models check the parameters. Prefect's own check would word it otherwise, and log secrets.
partition_graphs = _SelfServingFlow(
    _partition_graphs, name="partition-graphs", persist_result=False, validate_parameters=False
)
