import datetime
import re
import shutil
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

from runs import square
from signsplit.importing.generating import planted_edges
from signsplit.io.store.pruning import prune
from signsplit.model.errors import InputError
from signsplit.model.planted_spec import PlantedSpec
from signsplit.report import changes, members, overview, timeline
from signsplit.report.charts import histogram, over_time
from signsplit.report.labels import short_labels
from signsplit.report.page import write_report


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.texts = []
        self.feed(html)
        self.text = " ".join("".join(self.texts).split())

    def handle_data(self, data):
        self.texts.append(data + " ")


def page_of(out, *graph_ids):
    return Page(Path(write_report(out, graph_ids)).read_text(encoding="utf-8"))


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


def test_graphs_that_changed_are_named_with_their_frustration(publish, monkeypatch):
    publish([row for name in ("same", "worse", "reweighed", "lost") for row in square(name, 1.0)])
    rows = square("same", 1.0) + square("reweighed", 2.0) + square("fresh", 1.0)
    out = publish([*rows, *square("worse", 1.0), ("worse", "a", "a", -5.0)])
    text = page_of(out, "lost").text
    changed = text[text.index("Changes since") : text.index("Graph fresh 4")]
    for row in ("fresh new – 1", "lost gone 1 –", "reweighed changed 1 1", "worse changed 1 6"):
        assert row in changed
    assert "same" not in changed
    assert "Graph lost gone It was in the previous run" in text
    monkeypatch.setattr(changes, "_ROOM_FOR_GRAPHS", 600)
    assert re.search("2 of 4 graphs are listed.*lost gone", page_of(out).text)
    prune(out, 1)
    assert re.search("previous run is pruned.*lost gone – –", page_of(out).text)


def test_a_switch_that_may_come_from_a_tie_is_marked(publish):
    def period(name, to_a, to_b, loyalty):
        fixed = [(name, "a", "b", -9.0), *((name, "a", friend, 9.0) for friend in "xyz")]
        ties = [("torn", "a", to_a), ("torn", "b", to_b), ("turncoat", "a", loyalty)]
        return fixed + [(name, *row) for row in ties]

    rows = period(1, 2.0, 1.0, 1.0) + period(2, 1.0, 1.0, 1.0) + period(3, 1.0, 2.0, -1.0)
    html = Path(write_report(publish(rows, series=True))).read_text(encoding="utf-8")
    assert '<bdi class="tie">torn</bdi><bdi>turncoat</bdi></div>' in html
    assert re.search(r'turncoat</bdi><div><i[^>]*--a:0;--n:2"></i><i[^>]*--a:2;--n:1"', html)


def test_more_than_two_camps_are_listed_and_drawn(publish):
    rows = [(g, u, v, -1.0) for g in (1, 2) for u in range(14) for v in range(u)]
    text = page_of(publish(rows, series=True, search={"max_camps": "any"})).text
    assert "and 2 more, none larger" in text
    assert len(re.findall(r"Camp \d+ \(1\)", text)) == 28


def test_any_id_on_the_page_can_be_chosen(publish):
    names = ["x" * 200 + middle + "x" * 200 for middle in "ab"] + ["two\nlines"]
    out = publish([*(row for n in names for row in square(n, 1e6)), ("bad", "a", "b", np.nan)])
    text = page_of(out, names[1], "two\\nlines", "bad").text
    assert re.findall(r"Graph (x+[ab]x+|two\S+) 4 nodes", text) == [names[1], "two\\nlines"]
    assert "Graph bad invalid" in text
    assert "Balance 0.999" in text
    assert "1.000" not in text
    out = publish(square(datetime.datetime(2024, 1, 2, 3), 1.0), fresh=True)
    assert "Graph 2024-01-02 03:00:00 4 nodes" in page_of(out, "2024-01-02 03:00:00").text


def test_short_labels_stay_distinct():
    names = [f"{'x' * 30}{k}{'y' * 30}" for k in range(3)] + [f"{'w' * 30}{k}z" * 2 for k in (1, 2)]
    for some in (names, names[:3], [*names, "short"]):
        labels = short_labels(some, 12)
        assert len(set(labels)) == len(some)
        assert max(map(len, labels)) <= 12


def test_what_does_not_fit_is_counted_and_comes_with_a_command(publish, monkeypatch):
    out = publish(planted_edges(PlantedSpec(graphs=40, nodes=20, noise=0.3))[0], series=True)
    assert "signsplit export" not in page_of(out).text
    monkeypatch.setattr(members, "ROOM", 5000)
    monkeypatch.setattr(overview, "_ROOM_FOR_SOLVED", 2000)
    monkeypatch.setattr(changes, "_ROOM_FOR_NODES", 1000)
    monkeypatch.setattr(timeline, "_MOST_SPELLS", 100)
    text = page_of(out).text
    for options in ("--to camps.csv", "--table graphs", "--table series_changes", "--wide"):
        assert f"signsplit export DIR {options}" in text
    left_out, listed = re.search(r"(\d+) of 800 nodes do not fit.*? (\d+) of 40", text).groups()
    assert int(left_out) + 20 * int(listed) == 800


def test_a_result_of_format_1_is_reported(tmp_path):
    shutil.copytree(Path(__file__).parents[1] / "fixtures/results_format_1", tmp_path / "out")
    text = page_of(str(tmp_path / "out")).text
    assert re.search("Changes since the previous run Graphs:.*Who is in which camp", text)


@pytest.mark.parametrize(
    "values", [[0, 0], [7], [3, 4, 4, 9], [1e-9, 3e-9], [1e12 + 0.5, 1e12], np.arange(9999) / 7]
)
def test_charts_keep_every_value_within_the_plot(values):
    values = np.array(values, float)
    counted = histogram(values, "things")
    counts = [bar.note.split()[-2].replace(",", "") for bar in counted.bars]
    assert sum(map(int, counts)) == len(values)
    for chart in (counted, over_time(values, pa.array(range(len(values))), joined=False)):
        assert all(0 <= place <= 100 for bar in chart.bars for place in bar[:4])
