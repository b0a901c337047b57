#!/bin/sh
# Usage: slurm.sh INPUT... --out DIR [more options of `signsplit run`]
# Each worker is a Slurm job. INPUT, DIR and this Python must be visible on every node.
set -eu

# The network that the nodes share, such as ib0. Dask listens on this one alone.
interface=${SIGNSPLIT_INTERFACE:?name the network interface that the nodes share}

exec signsplit run \
    --cluster dask_jobqueue.SLURMCluster \
    --cluster-options '{
        "cores": 1, "memory": "4GiB", "walltime": "04:00:00", "interface": "'"$interface"'"
    }' \
    --workers "${SIGNSPLIT_WORKERS:-2}" --max-workers "${SIGNSPLIT_MAX_WORKERS:-32}" \
    --worker-timeout "${SIGNSPLIT_WORKER_TIMEOUT:-7200}" "$@"
