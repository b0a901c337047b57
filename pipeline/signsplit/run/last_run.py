"""Where the last run holds each graph, and what becomes of those that have left the input."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np
import pyarrow as pa

from signsplit.io.arrays import TEXT, joined, take, texts, to_arrow
from signsplit.io.checksums import StoredFile
from signsplit.io.ids import find, order_by_group
from signsplit.io.input.columns import common_type
from signsplit.io.results import history
from signsplit.io.results.history import Places
from signsplit.io.results.parts import repeated, write_tables
from signsplit.io.results.published import PublishedRun
from signsplit.io.results.records import PartFiles
from signsplit.io.results.schemas import KEPT
from signsplit.model.errors import InputError
from signsplit.model.segments import owners, spans, starts_of
from signsplit.run.job import Job
from signsplit.runtime.dispatch import run_all
from signsplit.runtime.pool import WorkerPool

# A graph's result is kept through this many runs that lack it.
RUNS_KEPT = 7
_PARTS_PER_TASK = 50


@dataclass(frozen=True)
class Departures:
    """What a run publishes about the graphs that its input lacks."""

    # How many of the last run's graphs are gone, and how many nodes they had.
    graphs: int = 0
    nodes: int = 0
    files: Sequence[dict[str, StoredFile]] = ()
    first_ids: tuple[str, ...] = ()


@dataclass(frozen=True)
class LastRun:
    """The graphs that the last run lists, and those whose earlier results it handed on."""

    # Those of the kept results come first, as they are the last good ones.
    parts: Sequence[PartFiles]
    sizes: Sequence[int]
    ids: pa.Array
    kept_graphs: int

    @classmethod
    def read(cls, run: PublishedRun, pool: WorkerPool, *, with_kept: bool = True) -> Self:
        kept = [{KEPT: file} for file in history.stored_files(run, KEPT) if with_kept]
        parts = [*kept, *history.parts_of(run)]
        calls = [
            partial(history.read_ids, parts[first : first + _PARTS_PER_TASK])
            for first in range(0, len(parts), _PARTS_PER_TASK)
        ]
        by_part = [ids for some in run_all(pool, calls, "reading the last run") for ids in some]
        sizes = [len(ids) for ids in by_part]
        kind = common_type([ids.type for ids in by_part if len(ids)])
        return cls(parts, sizes, joined(by_part, kind), sum(sizes[: len(kept)]))

    @property
    def listed(self) -> pa.Array:
        return self.ids[self.kept_graphs :]

    def places(self, ids: pa.Array) -> Places:
        """Where the last good result of each graph is."""
        return Places.of(self.parts, self.sizes, find(self.ids, ids))

    def gone(self, ids: pa.Array, most: float) -> pa.Array:
        """The listed graphs that `ids` lacks. More than a share of `most` are refused."""
        gone = _without(self.listed, ids).drop_null()
        if len(gone) and len(gone) / len(self.listed) > most:
            raise InputError(
                f"nothing was published: {len(gone):,} of the last run's {len(self.listed):,} "
                f"graphs are gone from the input, more than --max-gone {most:g} allows. "
                f"The first is {gone.cast(TEXT)[0].as_py()!r}."
            )
        return gone

    def set_aside(self, job: Job, gone: pa.Array, ids: pa.Array, pool: WorkerPool) -> Departures:
        """List the nodes of the graphs that are gone, and keep all absent graphs' results."""
        gone_earlier = _without(_without(self.ids[: self.kept_graphs], self.listed), ids)
        absent = joined([gone, gone_earlier], TEXT)
        if not len(absent):
            return Departures()
        places = self.places(absent)
        order, starts = order_by_group(places.part, len(places.parts))
        calls = []
        for number in np.flatnonzero(np.diff(starts)).tolist():
            members = order[starts[number] : starts[number + 1]]
            some = Places({number: places.parts[number]}, places.part[members], places.row[members])
            calls.append(partial(_write_absent, job, take(absent, members), some))
        results = run_all(pool, calls, "keeping absent graphs")
        nodes, first_ids = sum(n for n, _ in results), tuple(gone[:5].cast(TEXT).to_pylist())
        return Departures(len(gone), nodes, [files for _, files in results], first_ids)


def with_room_for(job: Job, gone: pa.Array) -> Job:
    """A job whose `changes` can hold these ids, which may be of another type than the input's."""
    changes = job.schemas["changes"]
    with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
        if (find(gone.cast(TEXT).cast(changes[0].type), gone) >= 0).all():
            return job
    as_text = changes.set(0, changes[0].with_type(TEXT))
    return replace(job, schemas=job.schemas | {"changes": as_text})


def _without(ids: pa.Array, others: pa.Array) -> pa.Array:
    return take(ids, np.flatnonzero(find(others, ids) < 0)) if len(ids) else ids


def _write_absent(job: Job, ids: pa.Array, places: Places) -> tuple[int, dict[str, StoredFile]]:
    """Write the kept records and the `left` rows of absent graphs, and count those rows."""
    schema = job.schemas["changes"]
    stored = history.read_stored(places, schema.field("node").type, salvage=True)
    assert stored is not None
    sizes, runs_gone = np.diff(stored.node_starts), stored.column("runs_gone")
    kept = np.flatnonzero((sizes > 0) & (runs_gone < RUNS_KEPT))
    leaving = np.flatnonzero((sizes > 0) & (runs_gone == 0))
    nodes = spans(stored.node_starts, leaving)
    graph = owners(starts_of(sizes[leaving]))
    left = {
        "graph_id": repeated(take(ids, leaving).cast(schema[0].type), to_arrow(graph)),
        "node": take(stored.node_ids, nodes),
        "change": repeated(texts(["left"]), to_arrow(np.zeros_like(graph))),
        "camp": to_arrow(stored.camp[nodes]),
    }
    tables = {KEPT: stored.kept(kept, take(ids, kept), runs_gone=1), "changes": pa.table(left)}
    return len(nodes), write_tables({n: t for n, t in tables.items() if len(t)}, job.scratch)
