"""The Prefect flow, its Dask cluster and the command line."""

import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from signsplit_flows.flow import partition_graphs

__all__ = ["partition_graphs"]

# Prefect reports home from the moment it is imported, unless it finds these.
os.environ.setdefault("DO_NOT_TRACK", "1")
os.environ.setdefault("PREFECT_SERVER_ANALYTICS_ENABLED", "false")


def __getattr__(name: str) -> object:
    if name != "partition_graphs":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from signsplit_flows.flow import partition_graphs

    return partition_graphs
