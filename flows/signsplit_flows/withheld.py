"""Keeping secrets out of what Prefect records and of what is printed."""

import json
import os
import re
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from signsplit.io.retries import may_pass
from signsplit.model.errors import SignsplitError
from signsplit.model.redaction import without_secrets

_HIDDEN = "***"
_VARIABLE = "SIGNSPLIT_WITHHELD"


def public(value: Any) -> Any:
    """A parameter without its secrets. Any value in a cluster's options may be one."""
    if isinstance(value, dict):
        return dict.fromkeys(value, _HIDDEN)
    if isinstance(value, list | tuple):
        return [public(item) for item in value]
    return without_secrets(value) if isinstance(value, str) else value


def withhold(parameters: Mapping[str, Any]) -> dict[str, Any]:
    """The parameters for a deployment. Its runs inherit the secret ones from this process."""
    secret = {name: value for name, value in parameters.items() if public(value) != value}
    os.environ[_VARIABLE] = json.dumps(secret)
    return {name: public(value) for name, value in parameters.items()}


def restored(parameters: Mapping[str, Any]) -> dict[str, Any]:
    """Put back what `withhold` took out, unless someone has changed the parameter in Prefect."""
    secret = json.loads(os.environ.get(_VARIABLE, "{}"))
    return {**parameters, **{n: v for n, v in secret.items() if public(v) == parameters.get(n)}}


def without_values(text: str, options: Any) -> str:
    """A library's message without the strings that it was given in `options`."""
    if isinstance(options, str) and options:
        for form in (options, repr(options)[1:-1]):
            text = re.sub(rf"(?<!\w){re.escape(form)}(?!\w)", _HIDDEN, text)
    elif isinstance(options, dict | list):
        for value in options.values() if isinstance(options, dict) else options:
            text = without_values(text, value)
    return text


@contextmanager
def errors_without_secrets() -> Iterator[None]:
    """Prefect records an error with all its causes, and libraries put whole URLs in theirs."""
    try:
        yield
    except Exception as error:
        report = "".join(traceback.format_exception(error))
        if without_secrets(report) == report:
            raise
        if isinstance(error, SignsplitError):
            raise error from None
        kind = ConnectionError if may_pass(error) else SignsplitError
        raise kind(without_secrets(f"{type(error).__name__}: {error}")) from None
