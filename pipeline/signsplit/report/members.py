"""Who is in which camp, for as many graphs as the page has room for."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from signsplit.io.arrays import take, to_numpy
from signsplit.io.results.published import PublishedRun
from signsplit.report.by_graph import by_graph, rows_of
from signsplit.report.labels import CampStyle, are_tied, fitting, shown_ids

ROOM = 3_000_000
# Bytes of markup.
_PER_NODE, _PER_CAMP, _PER_GRAPH = 14, 70, 150


class Member(NamedTuple):
    name: str
    tied: bool


class Camp(NamedTuple):
    number: int
    size: int
    members: list[Member]


@dataclass(frozen=True)
class Listing:
    """A graph's camps. One that is too large for the page has only its first nodes listed."""

    graph: str
    camps: list[Camp]
    listed: int
    unlisted: int
    # Bytes on the page.
    size: int


def list_members(
    run: PublishedRun, solved: pa.Table, first: list[int], latest_first: bool
) -> dict[int, Listing]:
    """By place in `solved`. The graphs at `first` share the room, and others get what is left."""
    counts = to_numpy(solved["nodes"])
    first = sorted(first, key=counts.__getitem__)
    others = np.delete(np.arange(len(solved)), first)[:: -1 if latest_first else 1]
    least = (_PER_NODE * counts[others] + _PER_GRAPH).cumsum()
    places = np.append(first, others[least <= ROOM]).astype(np.int64)
    ids = take(solved["graph_id"], places)
    tables = by_graph(rows_of(run, "nodes", ids), ids)
    listings: dict[int, Listing] = {}
    room = ROOM
    for place, name, nodes in zip(places.tolist(), shown_ids(ids), tables, strict=True):
        waiting = len(first) - len(listings)
        listing = _listing(name, nodes, room // max(waiting, 1))
        if listing.unlisted and waiting <= 0:
            break
        listings[place] = listing
        room -= listing.size
    return dict(sorted(listings.items()))


def _listing(graph: str, nodes: pa.Table, room: int) -> Listing:
    camp, style = to_numpy(nodes["camp"]), CampStyle.of(nodes)
    everyone = style.members(camp)
    # Where camps are many and small, their headings take as much room as their nodes.
    markup = _PER_NODE + _PER_CAMP * len(everyone) // len(nodes)
    names = shown_ids(nodes["node"][: max(room, 0) // markup])
    names = names[: fitting(names, markup, room)]
    members = list(map(Member, names, are_tied(nodes).tolist()))
    camps = [
        Camp(number, len(everyone[number]), [members[place] for place in places])
        for number, places in style.members(camp[: len(names)]).items()
    ]
    size = _PER_GRAPH + len(graph) + markup * len(names) + len("".join(names).encode())
    return Listing(graph, camps, len(names), len(nodes) - len(names), size)
