"""A shard's or a long search's saved state, from which a run goes on after a fault."""

import dataclasses
import io
import logging
import pickle
import sys
from collections.abc import Collection
from typing import Any

from signsplit.io import storage
from signsplit.io.checksums import checksum_of

_PLAIN = {
    ("builtins", "range"),
    ("numpy", "dtype"),
    ("numpy", "ndarray"),
    ("numpy._core.multiarray", "_reconstruct"),
    ("numpy._core.multiarray", "scalar"),
    ("numpy._core.numeric", "_frombuffer"),
}
_log = logging.getLogger(__name__)


def save(url: str, state: object) -> None:
    content = pickle.dumps(state, protocol=5)
    storage.write_whole(url, checksum_of(content).encode() + b"\n" + content)
    storage.flush_to_disk(url)


def load(url: str, packages: Collection[str]) -> Any:
    """What was saved, or None if it is damaged. Its records must be those of `packages`."""
    checksum, _, content = storage.read_bytes(url).partition(b"\n")
    if checksum == checksum_of(content).encode():
        try:
            return _DataOnly(content, packages).load()
        except pickle.UnpicklingError:
            pass
    _log.warning("Saved work is damaged, and is done again.")
    return None


class _DataOnly(pickle.Unpickler):
    """Whoever can write to the output folder must not be able to run code on the driver."""

    def __init__(self, content: bytes, packages: Collection[str]) -> None:
        super().__init__(io.BytesIO(content))
        self._packages = tuple(f"{package}." for package in packages)

    def find_class(self, module: str, name: str) -> Any:
        if (module, name) in _PLAIN:
            return super().find_class(module, name)
        found = getattr(sys.modules.get(module), name, None)
        is_ours = isinstance(found, type) and f"{found.__module__}.".startswith(self._packages)
        if not (is_ours and (dataclasses.is_dataclass(found) or hasattr(found, "_fields"))):
            raise pickle.UnpicklingError(f"{module}.{name} is no record of a run")
        return found
