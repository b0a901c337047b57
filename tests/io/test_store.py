"""Publishing, leases and pruning, on a local disk and on S3."""

import io
import json
import subprocess
import sys
import threading
import time
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import signsplit
from signsplit.io import storage
from signsplit.io.store import lease
from signsplit.io.store.pruning import prune
from signsplit.io.store.run_store import Draft, RunStore
from signsplit.model.errors import InputError, SignsplitError
from signsplit.report.page import write_report


@pytest.fixture(params=["local", "s3"])
def store(request, tmp_path):
    if request.param == "s3":
        return RunStore(request.getfixturevalue("s3_bucket") + "/out")
    return RunStore(tmp_path / "out [1] day=2")


def staged(draft, value):
    content = io.BytesIO()
    pq.write_table(pa.table({"value": [value]}), content)
    url = f"{draft.scratch('key')}/graphs.parquet"
    storage.write_whole(url, content.getvalue())
    return {"graphs": [url]}


def publish(store, value):
    with store.begin() as draft:
        return draft.publish(staged(draft, value), {"value": value})


def newest_value(store):
    return signsplit.read_results(store.url).graphs.to_pylist()[0]["value"]


def test_a_missing_bucket_is_named(s3_bucket):
    with pytest.raises(InputError, match=f"cannot write to {s3_bucket}-absent/out"):
        publish(RunStore(f"{s3_bucket}-absent/out"), 1)


def test_no_report_is_written_into_latest(store):
    publish(store, 1)
    with pytest.raises(InputError, match="never changes"):
        write_report(f"{store.url}/latest")


def test_the_newest_run_is_found_and_older_ones_stay(store):
    first, second = publish(store, 1), publish(store, 2)
    assert newest_value(store) == 2
    assert second.manifest["previous_run"] == first.run_id
    assert signsplit.read_results(first.url).graphs.to_pylist() == [{"value": 1}]
    assert storage.names_in(store.scratch_url) == []


def test_a_result_opened_through_latest_stays_on_its_run(tmp_path):
    store = RunStore(tmp_path)
    publish(store, 1)
    opened = signsplit.read_results(tmp_path / "latest")
    publish(store, 2)
    assert opened.graphs.to_pylist() == [{"value": 1}]
    assert pq.read_table(tmp_path / "latest" / "graphs").to_pylist() == [{"value": 2}]


def test_a_run_made_of_older_files_outlives_the_older_run(store):
    publish(store, 1)
    with store.begin() as draft:
        draft.publish({"graphs": draft.previous.files("graphs")}, {})
    assert len(prune(store.url, keep=1).run_ids) == 1
    assert newest_value(store) == 1


def test_scratch_is_resumed_only_for_the_same_key_and_previous_run(store):
    with store.begin() as draft:
        first = draft.scratch("a")
    with store.begin() as draft:
        assert draft.scratch("a") == first != draft.scratch("b")
    publish(store, 1)
    with store.begin() as draft:
        assert draft.scratch("a") != first


def test_a_failed_publication_leaves_nothing_and_can_be_retried(store):
    first = publish(store, 1)
    with store.begin() as draft:
        tables = staged(draft, 2)
        with pytest.raises(FileNotFoundError):
            draft.publish({**tables, "nodes": [f"{store.scratch_url}/absent"]}, {})
        assert storage.names_in(store.runs_url) == [first.run_id]
        assert draft.publish(tables, {}).run_id == draft.publish(tables, {}).run_id
    assert newest_value(store) == 2


