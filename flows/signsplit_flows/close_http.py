"""A Dask preload that closes the HTTP port, which Dask always opens and cannot protect."""

from typing import Any


def dask_setup(dask_scheduler: Any) -> None:
    """Takes a worker too. `Client.run_on_scheduler` fills the parameter by this name."""
    if server := dask_scheduler.services.pop("dashboard", None):
        server.stop()
