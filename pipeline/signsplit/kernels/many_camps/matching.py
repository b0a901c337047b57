"""Give camps the numbers of the camps of another partition that they overlap most."""

from typing import NamedTuple

import numpy as np

from signsplit.kernels.jit import Int32s, Int64s, helper, lean_kernel

UNKNOWN = -1
_FREE, _TAKEN = 0, np.iinfo(np.int32).max
_ROUNDS = 8


class Matching(NamedTuple):
    """Room for a matching. What is kept by number is zero between uses."""

    # By camp.
    first_member: Int32s
    size: Int32s
    number: Int32s
    wish: Int32s
    # By place in the list of nodes.
    next_member: Int32s
    by_size: Int32s
    size_starts: Int32s
    # By number.
    overlap: Int32s
    bid: Int32s


def matching_for(numbers: int) -> Matching:
    """Room for camps, numbers and lists of nodes up to `numbers`."""
    return Matching(*np.zeros((len(Matching._fields), numbers + 2), np.int32))


@helper
def match(
    nodes: Int32s, camps: Int32s, earlier: Int32s, pins: Int32s, allowed: int, room: Matching
) -> None:
    """Renumber the camps of `nodes`: by their pins, else by the largest overlaps with `earlier`.

    The rest, largest first, get the lowest numbers left, if possible none that `earlier` has.
    """
    first_member, _, number, wish, next_member, by_size, _, overlap, bid = room
    count = _list_camps(nodes, camps, room)
    for node in nodes:
        if pins[node] != UNKNOWN:
            number[camps[node]], bid[pins[node]] = pins[node], _TAKEN
    # Each camp bids its largest overlap with a number that is left, and the highest bid wins.
    for _ in range(_ROUNDS):
        bids = 0
        for camp in by_size[:count]:
            most, wish[camp] = 0, UNKNOWN
            for step in (1, -1):
                place = first_member[camp] if number[camp] == UNKNOWN else -1
                while place >= 0:
                    old, place = earlier[nodes[place]], next_member[place]
                    if old != UNKNOWN and bid[old] != _TAKEN:
                        overlap[old] += step
                        if overlap[old] > most:
                            most, wish[camp] = overlap[old], old
            if most:
                bid[wish[camp]], bids = max(bid[wish[camp]], most), bids + 1
                room.size[camp] = most
        for camp in by_size[: count if bids else 0]:
            if wish[camp] != UNKNOWN and bid[wish[camp]] == room.size[camp]:
                number[camp], bid[wish[camp]] = wish[camp], _TAKEN
        if not bids:
            break

    for node in nodes:
        if earlier[node] != UNKNOWN:
            overlap[earlier[node]] = 1
    lowest, reusing = 0, False
    for camp in by_size[:count]:
        while number[camp] == UNKNOWN:
            if lowest == allowed:
                lowest, reusing = 0, True
            if bid[lowest] == _FREE and (reusing or not overlap[lowest]):
                number[camp], bid[lowest] = lowest, _TAKEN
            lowest += 1
    for node in nodes:
        camps[node] = number[camps[node]]
        bid[camps[node]] = overlap[max(earlier[node], 0)] = 0


@helper
def _list_camps(nodes: Int32s, camps: Int32s, room: Matching) -> int:
    """Link each camp's members, and list the camps from the largest down. Return how many."""
    first_member, size, number, _, next_member, by_size, size_starts, _, _ = room
    for place, node in enumerate(nodes):
        camp = camps[node]
        first_member[camp], size[camp], number[camp], size_starts[place + 1] = -1, 0, UNKNOWN, 0
    for place in range(len(nodes) - 1, -1, -1):
        camp = camps[nodes[place]]
        next_member[place], first_member[camp] = first_member[camp], place
        size[camp] += 1
    for place, node in enumerate(nodes):
        size_starts[size[camps[node]]] += first_member[camps[node]] == place
    count = 0
    for each in range(len(nodes), 0, -1):
        size_starts[each], count = count, count + size_starts[each]
    for place, node in enumerate(nodes):
        if first_member[camps[node]] == place:
            by_size[size_starts[size[camps[node]]]] = camps[node]
            size_starts[size[camps[node]]] += 1
    return count


@lean_kernel
def match_all(
    nodes: Int32s,
    starts: Int64s,
    allowed: Int64s,
    camps: Int32s,
    earlier: Int32s,
    pins: Int32s,
    room: Matching,
) -> None:
    """Match each segment of `nodes` on its own."""
    for each in range(len(allowed)):
        match(nodes[starts[each] : starts[each + 1]], camps, earlier, pins, allowed[each], room)
