# Prefect on PostgreSQL, a Prefect worker, and a Dask cluster. Only the UI is published, on loopback.
name: signsplit

x-signsplit: &signsplit
  image: signsplit:0.1.0
  pull_policy: build
  build: {context: .., dockerfile: deploy/Dockerfile}
  init: true
  restart: unless-stopped

x-client-environment: &client-environment
  PREFECT_API_URL: http://prefect-server:4200/api
  PREFECT_API_AUTH_STRING: admin:${PREFECT_PASSWORD:?choose a password for Prefect}
  SIGNSPLIT_SCHEDULER: tcp://dask-scheduler:8786

x-data: &data ${SIGNSPLIT_DATA:?name a folder that holds edges/ and that user 10001 may write}:/data

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: prefect
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password for PostgreSQL}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, prefect]
      interval: 5s
      retries: 12

  prefect-server:
    <<: *signsplit
    command: [prefect, server, start, --host, 0.0.0.0]
    environment:
      PREFECT_SERVER_DATABASE_DRIVER: postgresql+asyncpg
      PREFECT_SERVER_DATABASE_HOST: postgres
      PREFECT_SERVER_DATABASE_NAME: prefect
      PREFECT_SERVER_DATABASE_USER: prefect
      PREFECT_SERVER_DATABASE_PASSWORD: ${POSTGRES_PASSWORD}
      PREFECT_SERVER_API_AUTH_STRING: admin:${PREFECT_PASSWORD}
      PREFECT_SERVER_UI_API_URL: /api
    ports: ["127.0.0.1:4200:4200"]
    volumes: ["prefect:/home/signsplit/.prefect"]
    depends_on:
      postgres: {condition: service_healthy}
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - import urllib.request as web; web.urlopen("http://127.0.0.1:4200/api/health")
      interval: 5s
      retries: 36

  prefect-worker:
    <<: *signsplit
    command: [prefect, worker, start, --type, process, --pool, signsplit, --install-policy, never]
    environment: *client-environment
    volumes: [*data]
    depends_on:
      prefect-server: {condition: service_healthy}

  # Registers the deployment and exits. It fails, and is retried, until the worker has made the pool.
  deployment:
    <<: *signsplit
    command: [prefect, --no-prompt, deploy, --all]
    restart: on-failure
    environment: *client-environment
    depends_on: [prefect-worker]

  dask-scheduler:
    <<: *signsplit
    command: [dask, scheduler, --no-dashboard]

  dask-worker:
    <<: *signsplit
    command: [dask, worker, "tcp://dask-scheduler:8786", --nthreads, "1", --memory-limit, 4GiB]
    volumes: [*data]
    depends_on: [dask-scheduler]
    deploy: {replicas: 2}

volumes:
  postgres:
  prefect:
