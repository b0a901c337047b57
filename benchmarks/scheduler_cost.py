"""What one task costs the driver and the scheduler, and how many workers they could keep busy."""

import argparse
import tempfile
import time
from functools import partial
from pathlib import Path

from commands import print_table
from signsplit.engine.coordinator import TASK_SECONDS
from signsplit.io.input.dataset import check_input
from signsplit.model.run_settings import RunSettings
from signsplit.run.ingest import ingest
from signsplit.run.job import job_for
from signsplit.run.plan import plan
from signsplit.run.shard_tasks import solve_shard
from signsplit.runtime.dispatch import run_all
from signsplit.runtime.pool import checked_pool
from signsplit_flows.cluster import dask_executor
from signsplit_flows.cluster_settings import ClusterSettings
from workloads import write_many


def carry(job, shard):
    """Takes the arguments of a real task, and does nothing."""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--graphs", type=int, default=50_000)
    parser.add_argument("--tasks", type=int, default=1000)
    options = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        dask_executor(ClusterSettings(workers=2)) as executor,
    ):
        write_many(Path(folder, "edges"), options.graphs)
        settings = RunSettings(inputs=[f"{folder}/edges"], out=folder)
        source = check_input(settings)
        pool = checked_pool(executor, None, source, folder)
        job = job_for(settings, source, executor, None, "benchmark", folder)
        planned = plan(job, source, ingest(source, pool, folder), None, pool)
        shards = [planned.shard(*span) for span in planned.ranges()]
        calls = [partial(solve_shard, job, shard) for shard in shards]
        run_all(pool, calls, "warming up")
        began = time.perf_counter()
        run_all(pool, calls, "solving")
        shard_seconds = (time.perf_counter() - began) * pool.size / len(shards)

        # A local cluster's scheduler runs in this process, so its time is counted too.
        began = time.process_time()
        run_all(pool, [partial(carry, job, shards[0])] * options.tasks, "idling")
        cost = (time.process_time() - began) / options.tasks
    print(f"driver and scheduler together: {1000 * cost:.1f} ms of CPU per task")
    tasks = {
        "the shortest shard": 0.25,
        "a shard of small graphs": shard_seconds,
        "a task of a long search": TASK_SECONDS,
    }
    rows = [(name, f"{seconds:.2f}", f"{seconds / cost:,.0f}") for name, seconds in tasks.items()]
    print_table(("task", "seconds", "workers that one driver core keeps busy"), rows)


if __name__ == "__main__":
    main()
