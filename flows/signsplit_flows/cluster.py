"""Reaching or starting a Dask cluster, and closing what was opened."""

import asyncio
import logging
import pkgutil
import signal
import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, nullcontext
from importlib.machinery import ModuleSpec
from multiprocessing import resource_tracker
from typing import Any

import dask.config
from dask.system import CPU_COUNT
from distributed import Client, LocalCluster, SpecCluster
from distributed.core import Status
from distributed.system import MEMORY_LIMIT

from signsplit.model.errors import InputError, SignsplitError
from signsplit_flows import dask_worker, open_files
from signsplit_flows.cluster_access import close_other_ways_in, given_security, protected
from signsplit_flows.cluster_settings import ClusterSettings
from signsplit_flows.dask_executor import DaskExecutor
from signsplit_flows.withheld import without_values

_CONNECT_SECONDS = 30
# By default a core gets a worker only if the machine has this much memory for it.
_USUAL_WORKER_BYTES = 10**9
# Sockets and pipes that the driver holds for itself, and for each local worker.
_OWN_FILES, _FILES_PER_WORKER = 32, 12
_OWN_CLUSTER_CONFIG = {
    # The stages find out which graph kills workers. Dask's own retries would only kill more.
    "distributed.scheduler.allowed-failures": 0,
    # Workers hold no results that a pause could free, so it would last for ever.
    "distributed.worker.memory.pause": False,
    # Watching itself costs each process a few percent of a core.
    "distributed.worker.profile.enabled": False,
    "distributed.admin.tick.interval": "500ms",
}
_LOCAL_CLUSTER_CONFIG = {
    # Dask gives a worker up for good if it is absent this long after a death, even if it has come
    # back meanwhile and died again. A local worker is always restarted.
    "distributed.deploy.lost-worker-timeout": "1000h",
    # Dask's setting makes glibc map and unmap every large array, and fault each page in again.
    "distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": None,
}


@contextmanager
def dask_executor(settings: ClusterSettings) -> Iterator[DaskExecutor]:
    file_limit = open_files.raise_limit()
    with ExitStack() as opened:
        # Dask narrates every connection, and leaves failed tasks for the event loop to report.
        # What matters comes back as an error.
        for logger in map(logging.getLogger, ("distributed", "tornado.application", "asyncio")):
            opened.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.CRITICAL)
        if settings.scheduler:
            client, adaptive = _connect(settings.scheduler, settings, opened), None
        else:
            client, adaptive = _start_cluster(settings, file_limit, opened)
        elastic = bool(settings.scheduler or settings.cluster or settings.max_workers)
        yield DaskExecutor(
            client, elastic=elastic, worker_timeout=settings.worker_timeout, adaptive=adaptive
        )


def _connect(target: Any, settings: ClusterSettings, opened: ExitStack) -> Any:
    security = given_security(settings)
    timeout = min(_CONNECT_SECONDS, settings.worker_timeout)
    try:
        client = Client(target, security=security, set_as_default=False, timeout=timeout)
    except OSError as error:
        raise SignsplitError(
            f"no Dask scheduler answers at {settings.scheduler or target.scheduler_address}; "
            "check the address and the TLS settings."
        ) from error
    except (ValueError, TypeError, RuntimeError) as error:
        bare = "ssl_context" in str(error)
        reason = "it uses TLS; give --tls-ca-file, --tls-cert and --tls-key." if bare else error
        raise InputError(f"cannot use the scheduler {target}: {reason}") from error
    return opened.enter_context(closing(client))


