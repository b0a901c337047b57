"""The single chain for large, sparse components."""

import numpy as np
import pytest

from builders import WEIGHT_KINDS, batch_of, random_rows
from signsplit.kernels.anneal.schedule import Schedule
from signsplit.kernels.graph.coalescing import couplings_of
from signsplit.methods.two_camps import sparse_annealer
from signsplit.methods.two_camps.annealer import Annealer
from signsplit.methods.two_camps.cooling import USUAL_HEATS
from signsplit.methods.two_camps.lane_strategies import Broad, Long
from signsplit.methods.two_camps.memetic import MemeticSearch
from signsplit.methods.two_camps.reduction import reduce
from signsplit.methods.two_camps.sparse_annealer import SparseAnnealer
from signsplit.model.clock import Clock


def components_of(*graphs):
    return reduce(couplings_of(batch_of(*graphs))).components


def annealed(kind, components, sweeps, *start):
    schedule = Schedule(np.full(len(components), sweeps), *USUAL_HEATS, np.uint64(0))
    return kind(components).anneal(*start, schedule, Clock())


@pytest.mark.parametrize("scale", [1e-290, 1, 1e290])
def test_a_long_chain_beats_64_short_lanes_at_any_scale(scale):
    rows = random_rows(np.random.default_rng(0), 5000, 15_000)
    components = components_of([(u, v, scale * w) for u, v, w in rows])
    lanes = annealed(Annealer, components, 50, None).best(components)
    assert annealed(SparseAnnealer, components, 1000).total < 0.99 * lanes.total


@pytest.mark.parametrize("kind", WEIGHT_KINDS)
def test_a_chain_is_the_same_in_any_batch_and_however_its_sweeps_are_cut(kind, monkeypatch):
    one, other = (random_rows(np.random.default_rng(n), n, 4 * n, kind) for n in (150, 333))
    alone, both = components_of(other), components_of(one, other)
    whole = annealed(SparseAnnealer, alone, 60).camps
    monkeypatch.setattr(sparse_annealer, "paced", lambda *_: [(0, 1), (1, 37), (37, 60)])
    assert annealed(SparseAnnealer, both, 60).camps[-alone.nodes :].tolist() == whole.tolist()


@pytest.mark.parametrize(
    ("reach", "crossed", "first"),
    [(8000, False, Long), (8000, True, Long), (9, False, Long), (9, True, Broad)],
)
def test_a_large_graph_gets_chains_first_unless_it_is_local_and_crossing_has_paid(
    reach, crossed, first
):
    rows = random_rows(np.random.default_rng(0), 8000, 40_000)
    components = components_of([(u, (u + v % reach) % 8000, w) for u, v, w in rows])
    start = annealed(SparseAnnealer, components, 10)
    search = MemeticSearch(components, start, np.zeros(len(components)), np.uint64(0), crossed)
    search.step(Clock())
    assert [type(pool.strategy) for pool in search._pools if pool.members] == [first]
