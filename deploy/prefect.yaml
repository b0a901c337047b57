# A nightly deployment for a Prefect process worker that has signsplit installed.
name: signsplit

# The flow is in the installed package, so there is no code to fetch.
pull: []

deployments:
  - name: nightly
    entrypoint: signsplit_flows.flow.partition_graphs
    work_pool:
      name: signsplit
    # Any option of `signsplit run`, with _ for -. Paths are as the workers see them.
    parameters:
      inputs: [/data/edges]
      out: /data/results
      # Leave it empty for a local cluster on the Prefect worker's own machine.
      scheduler: "{{ $SIGNSPLIT_SCHEDULER }}"
    schedules:
      - cron: "0 2 * * *"
        timezone: UTC
    concurrency_limit:
      limit: 1
      collision_strategy: CANCEL_NEW
