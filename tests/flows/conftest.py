"""A small collection, the undisturbed result for it, and ways to disturb a run."""

import gc
import logging
import os
import shutil
import signal
import sys
import threading
from pathlib import Path
from types import SimpleNamespace

import httpx
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from signsplit.io.store.run_store import read_results
from signsplit.model.run_settings import RunSettings
from signsplit.model.solver_settings import SolverSettings
from signsplit.run.stages import run_stages
from signsplit.runtime.threads import ThreadExecutor
from signsplit_flows import cli

GRAPHS, NODES, ROWS = 8, 40, 120
# The plan allows for this time and so cuts several shards, but the graphs are proved at once.
PROVE = 20


class Collection:
    """Input in `edges`, and the folder `out` for its runs."""

    def __init__(self, folder):
        self.folder, self.edges, self.out = folder, folder / "edges.parquet", folder / "out"
        self.notes = folder / "notes"
        self.arguments = [self.edges, "--out", self.out, "--prove", PROVE]
        self.write()

    def write(self, first_weight=1.0):
        """Replace the input. Only the first row of graph g0 varies."""
        rng = np.random.default_rng(0)
        source, target = rng.integers(NODES, size=(2, GRAPHS * ROWS))
        noise = rng.choice([-1.0, 1.0], GRAPHS * ROWS, p=[0.05, 0.95])
        weight = np.where(source % 2 == target % 2, noise, -noise)
        weight[0] = first_weight
        graph_id = np.repeat([f"g{number}" for number in range(GRAPHS)], ROWS)
        table = pa.table(
            {"graph_id": graph_id, "source": source, "target": target, "weight": weight}
        )
        pq.write_table(table, self.folder / "next")
        (self.folder / "next").replace(self.edges)

    def run_here(self, out=None, **options):
        """An undisturbed run in this process."""
        settings = RunSettings(
            inputs=[str(self.edges)],
            out=str(out or self.out),
            search=SolverSettings(prove=PROVE),
            **options,
        )
        with ThreadExecutor(2) as executor:
            return run_stages(settings, executor)

    def result(self, out=None):
        """What must be the same however the newest run came about."""
        run = read_results(out or self.out)
        graphs = run.read("graphs", ["graph_id", "status", "frustration"])
        return [graphs, run.nodes, run.frustrated_edges]

    def undisturbed(self):
        self.run_here(self.folder / "undisturbed", fresh=True)
        return self.result(self.folder / "undisturbed")

    def sabotage(self, fault, target):
        """The environment of a run in which `fault` stands in for the function `target`."""
        shutil.rmtree(self.notes, ignore_errors=True)
        self.notes.mkdir()
        return {
            "PYTHONPATH": str(Path(__file__).with_name("saboteur")),
            "SABOTAGE": f"{fault} signsplit.{target}",
            "SABOTAGE_NOTES": str(self.notes),
        }


@pytest.fixture
def collection(tmp_path):
    return Collection(tmp_path)


@pytest.fixture
def signed_url(tmp_path):
    """Gives the address of a file in `tmp_path` on a web server that wants a secret signature."""
    from werkzeug import Request, Response
    from werkzeug.serving import make_server
    from werkzeug.utils import send_from_directory

    @Request.application
    def serve(request):
        if request.args.get("signature") != "hush":
            return Response(status=404)
        return send_from_directory(tmp_path, request.path[1:], request.environ)

    server = make_server("127.0.0.1", 0, serve, threaded=True)
    threading.Thread(target=server.serve_forever, args=(0.01,)).start()
    yield lambda file: f"http://127.0.0.1:{server.port}/{file.name}?v=1.0/2&signature=hush"
    server.shutdown()


@pytest.fixture
def prefect(prefect_api):
    """The shared server: `.env` points a command at it, and `.find` lists its records."""
    with httpx.Client(base_url=prefect_api, trust_env=False, timeout=60) as client:

        def find(kind, **filters):
            return client.post(f"/{kind}/filter", json=filters).raise_for_status().json()

        def run_into(out):
            runs = [run for run in find("flow_runs") if run["parameters"].get("out") == str(out)]
            return max(runs, key=lambda run: run["created"], default=None)

        env = {"PREFECT_API_URL": prefect_api}
        yield SimpleNamespace(env=env, find=find, run_into=run_into, client=client)


@pytest.fixture
def call(monkeypatch, capsys, tmp_path):
    """Run the command line in this process, in an empty folder, and give status, out and err."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(os, "environ", os.environ.copy())
    for module, name in [(signal, "signal"), (gc, "set_threshold"), (gc, "freeze")]:
        monkeypatch.setattr(module, name, lambda *_: None)
    logger = logging.getLogger("signsplit")
    for name in ("handlers", "propagate"):
        monkeypatch.setattr(logger, name, getattr(logger, name))

    def call(line):
        monkeypatch.setattr(sys, "argv", ["signsplit", *line.split()])
        with pytest.raises(SystemExit) as stop:
            cli.main()
        return (stop.value.code or 0, *capsys.readouterr())

    return call
