"""Reaching or starting a Dask cluster, and closing what was opened."""

import asyncio
import logging
import pkgutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from importlib.machinery import ModuleSpec
from typing import Any

import dask.config
from dask.system import CPU_COUNT
from distributed import Client, LocalCluster, Security, SpecCluster
from distributed.system import MEMORY_LIMIT

from signsplit.model.errors import InputError, SignsplitError
from signsplit_flows.cluster_settings import ClusterSettings
from signsplit_flows.dask_executor import DaskExecutor

_CONNECT_SECONDS = 30
# By default a core gets a worker only if the machine has this much memory for it.
_USUAL_WORKER_BYTES = 10**9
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
    security = _security(settings)
    with ExitStack() as opened:
        # Dask narrates every connection. What matters comes back as an error.
        logger = logging.getLogger("distributed")
        opened.callback(logger.setLevel, logger.level)
        logger.setLevel(logging.CRITICAL)
        target: Any = settings.scheduler or _start_cluster(settings, security, opened)
        try:
            client = Client(
                target,
                security=security,
                set_as_default=False,
                timeout=min(_CONNECT_SECONDS, settings.worker_timeout),
            )
        except OSError as error:
            raise SignsplitError(
                f"no Dask scheduler answers at {settings.scheduler or target.scheduler_address}; "
                "check the address and the TLS settings."
            ) from error
        except (ValueError, TypeError) as error:
            raise InputError(f"cannot use the scheduler {target}: {error}") from error
        opened.enter_context(closing(client))
        elastic = bool(settings.scheduler or settings.cluster or settings.max_workers)
        yield DaskExecutor(client, elastic=elastic, worker_timeout=settings.worker_timeout)


def _start_cluster(settings: ClusterSettings, security: Security | None, opened: ExitStack) -> Any:
    name = settings.cluster or "distributed.LocalCluster"
    cluster_class = _cluster_class(name)
    options: dict[str, Any] = {"security": security} if security else {}
    if issubclass(cluster_class, LocalCluster):
        options |= _local_options(settings)
        opened.enter_context(_main_module_hidden())
        opened.enter_context(dask.config.set(_LOCAL_CLUSTER_CONFIG))
    options |= settings.cluster_options or {}
    opened.enter_context(dask.config.set(_OWN_CLUSTER_CONFIG))
    try:
        cluster = cluster_class(**options)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} refused --cluster-options: {error}") from error
    opened.callback(_close, cluster)
    if settings.workers or "n_workers" not in options:
        cluster.scale(settings.workers or 1)
    if isinstance(cluster, SpecCluster):
        try:
            cluster.sync(_submitted, cluster)
        except (RuntimeError, OSError) as error:
            raise SignsplitError(f"{name} could not start a worker: {error}") from error
    if settings.max_workers:
        # Dask sizes the cluster to finish the waiting tasks in this time: so, one worker each.
        cluster.adapt(
            minimum=settings.workers or 1, maximum=settings.max_workers, target_duration="10ms"
        )
    return cluster


async def _submitted(cluster: SpecCluster) -> None:
    """Scaling happens in the background, where nobody would hear that a job was refused."""
    await cluster
    await asyncio.gather(*cluster.workers.values())


def _close(cluster: Any) -> None:
    # Dask closes everything first, and then asserts this of workers that never started too.
    with suppress(AssertionError):
        cluster.close()


def _cluster_class(name: str) -> type:
    try:
        found = pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        missing = getattr(error, "name", None) == "dask_jobqueue"
        remedy = "install signsplit with its 'slurm' extra" if missing else error
        raise InputError(f"cannot load the cluster class {name}: {remedy}.") from error
    if not (isinstance(found, type) and hasattr(found, "scale")):
        raise InputError(f"{name} is not a Dask cluster class.")
    return found


def _local_options(settings: ClusterSettings) -> dict[str, Any]:
    affordable = max(MEMORY_LIMIT // (settings.worker_memory or _USUAL_WORKER_BYTES), 1)
    workers = settings.workers or (1 if settings.max_workers else min(CPU_COUNT, affordable))
    return {
        "n_workers": workers,
        "threads_per_worker": 1,
        "memory_limit": int(
            settings.worker_memory or MEMORY_LIMIT // (settings.max_workers or workers)
        ),
        "host": "127.0.0.1",
        # Left alone, the scheduler's web server listens on every interface.
        "dashboard_address": "127.0.0.1:0",
        "scheduler_kwargs": {"dashboard": False},
        "preload": ["signsplit_flows.dask_worker"],
        "silence_logs": logging.CRITICAL,
    }


def _security(settings: ClusterSettings) -> Security | None:
    """The TLS settings given here. Without any, Dask's own configuration applies."""
    if not settings.tls_cert:
        return None
    files = {"cert": settings.tls_cert, "key": settings.tls_key}
    by_role = {
        f"tls_{role}_{kind}": path
        for role in ("client", "scheduler", "worker")
        for kind, path in files.items()
    }
    security = Security(require_encryption=True, tls_ca_file=settings.tls_ca_file, **by_role)
    try:
        security.get_connection_args("client")
    except OSError as error:
        raise InputError(f"cannot load the files of the --tls options: {error}.") from error
    return security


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
