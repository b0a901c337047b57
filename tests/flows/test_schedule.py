"""`signsplit schedule`, with the server that it starts."""

import re
import signal
import socket
from pathlib import Path

import httpx
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from processes import signsplit, start_signsplit, wait_until
from signsplit.io.store.run_store import RunStore
from signsplit.model.errors import InputError

EVERY_FIVE_SECONDS = "* * * * * */5"


def test_the_schedule_fires_and_the_next_run_reuses_what_did_not_change(
    collection, scheduler, signed_url, prefect_home
):
    pins = collection.folder / "pins.parquet"
    pq.write_table(pa.table({"graph_id": ["g1"], "node": [0], "camp": [1]}), pins)
    store = RunStore(collection.out)
    options = ["--cron", EVERY_FIVE_SECONDS, "--timezone", "Asia/Tokyo", "--port", 0]
    options += ["--scheduler", scheduler, "--pins", signed_url(pins), "--report"]
    env = {"PREFECT_RUNNER_POLL_FREQUENCY": "1"}

    def reused():
        assert command.process.poll() is None, command.err
        return [run.graphs["reused"].to_pylist() for run in store.runs()]

    with start_signsplit("schedule", *collection.arguments, *options, env=env) as command:
        assert wait_until(reused) == [[False] * 8]
        collection.write(first_weight=-3.0)
        wait_until(lambda: [False] + [True] * 7 in reused())
        page, first = collection.out / "report.html", list(store.runs())[-1].run_id
        wait_until(lambda: first not in page.read_text(encoding="utf-8"))
        address = re.search(r"Prefect's UI: (\S+)", command.err)[1]
        with httpx.Client(base_url=address, trust_env=False, follow_redirects=True) as client:
            assert "<html" in client.get("/").text
            assert client.get("/api/admin/version").status_code == 401
            password = Path(re.search(r"password of .* is in (.+)", command.err)[1])
            assert password.stat().st_mode & 0o777 == 0o600
            client.auth = tuple(password.read_text().split(":"))
            assert client.get("/api/admin/version").status_code == 200
            # As another site's page in the user's browser would send it.
            foreign = client.post(
                "/api/deployments/filter", headers={"Origin": "http://other.test"}
            )
            assert foreign.status_code == 403
            assert "access-control-allow-origin" not in foreign.headers
        assert set(command.listening_hosts()) == {"127.0.0.1"}
        command.process.send_signal(signal.SIGTERM)
        result = command.finish(seconds=60)
    assert result.status == 0
    recorded = b"".join(file.read_bytes() for file in prefect_home.glob("prefect.db*"))
    assert b"pins.parquet" in recorded
    for secret in ("hush", password.read_text()):
        assert secret.encode() not in recorded + result.err.encode()
    events = re.findall(r"Flow run '[\w-]+' - (Beginning|Finished)", result.err)
    assert events[:3] == ["Beginning", "Finished", "Beginning"], "runs overlapped"


def test_a_killed_run_is_marked_as_crashed_and_a_live_one_is_not(prefect, tmp_path):
    from prefect.settings import temporary_settings

    from signsplit_flows.schedule import _end_orphans

    def post(path, **body):
        return prefect.client.post(path, json=body).raise_for_status().json()["id"]

    def state_after_a_start():
        with temporary_settings({"api.url": prefect.env["PREFECT_API_URL"]}):
            _end_orphans("nightly", str(tmp_path))
        return prefect.client.get(f"/flow_runs/{run}").json()["state_type"]

    deployment = post("/deployments/", name="nightly", flow_id=post("/flows/", name="any"))
    run = post(f"/deployments/{deployment}/create_flow_run", state={"type": "RUNNING"})
    with RunStore(tmp_path).begin():
        assert state_after_a_start() == "RUNNING"
    assert state_after_a_start() == "CRASHED"


@pytest.mark.parametrize(
    ("cron", "timezone", "message"),
    [("nightly", "UTC", "--cron is 'nightly'"), ("0 2 * * *", "Mars", "--timezone is 'Mars'")],
)
def test_a_wrong_schedule_is_explained(cron, timezone, message):
    from signsplit_flows.schedule import serve

    with pytest.raises(InputError, match=message):
        serve({"inputs": ["edges"], "out": "out"}, cron, timezone, port=0)


def test_a_port_is_refused_where_no_server_is_started():
    from prefect.settings import temporary_settings

    from signsplit_flows.schedule import serve

    with (
        temporary_settings({"api.url": "http://127.0.0.1:1/api"}),
        pytest.raises(InputError, match="--port"),
    ):
        serve({"inputs": ["edges"], "out": "out"}, "0 2 * * *", "UTC", port=4300)


def test_a_port_in_use_is_explained(collection):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        options = ["--cron", "0 2 * * *", "--port", taken.getsockname()[1]]
        result = signsplit("schedule", *collection.arguments, *options)
    assert result.status == 1
    assert "choose another --port" in result.err
