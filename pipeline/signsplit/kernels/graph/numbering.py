"""From node ids to canonical graphs."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from signsplit.kernels.jit import Floats, Int32s, Int64s, UInt32s, leaf, lean_kernel, unsigned
from signsplit.kernels.simd.prefetching import AHEAD, prefetch
from signsplit.kernels.streams import mix

_CACHED_ROWS = 50_000

_Rows = tuple[UInt32s, UInt32s, Floats]


@leaf
def _table_size(entries: int) -> int:
    size = 4
    while 2 * size < 3 * entries:
        size *= 2
    return size


@leaf
def _slot_of(key: np.int64, keys: Int64s, offset: int, table: Int32s, size: int) -> int:
    """Where `table` holds the index of `key` in `keys[offset:]`, or -1 to mark its place."""
    slot = np.int64(mix(np.uint64(key)) >> np.uint64(1)) & (size - 1)
    while table[slot] >= 0 and keys[offset + table[slot]] != key:
        slot = (slot + 1) & (size - 1)
    return int(slot)


@leaf
def _shell_sort(keys: NDArray[Any], carried: UInt32s, first: int, stop: int) -> None:
    """Sort a range of two arrays by (key, carried value)."""
    gap = 1
    while 4 * gap < stop - first:
        gap = 9 * gap // 4 + 2
    while gap > 0:
        for i in range(first + gap, stop):
            key, value = keys[i], carried[i]
            j = i - gap
            while j >= first and (keys[j] > key or (keys[j] == key and carried[j] > value)):
                keys[j + gap], carried[j + gap] = keys[j], carried[j]
                j -= gap
            keys[j + gap], carried[j + gap] = key, value
        gap = 0 if gap == 1 else (4 * (gap - 2) + 8) // 9


@lean_kernel
def number_ends(
    source_ids: Int64s,
    target_ids: Int64s,
    row_starts: Int64s,
    source: UInt32s,
    target: UInt32s,
    ids: Int64s,
    node_starts: Int64s,
    table: Int32s,
    arrival: UInt32s,
) -> None:
    """Number each graph's nodes in the order of their ids; fill the arrays from `source` on.

    `ids` and `arrival` have room for every end, and `table` for six entries per row of any graph.
    """
    for graph in range(len(row_starts) - 1):
        first, stop = row_starts[graph], row_starts[graph + 1]
        offset, rows = node_starts[graph], range(unsigned(first), unsigned(stop))
        lowest, highest = np.int64(2**63 - 1), np.int64(-(2**63))
        for row in rows:
            lowest = min(lowest, source_ids[row], target_ids[row])
            highest = max(highest, source_ids[row], target_ids[row])
        span = highest - lowest  # Negative once it overflows.
        count = 0
        if 0 <= span < 6 * (stop - first):
            for slot in range(span + 1):
                table[slot] = 0
            for row in rows:
                source[row], target[row] = source_ids[row] - lowest, target_ids[row] - lowest
                table[source[row]] = table[target[row]] = 1
            for slot in range(span + 1):
                # The last slot is in use, so what is written for the others is overwritten.
                used, table[slot], ids[unsigned(offset + count)] = table[slot], count, lowest + slot
                count += used
        elif stop > first:
            size = _table_size(2 * (stop - first))
            for slot in range(size):
                table[slot] = -1
            for end in range(2 * first, 2 * stop):
                key = target_ids[end >> 1] if end & 1 else source_ids[end >> 1]
                slot = _slot_of(key, ids, offset, table, size)
                if table[slot] < 0:
                    table[slot] = arrival[offset + count] = count
                    ids[offset + count] = key
                    count += 1
                if end & 1:
                    target[end >> 1] = table[slot]
                else:
                    source[end >> 1] = table[slot]
            _shell_sort(ids, arrival, offset, offset + count)
            for node in range(count):
                table[arrival[offset + node]] = node
        for row in rows:
            source[row], target[row] = table[source[row]], table[target[row]]
        node_starts[graph + 1] = offset + count


@leaf
def _end(rows: _Rows, row: int, higher: bool) -> int:
    one, other = rows[0][unsigned(row)], rows[1][unsigned(row)]
    return unsigned(max(one, other) if higher else min(one, other))


@leaf
def _deal(rows: _Rows, count: int, higher: bool, places: UInt32s, into: _Rows) -> None:
    """One pass of a counting sort, by the higher ends or the lower."""
    for row in range(count):
        if count > _CACHED_ROWS and row + 2 * AHEAD < count:
            prefetch(places, _end(rows, row + 2 * AHEAD, higher))
            coming = places[_end(rows, row + AHEAD, higher)]
            prefetch(into[0], coming)
            prefetch(into[1], coming)
            prefetch(into[2], coming)
        node = _end(rows, row, higher)
        place = places[node]
        places[node] = place + 1
        # Adding zero turns -0.0 into 0.0, so that equal weights have equal bits.
        into[0][place], into[1][place], into[2][place] = (
            rows[0][row],
            rows[1][row],
            rows[2][row] + 0.0,
        )


@leaf
def _sort_parallel(rows: _Rows) -> None:
    """Sort each run of rows between the same two nodes by weight and source."""
    source, target, weight = rows
    first, low, high = 0, unsigned(0), unsigned(0)
    for row in range(len(source)):
        same = (_end(rows, row, False) == low) & (_end(rows, row, True) == high)
        low, high, first = _end(rows, row, False), _end(rows, row, True), first if same else row
        if not same or (
            row + 1 < len(source)
            and _end(rows, row + 1, False) == low
            and _end(rows, row + 1, True) == high
        ):
            continue
        _shell_sort(weight, source, first, row + 1)
        for parallel in range(first, row + 1):
            target[parallel] = low + high - source[parallel]


@lean_kernel
def sort_rows(
    node_starts: Int64s,
    row_starts: Int64s,
    source: UInt32s,
    target: UInt32s,
    weight: Floats,
    spare_source: UInt32s,
    spare_target: UInt32s,
    spare_weight: Floats,
    by_low: UInt32s,
    by_high: UInt32s,
) -> None:
    """Sort each graph's rows in place by (lower end, higher end, weight, source).

    The spare arrays have room for any graph's rows, and the last two for its nodes.
    """
    for graph in range(len(row_starts) - 1):
        span = slice(row_starts[graph], row_starts[graph + 1])
        rows, spares = (
            (source[span], target[span], weight[span]),
            (spare_source, spare_target, spare_weight),
        )
        count, nodes = len(rows[0]), node_starts[graph + 1] - node_starts[graph]
        for node in range(nodes):
            by_low[node] = by_high[node] = 0
        for row in range(unsigned(count)):
            by_low[min(rows[0][row], rows[1][row])] += 1
            by_high[max(rows[0][row], rows[1][row])] += 1
        lows = highs = 0
        for node in range(nodes):
            by_low[node], lows = lows, lows + by_low[node]
            by_high[node], highs = highs, highs + by_high[node]
        _deal(rows, count, True, by_high, spares)
        _deal(spares, count, False, by_low, rows)
        _sort_parallel(rows)


@lean_kernel
def find_keys(
    keys: Int64s,
    starts: Int64s,
    wanted: Int64s,
    wanted_starts: Int64s,
    found: Int64s,
    table: Int32s,
) -> None:
    """Graph by graph, put the index in `keys` of each wanted key into `found`, or -1.

    `table` has room for four entries more than three per key of any graph.
    """
    for graph in range(len(starts) - 1):
        offset = starts[graph]
        count = starts[graph + 1] - offset
        size = _table_size(count)
        for slot in range(size):
            table[slot] = -1
        for index in range(count):
            table[_slot_of(keys[offset + index], keys, offset, table, size)] = index
        for index in range(wanted_starts[graph], wanted_starts[graph + 1]):
            held = table[_slot_of(wanted[index], keys, offset, table, size)]
            found[index] = offset + held if held >= 0 else -1


@lean_kernel
def order_by_group(groups: Int32s, places: Int64s, order: Int32s) -> None:
    """A stable counting sort. `places` has two zeros more than there are groups.

    Counted two places on, `places[group + 1]` is the cursor of `group`, and ends as its stop.
    """
    for row in range(len(groups)):
        places[unsigned(groups[row] + 2)] += 1
    for group in range(2, len(places)):
        places[group] += places[group - 1]
    for row in range(len(groups)):
        cursor = unsigned(groups[row] + 1)
        order[unsigned(places[cursor])] = row
        places[cursor] += 1
