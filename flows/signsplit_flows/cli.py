"""The `signsplit` process: its signals, its last line and its exit status."""

import gc
import os
import signal
import sys
import traceback

import click

from signsplit.io.retries import FULL_DISK
from signsplit.model.errors import InputError, SignsplitError
from signsplit.model.redaction import without_secrets
from signsplit_flows.console import show_log_lines, shown

FAILURE, WRONG_CALL = 1, 2
_INTERRUPTED = (
    "interrupted; run the same command again to resume, "
    "or add --deadline 0 to a run to publish the best so far."
)


def main() -> None:
    """Run a command, and turn whatever goes wrong into one line and an exit status."""
    interrupted = False

    def interrupt(*_: object) -> None:
        nonlocal interrupted
        interrupted = True  # Libraries may turn the exception into one of their own.
        raise KeyboardInterrupt

    # A service manager's or batch system's request to stop gets the same clean-up as Ctrl-C.
    for number in (signal.SIGINT, signal.SIGTERM):
        if signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, interrupt)
    # Imports make most of this process's objects, and collecting among them finds nothing.
    gc.set_threshold(400_000)
    # Looking for plugins opens a file of every installed package.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    show_log_lines()
    try:
        # Slow, and so imported where Ctrl-C is caught.
        from signsplit_flows.commands import signsplit

        status = signsplit.main(prog_name="signsplit", standalone_mode=False)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        status = WRONG_CALL
    except (Exception, KeyboardInterrupt) as error:
        if os.environ.get("SIGNSPLIT_TRACEBACK"):
            click.echo(without_secrets(traceback.format_exc()), err=True)
        cause = _describe(error)
        if interrupted:
            cause = _INTERRUPTED if sys.argv[1:2] == ["run"] else "interrupted."
        click.echo(f"error: {shown(' '.join(cause.splitlines()))}", err=True)
        status = WRONG_CALL if isinstance(error, InputError | click.UsageError) else FAILURE
    gc.freeze()  # Spares the last collections, as the interpreter exits.
    sys.exit(status)


def _describe(error: BaseException) -> str:
    if isinstance(error, click.UsageError):
        return error.format_message()
    if isinstance(error, OSError) and error.errno in FULL_DISK:
        return f"out of disk space ({error}); free some, and run the same command again."
    if isinstance(error, SignsplitError | OSError):
        return str(error)
    return f"unexpected {type(error).__name__}: {error} (SIGNSPLIT_TRACEBACK=1 shows where)"
