"""Give camps the numbers of the camps of another partition that they overlap most."""

from typing import NamedTuple

import numpy as np

from signsplit.kernels.jit import Int32s, Int64s, helper, lean_kernel, unsigned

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
    any_earlier = False
    for node in nodes:
        any_earlier |= earlier[unsigned(node)] != UNKNOWN
        if pins[unsigned(node)] != UNKNOWN:
            number[camps[node]], bid[pins[node]] = pins[node], _TAKEN
    # Each camp bids its largest overlap with a number that is left, and the highest bid wins.
    for _ in range(_ROUNDS * any_earlier):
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

    for node in nodes[: len(nodes) * any_earlier]:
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
        own = camps[unsigned(node)] = number[unsigned(camps[unsigned(node)])]
        bid[unsigned(own)] = overlap[unsigned(max(earlier[unsigned(node)], 0))] = 0


@helper
def _list_camps(nodes: Int32s, camps: Int32s, room: Matching) -> int:
    """Link each camp's members, and list the camps from the largest down. Return how many."""
    first_member, size, number, listed, next_member, by_size, size_starts, _, _ = room
    for node in nodes:
        camp = unsigned(camps[unsigned(node)])
        first_member[camp], size[camp], number[camp] = -1, 0, UNKNOWN
    for place in range(len(nodes) - 1, -1, -1):
        camp = unsigned(camps[unsigned(nodes[unsigned(place)])])
        next_member[unsigned(place)], first_member[camp] = first_member[camp], place
        size[camp] += 1
    count = largest = 0
    for place, node in enumerate(nodes):
        camp = listed[unsigned(count)] = unsigned(camps[unsigned(node)])
        count, largest = count + (first_member[camp] == place), max(largest, size[camp])
    for each in range(largest + 1):
        size_starts[each] = 0
    for own in listed[:count]:
        size_starts[size[own]] += 1
    before = 0
    for each in range(largest, 0, -1):
        size_starts[unsigned(each)], before = before, before + size_starts[unsigned(each)]
    for own in listed[:count]:
        by_size[size_starts[size[own]]] = own
        size_starts[size[own]] += 1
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