def _start_cluster(settings: ClusterSettings, file_limit: int, opened: ExitStack) -> Any:
    """Start a cluster, and return its client and, if it can grow, what makes it grow."""
    name = settings.cluster or "distributed.LocalCluster"
    cluster_class = _cluster_class(name)
    options = settings.cluster_options or {}
    workers = settings.workers or 1
    local = issubclass(cluster_class, LocalCluster)
    if local:
        workers = settings.workers or (1 if settings.max_workers else _affordable_workers(settings))
        most = settings.max_workers or workers
        if most > (possible := (file_limit - _OWN_FILES) // _FILES_PER_WORKER):
            raise InputError(
                f"{most} workers need more than the {file_limit} open files that this system "
                f"allows; raise `ulimit -Hn`, or use --workers {max(possible, 1)}."
            )
        options = _local_options(settings.worker_memory, most, options)
        opened.enter_context(_main_module_hidden())
        opened.enter_context(dask.config.set(_LOCAL_CLUSTER_CONFIG))
    opened.enter_context(dask.config.set(_OWN_CLUSTER_CONFIG))
    if not settings.open_cluster:
        options = protected(cluster_class, settings, options, opened)
    try:
        with _children_deaf_to_ctrl_c() if local else nullcontext():
            cluster = cluster_class(**options)
            opened.callback(_close, cluster)
    except (TypeError, ValueError, RuntimeError) as error:
        raise _refusal(name, settings, error) from None
    client = _connect(cluster, settings, opened)
    if not settings.open_cluster:
        close_other_ways_in(client, settings, options)
    if not options.get("n_workers"):
        cluster.scale(workers)
    if isinstance(cluster, SpecCluster):
        try:
            cluster.sync(_submitted, cluster)
        except (TypeError, ValueError) as error:
            raise _refusal(name, settings, error) from None
        except (RuntimeError, OSError) as error:
            reason = without_values(str(error), settings.cluster_options)
            raise SignsplitError(f"{name} could not start a worker: {reason}") from None
    if not settings.max_workers:
        return client, None
    # Dask sizes the cluster to finish the waiting tasks in this time: so, one worker each.
    return client, cluster.adapt(
        minimum=workers, maximum=settings.max_workers, target_duration="10ms"
    )


def _refusal(name: str, settings: ClusterSettings, error: Exception) -> InputError:
    given = {"--cluster-options": settings.cluster_options, "the --tls options": settings.tls_cert}
    blamed = " or ".join(option for option, value in given.items() if value) or "to start"
    reason = without_values(str(error), settings.cluster_options)
    if not settings.open_cluster and "protocol" in (settings.cluster_options or {}):
        reason += " A protocol without TLS needs --open-cluster."
    return InputError(f"{name} refused {blamed}: {reason}")


async def _submitted(cluster: SpecCluster) -> None:
    """Scaling happens in the background, where nobody would hear that a job was refused."""
    await asyncio.shield(cluster)  # Cancelled half-way, it could not be closed.
    await asyncio.gather(*cluster.workers.values())


def _close(cluster: Any) -> None:
    try:
        cluster.close()
    except AssertionError:
        # Dask closes everything, then trips over workers that never started, and would wait for
        # the unfinished closing when the interpreter exits.
        cluster.status = Status.closed


def _cluster_class(name: str) -> type:
    try:
        found = pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        missing = getattr(error, "name", None) == "dask_jobqueue"
        remedy = "install signsplit with its 'slurm' extra" if missing else error
        raise InputError(f"cannot load the cluster class {name}: {remedy}.") from error
    if not (isinstance(found, type) and hasattr(found, "scale")):
        raise InputError(
            f"{name} is not a Dask cluster class; for a cluster that something else starts, "
            "use --scheduler."
        )
    return found


def _affordable_workers(settings: ClusterSettings) -> int:
    by_memory = MEMORY_LIMIT // (settings.worker_memory or _USUAL_WORKER_BYTES)
    return max(min(CPU_COUNT, by_memory), 1)


def _local_options(memory: int | None, most_workers: int, given: dict[str, Any]) -> dict[str, Any]:
    preload = given.get("preload") or []
    return {
        # Workers come later, so that a start that is interrupted leaves a cluster to close.
        "n_workers": 0,
        "threads_per_worker": 1,
        "memory_limit": int(memory or MEMORY_LIMIT // most_workers),
        "host": "127.0.0.1",
        # The default address is on every interface.
        "dashboard_address": None,
        "silence_logs": logging.CRITICAL,
        **given,
        "preload": [dask_worker.__name__, *([preload] if isinstance(preload, str) else preload)],
    }


@contextmanager
def _main_module_hidden() -> Iterator[None]:
    """Keep worker processes from running the caller's script again as they start.

    Multiprocessing imports the main module in each child, unless its spec is named `__main__`.
    """
    main = sys.modules["__main__"]
    spec, main.__spec__ = getattr(main, "__spec__", None), ModuleSpec("__main__", None)
    try:
        yield
    finally:
        main.__spec__ = spec


@contextmanager
def _children_deaf_to_ctrl_c() -> Iterator[None]:
    """Ctrl-C reaches the whole process group, and the driver is the one to act on it.

    Threads that start in here keep the signal blocked, and so do the processes that they start.
    """
    if sys.platform == "win32":
        yield
        return
    resource_tracker.ensure_running()  # Starting it later would lift the block.
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
