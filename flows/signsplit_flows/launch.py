"""What a flow run needs around it: checked input, a cluster and a Prefect server."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from signsplit_flows import server
from signsplit_flows.withheld import errors_without_secrets

if TYPE_CHECKING:
    from signsplit.io.input.dataset import Dataset
    from signsplit.model.run_settings import RunSettings
    from signsplit.model.summary import RunSummary
    from signsplit.runtime.executor import Progress
    from signsplit_flows.cluster_settings import ClusterSettings
    from signsplit_flows.dask_executor import DaskExecutor


@dataclass
class Launch:
    """What passes between a flow run and its caller outside Prefect, which records parameters."""

    progress: Progress | None = None
    # A deadline counts from here, and so includes the start of the server and the cluster.
    began: float = field(default_factory=time.monotonic)
    dataset: Dataset | None = None
    executor: DaskExecutor | None = None
    # Closes the executor's cluster. The flow run does so as soon as it is done with it.
    opened: ExitStack = field(default_factory=ExitStack)
    # Set on publication, and true whatever fails afterwards.
    summary: RunSummary | None = None

    def check_input(self, settings: RunSettings) -> Dataset:
        from signsplit.io.input.dataset import check_input

        if self.dataset is None:
            self.dataset = check_input(settings)
        return self.dataset

    def open_cluster(self, cluster: ClusterSettings) -> DaskExecutor:
        from signsplit_flows.cluster import dask_executor

        if self.executor is None:
            self.executor = self.opened.enter_context(dask_executor(cluster))
            # A retry of the flow starts anew.
            self.opened.callback(vars(self).update, executor=None, dataset=None)
        return self.executor

    @contextmanager
    def started(
        self, settings: RunSettings, cluster: ClusterSettings
    ) -> Iterator[AbstractContextManager[object]]:
        """Make this the current launch. Entering what it yields waits for a server to report to.

        A configured server is left to record even bad input as a failed run. Our own takes seconds
        to start, so the input is checked before that, and the cluster starts meanwhile.
        """
        with ExitStack() as stack:
            stack.callback(current_launch.reset, current_launch.set(self))
            if server.is_configured():
                yield nullcontext()
                return
            with errors_without_secrets():
                self.check_input(settings)
            embedded = stack.enter_context(server.EmbeddedServer())
            stack.enter_context(self.opened)
            self.open_cluster(cluster)
            yield embedded.connected()


current_launch: ContextVar[Launch | None] = ContextVar("current_launch", default=None)
