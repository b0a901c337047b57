"""Errors whose message is meant for the user."""

from signsplit.model.redaction import without_secrets


class SignsplitError(Exception):
    """A failure that one line explains. The command line exits with status 1."""

    def __init__(self, message: str, *details: object) -> None:
        super().__init__(without_secrets(message), *details)


class InputError(SignsplitError, ValueError):
    """A wrong call or unusable input. The command line exits with status 2."""
