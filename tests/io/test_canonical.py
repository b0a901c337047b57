"""Compiled id mapping, ordering and matching, against plain Python."""

import numpy as np
import pyarrow as pa
import pytest

from builders import problem_of
from signsplit.io.arrays import TEXT
from signsplit.io.canonical import canonical_graphs, fingerprint
from signsplit.io.ids import find_by_graph
from signsplit.model.segments import starts_of

ID_POOLS = {
    "dense": lambda rng, n: pa.array(rng.integers(-3, n, n)),
    "narrow": lambda rng, n: pa.array(rng.integers(-128, 128, n, np.int8)),
    "extreme": lambda rng, n: pa.array([-(2**63), 2**63 - 1, *rng.integers(-(2**62), 2**62, n)]),
    "unsigned": lambda rng, n: pa.array(rng.integers(0, 2**64, n, np.uint64)),
    "text": lambda rng, n: pa.array(["é" * (k % 11) + str(k)[1:] for k in range(n + 1)], TEXT),
}


@pytest.mark.parametrize("pool", ID_POOLS)
def test_nodes_follow_their_ids_and_rows_their_ends_and_weights(pool):
    rng = np.random.default_rng(1)
    counts = np.array([1, 2, 700, 0, 40, 3000])
    pools = [ID_POOLS[pool](rng, size) for size in (1, 2, 2, 1, 90, 900)]
    source, target = (
        pa.chunked_array(
            [p.take(rng.integers(len(p), size=n)) for p, n in zip(pools, counts, strict=True)]
        )
        for _ in range(2)
    )
    weight = rng.integers(-3, 4, counts.sum()) / 2
    starts = starts_of(counts)
    graphs, ids = canonical_graphs(source, target, weight.copy(), starts)

    assert ids.type == source.type
    given = list(zip(source.to_pylist(), target.to_pylist(), weight, strict=True))
    for graph in range(len(counts)):
        rows, one = given[starts[graph] : starts[graph + 1]], graphs.between(graph, graph + 1)
        names = ids.to_pylist()[graphs.node_span(graph, graph + 1)]
        assert names == sorted({end for row in rows for end in row[:2]})
        found = [
            (names[u], names[v], w)
            for u, v, w in zip(one.source, one.target, one.weight, strict=True)
        ]
        assert found == sorted(rows, key=lambda r: (min(r[:2]), max(r[:2]), r[2], r[0]))


def _fingerprint(rows, pins=None, salt=bytes(16)):
    source, target, weight = zip(*rows, strict=True)
    ends = pa.array(source, TEXT), pa.array(target, TEXT)
    graphs, ids = canonical_graphs(*ends, np.array(weight, float), np.array([0, len(rows)]))
    return fingerprint(graphs, ids, problem_of(graphs, pins=pins).pins, salt).tobytes()


def test_a_fingerprint_changes_with_content_but_not_with_order():
    rows = [("a", "b", 1), ("b", "c", -1), ("c", "c", 0.0)]
    assert _fingerprint(rows) == _fingerprint([("c", "c", -0.0), ("c", "b", -1), ("a", "b", 1)])
    variants = [
        _fingerprint(rows),
        _fingerprint([*rows, rows[0]]),
        _fingerprint([("a", "b", -1), ("b", "c", 1), rows[2]]),
        _fingerprint([("a", "b", np.nextafter(1, 2)), *rows[1:]]),
        _fingerprint([("A", "b", 1), *rows[1:]]),
        _fingerprint(rows, pins=[1, 0, 0]),
        _fingerprint(rows, pins=[-1, 0, 0]),
        _fingerprint(rows, salt=b"x" * 16),
    ]
    assert len(set(variants)) == len(variants)


@pytest.mark.parametrize("wanted", [[2, 7, 1, 2], ["2", "07", "1", "2"]])
def test_nodes_are_matched_within_their_own_graph(wanted):
    starts, wanted_starts = np.array([0, 2, 2, 4]), np.array([0, 2, 3, 4])
    found = find_by_graph(pa.array([1, 2, 7, 2]), starts, pa.array(wanted), wanted_starts)
    assert found.tolist() == [1, -1, -1, 3]
