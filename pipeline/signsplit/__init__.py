"""Split signed graphs into camps with the least frustration."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from signsplit.api.calls import balance_partition as balance_partition
    from signsplit.api.calls import partition as partition
    from signsplit.api.many import partition_many as partition_many
    from signsplit.api.result import Partition as Partition
    from signsplit.api.sampler import SignsplitSampler as SignsplitSampler
    from signsplit.io.store.run_store import read_results as read_results
    from signsplit.model.errors import InputError as InputError
    from signsplit.model.errors import SignsplitError as SignsplitError

# Each name is imported on first use, so that `import signsplit` costs next to nothing.
_HOMES = {
    "InputError": "signsplit.model.errors",
    "Partition": "signsplit.api.result",
    "SignsplitError": "signsplit.model.errors",
    "SignsplitSampler": "signsplit.api.sampler",
    "balance_partition": "signsplit.api.calls",
    "partition": "signsplit.api.calls",
    "partition_many": "signsplit.api.many",
    "read_results": "signsplit.io.store.run_store",
}
# `from signsplit import *` must work without the dimod extra.
__all__ = sorted(_HOMES.keys() - {"SignsplitSampler"})


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
