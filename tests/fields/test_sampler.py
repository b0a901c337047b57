"""The dimod sampler, by dimod's own tests and against its exact solver."""

import unittest
import warnings

import dimod
import dimod.testing
import numpy as np
import pytest

import signsplit
from signsplit import SignsplitSampler

LABELS = [0, "a", ("b", 1), frozenset({2}), 7.5, -3, "z", 11, (0, 0)]


@dimod.testing.load_sampler_bqm_tests(SignsplitSampler)
class TestByDimod(unittest.TestCase):
    def test_interface(self):
        dimod.testing.assert_sampler_api(SignsplitSampler())


def random_bqm(seed):
    rng = np.random.default_rng(seed)
    draw = rng.normal if seed % 3 else lambda: float(rng.integers(-2, 3))
    labels, density = LABELS[: rng.integers(1, len(LABELS) + 1)], rng.random()
    pairs = [(u, v) for k, u in enumerate(labels) for v in labels[:k] if rng.random() < density]
    linear = {label: draw() * (rng.random() < 0.7) for label in labels}
    return dimod.BQM(
        linear, {pair: draw() for pair in pairs}, 10 * draw(), ("SPIN", "BINARY")[seed % 2]
    )


@pytest.mark.parametrize("seed", range(60))
def test_it_agrees_with_the_exact_solver(seed):
    bqm = random_bqm(seed)
    least = dimod.ExactSolver().sample(bqm).first.energy
    reads = SignsplitSampler().sample(bqm, num_reads=10)
    dimod.testing.assert_sampleset_energies(reads, bqm)
    assert len(reads) == len(reads.aggregate()) == min(10, 2**bqm.num_variables)
    assert reads.info == {"lower_bound": pytest.approx(least), "optimal": True}
    assert reads.first.energy == pytest.approx(least)
    result = signsplit.partition(bqm)
    state = {
        v: camp if bqm.vartype is dimod.SPIN else int(camp > 0) for v, camp in result.camps.items()
    }
    assert (result.energy, bqm.energy(state)) == pytest.approx((least, least))


def test_a_model_of_python_numbers_keeps_the_fraction_of_its_offset():
    bqm = dimod.BQM({"a": -2}, {}, 0.75, "BINARY", dtype=object)
    assert signsplit.partition(bqm).energy == -1.25


def test_the_reads_grow_by_the_cheapest_flip():
    bqm = dimod.generators.gnp_random_bqm(8, 0.6, "SPIN", random_state=1)
    reads, exact = SignsplitSampler().sample(bqm, num_reads=40), dimod.ExactSolver().sample(bqm)
    flips = (exact.record.sample[:, None] != exact.record.sample).sum(axis=2)
    grown, energies = [exact.record.energy.argmin()], exact.record.energy
    while len(grown) < 40:
        offered = np.flatnonzero(flips[:, grown].min(axis=1) == 1)
        grown.append(offered[energies[offered].argmin()])
    assert reads.record.energy == pytest.approx(np.sort(energies[grown]))


def test_an_unproved_state_has_a_bound_below_it_and_is_no_worse_than_the_initial_states():
    bqm = dimod.generators.gnp_random_bqm(
        150, 1, "SPIN", random_state=1, bias_generator=np.random.default_rng(0).standard_normal
    )
    good = SignsplitSampler().sample(bqm, num_reads=3, seed=1)
    assert not good.info["optimal"] and good.info["lower_bound"] < good.first.energy
    again = SignsplitSampler().sample(
        bqm, initial_states=good.change_vartype("BINARY", inplace=False), time_limit=1e-6
    )
    assert len(again) == 3 and again.first.energy <= good.first.energy + 1e-9


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"num_reads": 0}, "num_reads"),
        ({"time_limit": -1}, "time_limit"),
        ({"initial_states": {"a": 1}}, "variable 'b'"),
        ({"initial_states": {"a": 1, "b": 2}}, "must hold"),
    ],
)
def test_bad_parameters_are_named(options, message):
    with pytest.raises(signsplit.InputError, match=message):
        SignsplitSampler().sample_ising({"a": 1}, {"ab": 1}, **options)


def test_another_samplers_parameters_are_not_dropped_in_silence():
    with pytest.warns(dimod.exceptions.SamplerUnknownArgWarning, match="num_sweeps"):
        SignsplitSampler().sample_qubo({"aa": 1}, num_sweeps=5)


def test_a_model_that_went_through_networkx_is_refused():
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        graph = dimod.to_networkx_graph(random_bqm(4))
    with pytest.raises(signsplit.InputError, match="pass the model itself"):
        signsplit.partition(graph, weight_column="bias")


@pytest.mark.parametrize(("penalty", "gain"), [(1e18, 1), (1e12, 1e-6), (1e6, 1), (1e3, 0.1)])
def test_linear_terms_that_vanish_beside_a_penalty_give_no_false_proof(penalty, gain):
    bqm = dimod.BQM({0: -gain, 1: gain}, {(0, 1): penalty}, 0, "BINARY")
    reads = signsplit.SignsplitSampler().sample(bqm)
    assert reads.info["lower_bound"] <= -gain
    assert reads.info["optimal"] == (penalty < 1e12)
    result = signsplit.partition(bqm)
    assert not result.optimal or result.camps == {0: 1, 1: -1}