def test_runs_at_once_publish_one_after_another(store):
    threads = [threading.Thread(target=publish, args=(store, value)) for value in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    runs = list(store.runs())
    assert sorted(run.manifest["value"] for run in runs) == [0, 1, 2, 3]
    assert [run.manifest["previous_run"] for run in runs] == [r.run_id for r in runs[1:]] + [None]


def test_a_stalled_run_loses_its_lease_and_publishes_nothing(store, monkeypatch):
    with store.begin() as stalled:
        monkeypatch.setattr(lease, "STALE_SECONDS", 0)
        publish(store, 1)
        with pytest.raises(SignsplitError, match="took over"):
            stalled.publish(staged(stalled, 2), {})
    assert newest_value(store) == 1


def test_the_commit_record_decides_even_if_leases_fail(store):
    with store.begin() as draft:
        rival = Draft(store, "20270101T000000Z-00000000", None, draft.commit_url, draft.lease_url)
        rival.publish(staged(rival, 1), {})
        with pytest.raises(SignsplitError, match="took over"):
            draft.publish(staged(draft, 2), {})
    assert storage.names_in(store.runs_url) == [rival.run_id]


def test_a_long_run_keeps_its_lease(tmp_path, monkeypatch):
    monkeypatch.setattr(lease, "RENEW_SECONDS", 0.01)
    with RunStore(tmp_path).begin() as draft:
        placed = storage.read_json(draft.lease_url)["renewed"]
        time.sleep(0.3)
        assert storage.read_json(draft.lease_url)["renewed"] > placed


DIE_BEFORE_COMMIT = """
import os, sys
from signsplit.io import storage
from signsplit.io.store.run_store import RunStore
storage.create_only = lambda *_: os._exit(9)
with RunStore(sys.argv[1]).begin() as draft:
    draft.scratch("key")
    draft.publish({"graphs": draft.previous.files("graphs")}, {})
"""


def test_prune_clears_up_after_a_process_that_died_while_publishing(tmp_path):
    store = RunStore(tmp_path)
    first = publish(store, 1)
    assert subprocess.run([sys.executable, "-c", DIE_BEFORE_COMMIT, tmp_path]).returncode == 9
    assert len(storage.names_in(store.runs_url)) == 2
    assert store.latest().run_id == first.run_id
    assert prune(tmp_path, keep=1).scratch_folders == 1
    assert storage.names_in(store.runs_url) == [first.run_id]


def test_prune_spares_the_newest_runs_a_run_in_progress_and_foreign_files(store):
    runs = [publish(store, value) for value in range(3)]
    foreign = [f"{runs[0].url}/graphs/notes.txt", f"{store.scratch_url}/mine/notes.txt"]
    for url in foreign:
        storage.write_whole(url, b"keep")
    with store.begin() as draft:
        tables = staged(draft, 3)
        assert prune(store.url, keep=2).run_ids == [runs[0].run_id]
        draft.publish(tables, {})
    prune(store.url, keep=1)
    assert [run.manifest["run_id"] for run in store.runs()] == [draft.run_id]
    assert storage.names_in(store.runs_url) == sorted([runs[0].run_id, draft.run_id])
    assert all(map(storage.exists, foreign))


def test_a_run_deleted_by_hand_is_passed_over(store):
    publish(store, 1)
    storage.remove_tree(publish(store, 2).url)
    assert newest_value(store) == 1
    prune(store.url, keep=1)
    assert publish(store, 3).manifest["value"] == newest_value(store) == 3


def test_wrong_calls_are_explained(tmp_path):
    with pytest.raises(InputError, match="no published run"):
        signsplit.read_results(tmp_path)
    with pytest.raises(InputError, match="holds no runs"):
        prune(tmp_path, keep=1)
    with pytest.raises(InputError, match="at least 1"):
        prune(tmp_path, keep=0)
    manifest = Path(publish(RunStore(tmp_path), 1).url, "_manifest.json")
    for url in (manifest.parent, tmp_path / "latest"):
        with pytest.raises(InputError, match="is one published run"), RunStore(url).begin():
            pass
    manifest.write_text(json.dumps({"format_version": "2"}))
    with pytest.raises(InputError, match="is damaged"):
        signsplit.read_results(tmp_path)
    manifest.write_text(json.dumps({"format_version": 99}))
    with pytest.raises(InputError, match="upgrade signsplit"):
        signsplit.read_results(tmp_path)
    with pytest.raises(InputError, match="is a file"), RunStore(manifest).begin():
        pass


def test_a_missing_s3_extra_is_named():
    code = "import sys, signsplit; sys.modules['s3fs'] = None; signsplit.read_results('s3://b/o')"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "install signsplit with its 's3' extra" in result.stderr
