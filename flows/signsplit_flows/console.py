"""Printing. Progress goes to standard error: a bar on a terminal, plain lines elsewhere."""

import logging
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

import click

from signsplit.model.redaction import without_secrets
from signsplit.runtime.executor import Progress

_LINE_SECONDS = 5.0


def printable(text: str) -> str:
    """One line in which users' text cannot act as a terminal's control codes."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def shown(line: str) -> str:
    return printable(without_secrets(line))


def print_lines(lines: Iterable[str]) -> None:
    for line in lines:
        click.echo(shown(line))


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
def showing_progress() -> Iterator[Progress]:
    if not sys.stderr.isatty():
        yield progress_lines(lambda line: print(line, file=sys.stderr, flush=True))
        return

    from rich import progress as bars
    from rich.console import Console

    details = bars.TextColumn("{task.fields[detail]}", markup=False)
    columns = (*bars.Progress.get_default_columns()[:3], bars.TimeElapsedColumn(), details)
    with bars.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        row = bar.add_task("starting", total=None, detail="")
        yield lambda activity, done, total, detail="": bar.update(
            row, description=activity, completed=done, total=total, detail=shown(detail)
        )


def progress_lines(write: Callable[[str], None]) -> Progress:
    """One line as each activity starts, and more only while it lasts."""
    written: dict[str, float] = {}

    def progress(activity: str, done: int, total: int, detail: str = "") -> None:
        now = time.monotonic()
        if activity not in written or now - written[activity] >= _LINE_SECONDS:
            written[activity] = now
            write(shown(f"{activity}: {done:,} of {total:,}{detail and '; '}{detail}"))

    return progress
