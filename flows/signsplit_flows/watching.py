"""What a flow run tells Prefect: its log, its progress, its summary and an event."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from typing import cast
from uuid import UUID

import httpx
from prefect import get_run_logger
from prefect.artifacts import (
    create_markdown_artifact,
    create_progress_artifact,
    update_progress_artifact,
)
from prefect.events import emit_event

from signsplit.model.redaction import without_secrets
from signsplit.model.summary import RunSummary
from signsplit.runtime.executor import Progress
from signsplit_flows.console import progress_lines, shown
from signsplit_flows.summary_text import run_lines, run_markdown, status_line


class Watcher:
    """A `Progress` that also passes each call on to the terminal's."""

    def __init__(self, terminal: Progress | None) -> None:
        self._terminal, self._logger = terminal, get_run_logger()
        self._lines = progress_lines(self._show)
        self._artifact: UUID | None = None
        self._percent = 0.0

    def __call__(self, activity: str, done: int, total: int, detail: str = "") -> None:
        if self._terminal:
            self._terminal(activity, done, total, detail)
        if activity == "solving graphs":
            self._percent = 100 * done / total
            self._lines(activity, done, total, detail)

    def published(self, summary: RunSummary, out: str) -> None:
        for error in summary.errors:
            self._logger.warning("%s", shown(error))
        self._percent = 100.0
        self._show_bar(status_line(summary))
        self._logger.info("%s", without_secrets("\n".join(["Published.", *run_lines(summary)])))
        markdown = without_secrets(run_markdown(summary))
        create_markdown_artifact(
            markdown, key="signsplit-summary", description=status_line(summary)
        )
        # An automation can match labels, but cannot compare the numbers of a payload.
        resource = {
            "prefect.resource.id": f"signsplit.output.{without_secrets(out)}",
            "signsplit.switched-percent": str(100 * summary.switched // max(summary.nodes, 1)),
        }
        counts = {k: v for k, v in asdict(summary).items() if isinstance(v, int | float)}
        where = {"run_id": summary.run_id, "path": without_secrets(summary.path)}
        emit_event("signsplit.run.published", resource, payload=counts | where)

    def _show(self, line: str) -> None:
        self._logger.info("%s", line)
        self._show_bar(line)

    def _show_bar(self, line: str) -> None:
        description = f"    {line}"  # As a code block, where users' text is not markup.
        with suppress(httpx.HTTPError):  # A server that is away must not end a search.
            if self._artifact:
                update_progress_artifact(self._artifact, self._percent, description)
            else:
                made = create_progress_artifact(self._percent, description=description)
                self._artifact = cast(UUID, made)


@contextmanager
def logs_sent_to_prefect() -> Iterator[None]:
    run_logger = get_run_logger()

    class Relay(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            run_logger.log(record.levelno, "%s", without_secrets(record.getMessage()))

    logger, relay = logging.getLogger("signsplit"), Relay()
    level, propagate = logger.level, logger.propagate
    logger.addHandler(relay)
    logger.setLevel(level or logging.INFO)
    logger.propagate = False  # Prefect's logger prints the line already.
    try:
        yield
    finally:
        logger.removeHandler(relay)
        logger.setLevel(level)
        logger.propagate = propagate
