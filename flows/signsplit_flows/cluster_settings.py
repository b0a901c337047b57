"""What a user may ask of the workers."""

from typing import Annotated, Any, Self

from pydantic import ByteSize, Field, model_validator

from signsplit.model.settings import Metavar, Settings, flag

_STARTING = ("workers", "max_workers", "worker_memory", "cluster", "cluster_options")
_EXCLUDES = {"scheduler": (*_STARTING, "open_cluster"), "open_cluster": ("tls_cert",)}
# Arguments of cluster classes that an option sets too.
_SET_BY = {"n_workers": "workers", "memory_limit": "worker_memory", "security": "tls_cert"}


class ClusterSettings(Settings):
    """Where tasks run. With nothing set, on one worker process per core of this machine."""

    workers: int | None = Field(
        default=None, ge=1, description="Workers to start. By default, one per core."
    )
    max_workers: int | None = Field(
        default=None, ge=1, description="Add workers while tasks are waiting, up to this many."
    )
    worker_memory: Annotated[ByteSize | None, Metavar("SIZE")] = Field(
        default=None, description="Memory of each local worker, such as 4GB."
    )
    scheduler: Annotated[str | None, Metavar("ADDRESS")] = Field(
        default=None, description="Address of a running Dask scheduler, which is left running."
    )
    cluster: Annotated[str | None, Metavar("CLASS")] = Field(
        default=None, description="Dask cluster class to start, such as dask_jobqueue.SLURMCluster."
    )
    cluster_options: Annotated[dict[str, Any] | None, Metavar("JSON")] = Field(
        default=None,
        repr=False,
        description="Arguments of the cluster class, as a JSON object, or @FILE that holds one.",
    )
    open_cluster: bool = Field(
        default=False, description="Start the cluster without credentials, and with HTTP ports."
    )
    worker_timeout: Annotated[float, Metavar("SECONDS")] = Field(
        default=300, gt=0, description="Seconds without any worker after which the run fails."
    )
    tls_ca_file: str | None = Field(default=None, description="Certificate authority for TLS.")
    tls_cert: str | None = Field(default=None, description="Certificate for TLS.")
    tls_key: str | None = Field(default=None, description="Private key, if not in the certificate.")

    @model_validator(mode="after")
    def _check_combination(self) -> Self:
        given = self.model_dump(exclude_defaults=True)
        for name, others in _EXCLUDES.items():
            for other in others:
                if given.get(name) and other in given:
                    raise ValueError(f"{flag(name)} leaves no use for it; drop {flag(other)}")
        for key, name in _SET_BY.items():
            if key in (self.cluster_options or {}) and name in given:
                raise ValueError(f"{flag(name)} and {key} in --cluster-options clash; drop one")
        if not (self.open_cluster or (self.cluster_options or {}).get("security", True)):
            raise ValueError("for a cluster without credentials, add --open-cluster")
        if self.cluster and self.worker_memory:
            raise ValueError("--worker-memory is for local workers; use --cluster-options")
        if self.worker_memory is not None and self.worker_memory < 500_000_000:
            raise ValueError("--worker-memory must be at least 500MB")
        if self.max_workers and self.max_workers < (self.workers or 1):
            raise ValueError("--max-workers must be at least --workers")
        if (self.tls_ca_file or self.tls_cert or self.tls_key) and not (
            self.tls_ca_file and self.tls_cert
        ):
            raise ValueError("TLS needs both --tls-ca-file and --tls-cert")
        return self

    def dask_options(self) -> list[str]:
        """The options given that threads cannot honour."""
        given = self.model_dump(exclude_defaults=True, exclude={"workers", "worker_memory"})
        return [flag(name) for name in given]
