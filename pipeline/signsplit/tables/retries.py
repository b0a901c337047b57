"""Trying again when storage fails in a way that may pass."""

import errno
import logging
from collections.abc import Callable
from typing import ParamSpec, TypeVar

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")

_LASTING_ERRORS = (FileNotFoundError, PermissionError, IsADirectoryError, NotADirectoryError)
_LASTING_CODES = (errno.ENOSPC, errno.EDQUOT, errno.EROFS, errno.EFBIG, errno.ENAMETOOLONG)
_log = logging.getLogger(__name__)


def retried(
    function: Callable[_Arguments, _Result], *args: _Arguments.args, **kwargs: _Arguments.kwargs
) -> _Result:
    """Call a function that is safe to repeat, up to five times over about four seconds."""
    try:
        return function(*args, **kwargs)
    except OSError as error:
        if not may_pass(error):
            raise
        _log.warning("Storage failed (%s); trying again.", error)
    import tenacity  # Kept off the path of runs in which nothing fails.

    again = tenacity.Retrying(
        retry=tenacity.retry_if_exception(may_pass),
        wait=tenacity.wait_exponential(multiplier=0.3, exp_base=3),
        stop=tenacity.stop_after_attempt(4),
        reraise=True,
    )
    return again(function, *args, **kwargs)


def may_pass(error: BaseException) -> bool:
    return (
        isinstance(error, OSError)
        and not isinstance(error, _LASTING_ERRORS)
        and error.errno not in _LASTING_CODES
    )
