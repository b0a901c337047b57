"""Reading a published run at length, safe from `prune`."""

import tempfile
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from signsplit.io import storage
from signsplit.io.results.published import PublishedRun
from signsplit.io.store.lease import shared_lease
from signsplit.io.store.run_store import RunStore, is_run_folder


@contextmanager
def reading(run: PublishedRun) -> Iterator[str]:
    """Keep a run from being pruned, and yield a scratch folder that lasts as long.

    Where the output folder cannot be written to, the scratch is a temporary folder.
    """
    with ExitStack() as stack:
        scratch = None
        if is_run_folder(run.url):
            store, name = RunStore(run.url.rsplit("/", 2)[0]), f"work-{uuid.uuid4().hex}"
            lease = shared_lease(store.readers_url, run_id=run.run_id, scratch=name)
            with suppress(OSError):
                stack.enter_context(lease)
                scratch = f"{store.scratch_url}/{name}"
        scratch = scratch or Path(tempfile.mkdtemp(prefix="signsplit-")).as_posix()
        try:
            yield scratch
        finally:
            with suppress(Exception):  # `prune` can finish this.
                storage.remove_tree(scratch)
