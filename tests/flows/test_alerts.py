"""The manual's automations, on a real server, alert on failure, silence and many switches."""

import re
import sys
import threading
import uuid
from datetime import UTC, datetime, timedelta
from pathlib import Path

from werkzeug import Request, Response
from werkzeug.serving import make_server

from processes import Command, signsplit, wait_until
from runs import run, write

MANUAL = (Path(__file__).parents[2] / "docs/operations.md").read_text(encoding="utf-8")
# The shortest that Prefect allows. A slow run that it takes for crashed goes on all the same.
WINDOW = 10
SAVE_BLOCK = """
from prefect.blocks.notifications import CustomWebhookNotificationBlock
CustomWebhookNotificationBlock(name="a", url=%r, json_data={"text": "{{body}}"}).save("alerts")
"""


def silent_run(prefect, like):
    """A running copy of the run `like`, whose only heartbeat is a whole window old."""
    resource = {"id": [f"prefect.flow-run.{like['id']}"]}
    query = {"filter": {"event": {"name": ["prefect.flow-run.heartbeat"]}, "resource": resource}}
    heartbeat, *_ = wait_until(
        lambda: prefect.client.post("/events/filter", json=query).json()["events"], 60
    )
    running = {"flow_id": like["flow_id"], "state": {"type": "RUNNING"}}
    name = f"prefect.flow-run.{prefect.client.post('/flow_runs/', json=running).json()['id']}"
    heartbeat["resource"]["prefect.resource.id"] = name
    heartbeat["id"] = str(uuid.uuid4())
    heartbeat["occurred"] = (datetime.now(UTC) - timedelta(seconds=WINDOW)).isoformat()
    prefect.client.post("/events", json=[heartbeat]).raise_for_status()
    return name


def test_the_automations_of_the_manual(tmp_path, prefect, scheduler):
    alerts = []

    @Request.application
    def hear(request):
        alerts.append(request.json["text"])
        return Response()

    server = make_server("127.0.0.1", 0, hear)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    (automation,) = re.findall(r"```python\n(from prefect.automations.*?)```", MANUAL, re.DOTALL)
    automation = automation.replace("within=600", f"within={WINDOW}")
    script = SAVE_BLOCK % f"http://127.0.0.1:{server.port}/" + automation
    with Command(sys.executable, "-c", script, env=prefect.env) as command:
        assert command.finish().status == 0, command.err

    try:
        path = [(k, k + 1, 1.0) for k in range(9)]
        edges, out = write(tmp_path / "e.parquet", path), tmp_path / "out"
        run(edges, out)
        write(edges, [*path[:-1], (8, 9, -1.0)])
        options = "--out", out, "--scheduler", scheduler
        ended = signsplit("run", edges, *options, env=prefect.env)
        assert ended.status == 0, ended.err
        silent = silent_run(prefect, like=prefect.run_into(out))
        ended = signsplit("run", tmp_path / "missing.parquet", *options, env=prefect.env)
        assert ended.status == 2, ended.err
        wanted = [
            f"signsplit.run.published: signsplit.output.{out}",
            "prefect.flow-run.Failed: ",
            f"prefect.flow-run.Crashed: {silent}",
        ]
        wait_until(lambda: all(any(a.startswith(each) for a in alerts) for each in wanted), 60)
    finally:
        for each in prefect.find("automations"):
            prefect.client.delete(f"/automations/{each['id']}")
        server.shutdown()
