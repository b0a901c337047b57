"""Stored results of format 2 keep opening, whole, and can be built on.

Each fixture is two nights. On the second, `bad` was invalid, `gone` missing and `g` had grown.
"""

import shutil
from pathlib import Path

import pytest

from runs import camps_of, changes_of, graphs_of, run, write
from signsplit import read_results
from signsplit.io.results.history import all_files

FIXTURES = Path(__file__).parents[1] / "fixtures"
G = [("g", "a", "b", -1.0), ("g", "b", "c", -2.0), ("g", "a", "c", -3.0), ("g", "c", "d", 1.0)]
OTHERS = [("bad", "x", "y", -1.0), ("gone", "p", "q", -1.0)]
TABLES = "graphs", "nodes", "frustrated_edges", "restarts", "changes", "trace", "samples"


@pytest.mark.parametrize(
    ("name", "search", "camps", "rows"),
    [
        ("results_format_2", {}, {"a": 1, "b": 1, "c": -1, "d": -1}, [2, 4, 1, 2, 3, 1, 4]),
        (
            "results_format_2_any",
            {"max_camps": "any"},
            {"a": 0, "b": 1, "c": 2, "d": 2},
            [2, 4, 0, 1, 3, 1, 4],
        ),
    ],
)
def test_it_opens_and_is_built_on(tmp_path, name, search, camps, rows):
    stored = read_results(shutil.copytree(FIXTURES / name, tmp_path / "out"))
    assert all(file.is_whole() for file in all_files(stored))
    assert [getattr(stored, table).num_rows for table in TABLES] == rows
    assert camps_of(stored) == {"g": camps}
    left = [("gone", "p", "left"), ("gone", "q", "left")]
    assert changes_of(stored) == [("g", "d", "joined"), *left]

    result = run(write(tmp_path / "e.parquet", G + OTHERS), tmp_path / "out", search=search)
    assert all(graph["reused"] for graph in graphs_of(result).values())
    assert camps_of(result)["g"] == camps
    assert changes_of(result) == [("gone", "p", "joined"), ("gone", "q", "joined")]
