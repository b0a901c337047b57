"""Serving the flow on a schedule, as a Prefect deployment."""

import hashlib
import logging
import re
from collections.abc import Mapping
from contextlib import ExitStack
from typing import Any

from prefect.client.orchestration import get_client
from prefect.client.schemas import StateType, filters
from prefect.client.schemas.objects import ConcurrencyLimitConfig, ConcurrencyLimitStrategy
from prefect.client.schemas.schedules import CronSchedule
from prefect.settings import get_current_settings
from prefect.states import Crashed
from prefect.types.entrypoint import EntrypointType
from pydantic import ValidationError
from tzlocal import get_localzone_name

from signsplit.io.input.dataset import check_input, with_absolute_paths
from signsplit.io.store.lease import lease_holders
from signsplit.io.store.run_store import RunStore
from signsplit.model.errors import InputError
from signsplit_flows import server
from signsplit_flows.flow import RECORDED_INPUTS, partition_graphs
from signsplit_flows.parameters import settings_from
from signsplit_flows.withheld import public, withhold

_USUAL_PORT = 4200
_log = logging.getLogger("signsplit.schedule")


def serve(parameters: Mapping[str, Any], cron: str, timezone: str | None, port: int | None) -> None:
    """Run the flow at each tick of `cron` until interrupted."""
    schedule = _cron_schedule(cron, timezone or get_localzone_name() or "UTC")
    if port is not None and server.is_configured():
        raise InputError("PREFECT_API_URL names a server, so none is started; drop it or --port.")
    settings, _ = settings_from(parameters)
    if len(settings.inputs) > RECORDED_INPUTS:
        raise InputError(
            f"a schedule takes at most {RECORDED_INPUTS} inputs; give their folder, or a glob in "
            "quotes, which also finds the files that come later."
        )
    try:
        check_input(settings)
    except InputError as error:
        _log.warning("A run would fail now: %s", error)
    paths = with_absolute_paths(settings).model_dump(include={"inputs", "out", "pins", "start"})
    name = _deployment_name(public(paths["out"]))
    with ExitStack() as stack:
        if server.is_configured():
            address = get_current_settings().ui_url
        else:
            port = _USUAL_PORT if port is None else port
            embedded = stack.enter_context(server.EmbeddedServer(lasting=True, port=port))
            address = stack.enter_context(embedded.connected())
        _log.info("Prefect's UI: %s", address)
        _log.info("Serving %s at '%s' (%s). Ctrl-C stops.", name, cron, schedule.timezone)
        _end_orphans(name, paths["out"])
        partition_graphs.serve(
            name=name,
            schedules=[schedule],
            # The server checks types, and the command line gives --max-camps as text.
            parameters=withhold({**parameters, **settings.search.model_dump(), **paths}),
            # A tick that meets a run in progress is dropped, and so is a backlog of missed ones.
            global_limit=ConcurrencyLimitConfig(
                limit=1, collision_strategy=ConcurrencyLimitStrategy.CANCEL_NEW
            ),
            # So a tick that is missed during a restart is made up for.
            pause_on_shutdown=False,
            print_starting_message=False,
            entrypoint_type=EntrypointType.MODULE_PATH,
        )


def _end_orphans(deployment: str, out: str) -> None:
    """Mark the runs of a schedule that was killed as crashed, or they would keep its one slot."""
    states = filters.FlowRunFilterStateType(any_=[StateType.PENDING, StateType.RUNNING])
    named = filters.DeploymentFilterName(any_=[deployment])
    with get_client(sync_client=True) as client:
        unfinished = client.read_flow_runs(
            deployment_filter=filters.DeploymentFilter(name=named),
            flow_run_filter=filters.FlowRunFilter(state=filters.FlowRunFilterState(type=states)),
        )
        if unfinished and not any(lease_holders(RunStore(out).leases_url)):
            for run in unfinished:
                _log.warning("The run %s was killed. The next one resumes its work.", run.name)
                client.set_flow_run_state(run.id, Crashed(message="Its process is gone."))


def _cron_schedule(cron: str, timezone: str) -> CronSchedule:
    try:
        return CronSchedule(cron=cron, timezone=timezone)
    except ValidationError as error:
        if error.errors()[0]["loc"] == ("timezone",):
            raise InputError(f"--timezone is {timezone!r}; give one like Europe/Paris.") from None
        raise InputError(f"--cron is {cron!r}; give five fields, like '0 2 * * *'.") from None


def _deployment_name(out: str) -> str:
    """One deployment per output folder, so that scheduling it again replaces the schedule."""
    folder = re.sub(r"[^\w-]+", "-", out.rpartition("/")[2])
    return f"{folder}-{hashlib.sha256(out.encode()).hexdigest()[:8]}"
