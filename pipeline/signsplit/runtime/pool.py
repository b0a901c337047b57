"""An executor whose workers are known to be fit for a run."""

import functools
import platform
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field
from importlib import metadata
from typing import Any

from signsplit.io import storage
from signsplit.io.input.dataset import Dataset
from signsplit.io.retries import retried
from signsplit.model.errors import InputError, SignsplitError
from signsplit.runtime.executor import Executor, Future, Progress


@functools.cache
def version() -> str:
    return metadata.version("signsplit")


def no_progress(activity: str, done: int, total: int, detail: str = "") -> None:
    pass


@dataclass(frozen=True)
class Requirements:
    """What each worker must share with the driver."""

    version: str
    inputs: tuple[str, ...]
    # A file that the driver has just written in the output folder.
    probe: str | None
    # Makes each run ask anew.
    token: str = field(default_factory=lambda: uuid.uuid4().hex)


@dataclass(frozen=True)
class WorkerPool:
    executor: Executor
    progress: Progress
    requirements: Requirements | None = None

    @property
    def size(self) -> int:
        return max(self.executor.workers(), 1)

    def submit(self, call: Callable[[], Any], follows: Future | None = None) -> Future:
        return self.executor.submit(functools.partial(_perform, self.requirements, call), follows)


def checked_pool(
    executor: Executor, progress: Progress | None, dataset: Dataset, scratch: str | None
) -> WorkerPool:
    """Check the workers that are present. Those that join later check themselves."""
    if executor.shares_memory:
        return WorkerPool(executor, progress or no_progress)
    files = dataset.files[0], dataset.files[-1], dataset.pins, dataset.start
    inputs = {file.url for file in files if file}
    probe = scratch and f"{scratch}/probe-{uuid.uuid4().hex}"
    if probe:
        storage.write_whole(probe, b"")
    requirements = Requirements(version(), tuple(sorted(inputs)), probe)
    complaints = executor.on_every_worker(functools.partial(_complaint, requirements))
    for worker, complaint in sorted(complaints.items()):
        if complaint:
            raise InputError(f"worker {worker} {complaint}")
    return WorkerPool(executor, progress or no_progress, requirements)


def _perform(requirements: Requirements | None, call: Callable[[], Any]) -> Any:
    if requirements and (complaint := _complaint(requirements)):
        raise SignsplitError(
            f"a worker on {platform.node()} that joined during the run {complaint}"
        )
    return retried(call)


@functools.lru_cache(maxsize=8)
def _complaint(requirements: Requirements) -> str | None:
    if version() != requirements.version:
        return (
            f"runs signsplit {version()} and the driver {requirements.version}; install the same."
        )
    remedy = "use storage that every worker shares, at the same path."
    try:
        for url in requirements.inputs:
            if not storage.exists(url):
                return f"cannot see the input {url}; {remedy}"
        if probe := requirements.probe:
            if not storage.exists(probe):
                return f"cannot see the output folder {probe.partition('/_scratch/')[0]}; {remedy}"
            storage.write_whole(f"{probe}-{uuid.uuid4().hex}", b"")
    except (PermissionError, InputError) as error:
        return f"cannot use the input or the output: {error}"
    return None
