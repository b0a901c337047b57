"""The manual's automation, on a real server, alerts on a failed run and on many switches."""

import re
import sys
import threading
from pathlib import Path

from werkzeug import Request, Response
from werkzeug.serving import make_server

from processes import Command, signsplit, wait_until
from runs import run, write

MANUAL = (Path(__file__).parents[2] / "docs/operations.md").read_text(encoding="utf-8")
SAVE_BLOCK = """
from prefect.blocks.notifications import CustomWebhookNotificationBlock
CustomWebhookNotificationBlock(name="a", url=%r, json_data={"text": "{{body}}"}).save("alerts")
"""


def test_the_automation_of_the_manual(tmp_path, prefect, scheduler):
    alerts = []

    @Request.application
    def hear(request):
        alerts.append(request.json["text"])
        return Response()

    server = make_server("127.0.0.1", 0, hear)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    (automation,) = re.findall(r"```python\n(from prefect.automations.*?)```", MANUAL, re.DOTALL)
    script = SAVE_BLOCK % f"http://127.0.0.1:{server.port}/" + automation
    with Command(sys.executable, "-c", script, env=prefect.env) as command:
        assert command.finish().status == 0, command.err

    try:
        path = [(k, k + 1, 1.0) for k in range(9)]
        edges, out = write(tmp_path / "e.parquet", path), tmp_path / "out"
        run(edges, out)
        write(edges, [*path[:-1], (8, 9, -1.0)])
        for given, status in ((edges, 0), (tmp_path / "missing.parquet", 2)):
            ended = signsplit("run", given, "--out", out, "--scheduler", scheduler, env=prefect.env)
            assert ended.status == status, ended.err
        wanted = f"signsplit.run.published: signsplit.output.{out}", "prefect.flow-run.Failed: "
        wait_until(lambda: all(any(a.startswith(each) for a in alerts) for each in wanted), 60)
    finally:
        for each in prefect.find("automations"):
            prefect.client.delete(f"/automations/{each['id']}")
        server.shutdown()
