"""Checking a published run against its input."""

from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from signsplit.io import storage
from signsplit.io.arrays import joined, take, texts, to_numpy
from signsplit.io.checksums import DamagedError
from signsplit.io.ids import find, rows_by_graph
from signsplit.io.input.dataset import check_input, with_absolute_paths
from signsplit.io.results import history
from signsplit.io.results.history import Places
from signsplit.io.results.published import PublishedRun
from signsplit.io.results.records import StoredResults
from signsplit.io.shuffle.spill import Spill
from signsplit.io.store.reading import reading
from signsplit.io.store.run_store import read_results
from signsplit.model.errors import SignsplitError
from signsplit.model.result import SCORES
from signsplit.model.run_settings import InputSettings, RunSettings
from signsplit.model.segments import owners
from signsplit.model.solver_settings import SolverSettings
from signsplit.run.ingest import ingest
from signsplit.run.job import Job, Shard, job_for
from signsplit.run.last_run import LastRun
from signsplit.run.loading import LoadedShard, load
from signsplit.run.plan import plan
from signsplit.run.results import frustrated_table, nodes_table
from signsplit.runtime.dispatch import run_all
from signsplit.runtime.executor import Executor, Progress
from signsplit.runtime.pool import WorkerPool, checked_pool

# Of a graph's summed |w|. Another release may add in another order.
_TOLERANCE = 1e-9


def verify(settings: RunSettings, executor: Executor, *, progress: Progress | None = None) -> int:
    """Re-score the newest run in `settings.out`, and give the number of graphs checked.

    Columns are found as that run found them, unless `settings` names others.
    """
    run = read_results(settings.out)
    history.check_manifest(run)
    _refuse_stray_files(run)
    given = settings.model_dump(include=set(InputSettings.model_fields), exclude_defaults=True)
    as_run = {n: v for n, v in run.manifest["settings"].items() if n in InputSettings.model_fields}
    search = SolverSettings(max_camps=history.max_camps_of(run))
    settings = with_absolute_paths(RunSettings(**as_run | given, out=settings.out, search=search))
    with reading(run) as scratch:
        dataset = check_input(settings)
        pool = checked_pool(executor, progress, dataset, None)
        job = job_for(settings, dataset, executor, run, run.run_id, scratch)
        _refuse_damaged_files(run, pool)
        collection = ingest(dataset, pool, scratch)
        ids = collection.census.ids
        listing = LastRun.read(run, pool, with_kept=False)
        places, published = listing.places(ids), len(listing.ids)
        _require(places.part >= 0, ids, "is in the input but not in the run")
        if published != len(ids):
            raise SignsplitError(f"the run has {published:,} graphs and the input {len(ids):,}.")
        planned = replace(plan(job, dataset, collection, None, pool), earlier=places)
        pinned = bool(run.manifest["settings"].get("pins"))
        calls = [partial(_verify_shard, job, planned.shard(*at), pinned) for at in planned.ranges()]
        run_all(pool, calls, "verifying")
    return len(ids)


def _refuse_damaged_files(run: PublishedRun, pool: WorkerPool) -> None:
    files = history.all_files(run)
    whole = run_all(pool, [file.is_whole for file in files], "comparing checksums")
    if not all(whole):
        raise DamagedError(files[whole.index(False)].url)


def _refuse_stray_files(run: PublishedRun) -> None:
    """Plain readers take every file in a table's folder for part of it."""
    for table, listed in run.manifest["files"].items():
        folder = f"{run.url}/{table}"
        for name in sorted(set(storage.names_in(folder)).difference(listed)):
            if not name.startswith((".", "_")):
                raise SignsplitError(f"{folder}/{name} is no part of the run; remove it.")


def _verify_shard(job: Job, shard: Shard, pinned: bool) -> None:
    assert shard.earlier is not None
    published = history.read_stored(shard.earlier, job.past_node_type)
    assert published is not None
    # Loaded as by a first run, no graph counts as unchanged, and nodes are matched by their ids.
    loaded = replace(load(job, replace(shard, earlier=None)), stored=published)
    rows = published.records
    _require(to_numpy(rows["edges"]) == shard.rows, shard.ids, "has another number of rows")
    for graph, (status, reason) in loaded.faults.items():
        if published.ok[graph]:
            verdict = "cannot be checked" if status == "failed" else "is listed as ok"
            raise SignsplitError(f"graph {shard.ids[graph].as_py()!r} {verdict}, but {reason}.")
    ids = take(shard.ids, loaded.good)
    invalid = find(texts(["invalid"]), rows["status"]) == 0
    _require(~invalid[loaded.good], ids, "is listed as invalid, but its input is good")
    _verify_partitions(job, loaded, published, shard.earlier, pinned)


