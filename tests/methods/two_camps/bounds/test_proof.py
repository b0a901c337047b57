import numpy as np
import pytest

from signed_matrices import KINDS, as_couplings, frustration_of, random_matrix, ranked_partitions
from signsplit.methods.two_camps.bounds.proof import Proof
from signsplit.model.clock import Clock

AMPLE_SECONDS = 300


def prove(couplings, camps, seconds, share=0, shares=1, interrupted=None):
    proof = Proof(couplings, camps, share, shares, tolerance=2.5e-10)
    proof.work(Clock(interrupted=interrupted).within(seconds))
    return proof


@pytest.mark.parametrize("kind", KINDS)
def test_from_the_worst_partition_the_optimum_is_found_and_proved(kind):
    rng = np.random.default_rng(6)
    for _ in range(25):
        matrix = random_matrix(rng, rng.integers(2, 13), rng.uniform(0.15, 1), kind)
        ranked, optimum = ranked_partitions(matrix)
        proof = prove(as_couplings(matrix), ranked[-1], AMPLE_SECONDS)
        assert frustration_of(matrix, proof.camps) <= optimum * (1 + 1e-9)
        assert optimum * (1 - 1e-9) <= proof.bounds.sum() <= optimum * (1 + 1e-13)


def chain_of_blocks(rng, blocks, size):
    """Dense blocks that each share one node with an earlier one, renumbered; and the optimum."""
    nodes = 1 + blocks * (size - 1)
    matrix, optimum = np.zeros((nodes, nodes)), 0
    for first in range(1, nodes, size - 1):
        members = np.r_[rng.integers(first), first : first + size - 1]
        block = matrix[np.ix_(members, members)] = random_matrix(rng, size, 1, "signs")
        optimum += ranked_partitions(block)[1]
    order = rng.permutation(nodes)
    return matrix[np.ix_(order, order)], optimum


def test_blocks_are_proved_one_by_one_and_their_partitions_fit_together():
    matrix, optimum = chain_of_blocks(np.random.default_rng(7), blocks=20, size=9)
    proof = prove(as_couplings(matrix), np.ones(len(matrix), np.int8), AMPLE_SECONDS)
    assert len(proof.bounds) == 20
    assert frustration_of(matrix, proof.camps) == proof.bounds.sum() == optimum


def test_shares_take_each_block_once_and_agree_on_their_order():
    rng = np.random.default_rng(8)
    matrix, optimum = chain_of_blocks(rng, blocks=7, size=8)
    starts = rng.choice(np.int8([-1, 1]), (3, len(matrix)))
    bounds = np.array(
        [prove(as_couplings(matrix), starts[k], AMPLE_SECONDS, k, 3).bounds for k in range(3)]
    )
    assert np.all(np.count_nonzero(bounds, axis=0) == 1)
    assert bounds.max(axis=0).sum() == optimum


def test_a_dense_graph_beyond_the_reach_of_cycles_is_proved():
    """30 mutual enemies: cycles reach 145, and the optimum is two camps of 15."""
    proof = prove(as_couplings(np.eye(30) - 1), np.ones(30, np.int8), AMPLE_SECONDS)
    assert proof.bounds.tolist() == [2 * 15 * 14 / 2]


@pytest.mark.parametrize("seconds", [0, 0.3])
def test_at_the_time_limit_the_bound_so_far_is_returned(seconds):
    matrix = random_matrix(np.random.default_rng(9), 200, 0.5, "signs")
    camps = np.ones(200, np.int8)
    proof = prove(as_couplings(matrix), camps, seconds)
    assert proof.bounds.sum() < frustration_of(matrix, proof.camps) <= frustration_of(matrix, camps)
    assert proof.bounds.sum() > 0 or not seconds


def test_an_interrupt_ends_a_proof_that_would_go_on():
    matrix = random_matrix(np.random.default_rng(9), 200, 0.5, "signs")
    polls = iter(range(200, -1, -1))
    with pytest.raises(KeyboardInterrupt):
        prove(as_couplings(matrix), np.ones(200, np.int8), 1e9, interrupted=lambda: not next(polls))
