"""Progress and log lines on standard error: a bar on a terminal, plain lines elsewhere."""

import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from signsplit.model.redaction import without_secrets
from signsplit_flows.summary_text import printable

_Progress = Callable[[str, int, int], None]
_LINE_SECONDS = 10.0


def shown(line: str) -> str:
    return printable(without_secrets(line))


def show_log_lines() -> None:
    logger = logging.getLogger("signsplit")
    logger.handlers = [_PlainLines()]
    logger.setLevel(logging.INFO)
    logger.propagate = False


class _PlainLines(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = "warning: " if record.levelno >= logging.WARNING else ""
        # `sys.stderr` is looked up each time, as a progress bar stands in for it while it shows.
        print(shown(prefix + record.getMessage()), file=sys.stderr, flush=True)


@contextmanager
def showing_progress() -> Iterator[_Progress]:
    if not sys.stderr.isatty():
        yield _progress_lines()
        return
    from rich.console import Console
    from rich.progress import Progress, TimeElapsedColumn

    columns = (*Progress.get_default_columns()[:3], TimeElapsedColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        row = bar.add_task("starting", total=None)
        yield lambda activity, done, total: bar.update(
            row, description=activity, completed=done, total=total
        )


def _progress_lines() -> _Progress:
    """One line as each activity starts, and more only while it lasts."""
    printed: dict[str, float] = {}

    def progress(activity: str, done: int, total: int) -> None:
        now = time.monotonic()
        if activity not in printed or now - printed[activity] >= _LINE_SECONDS:
            printed[activity] = now
            print(f"{activity}: {done:,} of {total:,}", file=sys.stderr, flush=True)

    return progress
