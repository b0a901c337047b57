#!/bin/sh
# Usage: slurm.sh INPUT... --out DIR [more options of `signsplit run`]
# Each worker is a Slurm job. INPUT, DIR and this Python must be visible on every node.
set -eu

# The network that the nodes share, such as ib0. Dask listens on this one alone.
interface=${SIGNSPLIT_INTERFACE:?name the network interface that the nodes share}

exec signsplit run \
    --cluster dask_jobqueue.SLURMCluster \
    --cluster-options '{
        "cores": 1, "memory": "4GiB", "walltime": "04:00:00", "interface": "'"$interface"'",
        "scheduler_options": {"dashboard": false, "dashboard_address": "127.0.0.1:0"}
    }' \
    --workers 2 --max-workers 32 --worker-timeout 7200 "$@"
