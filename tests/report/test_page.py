import datetime
import os
import re
import shutil
import subprocess
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from signsplit.importing.generating import planted_edges
from signsplit.model.errors import InputError
from signsplit.model.planted_spec import PlantedSpec
from signsplit.model.run_settings import RunSettings
from signsplit.report.charts import histogram, over_time
from signsplit.report.page import write_report
from signsplit.run.stages import run_stages
from signsplit.runtime.threads import ThreadExecutor

SCRIPT = "<script>document.title='run'</script>"
IMAGE = '"><img src=x onerror=alert(1)>'
BREAKOUT = "</title></svg><iframe>"


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.texts = set(), set(), []
        self.feed(html)
        self.text = " ".join("".join(self.texts).split())

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.attributes |= {name for name, _ in attrs}

    def handle_data(self, data):
        self.texts.append(data)


@pytest.fixture
def publish(tmp_path):
    def publish(edges, **settings):
        if not isinstance(edges, pa.Table):
            names = ["graph_id", "source", "target", "weight"]
            edges = pa.table(list(map(list, zip(*edges, strict=True))), names)
        pq.write_table(edges, tmp_path / "edges.parquet")
        out = str(tmp_path / "out")
        with ThreadExecutor(1) as executor:
            inputs = [str(tmp_path / "edges.parquet")]
            run_stages(RunSettings(inputs=inputs, out=out, **settings), executor)
        return out

    return publish


def page_of(out, *graph_ids):
    return Page(Path(write_report(out, graph_ids)).read_text(encoding="utf-8"))


def square(graph, sign, nodes="abcd"):
    a, b, c, d = nodes
    return [(graph, a, b, 3.0), (graph, b, c, 3.0), (graph, c, a, -1.0), (graph, c, d, sign)]


def test_markup_in_ids_stays_text_in_a_browser(publish, tmp_path):
    browser = shutil.which("chromium") or shutil.which("google-chrome")
    if not browser:
        pytest.skip("needs Chromium")
    nodes = [IMAGE, BREAKOUT, "c", SCRIPT]
    for sign in (1.0, -1.0):
        rows = square(SCRIPT, sign, nodes) + square(BREAKOUT, -sign, nodes)
        out = publish([*rows, (IMAGE, SCRIPT, "b", np.nan)], series=True)
    flags = (
        "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
        "--disable-component-update --disable-sync --dump-dom"
    )
    as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    profile, url = f"--user-data-dir={tmp_path / 'profile'}", Path(write_report(out)).as_uri()
    shown = subprocess.run(
        [browser, *flags.split(), *as_root, profile, url], capture_output=True, timeout=120
    )
    page = Page(shown.stdout.decode())
    assert {SCRIPT, IMAGE, BREAKOUT} <= set(page.texts)
    assert not page.tags & {"script", "img", "iframe", "link", "object"}
    assert not page.attributes & {"src", "href", "onerror"}


def test_the_page_tells_of_bad_graphs_changes_and_conflicts(publish):
    publish(square("g1", 1.0))
    out = publish([*square("g1", -1.0), ("g2", "x", "y", np.inf)], search={"restarts": 8})
    text = page_of(out).text
    assert re.search(r"not solved.*g2.*invalid.*must be finite", text)
    assert "1 switched camp, 0 joined and 0 left" in text
    assert "4 nodes, 4 edges, 1 of them frustrated. Frustration 1, proved optimal" in text
    assert "a: conflict 1, margin 2" in text


def test_dated_graphs_are_drawn_over_time_and_chosen_by_their_text(publish):
    days = [datetime.date(2024, 1, day) for day in range(1, 8)]
    rows = [row for day in days for row in square(day, 1.0)]
    out = publish(rows, null_samples=3, triangles=True)
    text = page_of(out, "2024-01-03").text
    assert "Balance over time" in text
    assert "Balanced triangles" in text
    assert re.findall(r"Graph (2024\S+)", text) == ["2024-01-03"]
    with pytest.raises(InputError, match="ids look like '2024-01-01'"):
        write_report(out, ["monday"])
    with pytest.raises(InputError, match="never changes"):
        write_report(f"{out}/latest")


def test_a_run_with_no_solved_graph(publish):
    out = publish([("g", "a", "b", np.nan)], max_invalid=1, series=True)
    assert "1 not solved" in page_of(out).text


def test_the_page_stays_small(publish):
    out = publish(planted_edges(PlantedSpec(graphs=3000, nodes=20, noise=0.3))[0], series=True)
    assert Path(write_report(out)).stat().st_size < 250_000


@pytest.mark.parametrize(
    "values", [[0, 0], [7], [3, 4, 4, 9], [1e-9, 3e-9], [1e12 + 0.5, 1e12], np.arange(9999) / 7]
)
def test_charts_keep_every_value_within_the_plot(values):
    values = np.array(values, float)
    counted = histogram(values, "things")
    counts = [bar.note.split()[-2].replace(",", "") for bar in counted.bars]
    assert sum(map(int, counts)) == len(values)
    for chart in (counted, over_time(values, str, joined=False)):
        assert all(0 <= place <= 100 for bar in chart.bars for place in bar[:4])