def _verify_partitions(
    job: Job, loaded: LoadedShard, published: StoredResults, places: Places, pinned: bool
) -> None:
    graphs, ids = loaded.graphs, take(loaded.shard.ids, loaded.good)
    if not len(graphs):
        return
    skipped, rows = ~published.ok[loaded.good], take(published.records, loaded.good)
    camp = loaded.previous.camp
    placed = np.logical_and.reduceat(
        loaded.previous.known & job.settings.search.labels.admit(camp), graphs.node_starts[:-1]
    )
    same_count = to_numpy(rows["nodes"]) == graphs.node_counts
    _require(skipped | (placed & same_count), ids, "has other nodes than its input")

    scores = job.method.score(graphs, camp)
    slack = _TOLERANCE * np.add.reduceat(np.abs(graphs.weight), graphs.row_starts[:-1])
    parts = [files for files in places.parts.values() if not isinstance(files, Spill)]
    # Format 1, which has no checksums, has no components or counts of camps either.
    is_format_1 = not parts[0]["nodes"].checksum
    for name in SCORES:
        if (values := getattr(scores, name)) is None or (is_format_1 and name == "camp_count"):
            continue
        allowed = 0 if values.dtype == np.int64 else _TOLERANCE if name == "balance" else slack
        close = np.abs(to_numpy(rows[name]) - values) <= allowed
        _require(skipped | close, ids, f"has a published {name} that its camps do not give")
    bounded = to_numpy(rows["lower_bound"]) <= scores.frustration + slack
    _require(skipped | bounded, ids, "has a lower bound above its frustration")
    closed = to_numpy(rows["lower_bound"]) >= scores.frustration - slack
    claimed = to_numpy(rows["optimal"])
    _require(skipped | closed | ~claimed, ids, "is called optimal, but its bound leaves a gap")
    stable = np.minimum.reduceat(scores.margin, graphs.node_starts[:-1]) >= -slack
    _require(skipped | stable | ~claimed | pinned, ids, "is called optimal, but a node would gain")

    component = [] if is_format_1 else ["component"]
    expected = {
        "nodes": nodes_table(loaded, scores, np.zeros(len(camp), np.float32)).select(
            ["graph_id", "node", *component, "margin"]
        ),
        "frustrated_edges": frustrated_table(loaded, scores),
    }
    checked = np.flatnonzero(~skipped)
    for files, listed in zip(parts, history.read_ids(parts), strict=True):
        owner = files["frustrated_edges"].read(["graph_id"])["graph_id"]
        if (find(joined([listed], listed.type), owner) < 0).any():
            raise SignsplitError(f"{files['frustrated_edges'].url} has rows of an unlisted graph.")
    for name, table in expected.items():
        found = [files[name].read(table.column_names) for files in parts]
        _compare(name, table, pa.concat_tables(found), take(ids, checked), slack[checked])


def _compare(
    name: str, expected: pa.Table, found: pa.Table, ids: pa.Array, slack: NDArray[np.float64]
) -> None:
    """Both tables have each graph's rows in canonical order, and one column of real numbers."""
    (expected, starts), (found, found_starts) = (rows_by_graph(t, ids) for t in (expected, found))
    complaint = f"has rows in {name} that its camps do not give"
    _require(np.diff(starts) == np.diff(found_starts), ids, complaint)
    graph = owners(starts)
    (number,) = (field.name for field in expected.schema if field.type == pa.float64())
    same = np.abs(to_numpy(expected[number]) - to_numpy(found[number])) <= slack[graph]
    for column in set(expected.column_names) - {"graph_id", number}:
        kind = found[column].type
        same &= to_numpy(pc.equal(joined([expected[column]], kind), found[column]))
    _require(np.bincount(graph[~same], minlength=len(ids)) == 0, ids, complaint)


def _require(holds: NDArray[np.bool_], ids: pa.Array, complaint: str) -> None:
    if not holds.all():
        name = ids[int(np.argmin(holds))].as_py()
        raise SignsplitError(f"the run does not match the input: graph {name!r} {complaint}.")
