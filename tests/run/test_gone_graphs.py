"""Graphs that leave the input are counted, and are remembered for a while."""

import datetime

import pytest

from runs import camps_of, changes_of, collection, reused, settings_for, write
from signsplit import read_results
from signsplit.io.store.pruning import prune
from signsplit.model.errors import InputError
from signsplit.report.page import render_report
from signsplit.run.stages import dry_run, run_stages
from signsplit.runtime.threads import ThreadExecutor
from signsplit_flows.summary_text import status_line

STAYS = [("stays", "x", "y", -1.0)]
RIVALS = [("g", "b", "c", -1.0)]
# A first run calls the larger camp +1, which is that of `c` in the one and of `b` in the other.
OUTNUMBERED = [*RIVALS, ("g", "c", "d", 1.0)]
REINFORCED = [*OUTNUMBERED, ("g", "a", "b", 1.0), ("g", "e", "b", 1.0)]


def test_gone_graphs_are_counted_and_their_nodes_leave_once(night, tmp_path, small_pieces):
    rows = collection(20)
    before = camps_of(night(rows))
    edges = write(tmp_path / "e.parquet", rows[:30])
    with ThreadExecutor(2) as threads:
        summary = run_stages(settings_for(edges, tmp_path / "out"), threads)
    result = read_results(tmp_path / "out")
    assert "19 gone" in status_line(summary) and result.manifest["counts"]["gone"] == 19
    assert "Graphs gone" in render_report(result)
    left = [(g, n, "left", c) for g in before if g != "g0" for n, c in before[g].items()]
    assert sorted(tuple(row.values()) for row in result.changes.to_pylist()) == sorted(left)
    assert summary.left == len(left)

    result = night(rows[:30])
    assert changes_of(result) == [] and result.manifest["counts"]["gone"] == 0
    result = night(rows)
    assert camps_of(result) == before and len(reused(result)) == 20
    assert changes_of(result) == sorted((graph, node, "joined") for graph, node, *_ in left)


def test_max_gone_refuses_a_run_and_publishes_nothing(night, tmp_path):
    rows = collection(4)
    first = night(rows)
    with pytest.raises(InputError, match=r"2 of the last run's 4 graphs.*--max-gone 0.25.*'g2'"):
        night(rows[:60], max_gone=0.25)
    assert read_results(tmp_path / "out").run_id == first.run_id
    assert night(rows[:90], max_gone=0.25).manifest["counts"]["gone"] == 1


def test_a_dry_run_refuses_what_max_gone_would(night, tmp_path):
    rows = collection(4)
    night(rows)
    given = write(tmp_path / "e.parquet", rows[:60]), tmp_path / "out"
    with ThreadExecutor(1) as thread:
        assert dry_run(settings_for(*given, max_gone=0.5), thread).graphs == 2
        with pytest.raises(InputError, match="2 of the last run's 4 graphs"):
            dry_run(settings_for(*given, max_gone=0.25), thread)


def test_max_gone_holds_when_other_camps_make_a_run_start_afresh(night):
    rows = collection(4)
    night(rows)
    with pytest.raises(InputError, match="3 of the last run's 4 graphs"):
        night(rows[:30], max_gone=0.5, search={"max_camps": "any"})
    with pytest.raises(ValueError, match="--max-gone looks at the earlier run"):
        night(rows, max_gone=0.5, fresh=True)


@pytest.mark.parametrize("absences", [7, 8])
def test_a_graph_keeps_its_camps_through_seven_runs_even_if_pruned(night, tmp_path, absences):
    before = camps_of(night(OUTNUMBERED + STAYS))
    for _ in range(absences):
        night(STAYS)
        prune(tmp_path / "out", keep=1)
    result = night(REINFORCED + STAYS)
    assert (camps_of(result)["g"].items() >= before["g"].items()) == (absences == 7)
    assert changes_of(result) == [("g", node, "joined") for node in "abcde"]


def test_a_graph_that_is_bad_and_gone_by_turns_leaves_once_and_keeps_its_proof(night):
    bad, left = [("g", "b", "c", None)], [("g", "b", "left"), ("g", "c", "left")]
    night(RIVALS + STAYS)
    for rows, changes in ((bad, []), ([], left), (bad, []), ([], [])):
        assert changes_of(night(rows + STAYS)) == changes
    result = night(RIVALS + STAYS)
    assert reused(result) == {"g", "stays"}
    assert changes_of(result) == [("g", "b", "joined"), ("g", "c", "joined")]


@pytest.mark.parametrize(
    ("old", "new", "listed"),
    [
        (1, 2, 1),
        (datetime.date(2020, 1, 1), datetime.date(2020, 1, 2), datetime.date(2020, 1, 1)),
        (
            datetime.datetime(2020, 1, 1),
            datetime.datetime(2021, 1, 1),
            datetime.datetime(2020, 1, 1),
        ),
        ("007", 8, "007"),
        (datetime.date(2020, 1, 1), 8, "2020-01-01"),
    ],
)
def test_gone_graphs_are_named_whatever_the_type_of_the_ids(night, old, new, listed):
    night([(old, "x", "x", 0.0)])
    result = night([(new, 5, 5, 0.0)])
    assert (listed, "x", "left") in changes_of(result)
    assert reused(night([(old, "x", "x", 0.0)])) == {old}
