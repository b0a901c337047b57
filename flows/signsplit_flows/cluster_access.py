"""Who may reach a Dask cluster. Whoever does can run code on it."""

import inspect
import os
import shlex
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import dask.config
from distributed import LocalCluster, Security, WorkerPlugin

from signsplit.model.errors import InputError
from signsplit_flows import close_http
from signsplit_flows.cluster_settings import ClusterSettings
from signsplit_flows.private_folder import private_folder

_LOOPBACK = "127.0.0.1:0"
# `close_http` as a preload's own text, so that a machine that lacks signsplit starts and says so.
_CLOSE_HTTP = 'def dask_setup(node): node.services.pop("dashboard").stop()'


def given_security(settings: ClusterSettings) -> Security | None:
    """The TLS settings given here. Without any, Dask's own configuration applies."""
    if not settings.tls_cert:
        return None
    security = _from_files(settings.tls_ca_file, settings.tls_cert, settings.tls_key)
    try:
        security.get_connection_args("client")
    except OSError as error:
        paths = settings.tls_ca_file, settings.tls_cert, settings.tls_key
        missing = [f"{path} does not exist" for path in paths if path and not Path(path).exists()]
        keyless = "" if settings.tls_key else "; a key in a file of its own needs --tls-key"
        reason = missing[0] if missing else f"{error}{keyless}"
        raise InputError(f"cannot load the files of the --tls options: {reason}.") from error
    return security


def protected(
    cluster_class: Any, settings: ClusterSettings, given: dict[str, Any], opened: ExitStack
) -> dict[str, Any]:
    """The class's options, with credentials, and with HTTP on loopback until it is closed."""
    options, security = dict(given), given_security(settings)
    signatures = [inspect.signature(base.__init__) for base in cluster_class.__mro__]
    taken = {name for signature in signatures for name in signature.parameters}
    if not (security or "security" in taken):
        raise _unprotected(settings)
    made = None
    if options.get("security", True) is True:
        if not (security or dask.config.get("distributed.comm.tls.scheduler.cert")):
            made = Security.temporary()
        options["security"] = security or made or Security(require_encryption=True)
    if issubclass(cluster_class, LocalCluster):
        options["scheduler_kwargs"] = _scheduler_options(options, options.get("scheduler_kwargs"))
        if not _wants_worker_http(options):
            options["preload"] = [close_http.__name__, *options["preload"]]
    elif "job_cls" in taken:
        section = options.get("config_name") or cluster_class.job_cls.default_config_name()

        def chosen(name: str) -> Any:
            return options.get(name) or dask.config.get(f"jobqueue.{section}.{name}", None)

        options["scheduler_options"] = _scheduler_options({}, chosen("scheduler_options"))
        options["worker_extra_args"] = chosen("worker_extra_args") or []
        if not _wants_worker_http(options):
            quiet = ["--no-dashboard", f"--dashboard-address={_LOOPBACK}"]
            quiet += [f"--preload={shlex.quote(each)}" for each in _preloads("worker")]
            options["worker_extra_args"] = [*quiet, *options["worker_extra_args"]]
        if made:
            options["security"] = _saved(made, chosen("shared_temp_directory") or "~", opened)
    else:
        # Some classes hand this configuration to the processes that they start.
        served = {"scheduler": _wants_dashboard(options), "worker": _wants_worker_http(options)}
        config = {
            f"distributed.{role}.preload": _preloads(role, _CLOSE_HTTP)
            for role in served
            if not served[role]
        }
        opened.enter_context(dask.config.set(config))
    return options


def close_other_ways_in(client: Any, settings: ClusterSettings, options: dict[str, Any]) -> None:
    """Check that the class has used its credentials, and close any HTTP port that is left."""
    if client.scheduler.address.startswith(("tcp://", "ws://")):
        raise _unprotected(settings)
    if not _wants_dashboard(options):
        client.run_on_scheduler(close_http.dask_setup)

    class CloseHttp(WorkerPlugin):  # Travels by value, so a worker that lacks signsplit can say so.
        def setup(self, worker: Any) -> None:
            if server := worker.services.pop("dashboard", None):
                server.stop()

    if not _wants_worker_http(options):
        client.register_plugin(CloseHttp())


def _from_files(ca_file: str | None, cert: str, key: str | None) -> Security:
    by_role = {
        f"tls_{role}_{kind}": path
        for role in ("client", "scheduler", "worker")
        for kind, path in [("cert", cert), ("key", key)]
    }
    return Security(require_encryption=True, tls_ca_file=ca_file, **by_role)


def _saved(made: Any, shared: str, opened: ExitStack) -> Security:
    """Put credentials in a private folder for batch jobs. The class's own copies would stay."""
    parent = Path(os.path.expandvars(shared)).expanduser()
    try:
        folder = opened.enter_context(private_folder(parent))
    except OSError as error:
        raise InputError(
            f"cannot save the jobs' credentials in {parent}: {error.strerror}; name a folder that "
            "they see as shared_temp_directory in --cluster-options."
        ) from None
    cert, key = Path(folder, "cert.pem"), Path(folder, "key.pem")
    cert.write_text(made.tls_worker_cert)
    key.write_text(made.tls_worker_key)
    return _from_files(str(cert), str(cert), str(key))


def _scheduler_options(outer: dict[str, Any], inner: dict[str, Any] | None) -> dict[str, Any]:
    options = {"dashboard_address": outer.get("dashboard_address"), **(inner or {})}
    if _wants_scheduler_http(options):
        return {**options, "dashboard_address": options["dashboard_address"] or _LOOPBACK}
    preload = _preloads("scheduler")
    return {"preload": preload, **options, "dashboard": False, "dashboard_address": _LOOPBACK}


def _preloads(role: str, closing: str = close_http.__name__) -> list[str]:
    return [closing, *dask.config.get(f"distributed.{role}.preload")]


def _wants_dashboard(options: dict[str, Any]) -> bool:
    """For the options of a whole cluster."""
    inner = options.get("scheduler_kwargs") or options.get("scheduler_options")
    return _wants_scheduler_http(inner or options)


def _wants_scheduler_http(options: dict[str, Any]) -> bool:
    return bool(options.get("dashboard", options.get("dashboard_address")))


def _wants_worker_http(options: dict[str, Any]) -> bool:
    arguments = " ".join(map(str, options.get("worker_extra_args") or []))
    asked = "--dashboard" in arguments and "--no-dashboard" not in arguments
    return asked or bool(options.get("worker_dashboard_address"))


def _unprotected(settings: ClusterSettings) -> InputError:
    return InputError(
        f"{settings.cluster} does not use the credentials that a run makes, so anyone who reaches "
        "it could run code; if something else protects it, add --open-cluster."
    )
