"""The limit on open files, which is as low as 256 on macOS."""

import sys

# The most that every macOS grants.
_WANTED = 10_240


def raise_limit() -> int:
    """Raise the soft limit of this process and of those that it starts, and return it."""
    if sys.platform == "win32":
        return _WANTED
    import resource

    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    soft, hard = (sys.maxsize if each == resource.RLIM_INFINITY else each for each in limits)
    if soft < min(_WANTED, hard):
        soft = min(_WANTED, hard)
        resource.setrlimit(resource.RLIMIT_NOFILE, (soft, limits[1]))
    return soft
