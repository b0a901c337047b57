"""Errors whose message is meant for the user."""


class SignsplitError(Exception):
    """A failure that one line explains. The command line exits with status 1."""


class InputError(SignsplitError, ValueError):
    """A wrong call or unusable input. The command line exits with status 2."""
