"""Trying again when storage fails in a way that may pass."""

import errno
import functools
import logging
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import ParamSpec, TypeVar

from signsplit.model.redaction import without_secrets

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")

FULL_DISK = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)

_LASTING_ERRORS = (
    FileExistsError,
    FileNotFoundError,
    PermissionError,
    IsADirectoryError,
    NotADirectoryError,
)
_LASTING_CODES = (*FULL_DISK, errno.EROFS, errno.ENAMETOOLONG)
# Broken connections that are no OSError. They go by name, as importing these modules is slow.
_CONNECTION_ERRORS = {
    "aiohttp": ("ClientConnectionError", "ClientPayloadError"),
    "botocore.exceptions": ("ConnectionError", "HTTPClientError", "IncompleteReadError"),
    "botocore.parsers": ("ResponseParserError",),
}
_log = logging.getLogger(__name__)


class StorageError(OSError):
    """A fault that outlasted its retries. Only a stage, which waits far longer, tries again."""


def retried(
    function: Callable[_Arguments, _Result], *args: _Arguments.args, **kwargs: _Arguments.kwargs
) -> _Result:
    """Call a function that is safe to repeat, up to five times over about four seconds."""
    try:
        return function(*args, **kwargs)
    except Exception as error:
        if not _is_worth_retrying(error):
            raise
        first = str(error) or type(error).__name__
    _log.warning("Storage failed (%s); trying again.", without_secrets(first))
    import tenacity  # Kept off the path of runs in which nothing fails.

    again = tenacity.Retrying(
        retry=tenacity.retry_if_exception(_is_worth_retrying),
        wait=tenacity.wait_exponential(multiplier=0.3, exp_base=3),
        stop=tenacity.stop_after_attempt(4),
    )
    # Its error cannot be pickled, and would keep ours from leaving a Dask worker.
    with suppress(tenacity.RetryError):
        return again(function, *args, **kwargs)
    raise StorageError(
        f"storage keeps failing ({first}); once it is back, run the same command again."
    )


def retrying(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """`retried` as a decorator."""

    @functools.wraps(function)
    def call(*args: _Arguments.args, **kwargs: _Arguments.kwargs) -> _Result:
        return retried(function, *args, **kwargs)

    return call


def may_pass(error: BaseException) -> bool:
    if (status := http_status(error)) is not None:
        return status >= 500 or status in (408, 429)
    if isinstance(error, OSError):
        return not isinstance(error, _LASTING_ERRORS) and error.errno not in _LASTING_CODES
    return any(
        isinstance(error, getattr(sys.modules.get(module), name, ()))
        for module, names in _CONNECTION_ERRORS.items()
        for name in names
    )


def http_status(error: BaseException) -> int | None:
    """The status with which a web server refused a request."""
    aiohttp = sys.modules.get("aiohttp")
    return error.status if aiohttp and isinstance(error, aiohttp.ClientResponseError) else None


def _is_worth_retrying(error: BaseException) -> bool:
    return may_pass(error) and not isinstance(error, StorageError)
